"""docs/limits.md is true and whole, and each of its limits has a test."""

import ast
import importlib
import re

from tests.limits.page import ROOT, ROWS, place_of, value_of
from tests.limits.readers import CASES

# Each test, and the end of each name in the table that it takes past its limit. The rest are in CASES.
TESTS = {
    "limits/test_budgets.py::test_a_zip_of_4_gib_of_zeros_is_held_and_the_file_beside_it_ships": [
        *("items.MAX_FILE_BYTES", "paths._PATH_BYTES", "paths._NAME_BYTES", "_LONGEST_FOLDER_BYTES")
    ],
    "limits/test_budgets.py::test_a_file_past_a_budget_is_held": [
        *("extraction.MAX_DEPTH", "extraction.MAX_PARTS", "_LONGEST_PATH", "MAX_UNPACKED_BYTES"),
        "GROWTH_ALWAYS_ALLOWED_BYTES",
    ],
    "limits/test_budgets.py::test_nested_archives_may_grow_with_their_size": ["MAX_GROWTH"],
    "limits/test_budgets.py::test_a_clean_file_is_limited_whatever_the_worker_sends": ["MAX_CLEAN_BYTES"],
    "limits/test_budgets.py::test_what_is_read_in_a_clean_picture_is_limited": ["_MAX_READING_BYTES"],
    "limits/test_budgets.py::test_a_large_file_has_more_time": ["_BYTES_FOR_ONE_ALLOWANCE"],
    "limits/test_fallbacks.py::test_what_is_too_long_for_its_reader_is_read_as_text": [
        *("_MAX_ROW_CHARS", "_MAX_SETTINGS_CHARS")
    ],
    "limits/test_fallbacks.py::test_a_file_inside_too_large_a_text_holds_it": ["data_urls.MAX_BYTES"],
    "limits/test_fallbacks.py::test_rows_past_the_most_classes_count_as_alone": ["MOST_CLASSES"],
    "limits/test_fallbacks.py::test_a_workflow_cuts_its_traces_and_its_list_of_systems": [
        *(" steps", "systems_listed")
    ],
    "limits/test_fallbacks.py::test_a_workflow_skips_too_large_a_json_document": ["json_document_bytes"],
    "limits/test_fallbacks.py::test_a_long_header_of_a_prepared_message_is_cut": ["MAX_HEADER_CHARS"],
    "limits/test_media.py::test_a_picture_of_too_many_bytes_or_lines": ["_MAX_PICTURE_BYTES", "_MOST_LINES"],
    "limits/test_media.py::test_sound_in_too_many_channels": ["MAX_CHANNELS"],
    "limits/test_media.py::test_a_video_with_too_many_tracks_or_too_much_text": [
        *("_MAX_SOUNDS", "_MAX_STREAMS", "texts._MAX_CHARS")
    ],
    "limits/test_refusals.py::test_a_claim_past_a_limit_is_refused": [
        *("_patterns", " patterns", " systems", "MAX_CHARACTERS")
    ],
    "limits/test_refusals.py::test_arguments_past_a_limit_are_refused": [
        *("_LONGEST_BUYER", "urls._KEY_BYTES", "CREDENTIAL_BYTES", "CA_BYTES")
    ],
    "limits/test_refusals.py::test_a_full_exclusion_list_is_refused": ["exclusion_list.MOST_BYTES"],
    "limits/test_refusals.py::test_an_audit_past_a_limit_is_refused": [
        *("reading._LONGEST_LINE", "records.MOST_COLUMNS", "_MOST_SPLITS", "_MOST_CATEGORIES")
    ],
    "limits/test_refusals.py::test_a_call_past_a_limit_has_the_documented_status": [
        *("_UNFINISHED_JOBS", "calls._STREAMS", "_MAP_BYTES", "_UPLOAD_BYTES", "deletion._MOST_MAPS"),
        "_LOOKUPS_AT_ONCE",
    ],
    "card/test_typing.py::test_objects_that_are_keyed_by_id_are_refused_as_too_wide": [
        "spooling._MOST_COLUMNS"
    ],
    "card/test_typing.py::test_too_many_tables_are_refused": ["MOST_NORMALIZED_TABLES"],
    "cli/test_claim_files.py::test_refused_in_one_sentence": ["claim_files._MAX_BYTES"],
    "cli/test_owner_terms.py::test_a_refusal_quotes_no_term": ["owner_terms"],
    "corpus/preparing/test_records.py::test_each_cut_is_noted_and_leaves_no_half_word": [
        "-chars",
        "-recipients",
    ],
    "corpus/preparing/test_sources.py::test_a_row_past_the_limit_is_rejected_and_the_next_is_read": [
        "MAX_ROW_BYTES"
    ],
    "corpus/test_audit_build.py::test_unreadable_data": ["MOST_ROWS"],
    "corpus/test_scrub_command.py::test_a_bad_line_is_counted_and_never_copied": [
        "files.LONGEST_LINE",
        "DEEPEST",
    ],
    "deletion/test_identifiers.py::test_a_refusal_quotes_nothing": [
        "MOST_IDENTIFIERS",
        "identifiers.LONGEST_LINE",
    ],
    "desk/test_marks.py::test_a_file_that_cannot_be_used": ["MAX_MARKS_BYTES"],
    "desk/test_sampling.py::test_more_owner_items_than_the_desk_shows_block_the_release": [
        "MOST_OWNER_ITEMS"
    ],
    "gateway/test_api.py::test_lists_are_paged_newest_first": ["_PAGE_SIZE"],
    "gateway/test_outages.py::test_a_stalled_call_is_cut_off_and_leaves_nothing": [
        *("_REQUEST_SECONDS", "calls._SILENCE_SECONDS")
    ],
    "gateway/test_outages.py::test_calls_without_their_request_cannot_starve_another_client": [
        "_ARRIVING_PER_CLIENT"
    ],
    "gateway/test_queue.py::test_each_client_has_a_quota": ["--quota-gib"],
    "gateway/test_refusals.py::test_a_refused_upload_leaves_nothing": [
        "--max-source-gib",
        "--max-source-files",
    ],
    "gateway/test_refusals.py::test_a_request_that_could_never_run_is_refused": [
        *("CLAIM_BYTES", "admission._MOST_MAPS")
    ],
    "gateway/test_refusals.py::test_watchers_cannot_starve_other_calls": ["_STREAMS_PER_CLIENT"],
    "gateway/test_shards.py::test_a_second_attempt_goes_on_where_the_first_stopped": ["MOST_SHARDS"],
    "jobs/test_faults.py::test_a_dead_child_a_stuck_child_and_a_changed_file_each_cost_one_file": [
        "seconds_per_file"
    ],
    # clamd enforces its own limits, and gives one kind of answer past any of them.
    "jobs/test_malware.py::test_a_file_past_the_size_limit_is_not_taken_for_clean": [
        *("MaxFileSize", "MaxScanSize", "MaxFiles", "MaxRecursion", "MaxScanTime")
    ],
    "jobs/test_scans.py::test_only_a_scan_of_too_many_pages_is_held": ["MAX_SCANNED_PAGES"],
    "jobs/test_source_tree.py::test_holds": ["_MOST_FOLDERS"],
    "launcher/test_plan_file.py::test_any_other_plan_is_refused": ["plan_file._MAX_BYTES", "_MAX_PINS"],
    "media/test_picture_files.py::test_limits": ["files.MAX_PIXELS", "files.MAX_FRAMES"],
    "media/test_sound_files.py::test_sound_past_the_limit_is_refused_from_its_header": ["frames.MAX_SECONDS"],
    "media/test_sound_files.py::test_too_many_tones_are_refused": ["MAX_RANGES"],
    "media/test_video_files.py::test_what_is_past_a_limit_is_refused": [
        "film.MAX_SECONDS",
        "film.MAX_PIXELS",
    ],
    "media/test_video_frames.py::test_too_many_samples_or_boxes_are_refused": ["MAX_SAMPLES", "MAX_BOXES"],
    "parser/test_tasks.py::test_output_is_limited": ["MAX_OUTPUT_BYTES"],
    "limits/test_refusals.py::test_a_silent_source_is_given_up": ["reading.SILENCE_SECONDS"],
    "report/test_one_pagers.py::test_a_claim_refuses": [" one_pagers"],
    "report/test_payload.py::test_parse_refuses": ["MAX_REPORT_CHARS"],
    "report/test_rotation.py::test_a_doubtful_file_is_refused": ["trust._MAX_BYTES"],
    "sandbox/test_confinement.py::test_a_child_fails_with_a_code": ["MEMORY_BYTES", "SCRATCH_FILE_BYTES"],
    "sandbox/test_frames.py::test_a_broken_stream_is_never_a_short_file": ["wire.MAX_MESSAGE_BYTES"],
    "workflow/test_scoring.py::test_an_object_with_more_than_200_others_links_nothing": [" hub"],
    "workflow/test_scoring.py::test_limits_say_that_they_were_reached": ["linked_records", "raw_bytes"],
}


def test_each_value_is_the_products():
    assert {name: row.value for name, row in ROWS.items()} == {name: value_of(name) for name in ROWS}


def test_each_limit_has_a_test():
    for test in TESTS:
        file, function = test.split("::")
        assert f"def {function}(" in (ROOT / "tests" / file).read_text(encoding="utf-8"), test
    endings = tuple(ending for endings in TESTS.values() for ending in endings)
    assert [name for name in ROWS if name not in CASES and not name.endswith(endings)] == []


def guarding_constants(path):
    """Those in the condition of an `if` whose first statement names a limit's code."""
    source = path.read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source)) if "LIMIT_" in source else ():
        if isinstance(node, ast.If) and re.search(r"[._]LIMIT_", ast.unparse(node.body[0])):
            yield from re.findall(r"\b_?(?:[A-Z]+_)+[A-Z]+\b", ast.unparse(node.test))


def test_every_limit_that_holds_a_file_is_listed():
    """The re-check's limits on clean pictures and video are left out: they only repeat the writer's."""
    listed = {
        (place_of(name)[1], row.value) for name, row in ROWS.items() if re.fullmatch(r"\w+\.[\w.]+", name)
    }
    unlisted = set()
    for service in ("parser", "media", "orchestrator"):
        for path in (ROOT / "services/scrubgate" / service).rglob("*.py"):
            name = ".".join(path.relative_to(ROOT / "services").with_suffix("").parts).removesuffix(
                ".__init__"
            )
            for constant in guarding_constants(path):
                value = getattr(importlib.import_module(name), constant, None)
                if value and (constant, value) not in listed and not constant.startswith("FAILURE"):
                    unlisted.add(f"{name}.{constant}")
    assert unlisted == set()

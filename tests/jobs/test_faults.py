"""Jobs that are killed, or whose children, files, code or models go wrong."""

import contextlib
import errno
import json
import mailbox
import signal
from pathlib import Path

import psutil
import pyseccomp
import pytest

from scrubgate.model_store import LOCKED, verify_small
from tests.faults.trial import Trial, is_gone, until
from tests.jobs.running import RULES, Output

PEOPLE = "full name,email\nIlse Varnhagen,ilse.varnhagen@northfork.example\n"
# Long enough in the parser for the test to find the child that has it.
SLOW = "item,count\n" + "pallet,4\n" * 1_000_000


def service(run, name):
    [found] = (
        each for each in psutil.Process(run.process.pid).children() if f"scrubgate.{name}" in each.cmdline()
    )
    return found


def children_with_a_slow_file(run):
    [fork_server] = service(run, "parser").children()
    found = []
    for child in fork_server.children():
        with contextlib.suppress(OSError):
            if any(file.stat().st_size > len(SLOW) for file in Path(f"/proc/{child.pid}/fd").iterdir()):
                found.append(child)
    return found


@contextlib.contextmanager
def reading(user, *flags):
    run = user.start("scrub", "source", "out", *RULES, *flags)
    try:
        assert run.reaches("Reading"), run.stderr
        yield run
    except BaseException:
        run.process.kill()
        raise
    finally:
        run.finish()


def test_a_dead_child_a_stuck_child_and_a_changed_file_each_cost_one_file(user):
    edited = dict.fromkeys(["changed.csv", "deleted.csv"], PEOPLE)
    source = user.write({**edited, "people.csv": PEOPLE, "slow-1.csv": SLOW, "slow-2.csv": SLOW})
    user.write({"claim.json": json.dumps({"seconds_per_file": 5})}, ".")
    with reading(user, "--claim", "claim.json") as run:
        killed, stopped = until(
            lambda: len(found := children_with_a_slow_file(run)) == 2 and found, every=0.01
        )
        killed.kill()
        stopped.suspend()
        # The survey ends with the re-check reading the paths, so the rewrite waits for the edits.
        recheck = service(run, "recheck")
        recheck.suspend()
        assert run.reaches("Detecting")
        (source / "changed.csv").write_text(PEOPLE.replace("Ilse", "Else"))
        (source / "deleted.csv").unlink()
        recheck.resume()
    assert run.status == 0, run.stderr
    (source / "deleted.csv").touch()
    job = Output(user, source, "out", run)
    assert list(job.files) == ["people.csv"]
    assert {job.holds[f"slow-{number}.csv", "file"] for number in (1, 2)} == {"parser_crashed", "limit_time"}
    assert [job.holds[name, "file"] for name in edited] == ["source_changed"] * 2
    assert is_gone(stopped)


def test_a_killed_job_leaves_no_process_and_no_file(user):
    source = user.write({"people.csv": PEOPLE, "slow.csv": SLOW})
    with reading(user) as run:
        until(lambda: children_with_a_slow_file(run), every=0.01)[0].suspend()
        processes = psutil.Process(run.process.pid).children(recursive=True)
        folders = [*user.home.glob(".scrubgate-*"), *user.scratch.iterdir()]
        # As a power cut leaves them.
        dead = [user.write({"x": ""}, f"{folder}-dead") for folder in folders]
        user.scrub(source / "people.csv", *RULES, out="meanwhile")
        assert [each.exists() for each in (*folders, *dead)] == [True, True, False, False]
        run.process.kill()
    until(lambda: all(map(is_gone, processes)))
    assert_no_output(user)


@pytest.mark.parametrize(
    ("interrupt", "status", "last_words"),
    [
        (lambda run: run.process.send_signal(signal.SIGTERM), 130, "Stopped."),
        (lambda run: service(run, "parser").kill(), 1, "Error: The parser service stopped working"),
    ],
    ids=["terminated", "service dies"],
)
def test_a_job_that_stops_cleans_up_after_itself(user, interrupt, status, last_words):
    user.write({"slow.csv": SLOW})
    with reading(user) as run:
        until(lambda: children_with_a_slow_file(run), every=0.01)[0].suspend()
        processes = psutil.Process(run.process.pid).children(recursive=True)
        interrupt(run)
    assert (run.status, run.stderr.splitlines()[-1][: len(last_words)]) == (status, last_words)
    until(lambda: all(map(is_gone, processes)))
    assert_no_output(user)


def assert_no_output(user):
    assert [*user.home.glob("out"), *user.home.glob(".scrubgate-*"), *user.scratch.iterdir()] == []


def test_a_rule_that_is_switched_off_fails_the_job(user):
    path = user.modified_packages() / "deid_engine/data/patterns_numbers.json"
    rules = json.loads(path.read_bytes())
    rules["rules"] = [rule for rule in rules["rules"] if rule["id"] != "ssn"]
    path.write_text(json.dumps(rules))
    run = user.scrub(user.write({"people.csv": PEOPLE}), *RULES, out="out/deep", status=1).run
    assert "canaries failed: the rule detector_a:ssn" in run.error
    assert "Reading" not in run.stderr
    assert_no_output(user)


BROKEN_REWRITE = """

_working = Replacer.replacement


def _broken(self, text, span, role, habits):
    written = text[span.start : span.end]
    return written if written in {values!r} else _working(self, text, span, role, habits)


Replacer.replacement = _broken
"""
BROKEN_APPLY = """

def _broken(self, text, hint, working=Applier._next_segment):
    return [edit for edit in working(self, text, hint) if text[edit.start : edit.end] not in {values!r}]


Applier._next_segment = _broken
"""
MISSED = {"email.txt": "oda@brekke.example", "name.txt": "Corwin Blakeslee", "date.txt": "March 15, 2024"}


@pytest.mark.parametrize(
    ("module", "patch"),
    [("scrubgate/parser/visitors.py", BROKEN_APPLY), ("deid_engine/replacements.py", BROKEN_REWRITE)],
    ids=["edit not applied", "value replaced by itself"],
)
def test_the_gates_hold_just_the_file_whose_rewrite_is_broken(user, module, patch):
    with (user.modified_packages() / module).open("a") as code:
        code.write(patch.format(values=set(MISSED.values())))
    files = {name: f"We heard about {value} today.\n" for name, value in MISSED.items()}
    files["people.csv"] = PEOPLE + "CORWIN BLAKESLEE,cb@tidewater.example\n"
    files["fine.txt"] = "Ilse Varnhagen wrote on March 1, 2024 about 1970-01-01.\n"
    files["inbox.mbox"] = "".join(
        f"From - Mon Mar  4 10:00:00 2024\nFrom: cb@tidewater.example\n{header}\n{body}\n\n"
        for header, body in [
            ("", "The first ships."),
            ("Content-Transfer-Encoding: x-unheard-of\n", "The parser holds this one."),
            ("", "Write to oda@brekke.example instead."),
            ("", "The last ships."),
        ]
    )
    job = user.scrub(user.write(files), *RULES)
    assert job.holds == {
        **{(name, "file"): "residual" for name in MISSED},
        ("inbox.mbox", "part"): "unsupported_format",
        ("inbox.mbox", "record"): "residual",
    }
    assert set(job.files) == {"people.csv", "fine.txt", "inbox.mbox"}
    bodies = [message.get_payload() for message in mailbox.mbox(job.clean / "inbox.mbox")]
    assert bodies == ["The first ships.\n", "The last ships.\n"]
    explained = user.run("explain", "source/email.txt", *RULES).stdout
    assert "Still there after cleaning (residual, email): «oda@brekke.example» in: We heard" in explained


def without_landlock():
    syscalls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    syscalls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    syscalls.load()


def test_a_kernel_without_landlock_shows_on_the_terminal_and_in_the_report(user):
    job = user.scrub(user.write({"people.csv": PEOPLE}), *RULES, preexec_fn=without_landlock)
    assert "Warning: The services ran without Landlock" in job.run.stderr
    assert "--launcher docker" in job.run.stderr
    measured = job.report["provenance"]["confinement"].values()
    assert {(each["landlockAbi"], each["seccomp"]) for each in measured} == {(0, True)}


@pytest.fixture
def name_model(user, model_folder):
    """The user has this model only, as links into the shared cache."""
    folder = user.home / "models/ner-a"
    folder.mkdir(parents=True)
    for file in LOCKED["ner-a"].files:
        (folder / file.name).symlink_to(model_folder / "ner-a" / file.name)
    user.environment["SCRUBGATE_MODELS"] = str(folder.parent)
    user.write({"note.txt": "Yesterday Margaret Thornton signed for the pallets.\n"})
    return folder


def test_a_missing_span_model_fails_strict_and_falls_back_under_standard(user, name_model):
    assert "Cannot download openai/privacy-filter" in user.scrub("source", status=1).run.error
    assert_no_output(user)
    job = user.scrub("source", "--profile", "standard")
    assert "Warning: Going on without a large model" in job.run.stderr
    assert (job.report["engine"]["mode"], job.report["engine"]["fellBack"]) == ("ner", True)
    assert "Thornton" not in job.text("note.txt")


def test_ner_needs_no_download(user):
    user.environment["SCRUBGATE_MODELS"] = str(user.home / "no-models")
    user.write({"note.txt": "Yesterday Margaret Thornton signed for the pallets.\n"})
    job = user.scrub("source", "--profile", "standard", "--detectors", "ner")
    assert job.report["engine"]["models"] == {"ner-b": verify_small()}
    assert "Thornton" not in job.text("note.txt") and "Warning" not in job.run.stderr


def test_an_altered_model_fails_the_job(user, name_model):
    config = name_model / "config.json"
    altered = config.read_bytes().replace(b"B-PER", b"B-ORG")
    config.unlink()
    config.write_bytes(altered)
    run = user.scrub("source", "--profile", "standard", status=1).run
    assert run.error.startswith(f"Error: The model file {config} is not the pinned one")
    assert_no_output(user)
    doctor = user.run("doctor")
    assert (doctor.status, "not as pinned" in doctor.stdout) == (1, True)


def test_a_worker_that_answers_wrongly_costs_one_file(user):
    cases = [f"{method} nothing" for method in ("Extract", "Detect", "Resolve", "Apply", "Check", "Residual")]
    cases += ["Check oversized", "Extract prose", "Detect wrong findings.found.spans.ends", "Check none"]
    with contextlib.closing(Trial(user)) as trial:
        assert trial.shipped_despite(cases) == ["Check none"]

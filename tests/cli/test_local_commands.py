"""The commands that only look: `scrub --dry-run`, `explain`, `doctor` and `models fetch`."""

import re
import subprocess
from pathlib import Path

import click

from scrubgate.cli.main import scrubgate
from tests.jobs.running import COMPANY, RULES

BLOB = b"\0\1\2" * 100


def wrote_nothing(user):
    return list(user.home.rglob("*")) == [user.scratch]


def test_dry_run_shows_columns_spread_values_and_holds(user):
    run = user.run("scrub", COMPANY, "out", *RULES, "--dry-run", "--deal", "deal")
    assert run.status == 0
    assert re.search(r"sales/customers\.csv +E-mail +email +4", run.stdout)
    assert re.search(r"Daniel Reyes +name +\d+ +\d+ +hr/badge\.png", run.stdout)
    assert re.search(r"data's owner: .*larkfield\.example", run.stdout)
    assert "  mail/2-reply.eml (part 3)\n" in run.stdout
    assert wrote_nothing(user)


def test_dry_run_as_json(user):
    source = user.write({"staff.csv": (COMPANY / "hr/staff.csv").read_bytes(), "blob.bin": BLOB})
    run = user.run("scrub", source, *RULES, "--dry-run", "--json", "--fail-on-hold")
    assert (run.status, run.json["version"], run.json["files"], run.json["removed"]["ssn"]) == (3, 1, 2, 3)
    assert [(hold["file"], hold["reason"]) for hold in run.json["holds"]] == [
        ("blob.bin", "unsupported_format")
    ]


def test_explain_marks_each_value_and_prints_no_control_character(user):
    source = user.write({"note.txt": "[bold]Mail\x1b[2J ilse@northfork.example today.\n"})
    run = user.run("explain", source / "note.txt", *RULES)
    assert "[bold]Mail\ufffd[2J «ilse@northfork.example»(email: rule email" in run.stdout
    assert "1 value would be replaced.\nThe file would ship as note.txt\n" in run.stdout


def test_explain_as_json_reads_attachments(user):
    result = user.run("explain", COMPANY / "mail/2-reply.eml", *RULES, "--json").json
    [helen] = (removal for removal in result["removals"] if removal["value"] == "Helen Whitcombe")
    assert (helen["part"], helen["label"], helen["kind"]) == ("1", "contact name", "name")
    assert [(hold["part"], hold["reason"]) for hold in result["holds"]] == [([3], "unsupported_format")]
    assert wrote_nothing(user)


def test_explain_a_picture(user):
    result = user.run("explain", COMPANY / "hr/badge.png", *RULES, "--json").json
    assert "daniel.reyes@larkfield.example" in [removal["value"] for removal in result["removals"]]
    assert result["holds"] == []


def test_explain_a_file_that_cannot_be_read(user):
    run = user.run("explain", user.write({"blob.bin": BLOB}) / "blob.bin", *RULES)
    assert run.stdout.startswith("The file would be held.\nunsupported_format: ")
    assert "Remedy: Export it" in run.stdout


def test_doctor_on_a_fresh_machine(user):
    user.environment["SCRUBGATE_MODELS"] = str(user.home / "models")
    run = user.run("doctor", "--json")
    checks = {check["name"]: check for check in run.json["checks"]}
    assert (run.status, run.json["ok"], checks["seccomp"]["status"]) == (0, True, "ok")
    assert "scrubgate models fetch" in checks["openai/privacy-filter"]["remedy"]
    assert checks["pictures and scans"]["found"] == "can be cleaned"
    for name in ("sound", "video"):
        assert (checks[name]["status"], checks[name]["remedy"]) == ("warn", "Run: scrubgate models fetch")
    assert wrote_nothing(user)


def test_doctor_names_the_package_that_pictures_need(user, model_folder):
    programs = user.modified_packages() / "scrubgate/programs.py"
    programs.write_text(programs.read_text().replace("eng.traineddata", "absent.traineddata"))
    checks = {check["name"]: check for check in user.run("doctor", "--json").json["checks"]}
    assert checks["sound"]["found"] == "can be cleaned"
    for name in ("pictures and scans", "video"):
        assert checks[name]["remedy"].endswith("install --no-install-recommends tesseract-ocr-eng")


def test_the_speech_model_is_sought_only_for_a_recording_and_can_be_done_without(user):
    user.environment["SCRUBGATE_MODELS"] = str(user.home / "models")
    source = user.write({"note.txt": "The pallets have come.\n"})
    assert "speech model" not in user.scrub(source, *RULES, out="first").run.stderr
    assert not (user.home / "models").exists()

    subprocess.run(["espeak-ng", "-w", source / "Call.WAV", "The pallets have come."], check=True)
    job = user.scrub(source, *RULES)
    assert "Going on without the speech model" in job.run.stderr
    assert (list(job.files), job.holds) == (["note.txt"], {("Call.WAV", "file"): "missing_model"})


def test_models_fetch(user, model_folder):
    offline = user.run("models", "fetch", "--to", "models")
    assert (offline.status, "check the connection" in offline.error) == (1, True)
    complete = user.run("models", "fetch", "--to", model_folder)
    assert (complete.status, complete.stdout.count("as pinned")) == (0, 3)


def test_every_command_and_flag_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "commands.md").read_text() + (docs / "gateway.md").read_text()
    context = click.Context(scrubgate)
    commands = {name: scrubgate.get_command(context, name) for name in scrubgate.list_commands(context)}
    corpus = commands["corpus"]
    commands |= {
        f"corpus {name}": corpus.get_command(context, name) for name in corpus.list_commands(context)
    }
    for name, command in commands.items():
        flags = [option.opts[0] for option in command.params if isinstance(option, click.Option)]
        assert [word for word in (f"scrubgate {name}", *flags) if word not in page] == []

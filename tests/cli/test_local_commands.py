"""The commands that only look: `scrub --dry-run`, `explain`, `doctor` and `models fetch`."""

import re
from pathlib import Path

import click

from scrubgate.cli.main import scrubgate
from tests.jobs.running import COMPANY, RULES


def wrote_nothing(user):
    return list(user.home.rglob("*")) == [user.scratch]


def test_dry_run_shows_columns_spread_values_and_holds(user):
    run = user.run("scrub", COMPANY, "out", *RULES, "--dry-run", "--deal", "deal")
    assert run.status == 0
    assert re.search(r"sales/customers\.csv +E-mail +email +4", run.stdout)
    assert re.search(r"Daniel Reyes +name +\d+ +\d+ +hr/staff\.csv", run.stdout)
    assert re.search(r"data's owner: .*larkfield\.example", run.stdout)
    assert "  hr/badge.png\n" in run.stdout
    assert wrote_nothing(user)


def test_dry_run_as_json(user):
    run = user.run("scrub", COMPANY / "hr", *RULES, "--dry-run", "--json", "--fail-on-hold")
    assert (run.status, run.json["version"], run.json["files"], run.json["removed"]["ssn"]) == (3, 1, 2, 3)
    assert [(hold["file"], hold["reason"]) for hold in run.json["holds"]] == [
        ("badge.png", "unsupported_format")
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
    assert [(hold["part"], hold["reason"]) for hold in result["holds"]] == [([2], "unsupported_format")]
    assert wrote_nothing(user)


def test_explain_a_file_that_cannot_be_read(user):
    run = user.run("explain", COMPANY / "hr/badge.png", *RULES)
    assert run.stdout.startswith("The file would be held.\nunsupported_format: ")
    assert "Remedy: Export it" in run.stdout


def test_doctor_on_a_fresh_machine(user):
    user.environment["SCRUBGATE_MODELS"] = str(user.home / "models")
    run = user.run("doctor", "--json")
    checks = {check["name"]: check for check in run.json["checks"]}
    assert (run.status, run.json["ok"], checks["seccomp"]["status"]) == (0, True, "ok")
    assert "scrubgate models fetch" in checks["openai/privacy-filter"]["remedy"]
    assert wrote_nothing(user)


def test_models_fetch(user, model_folder):
    offline = user.run("models", "fetch", "--to", "models")
    assert (offline.status, "check the connection" in offline.error) == (1, True)
    complete = user.run("models", "fetch", "--to", model_folder)
    assert (complete.status, complete.stdout.count("as pinned")) == (0, 3)


def test_every_command_and_flag_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "commands.md").read_text() + (docs / "gateway.md").read_text()
    context = click.Context(scrubgate)
    for name in scrubgate.list_commands(context):
        command = scrubgate.get_command(context, name)
        flags = [option.opts[0] for option in command.params if isinstance(option, click.Option)]
        assert [word for word in (f"scrubgate {name}", *flags) if word not in page] == []

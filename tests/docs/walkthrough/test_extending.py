"""The rule and the format of docs/extending.md, added to a copy of the product."""

import json
import re

from tests.docs.pages import RUNNABLE, blocks
from tests.jobs.running import RULES, STAND_IN

PAGE = "docs/extending.md"
LOG = "<CALL:6>XX0XXX<NAME:14>Ilse Varnhagen<EMAIL:22>ilse@northfork.example<BAND:3>20m<EOR>\n"


def insert(path, after, text):
    before = path.read_text()
    assert after in before
    path.write_text(before.replace(after, after + text, 1))


def add_the_rule(engine, services):
    rule, probe = (block.code.strip() for block in blocks(PAGE, "json"))
    insert(engine / "data/patterns_numbers.json", '"rules": [', f"{rule},")
    insert(services / "orchestrator/canaries/templates.json", '"detector_a": {', f"{probe[1:-1]},")


def add_the_format(engine, services):
    walk, reader = blocks(PAGE, *RUNNABLE)
    for block, folder, registry in (
        (walk, "parser/formats", "parser/registry.py"),
        (reader, "recheck/readers", "recheck/readers/formats.py"),
    ):
        (services / folder / "adif.py").write_text(block.code)
        insert(services / registry, f"from scrubgate.{folder.replace('/', '.')} import (", "adif,")
        insert(services / registry, "_FAMILIES = (", "adif,")
    insert(services / "file_formats.py", "\nDATA = (", '"adif",')
    insert(engine / "data/report_schema.json", '"icalendar",', '"adif",')


def test_the_rule_and_the_format_work(user):
    packages = user.modified_packages()
    add_the_rule(packages / "deid_engine", packages / "scrubgate")
    add_the_format(packages / "deid_engine", packages / "scrubgate")
    job = user.scrub(user.write({"radio.txt": LOG, "note.txt": "Use locker no. 12-345-Q."}), *RULES)

    assert re.fullmatch(rf"Use locker no\. {STAND_IN}\.", job.text("note.txt"))
    fields = {name: (int(size), value) for name, size, value in re.findall(r"<(\w+):(\d+)>([^<]*)", job.text("radio.txt"))}
    assert [size for size, _ in fields.values()] == [len(value) for _, value in fields.values()]
    assert re.fullmatch(STAND_IN, fields["NAME"][1])
    assert fields["EMAIL"][1].endswith(".invalid")
    assert fields["BAND"] == (3, "20m")
    assert "adif" in job.report["dataCard"]["formats"]

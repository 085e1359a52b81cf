"""Writes the parser's table of HL7 field types from hl7apy's copy of the standard. Run it as a module."""

from importlib import resources
from pathlib import Path

import hl7apy

TABLE = Path(str(resources.files("scrubgate.parser.formats.hl7"))) / "segments.txt"
# The most used version decides. The others add the fields that it lacks or has withdrawn.
VERSIONS = ("2.5.1", "2.5", "2.6", "2.7", "2.8", "2.8.2", "2.4", "2.3.1", "2.3", "2.2", "2.1")


def table():
    segments = {}
    for version in VERSIONS:
        for place, (_, _, type_name, name, *_) in hl7apy.load_library(version).FIELDS.items():
            segment, _, number = place.partition("_")
            if number.isdigit() and type_name and type_name.upper() != "WD":
                label = f":{name.lower()}" if type_name in ("ST", "TX", "FT") else ""
                segments.setdefault(segment, {}).setdefault(int(number), type_name + label)
    lines = [
        " ".join([segment, *(fields.get(number, "-") for number in range(1, max(fields) + 1))])
        for segment, fields in sorted(segments.items())
    ]
    return "\n".join(
        ["# Made by tests/parser/hl7_segments.py from the tables of hl7apy. See NOTICE.", *lines, ""]
    )


if __name__ == "__main__":
    TABLE.write_text(table())

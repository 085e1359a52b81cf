"""Builds a PDF of letters to invented people, and times one real job on it with the rules alone.

python -m tests.benchmarks.big_pdf [PAGES [FILE]]

With FILE, it only writes the PDF there.
"""

import os
import sys
import tempfile
import textwrap
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pymupdf

from tests.benchmarks.big_workbook import SYLLABLES
from tests.benchmarks.throughput import timed_job

SENTENCES = (
    "The pallets were counted again at the dock, and the tally agreed with the packing list.",
    "We have asked {name} to confirm the delivery window before the end of the week.",
    "Invoice {number} remains open, and a reminder went out on {day}.",
    "Any carton that arrives crushed should be photographed before it is moved into the racks.",
    "Questions about the contract go to {email}, or by phone to {phone}.",
    "The carrier has raised its fuel surcharge, so the rates in the schedule will be revised.",
    "Stock that has not moved for two quarters is to be written down and offered at cost.",
)


def person(random):
    first, last = ("".join(random.choices(SYLLABLES, k=count)) for count in (2, 3))
    return {
        "name": f"{first} {last}".title(),
        "email": f"{first}.{last}@{random.choice(SYLLABLES)}works.example",
        "phone": f"({random.randrange(201, 990)}) 555-01{random.randrange(100):02}",
        "day": f"{date(2021, 1, 1) + timedelta(random.randrange(1400)):%B %-d, %Y}",
        "number": random.randrange(1000, 9999),
    }


def write(path, pages):
    """Gives the name at the head of each page."""
    random, document, names = Random(4), pymupdf.open(), []
    for _ in range(pages):
        people = [person(random) for _ in range(5)]
        names.append(people[0]["name"])
        shape = document.new_page().new_shape()
        for left, key, header in (
            (60, "name", "Customer name"),
            (200, "email", "Email"),
            (440, "phone", "Phone"),
        ):
            shape.insert_text((left, 60), header, fontname="hebo", fontsize=10)
            shape.insert_text((left, 76), [each[key] for each in people], fontsize=10, lineheight=1.4)
        prose = " ".join(random.choice(SENTENCES).format(**random.choice(people)) for _ in range(48))
        shape.insert_text((60, 190), textwrap.wrap(prose, 100), fontname="tiro", fontsize=11, lineheight=1.3)
        shape.commit()
    document.save(path, deflate=True)
    return names


def main(pages="500", file=None):
    if file:
        write(file, int(pages))
        return
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "letters.pdf")
        names = write(source, int(pages))
        report, wall, peak = timed_job(source, "--detectors", "rules", out=f"{folder}/out")
        if not report["shipped"]["files"]:
            sys.exit("The PDF was held.")
        texts = [
            " ".join(page.get_text().split()) for page in pymupdf.open(f"{folder}/out/clean/letters.pdf")
        ]
    left = sum(name in text for name, text in zip(names, texts, strict=True))
    print(f"cores        {len(os.sched_getaffinity(0))}")
    print(f"document     {pages} pages, {sum(map(len, texts)) / 1e6:.1f} M characters")
    print(f"names left   {left} of {len(names)} looked for")
    print(f"phases       {', '.join(f'{phase} {each:.1f} s' for phase, each in report['seconds'].items())}")
    print(f"wall time    {wall:.1f} s")
    print(f"peak memory  {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])

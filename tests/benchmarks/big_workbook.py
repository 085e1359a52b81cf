"""Builds a workbook of invented customers, and times one real job on it with the rules alone.

python -m tests.benchmarks.big_workbook [ROWS [FILE]]

With FILE, it only writes the workbook there.
"""

import os
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from random import Random

import xlsxwriter

from tests.benchmarks.throughput import timed_job

HEADER = ("Order", "Customer name", "Email", "Phone", "Order date", "Product", "Amount", "Notes")
SYLLABLES = [
    "bar",
    "cor",
    "dal",
    "fen",
    "gil",
    "hal",
    "jor",
    "kel",
    "lin",
    "mar",
    "nor",
    "pel",
    "quin",
    "ros",
    "sel",
    "tor",
    "vel",
    "wyn",
    "zan",
    "bry",
]
PRODUCTS = ("Pallet wrap", "Tape, clear", "Carton 40x30", "Strapping", "Labels", "Edge guard")
NOTES = (
    "Leave at the dock",
    "Paid by transfer",
    "Back order",
    "Rang about invoice {}",
    "Deliver before noon",
)


def write(path, rows):
    random = Random(4)
    with xlsxwriter.Workbook(path, {"strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, HEADER)
        for row in range(1, rows + 1):
            first, last = ("".join(random.choices(SYLLABLES, k=count)) for count in (2, 3))
            cells = (
                row,
                f"{first} {last}".title(),
                f"{first}.{last}@{random.choice(SYLLABLES)}works.example",
                f"({random.randrange(201, 990)}) 555-01{random.randrange(100):02}",
                date(2021, 1, 1) + timedelta(random.randrange(1400)),
                random.choice(PRODUCTS),
                random.randrange(100, 500_000) / 100,
                random.choice(NOTES).format(random.randrange(1000, 9999)),
            )
            sheet.write_row(row, 0, cells)


def main(rows="100000", file=None):
    if file:
        write(file, int(rows))
        return
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "orders.xlsx")
        write(source, int(rows))
        report, wall, peak = timed_job(source, "--detectors", "rules")
    print(f"cores        {len(os.sched_getaffinity(0))}")
    print(f"workbook     {rows} rows, {len(HEADER)} columns, {report['source']['bytes'] / 1e6:.1f} MB")
    print(f"shipped      {report['shipped']['files']} of {report['source']['files']} files")
    print(f"phases       {', '.join(f'{phase} {each:.1f} s' for phase, each in report['seconds'].items())}")
    print(f"wall time    {wall:.1f} s")
    print(f"peak memory  {peak / 1e9:.2f} GB")
    if not report["shipped"]["files"]:
        sys.exit("The workbook was held.")


if __name__ == "__main__":
    main(*sys.argv[1:])

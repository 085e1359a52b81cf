"""One real job over a database, its dump, Parquet, settings and a notebook."""

import gzip
import io
import json
import re
import sqlite3
import tomllib
from contextlib import closing
from datetime import date, timedelta

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from tests.jobs.running import PINNED_WEEKS, RULES, STAND_IN, User

WHO = "Ilse Varnhagen"
PAID = date(2024, 3, 15)
SHIFTED = PAID + timedelta(weeks=PINNED_WEEKS)
LETTER = gzip.compress(f"Dear {WHO}, here is the long letter that we promised you in the spring.".encode())
SHOP = f"""
CREATE TABLE customers (
    account_number INTEGER PRIMARY KEY, full_name VARCHAR(20) NOT NULL, email TEXT UNIQUE,
    ssn TEXT CHECK (length(ssn) = 9), password TEXT, birth_date DATETIME, letter BLOB
);
CREATE TABLE invoices (payer INTEGER NOT NULL REFERENCES customers, paid_on DATE, total REAL);
INSERT INTO customers VALUES
    (44810023, '{WHO}', 'ilse@northfork.example', '531228410', 'x9Kd2mQ', '1982-04-05 00:00:00',
     x'{LETTER.hex()}'),
    (44810024, 'Corwin Blakeslee', 'Ilse@northfork.example', NULL, NULL, NULL, NULL);
INSERT INTO invoices VALUES (44810023, '{PAID}', 10.5), (44810023, '{PAID}', 2), (44810024, '{PAID}', 7);
"""
TOTALS = """SELECT full_name, birth_date, paid_on, sum(total)
    FROM customers JOIN invoices ON payer = account_number GROUP BY 1 ORDER BY 4 DESC"""


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("data"))
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SHOP)
        shop, dump = database.serialize(), "\n".join(database.iterdump())
    table = io.BytesIO()
    columns = {
        "who": [WHO],
        "ssn": pa.array([531228410], pa.int32()),
        "dob": [date(1982, 4, 5)],
        "at": [PAID],
    }
    pq.write_table(pa.table(columns), table)
    cell = nbformat.v4.new_code_cell(f"greet('{WHO}')")
    files = {
        "shop.db": shop,
        "shop.sql": dump,
        "people.parquet": table.getvalue(),
        "ci.yml": f"by: {WHO}\nborn: 1982-04-05\ntoken: ${{{{ secrets.TOKEN }}}}\nid-token: write\n",
        "app.toml": f"by = '{WHO}'\nsince = {PAID}\n",
        "study.ipynb": nbformat.writes(nbformat.v4.new_notebook(cells=[cell])),
    }
    return user.scrub(user.write(files), *RULES, "--deal", user.pinned_deal())


@pytest.fixture(scope="module")
def stand_in(output):
    name = yaml.safe_load(output.text("ci.yml"))["by"]
    assert re.fullmatch(STAND_IN, name)
    return name


def test_everything_ships_without_a_planted_value(output):
    assert output.holds == {}
    assert not re.search(
        rb"(?i)ilse|varnhagen|531228410|4481002|x9Kd2mQ|1982-04", b"".join(output.files.values())
    )


@pytest.mark.parametrize("name", ["shop.db", "shop.sql"])
def test_the_database_keeps_its_joins_and_totals(output, stand_in, name):
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(output.files[name]) if name == "shop.db" else database.executescript(
            output.text(name)
        )
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        first, second = database.execute(TOTALS)
        [(letter,)] = database.execute("SELECT letter FROM customers WHERE letter NOTNULL")
    assert (first, second[-1]) == ((stand_in, "1982-01-01 00:00:00", str(SHIFTED), 12.5), 7)
    assert gzip.decompress(letter).startswith(f"Dear {stand_in},".encode())


def test_typed_values_move_as_text_does(output, stand_in):
    [row] = pq.read_table(io.BytesIO(output.files["people.parquet"])).to_pylist()
    assert (row["who"], row["dob"], row["at"], len(str(row["ssn"]))) == (
        stand_in,
        date(1982, 1, 1),
        SHIFTED,
        15,
    )
    assert tomllib.loads(output.text("app.toml")) == {"by": stand_in, "since": SHIFTED}
    assert output.text("ci.yml").endswith("born: 1982-01-01\ntoken: ${{ secrets.TOKEN }}\nid-token: write\n")
    assert json.loads(output.text("study.ipynb"))["cells"][0]["source"] == [f"greet('{stand_in}')"]

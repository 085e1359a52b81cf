"""PostgreSQL and MariaDB, from the server to a verified copy."""

import json
from types import SimpleNamespace

import pytest

from scrubgate.fetcher.databases import mysql, postgresql, writing
from scrubgate.parser.opaque import is_binary
from tests.jobs.running import RULES, readable, tree
from tests.pull.pulling import pull, pulled, query, raw, reading_of, row_of, scrubbed_as_told, with_credential
from tests.pull.servers import PASSWORD, free_port

VALUES = ("Varnhagen", "varnhagen", "Blakeslee", "northfork", "555-0142", "88231907", "47.6062", "2024-03-15")
CLINIC = r"""
    CREATE TYPE mood AS ENUM ('calm', 'cross');
    CREATE TYPE contact AS (email text, calls int);
    CREATE DOMAIN price AS numeric(8, 2);
    CREATE EXTENSION earthdistance CASCADE; CREATE EXTENSION seg; CREATE EXTENSION citext;
    CREATE EXTENSION hstore;
    CREATE DOMAIN scan AS bytea; CREATE DOMAIN scans AS scan[]; CREATE TYPE money AS (page scan);
    CREATE DOMAIN filed AS public.money; CREATE TYPE span AS RANGE (subtype = bytea);
    CREATE TABLE patients (
        id bigint PRIMARY KEY, full_name varchar(20) NOT NULL, email text UNIQUE, phones text[],
        profile jsonb, kin contact, note bytea, fee price, exact numeric, ratio float8, odd real,
        is_member bool, mood mood, seen timestamptz, since date, until date, waited interval, home point,
        words tsvector, paid money, rung timetz, alias citext, tags hstore, flags bit(4), stay int4range,
        pages bytea[], grid scans, form filed, forms public.money[], span span, spans span_multirange,
        spot earth, cubes cube[], stems tsvector[], bits varbit, rough seg, roughs seg[]);
    INSERT INTO patients VALUES
        (88231907, 'Ilse Varnhagen', 'ilse.varnhagen@northfork.example', '{212-555-0142,NULL}',
         '{"name": "Corwin Blakeslee", "visits": 3}', ('corwin@northfork.example', 2),
         'Ring 212-555-0142', 12.50, 12345678901234567890.000000000001, 0.1, 'NaN', true, 'cross',
         '2024-03-15 12:00+02', '2024-03-15', 'infinity', '90 minutes', '(47.6062, -122.3321)',
         to_tsvector('english', 'Ilse Varnhagen'), 19.99, '12:00+02', 'Varnhagen', 'ward=>east', '0101',
         '[1,3)', ARRAY['Ilse Varnhagen 212-555-0142'::bytea], ARRAY[['Varnhagen'::scan]],
         ROW('Varnhagen')::public.money, ARRAY[ROW('Varnhagen')::public.money], span('Varnhagen', NULL),
         span_multirange(span('Varnhagen', NULL)), ll_to_earth(47.6062, -122.3321), ARRAY[cube(47.6062)],
         ARRAY['Varnhagen'::tsvector], x'5661726e686167656e', '47.6062', '{47.6062}');
    INSERT INTO patients (id, full_name) VALUES (88231908, 'Corwin Blakeslee');
    CREATE SCHEMA "billing/EU";
    CREATE TABLE "billing/EU".invoices (
        id serial PRIMARY KEY, payer bigint REFERENCES patients, sent_to text REFERENCES patients (email));
    INSERT INTO "billing/EU".invoices VALUES (1, 88231907, 'ilse.varnhagen@northfork.example');
    CREATE TABLE visits (patient_id bigint, ward int) PARTITION BY LIST (ward);
    CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);
    CREATE TABLE visits_2 PARTITION OF visits DEFAULT;
    INSERT INTO visits VALUES (88231907, 1), (88231908, 2);
    CREATE TABLE "billing/EU"."sqlite_ "";DROP %s {}" ("Size" int, size int, "a ""b"" %s {}" text);
    INSERT INTO "billing/EU"."sqlite_ "";DROP %s {}" VALUES (1, 2, E'tab\there\nand \\N');
    CREATE TABLE stock (item text); CREATE TABLE old_stock () INHERITS (stock);
    INSERT INTO stock VALUES ('gauze'); INSERT INTO old_stock VALUES ('lint');
    CREATE TABLE nothing (); CREATE VIEW names AS SELECT full_name FROM patients;
    ALTER DATABASE clinic SET datestyle = German; ALTER DATABASE clinic SET timezone = 'Asia/Tokyo';
"""
BLOBS_WITH_A_NAME = ("pages", "grid", "form", "forms", "span", "spans", "stems", "bits")
BLOBS_WITH_A_PLACE = ("home", "spot", "cubes")
SHOP = """
    SET sql_mode = '';
    CREATE TABLE customers (
        id bigint unsigned PRIMARY KEY, full_name varchar(20) NOT NULL, profile json, note blob,
        fee decimal(8, 2), exact decimal(32, 12), huge bigint unsigned, ratio double, flags bit(4),
        size enum('S', 'L'), days set('mon', 'tue'), joined datetime, never date, waited time, home point,
        `a ``b`` %s` text, weight float, share float, most float, unknown float, price float(7, 2),
        zip int(5) zerofill, branch decimal(4) zerofill);
    INSERT INTO customers VALUES (
        88231907, 'Ilse Varnhagen', '{"email": "corwin@northfork.example"}', 'Ring 212-555-0142', 12.50,
        12345678901234567890.000000000001, 18446744073709551615, 0.1, b'101', 'L', 'mon,tue',
        '2024-03-15 10:00:00', '0000-00-00', '-100:00:00', POINT(47.6062, -122.3321), 'größe 📦',
        1234567.5, 0.1, 3.4028234e38, NULL, 12.34, 501, 7);
    CREATE TABLE orders (
        id int PRIMARY KEY, customer_id bigint, buyer bigint(12) zerofill,
        FOREIGN KEY (buyer) REFERENCES customers (id));
    INSERT INTO orders VALUES (1, 88231907, 88231907);
    CREATE TABLE `old stock` (item text) ENGINE = MyISAM; INSERT INTO `old stock` VALUES ('gauze');
    CREATE VIEW names AS SELECT full_name FROM customers
"""
LEDGERS = """
    CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
    INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)
"""


def pulled_and_scrubbed(user, url, certs):
    run = pull(user, url, "--ca-file", certs / "ca.crt")
    return SimpleNamespace(user=user, url=url, run=run, out=scrubbed_as_told(user, run), raw=raw(user))


@pytest.fixture(scope="module")
def clinic(postgres, new_user, certs):
    return pulled_and_scrubbed(new_user(), postgres.database("clinic", CLINIC), certs)


@pytest.fixture(scope="module")
def shop(mariadb, new_user, certs):
    return pulled_and_scrubbed(new_user(), mariadb.database("shop", SHOP), certs)


def test_postgresql_values_keep_their_types(clinic):
    row = row_of(clinic.raw["public/patients.sqlite"], "patients")
    assert is_binary((row["span"] + b" and more words" * 40).decode("latin_1"))
    assert query(clinic.raw["public/patients.sqlite"], "SELECT count(form), count(span) FROM patients") == [
        (1, 1)
    ]
    assert [name for name in BLOBS_WITH_A_NAME if b"Varnhagen" not in row.pop(name)] == []
    assert [len(row.pop(name)) for name in BLOBS_WITH_A_PLACE] == [16, 28, 36]
    assert "1 may not be read" in clinic.run.stderr  # A seg has no binary form.
    assert row == {
        "id": 88231907,
        "full_name": "Ilse Varnhagen",
        "email": "ilse.varnhagen@northfork.example",
        "phones": '["212-555-0142",null]',
        "profile": '{"name": "Corwin Blakeslee", "visits": 3}',
        "kin": '{"email":"corwin@northfork.example","calls":2}',
        "note": b"Ring 212-555-0142",
        "fee": 12.5,
        "exact": "12345678901234567890.000000000001",
        "ratio": 0.1,
        "odd": "NaN",
        "is_member": 1,
        "mood": "cross",
        "seen": "2024-03-15 10:00:00+00:00",
        "since": "2024-03-15",
        "until": "infinity",
        "waited": "PT1H30M",
        "words": "",
        "paid": "19.99",
        "rung": "10:00:00+00:00",
        "alias": "Varnhagen",
        "tags": '{"ward": "east"}',
        "flags": "0101",
        "stay": "[1,3)",
    }


def test_joined_tables_share_a_file_and_each_row_comes_once(clinic):
    files = dict(clinic.raw)
    joined = files.pop("public/patients.sqlite")
    assert query(joined, "SELECT name FROM sqlite_master WHERE type = 'table'") == [
        *[("patients",), ("invoices",), ("visits",)]
    ]
    assert query(joined, "SELECT ward FROM visits") == [(1,), (2,)]
    assert query(files.pop("public/stock.sqlite"), "SELECT * FROM stock") == [("gauze",)]
    assert query(files.pop("public/old_stock.sqlite"), "SELECT * FROM old_stock") == [("lint",)]
    odd = files.pop('billing%2FEU/sqlite_ ";DROP %s {}.sqlite')
    assert query(odd, 'SELECT "Size", size_2, "a ""b"" %s {}" FROM "_sqlite_ "";DROP %s {}"') == [
        (1, 2, "tab\there\nand \\N")
    ]
    assert files == {}


def test_the_postgresql_copy_has_its_joins_and_none_of_its_people(clinic):
    copy = clinic.out.files["public/patients.sqlite"]
    joins = "JOIN visits ON patient_id = p.id JOIN invoices ON payer = p.id AND sent_to = email"
    [row] = query(copy, f"SELECT * FROM patients p {joins}")
    assert query(copy, "PRAGMA foreign_key_check") == []
    assert [value for value in VALUES if value in readable(clinic.out.files) + repr(row)] == []
    [(profile, fee)] = query(copy, "SELECT profile, fee FROM patients WHERE mood = 'cross'")
    assert (json.loads(profile)["visits"], fee) == (3, 12.5)
    before = row_of(clinic.raw["public/patients.sqlite"], "patients")
    for name in (*BLOBS_WITH_A_NAME, *BLOBS_WITH_A_PLACE):
        [(after,)] = query(copy, f"SELECT {name} FROM patients WHERE mood = 'cross'")
        assert after != before[name] and b"Varnhagen" not in after, name


def test_mysql_values_keep_their_types(shop):
    assert set(shop.raw) == {"shop/customers.sqlite", "shop/old stock.sqlite"}
    row = row_of(shop.raw["shop/customers.sqlite"], "customers")
    assert len(row.pop("home")) == 25
    assert row == {
        "id": 88231907,
        "full_name": "Ilse Varnhagen",
        "profile": '{"email": "corwin@northfork.example"}',
        "note": b"Ring 212-555-0142",
        "fee": 12.5,
        "exact": "12345678901234567890.000000000001",
        "huge": "18446744073709551615",
        "ratio": 0.1,
        "flags": 5,
        "size": "L",
        "days": "mon,tue",
        "joined": "2024-03-15 10:00:00",
        "never": "0000-00-00",
        "waited": "-100:00:00",
        "a `b` %s": "größe 📦",
        "weight": 1234567.5,
        "share": 0.1,
        "most": 3.4028235e38,
        "unknown": None,
        "price": 12.34,
        "zip": "00501",
        "branch": "0007",
    }
    assert row_of(shop.raw["shop/customers.sqlite"], "orders")["buyer"] == row["id"]
    assert "may not be read" not in shop.run.stderr
    assert "cannot cover 1 table without transactions" in shop.run.stderr


def test_a_mysql_url_with_no_database_takes_them_all(shop, mariadb, user):
    mariadb.database("branch", "CREATE TABLE tills (id int)")
    pulled(user, shop.url.removesuffix("/shop"))
    assert {*shop.raw, "branch/tills.sqlite"} <= set(raw(user))
    assert not any(path.startswith(("mysql/", "sys/")) for path in raw(user))


def test_the_mysql_copy_has_its_joins_and_none_of_its_people(shop):
    copy = shop.out.files["shop/customers.sqlite"]
    [row] = query(copy, "SELECT * FROM customers c JOIN orders ON buyer = c.id AND customer_id = c.id")
    assert [value for value in VALUES if value in readable(shop.out.files) + repr(row)] == []
    assert row_of(copy, "customers")["never"] == "0000-00-00"


def test_the_vault_shows_no_name_no_value_and_no_password(clinic):
    stored = readable(tree(clinic.user.home / "deal")) + clinic.run.stdout + clinic.run.stderr
    assert [word for word in ("Varnhagen", "patients", "SQLite format", PASSWORD) if word in stored] == []


def test_a_refresh_changes_only_the_files_of_changed_tables(clinic, postgres):
    postgres.execute(
        "clinic", "UPDATE patients SET mood = mood; INSERT INTO stock VALUES ('tape'); DROP TABLE old_stock"
    )
    result = pulled(clinic.user, clinic.url)
    now = raw(clinic.user)
    assert (result["files"], result["unchanged_files"]) == (3, 2)
    assert {path for path in clinic.raw if now.get(path) != clinic.raw[path]} == {
        *("public/stock.sqlite", "public/old_stock.sqlite")
    }


@pytest.mark.parametrize("source", [postgresql, mysql])
def test_what_is_written_during_a_pull_is_not_in_it(source, postgres, mariadb, certs):
    if source is postgresql:
        url, write = postgres.database("ledgers", LEDGERS), lambda script: postgres.execute("ledgers", script)
        impatient = "SET lock_timeout = 50"
    else:
        url, write = (
            mariadb.database("ledgers", LEDGERS),
            lambda script: mariadb.execute(f"USE ledgers; {script}"),
        )
        impatient = "SET lock_wait_timeout = 0"
    files = source.files(reading_of(url, certs))
    assert next(files).path.endswith("/a.sqlite")
    write("INSERT INTO a VALUES (2); INSERT INTO b VALUES (2)")
    with pytest.raises(Exception, match=r"(?i)lock (wait )?timeout"):
        write(f"{impatient}; TRUNCATE b")
    assert [query(b"".join(file.chunks), "SELECT * FROM b") for file in files] == [[(1,)]]


def test_keys_still_join_when_a_group_is_split_into_parts(postgres, certs, user, monkeypatch):
    script = """
        CREATE TABLE patients (id int PRIMARY KEY, ward text);
        CREATE TABLE visits (number int PRIMARY KEY, patient_id int, payer int REFERENCES patients);
        INSERT INTO patients SELECT power(4, n), 'east' FROM generate_series(0, 14) n;
        INSERT INTO visits SELECT row_number() OVER (), id, id FROM patients
    """
    monkeypatch.setattr(writing, "PART_BYTES", 150)
    files = postgresql.files(reading_of(postgres.database("split", script), certs))
    parts = {file.path: b"".join(file.chunks) for file in files}
    assert list(parts) == [f"public/patients/0000{number}.sqlite" for number in (1, 2, 3, 4)]

    copies = user.scrub(user.write(parts), *RULES).files.values()
    ids, patients, payers = (
        sorted(value for copy in copies for (value,) in query(copy, f"SELECT {column}"))
        for column in ("id FROM patients", "patient_id FROM visits", "payer FROM visits")
    )
    assert ids == patients == payers and len(set(ids)) == 15 and 4**14 not in ids


def test_only_what_the_account_may_read_is_pulled(postgres, user):
    script = f"""
        CREATE TABLE staff (id int PRIMARY KEY, team text, salary int);
        INSERT INTO staff VALUES (1, 'east', 9);
        CREATE TABLE reviews (staff int REFERENCES staff);
        CREATE ROLE clerk LOGIN PASSWORD '{PASSWORD}'; GRANT SELECT (team) ON staff TO clerk;
        CREATE TABLE rota AS SELECT unnest('{{west,east}}'::text[]) AS team; GRANT SELECT ON rota TO clerk;
        ALTER TABLE rota ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON rota USING (team = 'east')
    """
    run = pull(user, postgres.database("partly", script, user="clerk"), "--json")
    assert run.json["unreadable"] == 3 and "3 may not be read" in run.stderr
    files = raw(user)
    assert query(files.pop("public/rota.sqlite"), "SELECT * FROM rota") == [("east",)]
    assert {path: row_of(content, "staff") for path, content in files.items()} == {
        "public/staff.sqlite": {"team": "east"}
    }


def test_mysql_columns_that_the_account_cannot_see_are_counted(mariadb, certs):
    script = f"""
        CREATE TABLE staff (team char(4), id int, salary int, PRIMARY KEY (team, id));
        INSERT INTO staff VALUES ('east', 1, 9), ('east', 2, 9); CREATE TABLE reviews (stars int);
        CREATE USER clerk IDENTIFIED BY '{PASSWORD}';
        GRANT SELECT (team) ON staff TO clerk; GRANT DELETE ON reviews TO clerk
    """
    reading = reading_of(mariadb.database("partly", script).replace("reader@", "clerk@"), certs)
    rows = [query(b"".join(file.chunks), "SELECT * FROM staff") for file in mysql.files(reading)]
    assert (rows, reading.ending.unreadable) == ([[("east",), ("east",)]], 2)


def test_a_unique_index_on_an_expression_is_passed_over(shop, certs, monkeypatch):
    """MariaDB has none, so this adds the rows by which MySQL 8 lists them."""
    listed = f"""
        ({mysql._UNIQUE_KEYS}) UNION ALL SELECT 'shop', 'customers', 'by_name', NULL
        UNION ALL SELECT 'shop', 'customers', 'by_fee', 'fee'
        UNION ALL SELECT 'shop', 'customers', 'by_fee', NULL
    """
    monkeypatch.setattr(mysql, "_UNIQUE_KEYS", listed)
    assert {file.path: b"".join(file.chunks) for file in mysql.files(reading_of(shop.url, certs))} == shop.raw


def test_quantify_counts_tables_and_names_none(shop):
    run = shop.user.run("quantify", shop.url, *with_credential(shop.user), "--json")
    assert list(run.json["kinds"]) == ["tables"] and run.json["files"] == 3 and run.json["bytes"] > 0
    assert "customers" not in run.stdout + run.stderr


@pytest.mark.parametrize("server", ["clinic", "shop"])
def test_a_failure_names_its_cause_and_leaves_the_vault_as_it_was(server, request, certs, user):
    job = request.getfixturevalue(server)
    before, stranger = raw(job.user), user.home / "certs/ca.crt"
    assert user.run("certs", "certs").status == 0
    assert "refused the account" in pull(job.user, job.url, secret="not it").error
    assert "certificate is not trusted" in pull(job.user, job.url, "--ca-file", stranger).error
    assert raw(job.user) == before
    start, _, rest = job.url.rpartition(":")
    assert "did not answer" in pull(user, f"{start}:{free_port()}/{rest.partition('/')[2]}").error


def test_a_pull_that_fails_half_way_changes_nothing(postgres, user):
    postgres.execute("postgres", "CREATE DATABASE legacy ENCODING SQL_ASCII TEMPLATE template0")
    postgres.execute("legacy", "CREATE TABLE a AS SELECT 'old' AS text; CREATE TABLE b (text text)")
    url = f"postgresql://reader@127.0.0.1:{postgres.port}/legacy"
    pulled(user, url)
    before = raw(user)
    postgres.execute(
        "legacy", r"UPDATE a SET text = repeat('new', 2000000); INSERT INTO b VALUES (E'caf\xe9')"
    )
    run = pull(user, url)
    assert "Pulling" in run.stderr and "not valid in its own encoding" in run.error
    assert raw(user) == before


def test_a_database_that_is_not_there(clinic, user):
    run = pull(user, f"{clinic.url}s")
    assert run.status == 1 and "no such" in run.error

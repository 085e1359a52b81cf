"""Runs the real `pull`, and reads what it stored."""

import contextlib
import shlex
import sqlite3

from scrubgate import custody
from scrubgate.fetcher.reading import Reading
from scrubgate.pulling.origin import add_credential, origin_of
from scrubgate.pulling.session import plan_for
from scrubgate.storage import place_at, vault
from tests.jobs.running import RULES, Output
from tests.pull.servers import PASSWORD


def with_credential(user, secret=PASSWORD):
    """As Notepad saves it."""
    (user.home / "credential").write_bytes(f"\ufeff{secret}\r\n".encode())
    return "--credential", "credential"


def pull(user, url, *flags, secret=PASSWORD, deal="deal"):
    return user.run("pull", url, "--deal", deal, *(with_credential(user, secret) if secret else ()), *flags)


def pulled(user, url, *flags, **options):
    run = pull(user, url, "--json", *flags, **options)
    assert run.status == 0, run.stderr
    return run.json


def reading_of(url, certs):
    """For a test that must act between two files, and so runs the fetcher's code itself."""
    origin = origin_of(url)
    add_credential(origin, PASSWORD)
    plan_for(origin)
    return Reading(origin, certs / "ca.crt")


def raw(user, deal="deal", place=None):
    key = custody.open_deal(user.home / deal).data_key
    opened = vault.opened(place_at(place or user.home / deal / "vault"), key)
    return {entry.path: opened.get(entry.path) for entry in opened.entries()}


def scrubbed_as_told(user, run, out="out"):
    """By the command that the pull's summary ends on. The result must verify."""
    assert run.status == 0, run.stderr
    _, *command = shlex.split(run.stdout.splitlines()[-1].replace(" OUT ", f" {out} "))
    scrub = user.run(*command, *RULES, "--fail-on-hold")
    assert scrub.status == 0, scrub.stdout + scrub.stderr
    assert user.run("verify", out).status == 0
    return Output(user, command[1], out, scrub)


def query(content, statement):
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(content)
        return database.execute(statement).fetchall()


def row_of(content, table):
    """The first, by column."""
    names = [name for (name,) in query(content, f"SELECT name FROM pragma_table_info('{table}')")]
    return dict(zip(names, query(content, f'SELECT * FROM "{table}"')[0], strict=True))

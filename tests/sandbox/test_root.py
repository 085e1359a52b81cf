"""A job that root starts gives up its capabilities, and can still read what root pointed it at."""

import os

import pytest

from tests.jobs.running import RULES

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root has capabilities to give up")
SOMEONE_ELSE = 61234


def make_private(*paths):
    for path in paths:
        os.chown(path, SOMEONE_ELSE, SOMEONE_ELSE)
        path.chmod(0o700)


def test_root_scrubs_another_users_private_files(user):
    source = user.write({"note.txt": "Write to ilse@northfork.example\n"})
    make_private(source, source / "note.txt")
    assert user.scrub("source", *RULES).text("note.txt").startswith("Write to user_")


def test_root_runs_code_from_another_users_private_folder(user):
    user.write({"note.txt": "Write to ilse@northfork.example\n"})
    make_private(user.modified_packages())
    assert user.scrub("source", *RULES).text("note.txt").startswith("Write to user_")

"""A vault with the list of its pull in format 1."""

import shutil
from pathlib import Path

import pytest

from scrubgate.errors import UsageProblem
from scrubgate.fetcher.reading import File
from scrubgate.pulling.landing import Landing, Pulled
from scrubgate.pulling.origin import name_of, origin_of
from scrubgate.storage import place_at, vault
from scrubgate.v1.fetcher_pb2 import Fetched
from scrubgate.v1.files_pb2 import FileEntry, FileItem

STORED = Path(__file__).parent / "vault-1"
KEY = bytes(range(32))
SOURCE = name_of(origin_of("imaps://ilse@mail.northfork.example"))


class Mailbox:
    """Answers as the fetcher does, with its stamps."""

    def __init__(self, messages):
        self._files = [File(path, 7, [content]) for path, content in messages.items()]

    def fetch(self, known):
        for file in self._files:
            entry, is_known = FileEntry(path=file.path.encode()), file.stamp in known
            yield Fetched(item=FileItem(entry=entry), stamp=file.stamp, is_known=is_known)
            yield from (Fetched(item=FileItem(chunk=chunk)) for chunk in file.chunks if not is_known)


def test_a_refresh_keeps_what_the_stored_pull_fetched(tmp_path):
    place = place_at(shutil.copytree(STORED, tmp_path / "vault"))
    mailbox = Mailbox({"INBOX/1.eml": b"Not fetched again", "INBOX/2.eml": b"Crates"})
    pulled = Landing(place, KEY, SOURCE).pull(mailbox, lambda done: None)
    assert pulled == Pulled(files=2, bytes=13, unchanged_files=1)
    assert vault.opened(place, KEY).get_many(["INBOX/1.eml", "INBOX/2.eml"]) == [b"Pallets", b"Crates"]


def test_it_knows_which_source_it_holds():
    with pytest.raises(UsageProblem, match="another source"):
        Landing(place_at(STORED), KEY, name_of(origin_of("imaps://corwin@mail.northfork.example")))

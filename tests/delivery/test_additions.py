"""Normalized tables and one-pagers, through a sharded job and a delivery."""

import re

import pytest

from tests.card.test_normalized import PEOPLE, people_in
from tests.delivery.selling import Sale, released
from tests.jobs.running import message
from tests.report.test_one_pagers import NOTES, WORDS, claim_with, words_of


@pytest.fixture(scope="module")
def sold(new_user):
    user = new_user()
    source = user.write({"people.csv": PEOPLE, "1.eml": message("Ready. " * 200)})
    job = released(user, source, *claim_with(user, NOTES), "--normalize", "--shards", "2")
    assert "in 2 shards" in job.run.stderr
    return job, Sale(user, "Alder")


def test_the_typed_copies_are_marked_like_their_table(sold):
    job, sale = sold
    emails = []
    for copy in sold:
        parquet, jsonl = people_in(copy.files)
        emails.append([line.split(";")[1] for line in copy.text("people.csv").splitlines()[1:]])
        assert parquet["email"].to_pylist() == jsonl["email"].to_pylist() == emails[-1]
    assert emails[0] != emails[1]
    assert job.report["dataCard"]["normalizedTables"]
    assert sale.result["refused_files"] == 0


def test_the_one_pagers_travel_with_the_report(sold):
    job, _ = sold
    assert "The gates held 1 one-pager" in job.run.stderr  # The name is known only from the mail.
    for copy in sold:
        folder = copy.clean / "__report__"
        listed = re.findall(r'"__report__/(.+?)"', (folder / "manifest.jsonl").read_text())
        assert listed == ["buyer.md", "buyer.pdf", "privacy-officer.md", "privacy-officer.pdf"]
        assert (folder / "buyer.md").read_text() == "# Plain terms\n\nKeep it safe.\n"
        assert words_of((folder / "privacy-officer.pdf").read_bytes()) == WORDS
        assert job.user.run("verify", copy.clean).status == 0

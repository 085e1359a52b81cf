import json
import re
import stat
from pathlib import Path

import pytest

from tests.jobs.running import COMPANY, RULES, STAND_IN

HERE = Path(__file__).parent
PEOPLE = {"people.csv": "name,email\nIlse Varnhagen,ilse.varnhagen@northfork.example\n"}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_stored_deal_gives_the_stand_ins_that_it_always_gave(user):
    """Users join new copies to old ones on these values. Never regenerate the expected file."""
    job = user.scrub(HERE / "deal-1-input.jsonl", *RULES, "--deal", user.pinned_deal())
    assert job.text("deal-1-input.jsonl") == (HERE / "deal-1-expected.jsonl").read_text()
    assert (user.home / "deal/deal.json").read_bytes() == (HERE / "deal-1.json").read_bytes()


@pytest.fixture(scope="module")
def first(new_user):
    user = new_user()
    return user.scrub(user.company_without_pictures(), *RULES, "--deal", "deals/acme", umask=0)


def test_same_deal_same_bytes_for_another_user(first, user):
    again = user.scrub(first.source, *RULES, "--deal", first.user.home / "deals/acme")
    assert again.files == first.files != {}


def test_keys_are_private_whatever_the_umask(first):
    deal, config = first.user.home / "deals/acme", first.user.config
    assert [mode(folder) for folder in (deal, config)] == [0o700] * 2
    assert [mode(key) for key in (deal / "deal.json", config / "signing.key", config / "path.key")] == [
        0o600
    ] * 3


def test_a_source_has_a_deal_of_its_own_and_an_ephemeral_one_is_forgotten(first, user):
    source = user.write(PEOPLE)
    ephemeral = user.scrub(COMPANY / "hr/staff.csv", *RULES, "--ephemeral", "--json", out="ephemeral")
    assert (ephemeral.run.json["deal"], ephemeral.report["profile"]["ephemeral"]) == (None, True)
    assert not (user.config / "deals").exists()
    names, other_names = (
        re.findall(STAND_IN, text) for text in (ephemeral.text("staff.csv"), first.text("hr/staff.csv"))
    )
    assert len(names) == len(other_names) > 0
    assert set(names).isdisjoint(other_names)

    own = user.scrub(source, *RULES, "--stand-in-digits", "10", "--json", "--fail-on-hold", out="a/b/own")
    assert re.match(r"name,email\n\[NAME_[0-9a-f]{10}\],user_[0-9a-f]{10}@", own.text("people.csv"))
    assert user.scrub("source/../source/", *RULES, out="again").files == own.files
    deal, others = (Path(own.run.json["deal"]), first.user.home / "deals/acme")
    assert deal.parent == user.config / "deals"
    assert len({json.loads((each / "deal.json").read_bytes())["data_key"] for each in (deal, others)}) == 2


def test_another_deal_gives_other_stand_ins(first, user):
    other = user.scrub(COMPANY / "hr/staff.csv", *RULES, "--deal", user.pinned_deal())
    names = re.findall(STAND_IN, other.text("staff.csv"))
    assert names
    assert set(names).isdisjoint(re.findall(STAND_IN, first.text("hr/staff.csv")))

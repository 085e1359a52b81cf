import re

import pytest

from tests.jobs.running import RULES

# Before, and 18 weeks later.
CHANGED = {
    "link.html": (
        '<a data-saferedirecturl="/url?ust=1710490364123000">x</a>',
        '<a data-saferedirecturl="/url?ust=1721376764123000">x</a>',
    ),
    "query.log": (
        "GET /r?to=03%2F14%2F2024&a=Thu%2C%2014%20Mar%202024&b=March+14%2C+2024\n",
        "GET /r?to=07%2F18%2F2024&a=Thu%2C%2018%20Jul%202024&b=July+18%2C+2024\n",
    ),
    "event.json": (
        '{"api_version":"2023-10-16","version_date":"2023-10-16","anchor":1710403964,"day":14}',
        '{"api_version":"2023-10-16","version_date":"2024-02-19","anchor":1721290364,"day":1}',
    ),
}
UNCHANGED = {
    "policy.json": '{"Version":"2012-10-17"}',
    "LICENSE.txt": "Version 3, 29 June 2007\n",
    "bucket.xml": '<List xmlns="http://s3.amazonaws.com/doc/2006-03-01/"/>',
    "ranges.csv": "id,valid_to\n1,2038-01-19\n2,2079-06-06\n",
    "revenue.csv": "month,revenue\nMarch,10\nApril,12\n",
    # The parser and the re-check label this number differently.
    "fields.xml": '<r><field name="order_id">1610403964</field></r>',
}


@pytest.fixture(scope="module")
def output(new_user):
    user = new_user()
    zones = {
        "party.txt": 'Elmquist Tarn, Inc. ("ET")\n',
        "zones.txt": "Sent May 14 at 10:00 (EDT).\nThe clock said 10:00:00 -0500 (EST).\n",
    }
    source = user.write(zones | UNCHANGED | {name: old for name, (old, _) in CHANGED.items()})
    return user.scrub(source, *RULES, "--deal", user.pinned_deal())


@pytest.mark.parametrize("name", CHANGED)
def test_a_moved_date_passes_the_gates(output, name):
    assert output.text(name) == CHANGED[name][1]


@pytest.mark.parametrize("name", UNCHANGED)
def test_what_must_stay_passes_the_gates(output, name):
    assert output.text(name) == UNCHANGED[name]


def test_a_neutral_zone_is_not_taken_for_a_known_company(output):
    assert re.fullmatch(r'\[ORG_\w+\]\. \("\[ORG_\w+\]"\)\n', output.text("party.txt"))
    assert output.text("zones.txt").count("(ET)") == 2

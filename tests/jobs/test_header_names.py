from tests.jobs.running import RULES

MAIL = """From: orla@fernhollow.example
To: tobias@fernhollow.example
Subject: Pallets
Date: Fri, 3 May 2024 09:30:00 +0000
X-MimeOLE: Produced By MimeOLE V6

They have come.
"""


def test_a_known_value_that_is_also_a_familiar_header_name_holds_nothing(user):
    user.write({"policy.yaml": "deny_terms: [MimeOLE]\n"}, ".")
    job = user.scrub(user.write({"note.eml": MAIL}), *RULES, "--policy", "policy.yaml")
    assert job.holds == {}
    assert "X-MimeOLE: Produced By [ID_" in job.text("note.eml")

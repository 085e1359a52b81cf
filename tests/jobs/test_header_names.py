from tests.jobs.running import RULES


def test_a_known_value_that_is_also_a_familiar_header_name_holds_nothing(user):
    mail = "From: orla@fernhollow.example\nX-MimeOLE: Produced By MimeOLE V6\n\nThey have come.\n"
    user.write({"policy.yaml": "deny_terms: [MimeOLE]\n"}, ".")
    job = user.scrub(user.write({"note.eml": mail}), *RULES, "--policy", "policy.yaml")
    assert job.holds == {}
    assert "X-MimeOLE: Produced By [ID_" in job.text("note.eml")

import csv
import io
import json
import mailbox
import re

import pytest

from tests.benchmarks import company
from tests.jobs.running import COMPANY, RULES, readable

PEOPLE = company.people_of(120)
FLAGS = (*RULES, "--deal", "deal", "--policy", "p.yaml")
POLICY = {"p.yaml": "profile: {surrogates: realistic}\n"}
FIRMS = "company,address,email\nTidewater Haulage Ltd,12 Quay Street,ov77@tidewaterhaulage.com\n"
SPELLINGS = {
    "guests.csv": "full name,firm\nIlse Varnhagen,Zentrovia GmbH\n王 伟,\nSiobhan O'Quilligan,\n",
    "calls.log": '2024-03-01T10:00:00Z INFO {"phone": 6085550142}\n',
    "app.log": "2024-03-01T10:00:00Z INFO tenant=zentrovia url=https://wiki.example.org/ilse-varnhagen ok\n",
}


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    user.write(POLICY, ".")
    return user.scrub(
        user.write({**company.files_of(PEOPLE), "firms.csv": FIRMS, **SPELLINGS}), *FLAGS, "--linkage"
    )


@pytest.fixture(scope="module")
def rows(job):
    return list(csv.DictReader(io.StringIO(job.text("crm/contacts.csv"))))


def test_a_persons_names_and_address_agree_in_every_file(job, rows):
    assert job.holds == {}
    users, mails = json.loads(job.text("chat/users.json")), mailbox.mbox(job.clean / "mail/inbox.mbox")
    for row, user, mail in zip(rows, users, mails, strict=True):
        given, family = row["First name"], row["Last name"]
        assert re.fullmatch("[A-Z][a-z]+ [A-Z][a-z]+", user["real_name"])
        assert (user["real_name"], user["profile"]["email"]) == (f"{given} {family}", row["Email"])
        assert re.fullmatch(rf"(?i){given}\.{family}\d*@[a-z]+\.example", row["Email"])
        assert re.fullmatch(r"\d{3}-555-01\d\d", row["Mobile"])
        assert mail["From"].endswith(f' {family}" <{row["Email"]}>')
    assert len({row[column] for row in rows for column in ("Email", "Personal email", "Mobile")}) == 3 * len(
        rows
    )


def test_no_surrogate_is_a_real_value(rows):
    real = {word.lower() for person in PEOPLE for word in (person.given, person.family)}
    assert real.isdisjoint(row[column].lower() for row in rows for column in ("First name", "Last name"))
    digits = {re.sub(r"\D", "", phone) for phone in (company.SWITCHBOARD, *(each.phone for each in PEOPLE))}
    assert digits.isdisjoint(row["Mobile"].replace("-", "") for row in rows)


def test_a_surrogate_in_the_place_of_a_json_number_passes_the_gates(job):
    assert re.fullmatch(r"\d{3}-555-01\d\d", json.loads(job.text("calls.log").split(" ", 2)[2])["phone"])


def test_a_company_and_its_domain_agree(job):
    [firm] = csv.DictReader(io.StringIO(job.text("firms.csv")))
    assert firm["email"].endswith(f"@{firm['company'].split()[0].lower()}.example")
    assert re.fullmatch(r"\d+ [A-Z][a-z]+ [A-Z][a-z]+", firm["address"])
    assert not re.search("(?i)tidewater|quay|ov77", job.text("firms.csv"))


def test_a_value_with_no_space_gets_none_and_only_an_initial_becomes_one(job):
    guests = list(csv.DictReader(io.StringIO(job.text("guests.csv"))))
    assert all(re.fullmatch(r"\w\w+ \w\w+", guest["full name"]) for guest in guests)
    firm, name = guests[0]["firm"].split()[0].lower(), guests[0]["full name"].lower().replace(" ", "-")
    assert job.text("app.log").endswith(f"tenant={firm} url=https://wiki.example.org/{name} ok\n")


def test_both_figures_are_reported_and_the_linkage_table_passes_the_gates(job):
    figures = job.report["privacy"]["intruder"]["surrogates"]
    assert figures["basis"] == "measured"
    assert 0 < figures["auc"] < 1
    assert 0 < figures["listAuc"] < 1
    assert job.report["privacy"]["linkage"]["people"] == len(PEOPLE) + 1  # The firm has an address too.
    assert "are invented" in (job.clean / "__report__/deid_report.html").read_text()


def test_a_surrogate_lasts_until_it_turns_up_as_a_real_name(job, rows):
    first, second = PEOPLE[:2]
    table = f"last name,desk\n{first.family},1\n{second.family},2\n{rows[1]['Last name']},3\n"
    later = job.user.scrub(job.user.write({"a.csv": table}, "later"), *FLAGS, out="later-out")
    surrogates = [row["last name"] for row in csv.DictReader(io.StringIO(later.text("a.csv")))]
    assert surrogates[0] == rows[0]["Last name"]
    assert len({*surrogates, rows[1]["Last name"]}) == 4
    assert later.report["privacy"]["intruder"]["surrogates"] == {"basis": "not yet measured"}


def test_a_surrogate_gives_way_to_a_name_that_only_the_map_knows(user):
    def scrubbed(name, text):
        return user.scrub(user.write({name: text}, name), *FLAGS, out=f"{name}-out").text(name).split()

    user.write(POLICY, ".")
    drawn = scrubbed("a.csv", "last_name,n\nVarnhagen,1\n")[1].removesuffix(",1")
    scrubbed("b.csv", f"full_name,n\nOdalys {drawn},1\n")
    words = scrubbed("c.txt", f"we saw varnhagen and then odalys {drawn.lower()}\n")
    assert {"varnhagen", drawn.lower()}.isdisjoint(map(str.lower, words))


def test_the_example_company_ships_as_it_does_with_tags(user):
    user.write(POLICY, ".")
    job = user.scrub(COMPANY, *FLAGS)
    assert set(job.holds.values()) == {"unsupported_format"}
    assert "[NAME_" not in readable(job.files)

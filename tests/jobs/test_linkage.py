import csv
import io
import json
import mailbox
import re
from collections import defaultdict

import pytest

from tests.benchmarks import company
from tests.jobs.running import RULES

PEOPLE = company.people_of(500)
LINKED = (*RULES, "--linkage", "--deal", "deal")


def lines(job, name):
    return [json.loads(line) for line in job.text(f"__linkage__/{name}.jsonl").splitlines()]


def holders(job):
    """The person id of each stand-in."""
    return {
        stand_in: row["person_id"]
        for row in lines(job, "people")
        for kind in ("emails", "phones", "usernames", "names")
        for stand_in in row[kind]
    }


def table(job, path):
    return list(csv.DictReader(io.StringIO(job.text(path))))


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    return user.scrub(user.write(company.files_of(PEOPLE)), *LINKED)


@pytest.fixture(scope="module")
def truth(job):
    """The stand-ins of each person's strong identifiers, read from the clean files by row number."""
    own = defaultdict(set)
    for row in table(job, "crm/contacts.csv"):
        own[int(row["row"])] |= {row["Email"], row["Personal email"], row["Mobile"]}
    for user in json.loads(job.text("chat/users.json")):
        own[user["row"]] |= {user["id"], user["profile"]["email"], user["profile"]["phone"]}
    return own


def test_no_two_people_are_merged_and_each_has_all_their_identifiers(job, truth):
    ids = holders(job)
    assert len(truth) == len(PEOPLE)
    assert all(len(own) == 4 for own in truth.values())
    ids_by_person = [{ids.get(stand_in) for stand_in in own} for own in truth.values()]
    assert all(len(each) == 1 and None not in each for each in ids_by_person)
    assert len(set.union(*ids_by_person)) == len(lines(job, "people")) == len(PEOPLE)
    assert all(re.fullmatch("person_[0-9a-f]{12}", each) for each in ids.values())


def test_a_switchboard_and_a_shared_mailbox_are_nobodys(job):
    [switchboard] = {row["Office phone"] for row in table(job, "crm/contacts.csv")}
    [info] = {message["To"].split()[-1] for message in mailbox.mbox(job.clean / "mail/inbox.mbox")}
    assert switchboard.startswith("[PHONE_")
    assert info.startswith("user_")
    assert not {switchboard, info} & holders(job).keys()


def test_a_name_is_linked_unless_it_has_a_namesake(job, truth):
    ids, names = holders(job), [person.name for person in PEOPLE]
    for user in json.loads(job.text("chat/users.json")):
        expected = ids[user["id"]] if names.count(names[user["row"]]) == 1 else None
        assert ids.get(user["real_name"]) == expected


def test_a_greeting_means_the_one_participant_of_that_name(job, truth):
    ids, meant = holders(job), {}
    for message in mailbox.mbox(job.clean / "mail/inbox.mbox"):
        sender, recipient = map(int, message["X-Row"].split())
        if PEOPLE[sender].given != PEOPLE[recipient].given or sender == recipient:
            meant[message["Message-ID"].strip("<>")] = ids[min(truth[recipient])]
    mentions = {row["message"]: row["person_id"] for row in lines(job, "mentions")}
    assert mentions.items() <= meant.items()
    assert len(mentions) > 0.9 * len(meant)


def test_the_table_is_signed_and_counted(job):
    assert job.user.run("verify", job.folder).status == 0
    assert "__linkage__/people.jsonl" in (job.clean / "__report__/manifest.jsonl").read_text()
    assert job.report["privacy"]["linkage"]["people"] == len(PEOPLE)
    assert sorted(path.name for path in job.folder.iterdir() if path.is_dir()) == ["clean"]


def test_ids_last_and_a_later_namesake_withdraws_a_name(job):
    user, first = job.user, PEOPLE[0]
    rows = f"full name,email\n{first.name},{first.home}\n"
    alone = user.scrub(user.write({"a.csv": rows}, "alone"), *LINKED, out="alone-out")
    [before] = lines(alone, "people")
    assert before["person_id"] == holders(job)[before["emails"][0]]
    assert len(before["names"]) == 1

    rows = f"full name,email\n{first.name},other@tidewater.example\n"
    later = user.scrub(user.write({"b.csv": rows}, "later"), *LINKED, out="later-out")
    [namesake] = lines(later, "people")
    assert namesake["person_id"] not in holders(job).values()
    assert namesake["names"] == []


def test_rare_people_are_cut_and_a_table_of_mostly_rare_people_is_withheld(job, user):
    def with_titles(rare):
        titles = [f"Keeper of room {n}" if n < rare else "Driver" for n in range(20)]
        rows = (
            f"{person.name},{person.work},{title}\n" for person, title in zip(PEOPLE, titles, strict=False)
        )
        return user.write({"staff.csv": "name,email,title\n" + "".join(rows)}, f"rare{rare}")

    some = user.scrub(with_titles(4), *LINKED, out="some")
    listed = {email for row in lines(some, "people") for email in row["emails"]}
    assert listed == {row["email"] for row in table(some, "staff.csv") if row["title"] == "Driver"}
    anonymity = some.report["privacy"]["kAnonymity"]
    assert (anonymity["basis"], anonymity["kMin"], anonymity["shareUnderK"]) == ("linked view", 1, 1)
    assert holders(some).keys().isdisjoint(holders(job))
    assert set(holders(some).values()).isdisjoint(holders(job).values())

    most = user.scrub(with_titles(11), *LINKED, out="most")
    assert list(most.files) == ["staff.csv"]
    assert most.report["privacy"]["linkage"]["status"] == "too_risky"

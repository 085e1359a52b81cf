import json
import zlib

import pytest

from deid_engine.ensemble import Span
from deid_engine.identity.digests import DigestTable, digester
from deid_engine.identity.graph import Graph, People
from deid_engine.identity.identifiers import canonical
from deid_engine.identity.linkage import Linkage
from deid_engine.identity.map import IdentityMap, ModeChanged
from deid_engine.identity.names import parts_of
from deid_engine.identity.pairing import Pairing, Sighting
from deid_engine.identity.stored import ID_RECORD_BYTES
from deid_engine.kinds import Kind
from deid_engine.stand_ins import StandIns

SALT = b"s" * 32
COUNTRIES = ("us", "uk")
SURE = ("structure",)


def kind_of(value):
    if "@" in value:
        return Kind.EMAIL
    return Kind.PHONE if value[-4:].isdigit() else Kind.NAME if value[0].isupper() else Kind.USERNAME


def graph_of(*sightings):
    graph = Graph(SALT, COUNTRIES)
    for name, *values in sightings:
        graph.add(Sighting(0, parts_of(name), [(kind_of(value), value) for value in values]))
    return graph


def holders(sightings, *values):
    graph = graph_of(*sightings)
    people = People(graph)
    return [people.holder(graph.key(kind_of(value), value)) for value in values]


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        (Kind.EMAIL, ["Ilse.V+news@GoogleMail.com", "ilsev@gmail.com"]),
        (Kind.PHONE, ["(202) 555-0143", "+1 202 555 0143", "1.202.555.0143", "001 202 555 0143"]),
        (Kind.PHONE, ["020 7946 0958", "+44 (0)20 7946 0958"]),
    ],
)
def test_spellings_of_one_identifier(kind, spellings):
    assert len({canonical(kind, each, COUNTRIES) for each in spellings} - {""}) == 1


def test_an_extension_is_another_phone():
    assert (
        len({canonical(Kind.PHONE, f"202-555-0143{end}", COUNTRIES) for end in ("", " x12", " ext. 13")}) == 3
    )


@pytest.mark.parametrize(
    ("one", "other", "are_one"),
    [
        ("Robert Quill", "Quill, Bob", True),
        ("Robert Quill", "Dr. Robert J. Quill, PhD", True),
        ("Robert Quill", "R. Quill", True),
        ("Robert Quill", "QUILL Robert", True),
        ("Christine Quill", "Chris Quill", True),
        ("Robert Quill", "Rachel Quill", False),
        ("Robert Quill", "Robert Quill, Jr.", False),
        ("Robert Quill", "Robert Marsh", False),
        ("Robert Quill", "", False),
    ],
)
def test_a_phone_joins_two_addresses_only_if_the_names_agree(one, other, are_one):
    sightings = [(one, "a@x.example", "202-555-0143"), (other, "b@x.example", "202-555-0143")]
    first, second, phone = holders(sightings, "a@x.example", "b@x.example", "202-555-0143")
    assert (first == second == phone) if are_one else (first != second and phone is None)


def test_an_initial_does_not_bridge_two_people():
    sightings = [
        *((name, "john@x.example", "202-555-0143") for name in ("John Quill", "J. Quill")),
        *((name, "jane@x.example", "202-555-0143") for name in ("Jane Quill", "J. Quill")),
    ]
    assert len(set(holders(sightings, "john@x.example", "jane@x.example"))) == 2


def test_an_address_stays_with_the_person_whom_it_spells():
    sightings = [
        ("Bob Quill", "bob.quill@x.example", "202-555-0143"),
        ("Ann Quill", "bob.quill@x.example", "202-555-0144"),
    ]
    address, his, hers = holders(sightings, "bob.quill@x.example", "202-555-0143", "202-555-0144")
    assert address == his != hers


def test_a_nameless_row_with_two_peoples_identifiers_takes_none_from_them():
    sightings = [("Ilse Quill", "a@x.example", "ilseq"), ("Bob Marsh", "b@x.example", "bobm")]
    sightings += [("", "a@x.example", "bobm"), ("", "ilseq", "c@x.example")]
    a, ilse, c, b, bob = holders(sightings, "a@x.example", "ilseq", "c@x.example", "b@x.example", "bobm")
    assert a == ilse == c != b == bob is not None


def test_a_caller_is_not_all_whom_they_rang():
    calls = [("", "a@x.example", f"202-667-{number}") for number in range(2000, 2100)]
    people = People(graph_of(*calls, ("", "b@x.example")))
    assert len(list(people.ids(DigestTable(ID_RECORD_BYTES), 0))) == 1


def test_every_tagged_address_is_listed_and_someone_in_many_towns_is_cut():
    graph = graph_of()
    stored = [graph.add(Sighting(0, [], [(Kind.EMAIL, f"{name}@x.example")])) for name in "abcdef"]
    linkage = Linkage(graph, DigestTable(ID_RECORD_BYTES), 0)
    tagged = [(Kind.EMAIL, f"{name}+{n}@x.example", f"{name}{n}") for name in "abcdef" for n in range(500)]
    linkage.add_stand_ins(tagged * 2)
    for subject in stored[1:]:  # Alike in all that is gathered, and maybe not in the rest.
        for town in range(100):
            linkage.add_row(subject, (("city", str(town)),))
    assert linkage.check_risk().cut == 5
    [line] = linkage.people_lines()
    assert json.loads(line)["emails"] == sorted(f"a{n}" for n in range(500))


def test_names_link_only_while_one_person_has_them():
    sightings = [("Ilse Varnhagen", "a@x.example"), ("Corwin Blakeslee", "b@x.example")]
    names = ["Varnhagen, Ilse", "Ilse", "I. Varnhagen", "Varnhagen"]
    [ilse] = holders(sightings, "a@x.example")
    assert set(map(People(graph_of(*sightings)).called, names)) == {ilse}
    with_sister = People(graph_of(*sightings, ("Inga Varnhagen", "c@x.example")))
    assert [with_sister.called(name) is not None for name in names] == [True, True, False, False]
    assert set(map(People(graph_of(*sightings, ("Ilse Varnhagen", "c@x.example"))).called, names)) == {None}


def test_a_merge_keeps_the_older_id_and_names_the_other():
    table, sightings, ids = DigestTable(ID_RECORD_BYTES), [], []
    for now, sighting in enumerate([("", "z@x.example"), ("", "ilsev"), ("", "z@x.example", "ilsev")]):
        sightings.append(sighting)
        ids.append({kept: former for _, kept, former in People(graph_of(*sightings)).ids(table, now)})
    [older] = ids[0]
    assert ids[2] == {older: list(ids[1].keys() - {older})} != {older: []}


def paired(*cells):
    pairing = Pairing()
    for path, value in cells:
        pairing.add(value, [Span(0, len(value), kind_of(value), value)], path.rpartition(".")[2], path, 1, 0)
    sightings = pairing.take(is_last=True)
    return sorted(" ".join([*each.name, *(value for _, value in each.identifiers)]) for each in sightings)


@pytest.mark.parametrize(
    ("paths", "values", "expected"),
    [
        ("Vorname Nachname E-Mail", "Ilse;Quill;a@x", ["ilse quill a@x"]),
        ("customer_name EMAIL contactPhone", "Ilse Quill;a@x;555-0143", ["ilse quill a@x 555-0143"]),
        ("name email mentor_email", "Ilse Quill;a@x;b@x", ["b@x", "ilse quill a@x"]),
        ("employee_name customer_email", "Ilse Quill;a@x", ["a@x", "ilse quill"]),
        ("parent1_email parent2_email", "a@x;b@x", ["a@x", "b@x"]),
        ("user1_id user2_id", "u1;u2", ["u1", "u2"]),
        ("user_id other_user_id", "u1;u2", ["u1", "u2"]),
        ("primaryContactEmail secondaryContactEmail", "a@x;b@x", ["a@x", "b@x"]),
        ("contact_primary_email contact_secondary_email", "a@x;b@x", ["a@x b@x"]),
        ("Nom Prénom Courriel", "García López;Ilse;a@x", ["ilse lopez a@x"]),
        ("Nom Prénom Courriel", "O'Quill;Ilse;a@x", ["ilse oquill a@x"]),
        ("name first_name email", "Ilse Quill;Ilse;a@x", ["ilse quill a@x"]),
        ("from to", "a@x;b@x", ["a@x", "b@x"]),
        ("name1 email1 name2 email2", "Ilse Quill;a@x;Bob Marsh;b@x", []),
        ("id profile.email assignee.email", "u1;a@x;b@x", ["b@x", "u1 a@x"]),
        (
            "guests.name guests.email " * 2,
            "Ilse Quill;a@x;Bob Marsh;b@x",
            ["bob marsh b@x", "ilse quill a@x"],
        ),
        ("name emails emails", "Ilse Quill;a@x;b@x", ["ilse quill a@x b@x"]),
    ],
)
def test_a_row_is_split_by_whose_its_columns_are(paths, values, expected):
    assert paired(*zip(paths.split(), values.split(";"), strict=True)) == expected


@pytest.mark.parametrize(
    ("kind", "value", "text", "found"),
    [
        (Kind.NAME, "Ilse Varnhagen", "cc ILSE_VARNHAGEN", {"ILSE_VARNHAGEN", "ILSE", "VARNHAGEN"}),
        (Kind.NAME, "Ingram", "measured in gram", set()),
        (Kind.NAME, "McQuill", "ask mcquill or McQuill2", {"mcquill", "McQuill"}),
        (Kind.NAME, "Zoë Li", "ask zoe li", {"zoe li", "zoe"}),
        (Kind.NAME, "山田太郎", "昨日山田太郎に会った", {"山田太郎"}),
        (Kind.ACCOUNT, "4471-0093-88", "on 44 71 00 93 88, not 44710093881", {"44 71 00 93 88"}),
        (Kind.ORG, "Zentrovia GmbH", "ask zentrovia", {"zentrovia"}),
        (Kind.DATE, "2024-03-04", "2024-03-04", set()),
    ],
)
def test_a_removed_value_is_found_in_a_later_run(kind, value, text, found):
    earlier = IdentityMap("keyed")
    earlier.redactions(SALT).note([(value, "", Span(0, len(value), kind, value, SURE))])
    later = IdentityMap.from_state(earlier.state())
    assert {text[each.start : each.end] for each in later.redactions(SALT).find(text, "")} - {"li"} == found
    assert not list(later.redactions(b"t" * 32).find(text, ""))


def test_absorbing_keeps_both_draws_and_uses_the_first():
    first, second = IdentityMap("random"), IdentityMap("random")
    tags = [StandIns(SALT, drawn=each.drawn).text(Kind.NAME, "Ilse Quill") for each in (first, second)]
    only_second = StandIns(SALT, drawn=second.drawn).text(Kind.IP, "192.0.2.1")
    first.absorb(second)
    later = StandIns(SALT, drawn=IdentityMap.from_state(first.state()).drawn)
    assert (later.text(Kind.NAME, "QUILL, Ilse"), later.text(Kind.IP, "192.0.2.1")) == (tags[0], only_second)
    assert len({*tags, StandIns(SALT).text(Kind.NAME, "Ilse Quill")}) == 3
    assert [tag[6:-1] for tag in tags] in json.loads(zlib.decompress(first.lookup())).values()
    with pytest.raises(ModeChanged):
        first.absorb(IdentityMap("keyed"))


def test_a_short_key_is_refused():
    with pytest.raises(ValueError, match="16 bytes"):
        digester(b"short", "any")

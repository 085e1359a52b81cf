import base64

import pytest

from deid_engine import ensemble
from deid_engine.kinds import Kind
from deid_engine.owner.matcher import Owner
from deid_engine.owner.spellings import is_only_common_words, sought
from deid_engine.passage import Passage, Role
from scrubgate.recheck.owner import TERM, OwnerSearch
from scrubgate.v1.common_pb2 import ROLE_PROSE
from scrubgate.wire import Hint, Segment

TERMS = [
    "Larkfield Freight Systems, Inc.",
    "Brightwater",
    "Summit",
    "Thunder Coal Farms Ltd",
    "Ba\u0308cker & Söhne GmbH",
    "https://www.lfsys.example/",
    "quillon.slack.com",
    "Maren Oakhurst",
    "Dana Price <dprice77@gmail.com>",
    "云杉物流",
    "한솔빛",
    "Ilse O'Varrow-Kest",
    "4Sight Labs",
    "K&R Tooling Ltd",
]
OWNER = Owner(TERMS)
SEARCH = OwnerSearch(*sought(TERMS))

REMOVED = [
    "«Larkfield Freight Systems, Inc».",
    "«LARKFIELD FREIGHT SYSTEMS»",
    "«larkfield   freight»",
    "«Larkfield\n> Freight»",
    "«larkfieldfreightsystems»",
    "get«LarkfieldFreight»Client()",
    "«LARKFIELD_FREIGHT»_URL",
    "«lark-field»",
    "«Lark Field»",
    "«Lark-\nfield»",
    "«L a r k f i e l d»",
    "«L.A.R.K.F.I.E.L.D»",
    "my«larkfield»db",
    "«larkfield»2024",
    "«Larkfield»'s",
    "«Larkfeild»",
    "«Larkfild»",
    "«Larkfielld»",
    "«Karkfield»",
    "«Larkfeild Frieght»",
    "«L4rkf1eld»",
    "«LarkfieId»",
    "«L@rkfield»",
    "«L\u0430rkfi\u0435ld»",
    "«\uff2c\uff41\uff52\uff4b\uff46\uff49\uff45\uff4c\uff44»",
    "«Lark\u200bfield»",
    "«Lárkfíeld»",
    "?q=«Larkfield%20Freight»",
    "«&#76;arkfield»",
    "«\\u004carkfield»",
    f"«{base64.b64encode(b'tenant Larkfield one').decode()}»",
    "the «LFS» board",
    "«L.F.S».",
    "«LFS»-1042",
    "db «tcf»_prod",
    "«Thudner Coal Farms»",
    "«Thunder Coal» paid",
    "«thunder_coal».csv",
    "«THUNDERINC»_2024 and www.«thunder.com», «tcf.ca»",
    "we told «Thunder» about it",
    "«Summit» ships on Monday",
    "db=«summit»_prod",
    "«summit»corp",
    "we use «summit» daily, on «summit»-billing",
    "«Sumimt» and «5ummit»",
    "«Thunder Coal Firms»",
    "«Dnaa Price» and «D Price»",
    "she works at «summit».",
    "«Bright Water»",
    "«bright_water»",
    "«Baecker und Soehne»",
    "«Backer and Sohne»",
    "https://«vpn.eu.lfsys.example»/login",
    "https://www.«lfsys.example»/",
    "ops@«mail.lfsys.example»",
    "«lfsys[.]example»",
    "«larkfield-cdn.io»",
    "com.«larkfield».billing",
    "«quillon.slack.com»",
    "«Oakhurst, Maren»",
    "«M. Oakhurst»",
    "«Maren O».",
    "«moakhurst»",
    "«oakhurstm»",
    "«Oakhrust»",
    "fine by me, «M.O».",
    "Thanks,\n«DP»",
    "«dprice»",
    "«O'Varrow», «OVarrow», «iovarrow» and «ovarrowkest»",
    "paid to «LFSINC»",
    "on «4sight» and «K&R»",
    "«Price, Dana»",
    "«dprice77@gmail.com»",
    "«한솔빛»의 계약",
    "感谢«云杉物流»的支持",
]
LEFT = [
    "A Price List for the annual summit. They summit at noon.",
    "the summit of the hill, and two summits",
    "We walked to the bright water and heard a lark in the field.",
    "Freight is billed by weight. Freight Systems vary.",
    "It was a loud thunder. Coal fell. Thunder begins in May; thunder_date is set.",
    "Price: 12. The price is fair, and Prices rise.",
    "St. Louis, MO 63101 at 9 A.M.",
    "git lfs pull",
    "It costs 5 kr.",
    "coal = thunder(coal)",
    "slack.com and gmail.com and example.com",
    "Larkspur, Garfield and a marked field",
    "Karen Oakley",
    "3f5ad1e0 5013 lookup",
]


def marked(text, finder=OWNER, role=Role.PROSE):
    spans = ensemble.unite(text, list(map(ensemble.span_of, finder.find(Passage(text, role)))))
    for span in reversed(spans):
        text = f"{text[: span.start]}«{text[span.start : span.end]}»{text[span.end :]}"
    return text


def rechecked(text):
    """What would hold a file."""
    found = [
        (text[each.start : each.end], each.kind)
        for each in SEARCH.findings_in([Segment(text, Hint(ROLE_PROSE), 0)])
    ]
    return [value for value, kind in found if kind == TERM or not is_only_common_words(value)]


@pytest.mark.parametrize("expected", REMOVED)
def test_a_spelling_is_found(expected):
    assert marked(expected.replace("«", "").replace("»", "")) == expected


@pytest.mark.parametrize("text", LEFT)
def test_ordinary_words_are_neither_removed_nor_held(text):
    assert marked(text) == text
    assert not rechecked(text)


@pytest.mark.parametrize(
    "text",
    [
        "Thunder Coal Farms",
        "LARKFIELD",
        "mylarkfielddb",
        "Larkf-ield",
        "Larkfeild",
        "L4rkf1eld",
        "L\u0430rkfield",
        "%4Carkfield",
        "Summit",
        "LFS",
        "vpn.lfsys.example",
        "oakhurst",
        "한솔빛",
        "云杉物流",
    ],
)
def test_the_recheck_sees_a_survivor(text):
    assert any(value in text for value in rechecked(f"see {text} now"))


def test_the_recheck_places_a_finding_in_its_own_reading():
    readings = [
        Segment(text, Hint(ROLE_PROSE), 0)
        for text in ("Lark", "field", "[ORG_0123456789abcdef]", "at Larkfield")
    ]
    assert [each[:3] for each in SEARCH.findings_in(readings)] == [(3, 3, 12)]


def test_a_long_list_is_searched_like_a_short_one():
    terms = [*TERMS, *(f"Zorvex{n} Holdings" for n in range(300))]
    readings = [Segment("LARKFIELD pays Zorvex217 Holdings", Hint(ROLE_PROSE), 0)]
    assert {each[1:3] for each in OwnerSearch(*sought(terms)).findings_in(readings)} >= {
        (0, 9),
        (15, 33),
    }
    assert marked(readings[0].text, Owner(terms)) == "«LARKFIELD» pays «Zorvex217 Holdings»"


def test_every_spelling_of_a_company_is_keyed_alike():
    texts = ("LARKFIELD", "Larkfeild Freight", "LFS", "mylarkfielddb")
    assert {(hit.kind, hit.value) for text in texts for hit in OWNER.find(Passage(text))} == {
        (Kind.ORG, TERMS[0])
    }


def test_a_dictionary_word_goes_from_a_path_in_any_case():
    assert marked("summit notes", role=Role.PATH) == "«summit» notes"


def test_a_policy_keeps_an_acronym_but_not_a_term():
    hits = OWNER.find(Passage("LFS and Brightwater"), lambda start, end: True)
    assert [hit.value for hit in hits] == ["Brightwater"]


def test_only_the_owners_aliases_are_taken_over():
    finder = Owner(TERMS, {"LKFD": "Larkfield Freight Systems Inc", "TDW": "Tidewell Ltd"})
    assert marked("LKFD pays TDW", finder) == "«LKFD» pays TDW"

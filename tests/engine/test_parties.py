"""A contract's parties, with no model."""

import re

import pytest

from deid_engine.kinds import Kind
from deid_engine.passage import Passage
from deid_engine.survey import Settings, Survey


def marked(texts, **settings):
    survey = Survey(Settings(**settings), {}, lambda text: "en")
    passages = list(map(Passage, texts))
    detected = survey.detect(passages).spans
    survey.freeze()
    for passage, surveyed in zip(passages, detected, strict=True):
        text = passage.text
        for span in reversed(survey.resolve(passage, surveyed).spans):
            text = f"{text[: span.start]}«{text[span.start : span.end]}»{text[span.end :]}"
        yield text


def unmarked(texts):
    return [re.sub("[«»]", "", text) for text in texts]


@pytest.mark.parametrize(
    "texts",
    [
        ['The «Orla Harrison University» (hereinafter "«OHU»")', "«OHU» and the «Harrison» campus"],
        ["«University of Aldermoor» (hereinafter referred to as «Alder»)", "«Alder» shall pay."],
        ['The «Tidewell Company», with its office in town ("«Tidewell»")', "«TIDEWELL» MARKS"],
        ['«mybarrow.com, Inc». ("«mybarrow»")', "sent to «mybarrow» today"],
        [
            '«Keen RX Systems, Inc»., a Florida corporation ("Company")',
            "«KRXS» and «Keen Rx» bill the Company.",
        ],
        ['«Polar Cables Ltd» ("«PCL»")', '"«Polcab»" shall mean «PCL» and its heirs.', "«Polcab» Patents"],
        ['«Uphold Devices Inc». ("«UDI»")', '"«Uphold»" means «UDI».', "«Uphold» Products uphold the law."],
        ['«Uphold Devices Inc». ("Seller")', "«Uphold» shall deliver. Uphold the law."],
        ['«Polar Cables Ltd» ("«PCL»")', '"Licensor" means «PCL». "Products" means «PCL»\'s goods.'],
        [
            '«Uphold Devices Inc». ("«UDI»")',
            "«UPHOLDINC»_2024: www.«uphold.com», «docs.udi.org», «upholddevices.io»",
        ],
        ["AGREEMENT BETWEEN «POLAR CABLES INC»."],
        [
            'the Service Level Agreement ("SLA") and the Working Group ("WG")',
            'Company Common Stock ("Shares")',
        ],
    ],
)
def test_a_party_goes_under_each_of_its_names(texts):
    assert list(marked(unmarked(texts))) == texts


def test_the_owners_aliases_go_where_companies_are_kept():
    texts = [
        '«Polar Cables» Ltd ("«PCab»") and Tidewell Ltd ("TDW")',
        '"«Polcab»" means «PCab». TDW pays «Polcab».',
    ]
    assert list(marked(unmarked(texts), kept_kinds=[Kind.ORG], owner_terms=["Polar Cables"])) == texts


def test_two_parties_joined_by_an_ampersand_stay_two():
    expected = ['By «TARN UNIVERSITY» & «TIDEWELL, INC» ("«Tidewell»").']
    assert list(marked(unmarked(expected))) == expected

"""What becomes of a model's hit. «» mark what the model claims."""

import re

import pytest

from deid_engine.guesses.languages import language_of
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Passage
from deid_engine.survey import Settings, Survey


def removed(marked, kind=Kind.NAME):
    claims = re.findall("«(.*?)»", marked, re.DOTALL)
    text = marked.replace("«", "").replace("»", "")
    detector = Detector.NAME_MODEL if kind in (Kind.NAME, Kind.ORG) else Detector.SPAN_MODEL

    def model(texts):
        return [
            [
                Hit(at, at + len(claim), kind, claim, detector, 0.99)
                for claim in claims
                if (at := each.find(claim)) >= 0
            ]
            for each in texts
        ]

    [spans] = Survey(Settings(), {detector: model}, language_of).detect([Passage(text)]).spans
    return [text[span.start : span.end] for span in spans]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("It was signed by «Orla» Vantreese today.", ["Orla Vantreese"]),
        ("It was signed by Margaret T. «Vantreese» today.", ["Margaret T. Vantreese"]),
        ("We bought it from Ilse «Varnhagen».", ["Ilse Varnhagen"]),
        ("We gave «Orla» Monday off.", ["Orla"]),
        ("To: Garden, «Orla» T; Sales", ["Garden, Orla T"]),
        ("The witness, «W». , was not heard.", ["W"]),
        ("She has had «Addison» disease for years.", []),
        ("She takes «Lisinopril» for «COPD», and is «64yo».", []),
        ("«Romberg» positive, «Foley» catheter out, s/p «Whipple». «Aricept» for «Alzheimer»'s.", []),
        ("Please have «Wilson» sign it, and «Murphy» score it.", ["Wilson", "Murphy"]),
        ("We changed Mr. «Foley» catheter and gave «Orla» 10 mg.", ["Foley", "Orla"]),
        ("It was signed by Mr. «Lupus».", ["Lupus"]),
        ("«Shigella flexneri» grew, so «Levaquin» was given by «Foley» catheter.", []),
        ("It was placed by «Foley» today.", ["Foley"]),
        ("It has gone out.\n\nThanks,\nSummer\n", ["Summer"]),
        ("It has gone out.\n\nRegards,\nManagement\n", []),
        ("It has gone out.\n\nojv\n\n-----Original Message-----", ["ojv"]),
        ("We support two platforms.\niOS\n\nPrice:\nnone", []),
        ("«Maria Okafor»'s lymphoma has progressed.", ["Maria Okafor"]),
        ('She wrote "Thanks, «Maria»" on it.', ["Maria"]),
        ("«Иван Петров» подписал договор", ["Иван Петров"]),
        ("It has gone out.\n\nFYI\n", []),
        ("Mark,  Could you look at this?\nIt is late.", ["Mark"]),
    ],
)
def test_names_in_english(marked, expected):
    assert removed(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Gestern hat «Vantreese» die Lieferung geprüft und war zufrieden.", ["Vantreese"]),
        ("Gestern hat «der Sohn von Vantreese» die Lieferung geprüft.", ["Vantreese"]),
        ("Hola, ayer hablé con «carmen gutierrez» sobre el pedido.", ["carmen gutierrez"]),
        ("Gestern hat «Ju\u0308rgen Quenby» die Lieferung noch einmal geprüft.", ["Ju\u0308rgen Quenby"]),
        ("Gisteren heeft «Jan de Wet» de rekening nog niet betaald.", ["Jan de Wet"]),
        ("Ayer hablé con «Kim Min-jun» sobre el pedido de la semana.", ["Kim Min-jun"]),
        ("Los datos del paciente son los siguientes.\n«Domicilio»: no consta", []),
        ("Gestern wurde die «Lieferung» von uns noch einmal geprüft.", []),
        ("Hier, «la cour» a rejeté la demande de Mme G. sans autre motif.", ["Mme G."]),
        ("La demande de M. et Mme Valcourt a été rejetée par le juge.", ["M. et Mme Valcourt"]),
        ("«El pedido de Quenby Herrero» llegó ayer por la tarde a la oficina.", ["Quenby Herrero"]),
        ("«Fecha de Ingreso»: la semana pasada, por la tarde y sin cita.", []),
    ],
)
def test_names_in_other_languages(marked, expected):
    assert removed(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("It went to the «Supreme Administrative Court» that year.", []),
        ("It went to the «Ministry of Foreign Affairs» that year.", []),
        ("It went to the «Baker Law Office» that year.", ["Baker Law Office"]),
        ("It went to the «Tarncroft District Court» that year.", ["Tarncroft District Court"]),
        ("El caso fue remitido al «Tribunal de Zamorilla» por la tarde.", ["Zamorilla"]),
    ],
)
def test_a_public_body_is_no_company_but_its_town_is_a_place(marked, expected):
    assert removed(marked, Kind.ORG) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (
            "Send it to 48 Larch Avenue\nDayton, Ohio 45402\nPhone: none",
            ["48 Larch Avenue", "Dayton, Ohio 45402"],
        ),
        ("> 17 «Tarnvej 4»\n> Eldermere\n> Denmark 4410", ["17 Tarnvej 4", "Eldermere", "Denmark 4410"]),
        ("She lives at 48 Larch Avenue. Nobody was in.", ["48 Larch Avenue"]),
        ("Ship to 48 Larch Avenue\nQty 40 Price 12 Total 480", ["48 Larch Avenue"]),
        ("In 2019 48 Larch Avenue, Revenue Q3 2024", ["48 Larch Avenue"]),
        ("Go to 48 Larch Avenue and ask for 3 more.", ["48 Larch Avenue"]),
        ("Vive en «Calle Tarna, 12», 3º B desde hace muchos años con su familia.", ["Calle Tarna, 12, 3º"]),
    ],
)
def test_an_address_is_followed_to_its_end(marked, expected):
    assert removed(marked, Kind.ADDRESS) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [("It is under «Ref: 88104417» in the file.", ["88104417"]), ("The link runs at «1000 Mbps» now.", [])],
)
def test_a_number_goes_without_its_label_and_a_measure_stays(marked, expected):
    assert removed(marked, Kind.ACCOUNT) == expected


@pytest.mark.parametrize(
    ("marked", "kind", "expected"),
    [
        ("Give «Zelvarin XL» 50 mg if «BNP» 1240 or the «Glasgow» Coma Scale falls.", Kind.ORG, []),
        ("We bought «Zelvarin» 50 times, through «BNP» in the end.", Kind.ORG, ["Zelvarin", "BNP"]),
        ("It was billed as «CPT 27236, 99223» in the end.", Kind.ADDRESS, []),
    ],
)
def test_medicine_is_no_company_or_street(marked, kind, expected):
    assert removed(marked, kind) == expected


@pytest.mark.parametrize(
    ("claim", "goes"), [("Ilse Varnhagen", True), ("Santa Monica", False), ("Alexandra Park", False)]
)
def test_a_person_who_is_taken_for_a_kept_town(claim, goes):
    text = f"The parcel goes to {claim}."
    hit = Hit(text.index(claim), len(text) - 1, Kind.LOCATION, claim, Detector.SMALL_MODEL, 0.94)
    survey = Survey(Settings(kept_kinds=[Kind.LOCATION]), {hit.detector: lambda texts: [[hit]]}, language_of)
    assert [span.kind for span in survey.detect([Passage(text)]).spans[0]] == [Kind.NAME] * goes

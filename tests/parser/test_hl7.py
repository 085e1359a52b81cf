import base64
import io

import pytest

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.registry import FORMATS, format_of
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT, ROLE_NUMBER, ROLE_PROSE
from scrubgate.wire import FileFailure
from tests.parser import hl7_segments
from tests.parser.hl7_and_x12 import ADMISSION, LOCAL, header, hl7
from tests.parser.visiting import Replacing

WALK = FORMATS["hl7"].walk
MSH = "MSH|^~\\&"
PDF = b"%PDF-1.4 " + bytes(range(200))


def walked(*segments, replacements=None, **options):
    visitor = Replacing(replacements, **options)
    return visitor, visitor.run(WALK, hl7(MSH, *segments).encode()).decode().split("\r")[1:-1]


def kinds(*segments):
    return {each.text: each.hint.kind for each in walked(*segments)[0].segments if each.hint.kind}


def shown(data):
    visitor = Replacing()
    assert format_of(Source(io.BytesIO(data))).name == "hl7"
    assert visitor.run(WALK, data) == data
    return visitor.segments


def test_the_table_of_types_is_what_its_script_writes():
    assert hl7_segments.TABLE.read_text() == hl7_segments.table()


@pytest.mark.parametrize(
    "data",
    [
        LOCAL.replace("\r", "\n").encode(),
        LOCAL.replace("\r", "\r\n\r\n").encode("utf_8_sig"),
        LOCAL.replace("\r", "\r\n  ").encode(),
        LOCAL.rstrip().encode("utf_16"),
        f"\x0b{LOCAL}\x1c\r".encode(),
        f"\x0b{LOCAL.rstrip()}\x1c".encode(),
    ],
)
def test_line_ends_framing_and_encoding_change_nothing(data):
    assert shown(data) == shown(LOCAL.encode())


def test_any_delimiters_are_read():
    other = ADMISSION.translate(str.maketrans("|^~\\&", "!$*?%"))
    assert shown(other.encode()) == shown(ADMISSION.encode())


@pytest.mark.parametrize(
    ("charset", "codec", "name"),
    [
        ("8859/1", "latin_1", "Müßig"),
        ("8859/2", "iso8859_2", "Wałęcki"),
        ("8859/5", "iso8859_5", "Ветрова"),
        ("8859/1", "utf_8", "Müßig"),
        ("GB 18030-2000", "gb18030", "欧阳"),
        ("~ISO IR87", "iso2022_jp", "日本"),  # Its bytes include `|` and `\`.
    ],
)
def test_the_character_set_is_that_of_msh_18(charset, codec, name):
    data = hl7(header(rest=f"||||||{charset}"), f"PID|1||||{name}^Ana").encode(codec)
    assert (name, "name") in [(each.text, each.hint.kind) for each in shown(data)]


def test_what_only_mentions_a_message_is_not_one():
    for name, text in [
        ("a.txt", f"Look:\n{LOCAL}"),
        ("a.csv", "PID|Name\n1|Ann\n2|Bo\n"),
        ("a.hl7", "<a>\nPID|1</a>"),
    ]:
        assert format_of(Source(io.BytesIO(text.encode()), name)).name != "hl7"
    assert format_of(Source(io.BytesIO(f"Look:\n{LOCAL}".encode()), "A.HL7")).name == "hl7"


def test_fields_are_known_by_their_type_in_any_segment():
    assert kinds(
        "ROL||AD|AT|7712^Quennell^Ines",
        "OBR|1" + "|" * 31 + "88&Halloran&Ivo^20240115",
        "PRD|RP|Achterberg|9 Foundry Lane^^Hartford^CT^06101",
        "OBX|1|XON|1^Sent to||Tidewater Mercy",
        "IN2||219099999",
    ) == {
        **dict.fromkeys(
            ("Quennell", "Ines", "Ines Quennell", "Halloran", "Ivo", "Ivo Halloran", "Achterberg"), "name"
        ),
        "7712": "id",
        "88": "id",
        "2024-01-15": "date",
        "9 Foundry Lane": "address",
        "Hartford": "location",
        "06101": "postcode",
        "Tidewater Mercy": "org",
        "219099999": "ssn",
    }


def test_values_in_the_wrong_field_are_known_by_their_shape():
    found = kinds(
        "PID|1" + "|" * 11 + "9 Foundry Lane^^Hartford^CT^06101|||219099999|20240115",
        "ORC|RE" + "|" * 13 + "7712^Burden^Ines",
        "ORC|RE" + "|" * 12 + "7713^Lemon^Ivo",
    )
    assert (
        found.items()
        >= {
            "06101": "postcode",
            "219099999": "id",
            "2024-01-15": "date",
            "Burden": "name",
            "Lemon": "name",
        }.items()
    )


def test_no_model_reads_a_code_a_unit_or_a_measurement():
    visitor, _ = walked(
        "OBX|1|NM|HGB^Hgb||13.1|g/dL|12-16|N|||F",
        "OBX|2|ST|ORG^Organism||Klebsiella pneumoniae",
        "DG1|1||K50.90^Crohn's disease^I10",
        "RXA|0|1|||140^Influenza^CVX|0.5|||||||||Z0860BB||CSL^CSL Behring^MVX",
        "SFT|Orion Health|2.4|Rhapsody",
    )
    assert {(each.hint.role, each.hint.kind) for each in visitor.segments} == {(ROLE_NUMBER, "")}


def test_escapes_are_decoded_and_replacements_escaped():
    visitor, [clean] = walked(
        r"NTE|1||\H\Zo\XC3\\XAB\\N\ \F\\S\\T\\R\\E\\.br\\.in+4\next", replacements={"Zoë": "A|B & C"}
    )
    assert visitor.segments[-1].text == "Zoë |^&~\\\nnext"
    assert clean == r"NTE|1||\H\A\F\B \T\ C\N\ \F\\S\\T\\R\\E\\.br\\.in+4\next"


def test_a_report_over_many_segments_is_one_text():
    lines = ("OBX|1|TX|R||Seen by Ines", "OBX|2|TX|R||Quennell today.~Well.", "OBX|3|TX|R", "OBX|4|TX|R||End")
    visitor, clean = walked(*lines, replacements={"Ines\nQuennell": "[NAME]\n"})
    assert [each.text for each in visitor.segments if each.hint.role == ROLE_PROSE] == [
        "Seen by Ines\nQuennell today.\nWell.\n\nEnd"
    ]
    assert clean == ["OBX|1|TX|R||Seen by [NAME]", "OBX|2|TX|R|| today.~Well.", *lines[2:]]


def test_a_segment_may_go_on_in_another_line_or_in_add():
    visitor, _ = walked("NTE|1||Seen by\nInes Quen", "ADD|nell")
    assert visitor.segments[-1].text == "Seen by\nInes Quennell"


@pytest.mark.parametrize(
    ("written", "handed", "answer", "expected"),
    [
        ("20240115093012.5", "2024-01-15", "2024-05-20", "20240520093012.5"),
        ("202401150930-0500", "2024-01-15T09:00:00-05:00", "2024-05-20T09:00:00-04:00", "202405200930-0400"),
        ("202401150930-0500", "2024-01-15T09:00:00-05:00", "2024", "2024"),
        ("202401", "2024-01", "2024-05", "202405"),
        ("20240115", "2024-01-15", "[DATE_0123456789abcdef]", ""),
        ("99991231", "9999-12-31", "2024", "99991231"),
    ],
)
def test_a_date_is_written_back_in_its_own_spelling(written, handed, answer, expected):
    assert walked(f"EVN||{written}", replacements={handed: answer})[1] == [f"EVN||{expected}"]


@pytest.mark.parametrize(("encoding", "encode"), [("Base64", base64.b64encode), ("Hex", base64.b16encode)])
@pytest.mark.parametrize("is_each_encoded", [False, True])
def test_a_document_in_pieces_is_one_part(encoding, encode, is_each_encoded):
    whole = encode(PDF).decode()
    pieces = (
        [encode(PDF[:70]).decode(), encode(PDF[70:]).decode()]
        if is_each_encoded
        else [whole[:90], whole[90:]]
    )
    visitor, clean = walked(
        *(f"OBX|1|ED|D||^AP^PDF^{encoding}^{piece}" for piece in (*pieces, whole)),
        clean_part=lambda data: data[:99],
    )
    assert [data for *_, data in visitor.parts] == [PDF, PDF]
    first, second, third = (line.rpartition("^")[2] for line in clean)
    assert second
    assert first + second == third == encode(PDF[:99]).decode()


@pytest.mark.parametrize("value", ["^AP^PDF^base64^{}", "PDF^Base64^{}", "{}", "^AP^PDF^^{}"])
def test_a_held_document_becomes_a_note(value):
    visitor, [clean] = walked(
        f"OBX|1|ED|D||{value.format(base64.b64encode(PDF).decode())}||F", clean_part=lambda data: None
    )
    assert visitor.parts[0][2] == PDF
    assert clean == f"OBX|1|ED|D||^TEXT^plain^Base64^{base64.b64encode(HELD_NOTE.encode()).decode()}||F"


def test_a_file_in_a_z_segment_is_a_part():
    assert walked(f"ZPD|1|{base64.b64encode(PDF).decode()}")[0].parts[0][2] == PDF


def test_a_held_message_takes_its_framing_and_its_count_with_it():
    one, two = (f"\x0b{MSH}|{name}\rNTE|1\r\x1c\r" for name in "AB")
    batch = "BHS|^~\\&\r{}BTS|{}\r".format
    data = "FHS|^~\\&\r" + batch(one + two, 2) + batch(one, 1) + "FTS|2\r"
    clean = Replacing(held_records={1}).run(WALK, data.encode()).decode()
    assert clean == "FHS|^~\\&\r" + batch(two, 1) + batch(one, 1) + "FTS|2\r"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (LOCAL.replace("\r", " "), FAILURE_MALFORMED),
        (hl7(MSH, "NTE|1||\\M2442\\;3ED"), FAILURE_UNSUPPORTED_FORMAT),
        (hl7(MSH, "NTE|1||I\0n\0e\0s"), FAILURE_UNSUPPORTED_FORMAT),
    ],
)
def test_what_cannot_be_read_by_its_structure_is_refused(text, code):
    with pytest.raises(FileFailure) as failure:
        Replacing().run(WALK, text.encode())
    assert failure.value.code == code


@pytest.mark.parametrize(
    ("segment", "text", "is_for_models"),
    [
        ("AL1|1||^Aranesp Singleject", "Aranesp Singleject", False),
        ("AL1|1||^Aranesp per Odalys", "Aranesp per Odalys", True),
        ("OBX|1|CWE|1||2^Shigella sonnei^SCT^^^^^^Shigella", "Shigella", False),
        ("OBX|1|CWE|1||2^Shigella sonnei^SCT^^^^^^Shigella, Odalys", "Shigella, Odalys", True),
        ("OBX|1|ST|1^Genomic reference sequence ID||NM_000492.3", "NM_000492.3", False),
    ],
)
def test_models_read_no_bare_name_of_a_concept(segment, text, is_for_models):
    [hint] = [each.hint for each in walked(segment)[0].segments if each.text == text]
    assert (hint.role != ROLE_NUMBER, hint.kind) == (is_for_models, "")


def test_rtf_may_run_over_segments_and_its_pictures_are_listed_as_held():
    visitor, clean = walked(
        "NTE|0", r"NTE|1||See {\rtf1 Ol\'e9 {\pict\pngblip 8950}", r"NTE|2||\par Zoë} again"
    )
    assert clean == ["NTE|0", r"NTE|1||See Olé \.br\Zoë again", "NTE|2||"]
    assert visitor.refused == [FAILURE_UNSUPPORTED_FORMAT]

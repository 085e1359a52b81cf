import base64
import io
import re

import pytest

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.registry import FORMATS, format_of
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure
from tests.parser.hl7_and_x12 import CLAIMS, ORDER, claim, interchange, transaction
from tests.parser.visiting import Replacing

WALK = FORMATS["x12"].walk
TAG = "[NAME_0123456789abcdef]"


def shown(data):
    visitor = Replacing()
    assert format_of(Source(io.BytesIO(data))).name == "x12"
    visitor.run(WALK, data)
    return visitor.segments


def cleaned(segment, replacements):
    text = interchange("HC", "005010", transaction("837", "0001", segment))
    return Replacing(replacements).run(WALK, text.encode()).decode().split("~\n")[3]


@pytest.mark.parametrize(
    "text",
    [
        CLAIMS,
        CLAIMS.replace("\n", ""),
        "\ufeff\r\n" + CLAIMS.replace("\n", " \r\n\r\n"),
        CLAIMS.replace("~", ""),
        CLAIMS.replace("~\n", "\r\n"),
        CLAIMS.replace("99213:25*125.5*UN*1***1~", "99213:25*125.5*UN*1***1"),
        CLAIMS.translate(str.maketrans("*:~", "|>'")),
        CLAIMS.translate(str.maketrans("*:~", "\x1d\x1f\x1c")),
        re.sub(r" +\*", "*", CLAIMS),
    ],
)
def test_delimiters_and_line_ends_change_nothing(text):
    assert shown(text.encode()) == shown(CLAIMS.encode())
    assert (
        Replacing().run(WALK, text.encode()).decode().strip() == text.replace("\ufeff\r\n", "\ufeff").strip()
    )


@pytest.mark.parametrize("width", [64, 80, 105, 106, 132])
def test_a_wrapped_file_reads_as_one_line(width):
    text = re.sub(f".{{{width}}}", "\\g<0>\r\n", (CLAIMS * 2).replace("\n", ""))
    assert shown(text.encode()) == shown((CLAIMS * 2).encode())


def test_a_transaction_with_no_envelope_is_read():
    bare = "~".join(claim()).encode()
    assert shown(bare) == [each for each in shown(CLAIMS.encode()) if each.record == 1]


def test_a_header_that_is_cut_short_is_refused():
    with pytest.raises(FileFailure) as failure:
        Replacing().run(WALK, CLAIMS[:60].encode())
    assert failure.value.code == FAILURE_MALFORMED


def test_trailers_are_mended():
    wrong = CLAIMS.replace("SE*28*0001", "SE*5*9").replace("GE*2*17", "GE*7*1").replace("IEA*1*2", "IEA*3*7")
    assert wrong.count("SE*5*9") == 1
    assert Replacing().run(WALK, wrong.encode()).decode() == CLAIMS


def test_an_envelope_goes_with_its_last_transaction():
    data = (CLAIMS + ORDER).encode()
    assert Replacing(held_records={1, 2}).run(WALK, data).decode() == ORDER
    assert Replacing(held_records={1, 3}).run(WALK, data).decode() == interchange(
        "HC", "005010X222A1", claim("0002")
    )
    assert Replacing(held_records={1, 2, 3}).run(WALK, data) == b""


@pytest.mark.parametrize(
    ("segment", "replacements", "expected"),
    [
        ("NM1*IL*1*DOE", {"DOE": TAG}, "NM1*IL*1*NAME-0123456789ABCDEF"),
        ("NM1*IL*1*DOE", {"DOE": "A*B~C"}, "NM1*IL*1*A B C"),
        ("NM1*IL*1**JO", {"JO": "Maximiliana Bartholomea Ann"}, "NM1*IL*1**Maximiliana Bartholomea"),
        (f"NTE*ADD*JO {'X' * 62}", {"JO": TAG}, f"NTE*ADD*NAME-0123456789 {'X' * 62}"),
        (f"NTE*ADD*JO {'X' * 75}", {"JO": TAG}, f"NTE*ADD*NAME {'X' * 75}"),
        ("N4*A*MD*207701234", {"207701234": "207XX"}, "N4*A*MD*207000000"),
        ("N4*A*MD*20770", {"20770": "207XX"}, "N4*A*MD*20700"),
        ("DTP*435*DT*202401150930", {"2024-01-15": "2024-05-20"}, "DTP*435*DT*202405200930"),
        ("DTP*435*DT*202401150930", {"2024-01-15": "2024"}, "DTP*435*DT*202401010000"),
        ("DTP*435*D6*240115", {"2024-01-15": "2024-05-20"}, "DTP*435*D6*240520"),
        ("DTP*435*DB*01152024", {"2024-01-15": "2024-05-20"}, "DTP*435*DB*05202024"),
        ("DTP*435*D8*20240115", {"2024-01-15": ""}, "DTP*435*D8*19000101"),
        ("DTM*405*20240115*0930*ED", {"2024-01-15": "2024"}, "DTM*405*20240101*0000*ET"),
        ("HI*BBR:0DTJ4ZZ:D8:20240115", {"2024-01-15": "2024-05-20"}, "HI*BBR:0DTJ4ZZ:D8:20240520"),
        ("XYZ*A:20240115", {"2024-01-15": "2024-05-20"}, "XYZ*A:20240520"),
    ],
)
def test_an_answer_fits_its_element(segment, replacements, expected):
    assert cleaned(segment, replacements) == expected


def test_an_id_in_the_wrong_element_is_still_one():
    text = interchange("HC", "005010", transaction("837", "0001", "NM1*IL*1*DOE*JO***MI*W55120934"))
    assert ("W55120934", "id") in [(each.text, each.hint.kind) for each in shown(text.encode())]


@pytest.mark.parametrize(("opening", "encode"), [(b"BIN", bytes), (b"BDS*B64", base64.b64encode)])
@pytest.mark.parametrize("clean", [b"\xff~*new", None])
def test_binary_data_is_a_part_and_its_length_follows(opening, encode, clean):
    def file(content):
        segment = b"%s*%d*%s" % (opening, len(encode(content)), encode(content))
        return interchange("PI", "005010", transaction("275", "0001", "@")).encode().replace(b"@", segment)

    visitor = Replacing(clean_part=lambda data: clean)
    assert visitor.run(WALK, file(bytes(range(256)))) == file(clean or HELD_NOTE.encode())
    assert visitor.parts[0][2] == bytes(range(256))

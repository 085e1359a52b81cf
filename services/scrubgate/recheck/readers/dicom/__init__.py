"""DICOM, with a parser and a dictionary of its own."""

import io
import re
from collections.abc import Iterator

from scrubgate.coding_schemes import DICOM_SCHEME
from scrubgate.file_formats import FIXED_TERM
from scrubgate.recheck.readers.dicom.elements import MAX_BYTES, DataSet, Element, parsed, text_of, unaccounted
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_CODE, ROLE_FIELD
from scrubgate.wire import FileFailure, Hint, Segment

_PIXELS = (0x7FE00008, 0x7FE00009, 0x7FE00010)
_INSTANCE_UID, _DOCUMENT, _SCHEME, _CONCEPT, _CODE = (
    0x00020003,
    0x00420011,
    0x00080102,
    0x0040A043,
    0x00080100,
)
_BINARY_NUMBERS = {"AT", "FD", "FL", "OD", "OF", "OL", "OV", "SL", "SS", "SV", "UL", "US", "UV"}
_TABLES_AND_SAMPLES = re.compile(
    r"(?:LookupTable|LUT|Waveform)Data$|List$|^(?:ChannelM..imum|WaveformPadding)Value$"
)
_SYNTAX = {
    "DS": re.compile(r"[-+\d.,eE \\]*+"),
    "IS": re.compile(r"[-+\d. \\]*+"),
    "TM": re.compile(r"[\d:. \\]*+"),
    "UI": re.compile(r"1\.2\.840\.10008(?:\.\d{1,6})+"),
    "AS": re.compile(r"\d{3}[DWM]|0[0-8]\dY|090Y"),
    # A stand-in's digits, where there is no room for its name.
    **dict.fromkeys(("SH", "AE"), re.compile(r"(?=\d*[a-f])[\da-f]{16}")),
}
_CLASS_OR_SCHEME = re.compile(r"SOPClass|TransferSyntax|^(?:CodingScheme|Context|MappingResource)UID$")
_EQUIPMENT = re.compile(r"Manufacturer(?:Model)?(?:Name)?$|Version")
_EQUIPMENT_CONCEPTS = {
    "111001",
    "111003",
    "113878",
    "113879",
    "121014",
    "121015",
    "121194",
    "121195",
    "122405",
}
_MOMENT = re.compile(r"(\d{4})(\d\d)?(\d\d)?(?:\d{2,6}(?:\.\d+)?)?")


def resembles(source: Source, head: bytes) -> bool:
    return head[128:134] == b"DICM\2\0"


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    if source.file.seek(0, io.SEEK_END) > MAX_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    source.file.seek(0)
    meta, data_set = parsed(source.file.read())
    files: list[bytes] = []
    if document := data_set.pop(_DOCUMENT, None):
        data = bytes(document.data)
        files.append(data if data.startswith(b"\xff\xfe") else data.removesuffix(b"\0"))
    pixels = [data_set.pop(tag) for tag in _PIXELS if tag in data_set]
    found = [*_value(meta.text(_INSTANCE_UID), "UI", "SOPInstanceUID"), *_texts(data_set)]
    for text, hint in dict.fromkeys(found):
        yield from readings(text, hint)
    for file in files:
        yield from read_inner(source.inner(io.BytesIO(file)))
    for element in pixels:
        from scrubgate.recheck.readers.dicom.frames import pictures_of

        for picture in pictures_of(data_set, element):
            yield from read_inner(source.inner(io.BytesIO(picture)))


def _texts(data_set: DataSet) -> Iterator[tuple[str, Hint]]:
    for element in data_set.values():
        vr, keyword = element.vr, element.keyword
        if vr == "SQ":
            for item in element.items:
                yield from _texts(item)
        elif vr in ("OB", "OW", "UN"):
            if not _TABLES_AND_SAMPLES.search(keyword):
                raise unaccounted()
        elif vr not in _BINARY_NUMBERS:
            text = text_of(element)
            if _is_a_public_code(text.strip(), keyword, data_set):
                continue
            if vr not in ("DA", "DT") and _is_fixed(element, data_set):
                yield text.strip(), Hint(ROLE_CODE, FIXED_TERM, keyword)
            else:
                for value in [text] if vr in ("DS", "LT", "ST", "UR", "UT") else text.split("\\"):
                    yield from _value(value.strip(), vr, keyword)


def _is_fixed(element: Element, around: DataSet) -> bool:
    if element.keyword.endswith(("CodeMeaning", "CodeValue")):
        return DICOM_SCHEME.fullmatch(around.text(_SCHEME)) is not None
    if element.keyword == "TextValue" and _CONCEPT in around:
        return any(code.text(_CODE) in _EQUIPMENT_CONCEPTS for code in around[_CONCEPT].items)
    return element.vr == "CS" or (element.vr != "UI" and _EQUIPMENT.search(element.keyword) is not None)


def _is_a_public_code(text: str, keyword: str, around: DataSet) -> bool:
    is_a_code = keyword.endswith("CodeValue") and re.fullmatch(r"\S{1,18}", text)
    return bool(is_a_code and DICOM_SCHEME.fullmatch(around.text(_SCHEME)))


def _value(text: str, vr: str, keyword: str) -> Iterator[tuple[str, Hint]]:
    if vr in _SYNTAX and _SYNTAX[vr].fullmatch(text):
        return
    if vr == "UI" and _CLASS_OR_SCHEME.search(keyword) and re.fullmatch(r"[\d.]+", text):
        return
    if vr in ("DA", "DT") and (moment := _MOMENT.fullmatch(text)):
        # 1 January is how a year alone is stored.
        day = moment[1] if text[4:] == "0101" else "-".join(filter(None, moment.groups()))
        yield day, Hint(ROLE_FIELD, "date of birth" if "Birth" in keyword else "date", keyword)
    elif vr == "AS":
        yield f"aged {text.lstrip('0').removesuffix('Y')}", Hint(ROLE_FIELD, "", keyword)
    elif vr == "PN":
        for spelling in text.split("="):
            family, _, others = spelling.partition("^")
            yield f"{others.replace('^', ' ')} {family}".strip(), Hint(ROLE_FIELD, "", keyword)
    else:
        yield text, Hint(ROLE_FIELD, "", keyword)

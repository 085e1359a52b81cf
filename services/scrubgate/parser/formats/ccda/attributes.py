"""What CDA keeps in attributes: codes, identifiers, times, amounts, links and anchors."""

import re
from collections.abc import Container
from datetime import date

from scrubgate.parser.formats.fhir import vocabulary
from scrubgate.parser.formats.fhir.links import Links
from scrubgate.parser.formats.fhir.values import EMAIL, Values
from scrubgate.parser.formats.markup.trees import Element, local_name

_KEYWORD_NAMES = re.compile(r"\w+(?:Code|Ind)|nullFlavor|use|type|operator|qualifier|partType|representation")
_KEYWORDS = re.compile(r"(?:\w+:)?[A-Z_ ]{1,30}|B64|true|false")
# A hash is a fingerprint of the original, and an authority's name is a facility's.
_DROPPED = ("integrityCheck", "integrityCheckAlgorithm", "assigningAuthorityName")
_ANCHORS = ("ID", "IDREF", "referencedObject", "headers")
_TIMES = re.compile(r"(?i)\w*time|useablePeriod|phase")
_BOUNDS = ("low", "high", "center", "comp")
_STAMP = re.compile(
    r"(?P<year>\d{4})(?:-?(?P<month>\d\d)(?:-?(?P<day>\d\d)[T ]?(?P<clock>[\d:]{1,8}(?:\.\d{1,9})?)?)?)?"
    r"(?P<zone>Z|[-+][\d:]{1,5})?"
)
_SURELY_A_STAMP = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{4}.*|[-+]\d{4})?")
_OFFSET = re.compile(r"([-+][01]?\d):?([0-5]\d)")
_SCHEMA_LOCATION = re.compile(r"(?<!\S)(?:urn|https?):\S+|(?<![^\s/\\])[^\s/\\]+\.xsd(?!\S)")
_BIRTH_CODES = ("21112-8", "184099003")


def type_of(element: Element) -> str:
    return next((local_name(value) for name, value in element.items() if local_name(name) == "type"), "")


class Attributes:
    def __init__(self, root: Element, values: Values) -> None:
        self._values, self._links = values, Links(values)
        # An anchor may spell a record's number or a diagnosis, and means nothing outside its document.
        self._anchors = {str(each): "" for each in root.xpath("//@ID")}
        self._anchor_count = 0
        codes = root.iter("{*}code")
        self._births = {code.getparent() for code in codes if code.get("code") in _BIRTH_CODES}
        self._patients = {each.get("extension") for each in root.iterfind(".//{*}patientRole/{*}id")}

    def clean(self, element: Element, path: str, but: Container[str] = ()) -> None:
        source = {local_name(name): value for name, value in element.items()}
        for name, value in element.items():
            if name in but:
                continue
            key = local_name(name)
            clean_key = self._values.name_of_a_field(key)
            clean = self._value(element, source, key, f"{path}.{key}") if value.strip() else value
            if clean_key != key or (value and not clean):
                del element.attrib[name]
                if key in ("value", "root", "code") and "nullFlavor" not in source:
                    element.set("nullFlavor", "MSK")
            elif clean != value:
                element.set(name, clean)

    def _value(self, element: Element, source: dict[str, str], key: str, path: str) -> str:
        values, text, tag = self._values, source[key], local_name(element.tag)
        if key in _DROPPED:
            return ""
        if _KEYWORD_NAMES.fullmatch(key) and _KEYWORDS.fullmatch(text):
            return text
        if key in _ANCHORS:
            return " ".join(map(self._anchor, text.split()))
        if key in ("root", "extension"):
            return self._identifier(tag, source, key, path)
        if key == "href" or (key == "value" and tag == "reference"):
            return self._link(text.strip(), path)
        if key == "value":
            return self._measured(element, source, path.removesuffix(".value"))
        if key in ("code", "codeSystemVersion", "valueSetVersion", "unit"):
            is_public = key == "unit" or vocabulary.is_public(source.get("codeSystem"))
            return values.coded(text, path, is_public=is_public)
        return self._wording(source, key, path)

    def _wording(self, source: dict[str, str], key: str, path: str) -> str:
        values, text = self._values, source[key]
        if key in ("codeSystem", "valueSet"):
            return self._links.name(text, path)
        if key == "codeSystemName" or (
            key == "displayName" and vocabulary.is_public(source.get("codeSystem"))
        ):
            return values.term(text, path)
        if key == "displayName" and "code" in source:
            return values.display(text, path)
        if key.endswith("chemaLocation"):  # It may lead through someone's home folder.
            return " ".join(map(values.code, _SCHEMA_LOCATION.findall(text)))
        is_layout = re.fullmatch(r"\w+Code|width|border|cell\w+|\w*(?:span|align)|mediaType|compression", key)
        return values.code(text) if is_layout or text in ("true", "false") else values.text(text, path, key)

    def _anchor(self, name: str) -> str:
        if not self._anchors.get(name):
            self._anchor_count += 1
            self._anchors[name] = f"ref{self._anchor_count}"
        return self._anchors[name]

    def _link(self, url: str, path: str) -> str:
        if url.startswith("#"):
            return "#" + self._anchor(url[1:])
        return self._anchor(url) if url in self._anchors else self._links.document(url, path)

    def _identifier(self, tag: str, source: dict[str, str], key: str, path: str) -> str:
        values, text, root = self._values, source[key].strip(), source.get("root", "")
        is_an_oid = vocabulary.OID.fullmatch(text)
        if tag in ("templateId", "typeId"):
            is_plain = is_an_oid or re.fullmatch(r"\d{4}-\d\d-\d\d|POCD_\w{8}", text)
            return text if is_plain else values.code(text)
        if key == "extension":
            kind = vocabulary.kind_of_identifier(root, is_a_patients=source[key] in self._patients)
            return values.identifier(text, path, kind)
        if vocabulary.PUBLIC_OID.fullmatch(text):
            return text
        return values.oid(text, path) if is_an_oid else values.id(text, path)

    def _measured(self, element: Element, source: dict[str, str], path: str) -> str:
        values, text, tag = self._values, source["value"].strip(), local_name(element.tag)
        if tag == "telecom" or type_of(element) in ("TEL", "URL"):
            return self._telecom(text, path)
        is_an_amount = "unit" in source or type_of(element) in ("PQ", "REAL", "MO")
        is_a_stamp = _SURELY_A_STAMP.fullmatch(text) and type_of(element) != "INT"
        is_a_duration = "unit" in source and not is_a_stamp
        if (_is_a_time(element) and not is_a_duration) or (is_a_stamp and not is_an_amount):
            is_birth = tag == "birthTime" or (tag == "value" and element.getparent() in self._births)
            return self._time(text, path, is_birth=is_birth)
        if not vocabulary.NUMBER.fullmatch(text):
            is_a_flag = text in ("true", "false")
            return values.fixed(text, path) if is_a_flag else values.text(text, path, tag)
        return (
            values.measurement(text, path, source.get("unit", ""))
            if is_an_amount
            else values.number(text, path)
        )

    def _telecom(self, text: str, path: str) -> str:
        if re.match(r"[A-Za-z-]+:|www\.", text):
            return self._links.reference(text, path)
        return self._links.reference(f"{'mailto' if EMAIL.fullmatch(text) else 'tel'}:{text}", path)

    def _time(self, text: str, path: str, *, is_birth: bool) -> str:
        """Empty for what is no time, since it could not be moved."""
        if not (found := _STAMP.fullmatch(text)):
            return ""
        year, month, day, clock, zone = found.groups("")
        try:
            date(int(year), int(month or 1), int(day or 1))
        except ValueError:
            return ""
        iso, clock = "-".join(filter(None, (year, month, day))), clock.replace(":", "")
        if day and (offset := _OFFSET.fullmatch(zone)):  # It must suit the new day's season.
            iso += f"T{min(int(clock[:2] or 12), 23):02}:00:00{int(offset[1]):+03}:{offset[2]}"
        clean = self._values.date(iso, path, is_birth=is_birth)
        if len(clean) < len("2000-01-01"):
            return clean.replace("-", "")
        return clean[:10].replace("-", "") + clock + clean[19:].replace(":", "") + "+0000" * (zone == "Z")


def _is_a_time(element: Element) -> bool:
    tag, parent = local_name(element.tag), element.getparent()
    if "TS" in type_of(element).split("_") or _TIMES.fullmatch(tag):
        return True
    return tag in _BOUNDS and parent is not None and _is_a_time(parent)

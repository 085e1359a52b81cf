"""URLs. An id gets the same stand-in wherever it stands, so references resolve across the files of a job."""

import re
from urllib.parse import quote, unquote, unquote_plus

from scrubgate.fhir_types import RESOURCES
from scrubgate.parser.formats.fhir import vocabulary
from scrubgate.parser.formats.fhir.values import DATE, EMAIL, Values
from scrubgate.v1.common_pb2 import ROLE_NUMBER, ROLE_PATH
from scrubgate.wire import Hint

_URL = re.compile(r"(?s)(?:([A-Za-z][\w+.-]{0,12}://)(?:[^/@]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?")
_CONTACT = re.compile(r"(?is)\s*(mailto|tel|fax|sms|x-text-(?:tel|fax)):\s*(.*?)\s*")
_HOST = re.compile(r"(?<=://)[^/?#\\]+")
_URN = re.compile(r"(?is)(urn:(uuid|oid):)(.+)")
_INSTANCE = re.compile(r"(?:\A|/)([A-Z][A-Za-z]+)(?:/[^/]|\?)")
# Others know these by their URL, which their own `url` repeats.
_DEFINITIONS = re.compile(
    r"\w+(?:Definition|Map|System|Guide|Parameter)|ValueSet|Questionnaire|Library|Measure"
)
_PLAIN_SEGMENT = re.compile(r"(?i)|\.\.?|fhir|api|metadata|base|(?:base)?(?:r|v|d?stu)\d[b.\d]{0,4}")
_OPERATION = re.compile(r"_history|_search|\$[a-z-]+")
_FILE_NAME = re.compile(
    r"(?is)(.*)(\.(?:pdf|txt|rtf|docx?|html?|xml|xslt?|css|json|jpe?g|png|gif|tiff?|dcm))"
)
_PLAIN_PARAMETER = re.compile(
    r"_(?:count|sort|format|(?:rev)?include|summary|total|elements|pretty|type)\b.*"
    r"|(?:.*[.-])?(?:code|category|status|type|class|gender|intent|active|url|version)(?::\w+)?"
)
_NAME_PARAMETER = re.compile(r"(?:.*\.)?(?:family|given)(?::\w+)?")
_COMPARED_DATE = re.compile(r"(eq|ne|[gl][te]|sa|eb|ap|)(\d{4}-\d\d.*)")


def type_of(reference: str) -> str:
    """The type of resource that a URL names, if it names one."""
    return next((name for name in _INSTANCE.findall(reference) if name in RESOURCES), "")


class Links:
    def __init__(self, values: Values) -> None:
        self._values = values

    def any(self, url: str, path: str) -> str:
        """For a URL that may lead to a record, or only name a definition or a page."""
        if url.startswith("data:"):
            return self._values.text(url, path, "")
        named = type_of(url)
        is_a_record = named and not ("://" in url and _DEFINITIONS.fullmatch(named))
        is_an_instance = url.startswith("urn:oid:") and re.search(r"\.value(?:Oid|Ur[il])", path)
        if is_a_record or _CONTACT.fullmatch(url) or is_an_instance:
            return self.reference(url, path)
        return self.name(url, path)

    def name(self, uri: str, path: str) -> str:
        """Of a code system, an extension or a profile."""
        if vocabulary.is_public(uri) or vocabulary.OID.fullmatch(uri.removeprefix("urn:oid:")):
            return self._values.fixed(uri, path)
        if uri.startswith("urn:uuid:"):
            return self.reference(uri, path)
        clean = self._values.code(uri, path)
        # Where web addresses go whole, a system must still be an absolute URI.
        return f"urn:x-id:{clean}" if clean and ":" in uri and ":" not in clean else clean

    def issuer(self, system: str, path: str) -> str:
        """An identifier's system. Unless it is a public register, its host or its OID names a facility."""
        if vocabulary.is_public(system) or vocabulary.kind_of_identifier(system, is_a_patients=False) != "id":
            return self.name(system, path)
        if system.startswith("urn:oid:"):
            return self.reference(system, path)
        clean, host = self.name(system, path), _HOST.search(system)
        if not host or vocabulary.NATIONAL_HOST.fullmatch(host[0]):
            return clean
        return _HOST.sub(self._values.host(host[0], path), clean, count=1)

    def document(self, url: str, path: str) -> str:
        """A file beside this one is renamed as the job renames that file."""
        if re.fullmatch(r"[^/\\:?#]+", url) and (found := _FILE_NAME.fullmatch(unquote(url))):
            stem = self._values.visitor.text(found[1], Hint(ROLE_PATH))
            return self._values.fixed(url if stem == found[1] else quote(stem) + found[2], path)
        return self.any(url, path) if url.startswith("data:") else self.reference(url, path)

    def reference(self, url: str, path: str) -> str:
        """Nothing stays but the syntax of FHIR's API: the rest of a link to a record is an identifier."""
        values = self._values
        if vocabulary.is_public(url) and not type_of(url) and not vocabulary.OID.fullmatch(url):
            return values.fixed(url, path)
        if found := _CONTACT.fullmatch(url):
            clean = self._contact(found[1].lower(), unquote(found[2]), path)
            return clean and f"{found[1]}:{clean}"
        if found := _URN.fullmatch(url.strip()):
            is_an_oid = found[2].lower() == "oid"
            clean = values.oid(found[3], path) if is_an_oid else values.id(found[3], path)
            return clean and found[1] + clean
        parts = _URL.fullmatch(url.strip())
        scheme, host, segments, query, fragment = parts.groups("") if parts else ("", "", url, "", "")
        pieces = [scheme, host and values.host(host, path), self._segments(segments, path)]
        if query:
            pieces += "?", self.search(query, path, segments.rstrip("/").rpartition("/")[2])
        if fragment or url == "#":
            pieces += "#", fragment and values.id(fragment, path)
        return values.fixed("".join(pieces), path)

    def identifier(self, system: str, value: str, path: str, *, is_a_patients: bool = False) -> str:
        if _URN.fullmatch(value) or re.match(r"https?://", value):
            return self.reference(value, path)
        kind = vocabulary.kind_of_identifier(system, is_a_patients=is_a_patients)
        return self._values.identifier(value, path, kind)

    def search(self, query: str, path: str, searched: str) -> str:
        parameters = []
        for parameter in query.split("&"):
            name, equals, listed = parameter.partition("=")
            if not equals:
                parameters.append(name and self._values.id(name, path))
                continue
            items = re.split(r"(?<!\\),", unquote(listed))
            clean = ",".join(item and self._argument(unquote(name), item, path, searched) for item in items)
            written = listed if clean == unquote(listed) else quote(clean, safe="|:/,@")
            parameters.append(f"{self._values.code(name)}={written}")
        return "&".join(parameters)

    def version(self, text: str, path: str) -> str:
        """Some servers count versions. Others encode the time."""
        return (
            self._values.fixed(text, path) if re.fullmatch(r"\d{1,5}", text) else self._values.id(text, path)
        )

    def _contact(self, scheme: str, address: str, path: str) -> str:
        values = self._values
        if scheme == "mailto":
            address = address.partition("?")[0]
            kind = "email" if EMAIL.fullmatch(address) else "username"
            return quote(values.declared(address, path, kind).strip("[]"), safe="@+")
        address = address.partition(";")[0]  # With its extension, the number would not be known elsewhere.
        if not any(map(str.isdecimal, address)):
            return quote(values.display(address, path))
        clean = values.visitor.text(address, Hint(ROLE_NUMBER, "phone", path, "phone"))
        if clean in (address, "null"):
            return address if clean == address else ""
        return "+" + re.sub(r"\D", "", clean)

    def _segments(self, text: str, path: str) -> str:
        values, clean, previous = self._values, [], ""
        for segment in text.split("/"):
            if not segment or _OPERATION.fullmatch(segment):
                clean.append(segment and values.code(segment))
            elif previous == "_history":
                clean.append(self.version(segment, path))
            elif previous in RESOURCES:
                clean.append(values.id(segment, path))
                segment = ""
            elif segment in RESOURCES or _PLAIN_SEGMENT.fullmatch(segment):
                clean.append(segment)
            else:
                stem, extension = (
                    found.groups() if (found := _FILE_NAME.fullmatch(segment)) else (segment, "")
                )
                clean.append(values.id(stem, path) + extension)
            previous = segment
        return "/".join(clean)

    def _argument(self, name: str, value: str, path: str, searched: str) -> str:
        values = self._values
        system, bar, token = value.partition("|") if "|" in value else ("", "", value)
        if "identifier" in name:
            is_a_patients = bool(re.match(r"(?i)patient|subject", name)) or (
                name == "identifier" and searched == "Patient"
            )
            token = token and self.identifier(system, token, path, is_a_patients=is_a_patients)
            return f"{system and self.issuer(system, path)}{bar}{token}"
        if _PLAIN_PARAMETER.fullmatch(name):
            return f"{system and self.name(system, path)}{bar}{token and values.code(token)}"
        if (found := _COMPARED_DATE.fullmatch(value)) and DATE.fullmatch(found[2]):
            return found[1] + values.date(found[2], path, is_birth="birth" in name)
        if _NAME_PARAMETER.fullmatch(name):
            return values.declared(unquote_plus(value), path, "name")
        return self.reference(value, path) if type_of(value) else values.id(value, path)

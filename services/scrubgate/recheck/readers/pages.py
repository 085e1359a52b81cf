"""HTML: the text as a browser joins it, and everything that only the source shows."""

import base64
import io
import re
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote_to_bytes

from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import OtherFormatError, ReadInner, Source, whole
from scrubgate.recheck.readers.xml_elements import OUTLINE, PUBLIC_VOCABULARY
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_INLINE_TAG = re.compile(
    r"a|abbr|acronym|b|bd[io]|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|nobr|q|s|samp|small|span|strike"
    r"|strong|time|tt|u|var|wbr|st1:\w+"
)
_OTHER_TAG = re.compile(
    r"address|area|article|aside|audio|base|basefont|blockquote|body|br|button|canvas|caption|center|circle|col"
    r"|colgroup|d[dlt]|defs|details|dialog|div|embed|fieldset|figcaption|figure|footer|form|frame|frameset|g|h[1-6r]"
    r"|head|header|html|iframe|img|input|label|legend|li|line|link|main|map|menu|meta|nav|noscript|object|[ou]l"
    r"|optgroup|option|p|param|path|picture|polygon|pre|rect|script|section|select|source|style|su[bp]|summary|svg"
    r"|t[dhr]|table|tbody|template|textarea|tfoot|thead|title|use|video|xml|[a-z]:[a-z]+|[a-z]+(?:-[a-z]+)+"
)
# Their values name things in the page's code: `name="q"` is nobody's name.
_CODE_ATTRIBUTE = re.compile(r"class|for|id|name|property|style|on[a-z]+")
_SYNTAX_ATTRIBUTE = re.compile(
    r"(?:v?align|(?:bg)?color|charset|dir|http-equiv|lang|media|method|rel|target|type)"
    r"=[#_]?[A-Za-z0-9]{1,16}(?:[-/ ][A-Za-z0-9]{1,16})?"
    r"""|face=[A-Za-z ,"'-]+|content=text/html(?:; ?charset=[\w-]+)?"""
)
# Georgia and Franklin are typefaces here.
_TYPEFACES = re.compile(r"""(?i)font(?:-family)?\s?:[\w .,%/"'-]{1,200}(?=[;}]|$)""")
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9:_-]*")
_PAGE = re.compile(
    r"(?i)\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:[^-]|-(?!->)|(?!))*+-->\s*)*<(?:!doctype\s+html|html)[\s>]"
)
_FRAGMENT = re.compile(
    r"(?i)\s*<(?:head|body|meta|div|p|table|span|font|h[1-6]|ul|br|a|b|style|script)[\s/>]"
)
_DATA_URL = re.compile(
    r"(?i)\bdata:([\w.+-]+/[\w.+-]+)?(?:;charset=([\w-]+)|;(?!base64)[\w=.-]+){0,8}"
    r"(?:;base64,([\w+/=%\r\n-]*)|,([^\"')]*))"
)


def resembles(source: Source) -> bool:
    if source.media_type == "text/html" or source.extension in ("html", "htm", "xhtml"):
        return True
    other_markup = source.extension in ("xml", "md", "markdown")
    return bool(_PAGE.match(source.head) or (not other_markup and _FRAGMENT.match(source.head)))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    page = _Page()
    with source.text() as text:
        try:
            page.feed(whole(text))
            page.close()
        except (AssertionError, ValueError):  # How html.parser refuses a declaration or a reference.
            raise OtherFormatError from None
    for piece, hint in page.pieces:
        if hint.role == ROLE_PROSE:
            yield from readings(piece, hint)
            continue
        for url in _DATA_URL.finditer(piece):
            yield from read_inner(_content_of(url, source))
        yield from readings(_DATA_URL.sub(" ", piece), hint)


def _content_of(url: re.Match[str], page: Source) -> Source:
    media_type, charset, encoded, plain = url.groups("")
    try:
        content = unquote_to_bytes(plain) or base64.urlsafe_b64decode(unquote_to_bytes(encoded) + b"==")
    except ValueError:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    return page.inner(io.BytesIO(content), media_type=media_type.lower(), charset=charset)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[tuple[str, Hint]] = []
        self._text: list[str] = []

    def close(self) -> None:
        """Takes what is left open in one piece. The base class would spend quadratic time on it."""
        if self.cdata_elem or self.rawdata.startswith("<"):
            self._add_code(self.rawdata)
        else:
            self._text.append(unescape(self.rawdata))
        self._end_block()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if not _INLINE_TAG.fullmatch(tag):
            self._end_block()
            if not _OTHER_TAG.fullmatch(tag):
                # `<ann@example.org>` and `<Ann Lee>` parse as tags.
                self._add_code(self.get_starttag_text() or "")
                return
        field_name = next((value for name, value in attrs if name == "name"), None)
        for name, value in attrs:
            if name.startswith("data-") or not _PLAIN_NAME.fullmatch(name):
                self._add_code(name)
            if value:
                self._add_attribute(
                    field_name if field_name and name in ("content", "value") else name, value
                )

    def parse_endtag(self, i: int) -> int:
        """The base class drops whatever an end tag holds besides its name."""
        in_script = self.cdata_elem is not None
        end = super().parse_endtag(i)
        tag = self.rawdata[i + 2 : max(end - 1, 0)].strip().lower()
        if end > 0 and not _INLINE_TAG.fullmatch(tag):
            self._end_block()
            if not in_script and not _OTHER_TAG.fullmatch(tag):
                self._add_code(self.rawdata[i:end])
        return end

    def handle_data(self, data: str) -> None:
        if self.cdata_elem in ("script", "style"):
            self._add_code(data)
        else:
            self._text.append(data)

    def handle_comment(self, data: str) -> None:
        self._add_code(data)

    def handle_pi(self, data: str) -> None:
        self._add_code(data)

    def unknown_decl(self, data: str) -> None:
        self._add_code(data)

    def handle_decl(self, decl: str) -> None:
        self._add_code(re.sub(r'(?i)^doctype\s+html(?:\s+public)?|"-//(?:W3C|IETF)//[\w ./]*"', "", decl))

    def _add_attribute(self, name: str, value: str) -> None:
        if _SYNTAX_ATTRIBUTE.fullmatch(f"{name}={value}") or (name == "d" and OUTLINE.fullmatch(value)):
            return
        if _CODE_ATTRIBUTE.fullmatch(name) or name.startswith("xmlns"):
            self._add_code(_TYPEFACES.sub("", value) if name == "style" else value)
        else:
            self.pieces.append((value, labelled(ROLE_FIELD, name, name)))

    def _add_code(self, code: str) -> None:
        if not PUBLIC_VOCABULARY.fullmatch(code.strip('" \r\n')):
            self.pieces.append((code, Hint(ROLE_CODE)))

    def _end_block(self) -> None:
        if self._text:
            self.pieces.append(("".join(self._text), Hint(ROLE_PROSE)))
            self._text = []

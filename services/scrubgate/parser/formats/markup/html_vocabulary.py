"""The words of HTML itself, which say nothing about anyone."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


INLINE_TAGS = _words(
    """a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q s samp small
    span strike strong sub sup time tt u var wbr o:p"""
)
TAGS = INLINE_TAGS | _words(
    """address area article aside audio base basefont blockquote body br button canvas caption center circle
    col colgroup datalist dd defs details dialog dir div dl dt embed fieldset figcaption figure footer form
    frame frameset g h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe img input legend li line link main
    map marquee menu meta meter nav noframes noscript object ol optgroup option output p param path picture
    polygon pre progress rect rp rt ruby script section select slot source style summary svg table tbody td
    template textarea tfoot th thead title tr track ul use video xml xmp"""
)
BOOLEAN_ATTRIBUTES = _words(
    """allowfullscreen async autofocus autoplay checked compact controls crossorigin defer disabled download
    hidden itemscope loop multiple muted nomodule noshade novalidate nowrap open readonly required selected"""
)
PRESENTATIONAL_ATTRIBUTES = _words(
    """align alink aria-hidden autocomplete bgcolor border bordercolor cellpadding cellspacing charset clear
    color cols colspan dir face fill frameborder height hspace http-equiv lang leftmargin loading marginheight
    marginwidth maxlength media method rel role rows rowspan scope scrolling shape size span start stroke
    stroke-width tabindex target topmargin type valign viewbox vlink vspace width xml:lang
    accesskey"""
)
ATTRIBUTES = (
    BOOLEAN_ATTRIBUTES
    | PRESENTATIONAL_ATTRIBUTES
    | _words(
        """action alt aria-label background cite class content d datetime for headers href id itemprop label
        link name onchange onclick onload onsubmit placeholder points poster property src srcdoc srcset style
        summary text title transform value xmlns"""
    )
)
TECHNICAL_META = _words("color-scheme content-type robots theme-color viewport x-ua-compatible")

# Too short, and too poor in digits, to be an identifier.
PLAIN_VALUE = re.compile(r"#[0-9A-Fa-f]{3,8}|(?!.*\d{5})[A-Za-z0-9 ,.;:=%/+()'_-]{0,80}")
EDITOR_CLASS = re.compile(r"Mso[A-Za-z]+|WordSection\d|gmail_[a-z]+|Apple-[a-z-]+|moz-[a-z-]+")
TELLING_STYLE = re.compile(r"url\s*\(|(?<!-)content\s*:|/\*|@|--|author|comment|bookmark|\d{7}|^[^:]*$", re.I)
# Path data, in which `12.5.75,45.6789` is neither an address nor a place.
OUTLINE = re.compile(r"\s*+[Mm][\s\d.,eMmZzLlHhVvCcSsQqTtAa+-]++")
GEOMETRY = re.compile(r"(?:[\s\d.,e()+-]|matrix|translate|scale|rotate|skew[XY])++")
FONT_LIST = re.compile(r"font(?:-family|-name)?\s?:[^;{}]{1,400}", re.IGNORECASE)
TYPEFACE = re.compile(
    r"""\b(?:Aptos|Arial|Bookman|Book\ Antiqua|Calibri|Cambria|Candara|Century|Comic\ Sans|Consolas|Constantia
    |Corbel|Courier|DengXian|Franklin\ Gothic|Garamond|Geneva|Georgia|Gill\ Sans|Helvetica|Inter|Lato
    |Lucida|Malgun|Menlo|Monaco|Montserrat|MS\ (?:Gothic|Mincho)|Noto|Open\ Sans|Oxygen|Palatino|Roboto
    |Tahoma|Times|Trebuchet|Ubuntu|Verdana|Webdings|Wingdings|Yu\ (?:Gothic|Mincho)
    |Segoe|SimSun|Symbol|BlinkMacSystemFont|Cantarell)
    (?:\ (?:Math|New|Roman|UI|MS|Neue|Light|Black|Narrow|Display|Sans|Serif|Mono|Console|Grande|Unicode|Gothic
    |Linotype|Emoji|Symbol|Semibold|Medium|Book|Old|Style)|(?!))*+(?=\s*+(?:[,"'!]|\Z))""",
    re.IGNORECASE | re.VERBOSE,
)
STANDARD_DOCTYPE = re.compile(
    r"""doctype\s+html(?:\s+public\s+"-//(?:W3C|IETF)//DTD\s[\w\s.+]{1,60}//EN"
    (?:\s+"https?://www\.w3\.org/[\w/.-]{1,80}")?)?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
STANDARD_NAMESPACE = re.compile(
    r"""(?:https?://(?:www\.w3\.org|purl\.org|ns\.adobe\.com|schemas\.(?:microsoft\.com|openxmlformats\.org
    |xmlsoap\.org))/|urn:(?:schemas-microsoft-com|oasis|iso|ietf|hl7-org):)[\w/.:#-]{0,120}""",
    re.VERBOSE,
)

"""The words that the two standards define. They are kept unread, and only where they belong."""

import re

PRODUCT = "-//Scrubgate//EN"

# Layouts, digests of the photo, and encoded copies of the place or the contact.
DROPPED = re.compile(
    r"X-APPLE-(?:STRUCTURED-LOCATION|TRAVEL-START|SUGGESTION-INFO-.*)|X-MICROSOFT-(?:LOCATIONS|L\w+ITUDE)"
    r"|X-MS-(?:OL-DESIGN|CARDPICTURE)|X-IMAGEHASH|X-ADDRESSING-GRAMMAR|VND-63-.*|CLIENTPIDMAP|XML"
)
DROPPED_PARAMETERS = re.compile(r"X-ABCROP-RECTANGLE|X-APPLE-MAPKIT-HANDLE|SIZE|MANAGED-ID|DIR|PID")
DATED = re.compile(
    r"DT(?:START|END|STAMP)|DUE|D?CREATED|LAST-MODIFIED|COMPLETED|RECURRENCE-ID|(?:EX|R)DATE|FREEBUSY|TRIGGER"
    r"|ACKNOWLEDGED|REV|(?:X-(?:\w+-)?)?ANNIVERSARY|DEATHDATE|X-ABDATE"
)
STANDARD_NAME = re.compile(
    r"(?i)item\d{1,4}|VERSION|PRODID|F?N|NICKNAME|PHOTO|BDAY|ANNIVERSARY|GENDER|ADR|LABEL|TEL|EMAIL|MAILER|IMPP|LANG"
    r"|TZ(?:ID)?|GEO|TITLE|ROLE|LOGO|AGENT|ORG|MEMBER|RELATED(?:-TO)?|CATEGORIES|NOTE|REV|SORT-(?:STRING|AS)|SOUND"
    r"|UID|URL|CLASS|KEY|KIND|NAME|SOURCE|CALSCALE|METHOD|ATTACH|COMMENT|DESCRIPTION|LOCATION|PRIORITY|RESOURCES"
    r"|STATUS|SUMMARY|COMPLETED|DT(?:START|END|STAMP)|DUE|DURATION|FREEBUSY|TRANSP|ATTENDEE|CONTACT|ORGANIZER|COLOR"
    r"|RECURRENCE-ID|(?:EX|R)(?:DATE|RULE)|ACTION|REPEAT|TRIGGER|CREATED|LAST-MODIFIED|SEQUENCE|PERCENT-COMPLETE"
    r"|ACKNOWLEDGED|CONFERENCE|IMAGE|CN|TYPE|VALUE|SENT-BY|DELEGATED-(?:TO|FROM)|ALTREP|FILENAME|FEATURE|CUTYPE"
    r"|REQUEST-STATUS|REFRESH-INTERVAL|BIRTHPLACE|DEATH(?:PLACE|DATE)|FBURL|CAL(?:ADR)?URI|[AD]ALARM|DCREATED"
)
VENDOR = re.compile(r"(?i)X-(?:(?:MICROSOFT|MS|APPLE|GOOGLE|MOZ|MOZILLA|ANDROID|EVOLUTION|LOTUS|ZOOM|RIM)-)?")
ZONE = re.compile(
    r"(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)"
    r"(?:/[A-Za-z_-]{2,20}(?:[-+]\d\d?)?){1,2}|(?:[A-Z][A-Za-z.]{0,12} ){1,3}(?:Standard|Daylight) Time"
    r"|[A-Z]{1,4}T|UTC|(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?"
)

_DURATION = r"[-+]?P[\dWDTHMS]{2,20}"
_KEYWORDS = {
    "VERSION": r"\d\.\d",
    "CALSCALE": "GREGORIAN",
    "METHOD": "PUBLISH|REQUEST|REPLY|ADD|CANCEL|REFRESH|(?:DECLINE)?COUNTER",
    "CLASS": "PUBLIC|PRIVATE|CONFIDENTIAL",
    "STATUS": "TENTATIVE|CONFIRMED|CANCELLED|NEEDS.ACTION|COMPLETED|IN-PROCESS|DRAFT|FINAL",
    "TRANSP": r"OPAQUE|TRANSPARENT|\d",
    "ACTION": "AUDIO|DISPLAY|EMAIL|NONE",
    "KIND": "individual|group|org|location",
    "X-ABLABEL": r"_\$!<[A-Z]{3,16}>!\$_",
    "X-ABADR": "[a-z]{2}",
    **dict.fromkeys(("TRIGGER", "DURATION", "REFRESH-INTERVAL", "X-PUBLISHED-TTL"), _DURATION),
    **dict.fromkeys(("SEQUENCE", "PRIORITY", "REPEAT", "PERCENT-COMPLETE"), r"\d{1,6}"),
}
_FLAG = re.compile(r"(?i)TRUE|FALSE|BUSY|FREE|TENTATIVE|OOF|AUTOMATIC|COMPANY|-?\d")
_MEDIA_TYPE = r"(?:application|audio|image|text|video)/[\w.+-]{1,80}"
_TYPE = (
    "HOME|WORK|CELL|VOICE|FAX|PAGER|PREF|INTERNET|MAIN|OTHER|IPHONE|TEXT|VIDEO|MSG|CAR|ISDN"
    "|POSTAL|PARCEL|DOM|INTL|JPEG|PNG|GIF|BMP|PGP|X509|X400|TEXTPHONE|SPOUSE|CHILD|PARENT|FRIEND"
    "|COLLEAGUE|CONTACT|EMERGENCY"
)
_TECHNICAL = {
    "TYPE": f"(?:(?:{_TYPE}|{_MEDIA_TYPE})(?:,|$))+",
    "VALUE": "BINARY|BOOLEAN|DATE(?:-TIME|-AND-OR-TIME)?|DURATION|PERIOD|TEXT"
    "|TIME(?:STAMP)?|UR[IL]|UTC-OFFSET",
    "ENCODING": "B|BASE64|QUOTED-PRINTABLE|[78]BIT",
    "CHARSET": r"US-ASCII|(?:UTF|ISO|WINDOWS|CP|KOI8|GB|BIG|EUC|SHIFT)[\d_-]{0,9}[A-Z]{0,3}",
    "LANGUAGE": "[a-z]{2,3}(?:-[a-z]{2,4})?",
    "CUTYPE": "INDIVIDUAL|GROUP|RESOURCE|ROOM|UNKNOWN",
    "ROLE": "CHAIR|(?:REQ|OPT|NON)-PARTICIPANT",
    "PARTSTAT": "NEEDS-ACTION|ACCEPTED|DECLINED|TENTATIVE|DELEGATED|COMPLETED|IN-PROCESS",
    "FBTYPE": "FREE|BUSY(?:-UNAVAILABLE|-TENTATIVE)?",
    "RSVP": "TRUE|FALSE",
    "RANGE": "THISANDFUTURE",
    "RELATED": "START|END",
    "RELTYPE": "PARENT|CHILD|SIBLING",
    **dict.fromkeys(("FMTTYPE", "MEDIATYPE"), _MEDIA_TYPE),
    **dict.fromkeys(("PREF", "ALTID", "X-NUM-GUESTS"), r"\d{1,3}"),
}
_MOMENT = r"\d{8}(?:T\d{6}Z?)?"
_ZONE_RULES = {
    **dict.fromkeys(("BEGIN", "END"), "VTIMEZONE|STANDARD|DAYLIGHT"),
    **dict.fromkeys(("TZOFFSETFROM", "TZOFFSETTO"), r"[-+]?\d{4}(?:\d\d)?"),
    **dict.fromkeys(("DTSTART", "RDATE"), f"{_MOMENT}(?:,{_MOMENT})*"),
    "RRULE": rf"(?:(?:FREQ=YEARLY|UNTIL={_MOMENT}"
    rf"|(?:BY[A-Z]{{3,8}}|INTERVAL|COUNT|WKST)=[-+\d,A-Z]{{1,30}});?)+",
}


def _is_listed(table: dict[str, str], key: str, value: str) -> bool:
    return key in table and re.fullmatch(table[key], value, re.IGNORECASE) is not None


def is_keyword(key: str, value: str) -> bool:
    return _is_listed(_KEYWORDS, key, value) or (key.startswith("X-") and bool(_FLAG.fullmatch(value)))


def is_technical(key: str, value: str) -> bool:
    return _is_listed(_TECHNICAL, key, value)


def is_a_zone_rule(key: str, value: str) -> bool:
    return _is_listed(_ZONE_RULES, key, value)

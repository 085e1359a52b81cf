"""What the standards define, and so is left out of the readings."""

import re

STANDARD_WORD = re.compile(
    r"(?i)|item\d+|VERSION|PRODID|F?N|NICKNAME|PHOTO|BDAY|ADR|LABEL|TEL|EMAIL|TITLE|ROLE|ORG|NOTE|REV|UID|URL|TYPE"
    r"|CLASS|KIND|NAME|SOURCE|METHOD|ATTACH|COMMENT|DESCRIPTION|LOCATION|PRIORITY|STATUS|SUMMARY|DT[A-Z]{3,5}|DUE"
    r"|DURATION|ATTENDEE|CONTACT|ORGANIZER|ACTION|TRIGGER|CREATED|SEQUENCE|CN|VALUE|RSVP|PARTSTAT|CUTYPE|TZID"
)
VENDOR = re.compile(
    r"(?i)\AX-(?:(?:MICROSOFT|MS|APPLE|GOOGLE|MOZ|MOZILLA|ANDROID|EVOLUTION|LOTUS|ZOOM|RIM)-)?"
)
DATED = re.compile(
    r"DT[A-Z]+|DUE|D?CREATED|LAST-MODIFIED|COMPLETED|RECURRENCE-ID|.*DATE|FREEBUSY|TRIGGER|ACKNOWLEDGED|REV|BDAY"
    r"|.*ANNIVERSARY"
)
ZONE = re.compile(
    r"(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)"
    r"(?:/[A-Za-z_-]{2,20}(?:[-+]\d\d?)?){1,2}|(?:[A-Z][A-Za-z.]{0,12} ){1,3}(?:Standard|Daylight) Time"
    r"|[A-Z]{1,4}T|UTC|(?:GMT|UTC)?[-+]\d\d?(?::?\d\d)?"
)
_MOMENT = r"\d{8}(?:T\d{6}Z?)?"
RULE = re.compile(
    rf"(?i)(?:(?:FREQ=[A-Z]{{3,6}}LY|UNTIL={_MOMENT}|(?:COUNT|INTERVAL)=\d{{1,6}}"
    r"|(?:BY[A-Z]{3,8}|WKST)=(?:[-+]?\d{0,3}+(?:[MTWFS][OUEHRA])?+(?:,|(?=;|\Z))|(?!))++)(?:;|\Z))+"
)

_KEYWORD = re.compile(
    r"(?i)VERSION:\d\.\d|PRODID:-//Scrubgate//EN|CALSCALE:GREGORIAN|X-ABLABEL:_\$!<[A-Z]{3,16}>!\$_"
    r"|(?:METHOD|CLASS|STATUS|TRANSP|ACTION|KIND|X-[\w-]+):(?:PUBLISH|REQUEST|REPLY|CANCEL(?:LED)?|PUBLIC|PRIVATE"
    r"|CONFIRMED|TENTATIVE|OPAQUE|TRANSPARENT|DISPLAY|TRUE|FALSE|BUSY|FREE|INDIVIDUAL|COMPANY|-?\d)"
    r"|(?:SEQUENCE|PRIORITY|REPEAT|PERCENT-COMPLETE):\d{1,6}|[\w-]+:[-+]?P(?=T?\d)[\dWDTHMS]{2,20}"
)
_TECHNICAL = re.compile(
    r"(?i)(?:TYPE|ENCODING)?=(?:(?:HOME|WORK|CELL|VOICE|FAX|PAGER|PREF|INTERNET|MAIN|OTHER|IPHONE|TEXT|JPEG|PNG|B"
    r"|BASE64|QUOTED-PRINTABLE)(?:,|\Z))+|(?:FMTTYPE|MEDIATYPE|TYPE)=[a-z]{4,11}/[\w.+-]{1,80}"
    r"|CHARSET=(?:UTF|ISO|WINDOWS)[\d-]{1,9}|LANGUAGE=[a-z]{2,3}(?:-[a-z]{2,4})?|RSVP=(?:TRUE|FALSE)"
    r"|VALUE=(?:DATE(?:-TIME)?|URI|BINARY|TEXT)|CUTYPE=(?:INDIVIDUAL|GROUP|RESOURCE|ROOM)"
    r"|ROLE=(?:CHAIR|(?:REQ|OPT|NON)-PARTICIPANT)|PARTSTAT=(?:NEEDS-ACTION|ACCEPTED|DECLINED|TENTATIVE)"
)
_ZONE_RULE = re.compile(rf"(?i)TZOFFSET(?:FROM|TO):[-+]?\d{{4,6}}|(?:DTSTART|RDATE):{_MOMENT}(?:,{_MOMENT})*")


def is_keyword(name: str, value: str) -> bool:
    return _KEYWORD.fullmatch(f"{name}:{value}") is not None


def is_technical(name: str, value: str) -> bool:
    return _TECHNICAL.fullmatch(f"{name}={value}") is not None


def is_a_zone_rule(name: str, value: str) -> bool:
    return bool(RULE.fullmatch(value) if name == "RRULE" else _ZONE_RULE.fullmatch(f"{name}:{value}"))

from scrubgate.parser.walk import Format, Source

FORMATS: tuple[Format, ...] = ()


def recognise(source: Source, head: bytes) -> str:
    return ""

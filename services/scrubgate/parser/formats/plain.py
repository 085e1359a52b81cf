"""Text with no structure to keep: prose, logs, configuration and code."""

import re
from collections.abc import Iterator
from functools import partial

from scrubgate.parser.encoding import open_text
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_LOG, ROLE_PROSE, Role
from scrubgate.wire import CHUNK_BYTES, Hint

_LOG_LINE = re.compile(
    r"""(?:\S{1,60}\ ){0,3}(?:\w{1,12}=)?[\["<(]?(?:\d{1,3}>\d?\ ?)?(?:
        \d{2,4}[-/.]\d\d?[-/.]\d{1,4},?[T\ _-]\d\d?:\d\d     # 2024-03-01 09:30
      | [A-Z][a-z]{2}\ {1,2}\d\d?\ (?:\d{4}\ )?\d\d:\d\d:    # syslog
      | \d\d/[A-Z][a-z]{2}/\d{4}:\d\d                        # a web server's
      | \d\d:\d\d:\d\d[.,]\d{3} | 1\d{9}\.\d{3}
      | (?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b
    )""",
    re.VERBOSE,
)
_SETTING = re.compile(r"\s*(?:(?:export )?[\w.-]+ ?=|\[[\w .\"-]+\]\s*$)")


def _walk(role: Role.ValueType, source: Source, visitor: Visitor) -> Iterator[bytes]:
    text = open_text(source)
    return text.encode(visitor.stream(iter(partial(text.reader.read, CHUNK_BYTES), ""), Hint(role)))


walk_prose = partial(_walk, ROLE_PROSE)
walk_log = partial(_walk, ROLE_LOG)
walk_code = partial(_walk, ROLE_CODE)


def looks_like_log(head: str) -> bool:
    # Indented lines continue an entry, as in a stack trace.
    lines = [line for line in head.splitlines()[:200] if line[:1].strip()]
    return sum(bool(_LOG_LINE.match(line)) for line in lines) > len(lines) * 0.6


def looks_like_config(head: str) -> bool:
    lines = [line for line in head.splitlines()[:200] if line.strip() and line.lstrip()[0] not in "#;"]
    return sum(bool(_SETTING.match(line)) for line in lines) > len(lines) * 0.9

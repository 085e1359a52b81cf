"""Which part of a body its sender wrote, and which part of that says something. In doubt, text stays."""

import re

from scrubgate.corpus.preparing.cleaning import trimmed

# Each pattern opens with the line feed before its first line, which is far quicker to seek than `^`.
_HISTORY = re.compile(
    r"""(?mx) \n[ \t]*+(?:
        -{2,}+[ ]?(?i:original[ ](?:message|appointment)|forwarded[ ](?:message|by[ ])
            |ursprüngliche[ ]nachricht|message[ ]d'origine|mensaje[ ]original)
      | Begin[ ]forwarded[ ]message:
      | _{5,}+Reply[ ]Separator
      | >>>[ ].{1,200}+(?<=[ ]>>>)$
      # Outlook's block.
      | (?:_{10,}+\n\s{0,8}+)?From:.++\n(?:.++\n)?[ \t]*+(?:Sent|Date):.++\n(?:.++\n){0,20}?[ \t]*+Subject:
      # That of Notes, with the sender and the time on one line or two.
      | (?:[^\s>].{0,120}+\n[ \t]*+(?:Sent[ ]by:.*+\n[ \t]*+)?|[^\s>].{0,120}?[ ])??
        \d\d/\d\d/\d{2,4}[ ]\d\d:\d\d(?::\d\d)?(?:[ ][A-Z]{2,4}+|(?!)){0,2}+
        \s++(?:Please[ ]respond.*+\s++)?To:(?:.*+\n){1,40}?[ \t]*+Subject:
    )"""
)
_QUOTATION = re.compile(
    r"""(?mx) \n(?:
        (?:On[ ].{1,200}+\n(?=.{0,100}$))??.{0,300}+(?<=wrote:)\n++[ \t]*+>.*+
      | [ \t]*+>.*+\n[ \t]*+>.*+
    )(?:\n++[ \t]*+>.*+|(?!))*+"""
)
_TAIL = re.compile(
    r"""(?mx) \n(?:
        --[ ]?(?=(?:\n.*+){1,15}+\Z)
      | (?:Sent[ ]from[ ]my[ ]|Get[ ]Outlook[ ]for[ ]).{1,60}+\Z
      | (?:[*=_-]{10,}+\s{1,4}+)?(?i:confidentiality[ ]notice\b
          | this[ ](?:e-?mail|message|communication|transmission)\b
            (?=[\s\S]{0,300}?(?:confidential|privileged))
            (?=[\s\S]{0,600}?(?:intended[ \n]++(?:recipient|solely|only)|in[ \n]++error)))
        (?=(?:.++\n?){1,30}+\Z)
    )"""
)
_LONGEST_TAIL = 3000

POLICY = (_HISTORY.pattern, _QUOTATION.pattern, _TAIL.pattern)


def current_of(body: str) -> str:
    """Without the earlier messages below it and the quotations in it."""
    text = "\n" + body
    if history := _HISTORY.search(text):
        text = text[: history.start()]
    return trimmed(_QUOTATION.sub("", text) if ">" in text else text)


def core_of(current: str) -> str:
    """Without a marked signature, a phone's boast or a legal notice at its end."""
    text = "\n" + current
    start = max(len(text) - _LONGEST_TAIL, 0)
    while tail := _TAIL.search(text, start):
        text = text[: tail.start()].rstrip()
    return trimmed(text)

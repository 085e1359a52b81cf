"""The README and docs/, as links, anchors and blocks of code."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md")),
    "docs/example/README.md",
]
RUNNABLE = ("sh", "console", "python")

_NOT_RUN = re.compile(r"<!-- not run(?: \((?P<starts>.+)\))?: \S.* -->\n?")


class Block(NamedTuple):
    language: str
    code: str
    to_run: str  # Without what the comment above it excuses.
    place: str


def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page, *languages):
    tokens = _tokens(page)
    return [
        Block(token.info, token.content, _to_run(token.content, before.content), f"{page}:{token.map[0] + 1}")
        for before, token in zip(tokens, tokens[1:], strict=False)
        if token.type == "fence" and token.info in languages
    ]


def _to_run(code, comment):
    if not (excuse := _NOT_RUN.fullmatch(comment)):
        return code
    if not excuse["starts"]:
        return ""
    lines = code.splitlines(keepends=True)
    for start in excuse["starts"].split(", "):
        assert any(line.startswith(start) for line in lines), f"No line starts with {start}"
        lines = [line for line in lines if not line.startswith(start)]
    return "".join(lines)


def links(page):
    inline = (child for token in _tokens(page) for child in token.children or ())
    return [target for child in inline if (target := child.attrs.get("href") or child.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page)
    titles = (title for before, title in zip(tokens, tokens[1:], strict=False) if before.type == "heading_open")
    texts = ("".join(child.content for child in title.children) for title in titles)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}

"""What can be checked of the docs without running them. `make test-docs` runs them."""

import functools
import os
import re

import click

from scrubgate.cli.main import scrubgate
from tests.docs.pages import PAGES, ROOT, anchors, blocks, links


def targets(page):
    for link in links(page):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield os.path.relpath((ROOT / page).parent / path, ROOT) if path else page, anchor


def shell_lines():
    for block in (block for page in PAGES for block in blocks(page, "sh", "console")):
        for line in block.code.replace("\\\n", "").splitlines():
            yield block.place, re.split(r" [#<>|&]", line.removeprefix("$ "))[0]


def test_the_index_lists_every_page():
    assert set(PAGES) - {path for path, _ in targets("docs/README.md")} == {"docs/README.md"}


def test_every_link_and_anchor_resolves():
    anchors_of = functools.cache(anchors)
    linked = [(page, path, anchor) for page in PAGES for path, anchor in targets(page)]
    assert len(linked) > len(PAGES)
    assert [(page, path) for page, path, _ in linked if not (ROOT / path).exists()] == []
    assert [link for link in linked if link[2] and link[2] not in anchors_of(link[1])] == []


def test_every_command_shown_exists_with_its_flags():
    context = click.Context(scrubgate)
    shown = [(place, found[1]) for place, line in shell_lines() if (found := re.search(r"(?:^|=\S+ )scrubgate (.*)", line))]
    assert shown
    for place, arguments in shown:
        command, words = scrubgate, arguments.split()
        while isinstance(command, click.Group):
            command = command.get_command(context, words.pop(0))
        assert command, place
        flags = {flag for option in command.params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= flags, place


def test_every_make_target_shown_exists():
    known = set(re.findall(r"(?m)^([a-z-]+):.*## ", (ROOT / "Makefile").read_text()))
    text = "\n".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    shown = {*re.findall(r"`make ([a-z-]+)", text), *(line.split()[1] for _, line in shell_lines() if line.startswith("make "))}
    assert "demo" in shown
    assert shown <= known

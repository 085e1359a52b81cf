import json
import re
import unicodedata
from types import SimpleNamespace

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pydantic import ValidationError

from scrubgate import one_pagers
from scrubgate.claim import Claim
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.one_pagers import files_of
from scrubgate.parser import tasks
from scrubgate.v1.parser_pb2 import Block, LayOutRequest
from scrubgate.verification import verify
from tests.jobs.running import RULES
from tests.report.sample import FILES, PUBLIC_KEY, write_copy

TEXT = """# About this copy

It holds support mail from a freight business. Names and contact details
were replaced before it left the building.

## What you may do
- Train and evaluate models (déjà vu, Straße, żółć, việc, Ωμέγα, данные).
- Keep it for <b>two</b> years & no *longer*.

### What you may not
1. Do not try to tell who anyone is.
2. Do not pass it on.
"""
WORDS = [word for word in TEXT.split() if word not in ("#", "##", "###", "-")]
NOTES = {"buyer": "# Plain terms\nKeep it safe.", "privacy-officer": TEXT, "thanks": "Ask Ilse Varnhagen."}


def page_of(pdf):
    document = pypdfium2.PdfDocument(pdf)
    assert len(document) == 1
    return document[0].get_textpage()


def words_of(pdf):
    return page_of(pdf).get_text_range().replace("•", "").split()


def lay_out(text):
    blocks, replies = one_pagers.blocks(Claim(one_pagers={"note": text}).one_pagers["note"]), []
    tasks.lay_out(iter([LayOutRequest(blocks=[Block(**each._asdict()) for each in blocks])]), replies.append)
    return replies[0]


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", TEXT),
        TEXT.replace(" ", "\xa0"),
    ],
    ids=["plain", "windows", "decomposed", "no-break spaces"],
)
def test_the_pdf_has_the_words_and_no_others(text):
    assert words_of(lay_out(text).pdf) == WORDS


def test_a_page_is_filled_to_its_margins_and_then_refused():
    def lines(count):
        return "\n\n".join(f"Clause {number} " + "binds the buyer " * 9 for number in range(count))

    full = lines(23)
    page = page_of(lay_out(full).pdf)
    boxes = [page.get_rect(number) for number in range(page.count_rects())]
    assert page.get_text_range().split() == full.split()
    assert all(left > 55 and bottom > 55 and right < 540 and top < 790 for left, bottom, right, top in boxes)
    assert lay_out(lines(24)).is_too_long
    assert lay_out("w" * 90).is_too_long


@pytest.mark.parametrize("character", ["中", "א", "🙂", "\x00", "\u202e"], ids=ascii)
def test_what_the_font_cannot_show_is_refused(character):
    assert lay_out(f"Keep it {character} safe.").unshowable == ord(character)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Clause.\n\n" * 80, "`note` does not fit one page"),
        ("Thanks 🙂", "show: U.1F642 SLIGHTLY SMILING FACE"),
    ],
    ids=["long", "font"],
)
def test_a_refusal_names_its_cause(text, words):
    context = SimpleNamespace(workers=SimpleNamespace(lay_out=lambda blocks: lay_out(text)))
    with pytest.raises(JobFailure, match=words):
        files_of(context, "note", text)


MARKUP = st.sampled_from(
    [*"\\`*_[]()<>&|~#!-+=:/ \n", "\n\n", "a", "1.", "2)", "&amp;", "<b>", "    ", "---"]
)


@settings(max_examples=150, deadline=None)
@given(st.lists(MARKUP, max_size=20).map("".join))
def test_markup_in_the_text_stays_text(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(one_pagers.markdown(text))
    runs = [run for token in tokens for run in token.children or ()]
    assert {token.tag for token in tokens} <= {"", "h1", "h2", "p", "ul", "li"}
    assert [(run.type, run.content) for run in runs] == [("text", b.text) for b in one_pagers.blocks(text)]


@pytest.mark.parametrize(
    ("notes", "words"),
    [
        ({"../up": "Hello"}, "a name is"),
        ({"note": " \n"}, "is empty"),
        ({"note": "word " * 3000}, "does not fit one page"),
        ({f"n{number}": "Hello" for number in range(11)}, "at most 10"),
    ],
)
def test_a_claim_refuses(notes, words):
    with pytest.raises(ValidationError, match=words):
        Claim(one_pagers=notes)


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda folder: (folder / "buyer.md").write_text("Other"), ("changed", "__report__/buyer.md")),
        (lambda folder: (folder / "buyer.md").unlink(), ("missing", "__report__/buyer.md")),
        (lambda folder: (folder / "extra.pdf").touch(), ("added", "__report__/extra.pdf")),
    ],
)
def test_verify_covers_them(tmp_path, spoil, problem):
    write_copy(tmp_path, {**FILES, "__report__/buyer.md": b"Terms\n"})
    assert verify(tmp_path, [PUBLIC_KEY]).ok
    spoil(tmp_path / "__report__")
    assert verify(tmp_path, [PUBLIC_KEY]).problems == [problem]


def claim_with(user, notes):
    (user.home / "claim.json").write_text(json.dumps({"one_pagers": notes, "owner_terms": ["Larkfield"]}))
    return "--claim", "claim.json"


@pytest.mark.parametrize(
    ("text", "words", "flags"),
    [
        ("Sold by LARKFIELD.", "has one of the owner's terms", ()),
        ("Write to odile_fenwick@northfork.example.", "has a value of kind email", ("--dry-run",)),
    ],
    ids=["owner", "email in a dry run"],
)
def test_a_job_refuses_before_it_reads_the_source(user, text, words, flags):
    flags = (*RULES, *flags, *claim_with(user, {"note": text}))
    run = user.scrub(user.write({"a.txt": "Hi"}), *flags, status=1).run
    assert "`note`" in run.error and words in run.error
    assert "Reading" not in run.stderr and not (user.home / "out").exists()
    assert not re.search("larkfield|odile", run.stderr, re.IGNORECASE)

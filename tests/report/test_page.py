import re
import shutil
from dataclasses import replace

import pypdfium2
import pytest
from playwright.sync_api import sync_playwright

from deid_engine.card.facts import Portion
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.report import schema
from deid_engine.report.facts import Confinement, MalwareScan, MediaFacts, PolicyFacts
from scrubgate import holds
from scrubgate.orchestrator.report_page import process_map, render_page
from tests.desk.test_page import QUIET
from tests.report.rich import RICH
from tests.report.sample import FACTS, HASH, report_with


def section(page, name):
    return page.split(f'<section id="{name}"')[1].split("</section>")[0]


def test_page_has_words_for_every_code():
    categories = {code.partition(":")[2]: 12 for code in holds.RELEASABLE if ":" in code}
    report = report_with(
        removed=dict.fromkeys(Kind, 1234),
        held_files=dict.fromkeys(holds.CODES, 3),
        sensitive_flagged=categories,
        released_reasons=holds.RELEASABLE,
        policy=PolicyFacts(sha256=HASH),
        profile=replace(FACTS.profile, age_cap=None, overridden=["age_cap"]),
        engine=replace(FACTS.engine, detectors=list(Detector), failed_detectors=["langid-a"]),
    )
    codes = schema.definition()["properties"]["dataCard"]["properties"]["limitations"]["items"]["enum"]
    report["dataCard"]["limitations"] = codes
    page = render_page(report)
    assert section(page, "replaced").count(">1,234<") == len(Kind)
    assert section(page, "held").count(">&lt;11<") == len(holds.CODES)
    assert section(page, "held").count(">12<") == len(categories)
    assert section(page, "limits").split("</ul>")[0].count("<li>") == len(codes)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "engine 1.4.3, signatures 27800"),
        ({"malware_scan": MalwareScan()}, "scanned for known malware"),
        ({"media": MediaFacts(pictures=3, faces_blurred=1200)}, "Faces were blurred (1,200)"),
        ({"media": MediaFacts(videos=1), "profile": replace(FACTS.profile, faces="keep")}, "Faces were kept"),
        (
            {"media": MediaFacts(sounds=1), "profile": replace(FACTS.profile, voices="keep")},
            "a tone replaces",
        ),
        ({"engine": replace(FACTS.engine, model_hashes={"speech": HASH})}, "Hash of the speech model"),
        ({"engine": replace(FACTS.engine, model_hashes={"faces": HASH})}, "Hash of the face detector"),
        ({"malware_scan": None}, "No malware scan ran"),
        ({"image_digests": {"parser": f"sha256:{HASH}"}}, f"Image of parser</th><td><code>sha256:{HASH}"),
        ({"confinement": {"orchestrator": Confinement(egress_pinned=True)}}, "<td>pinned</td>"),
    ],
)
def test_page_says_how_the_job_ran(changes, words):
    assert words in render_page(report_with(**changes))


def test_page_is_self_contained_and_escaped():
    report = report_with()
    report["subject"]["jobId"] = "<script>"
    page = render_page(report)
    assert "&lt;script&gt;" in page
    assert not re.search(r'<script|<link|<img|src=|url\(|@import|href="[^#]', page)


def test_a_withheld_count_has_no_bar():
    page = render_page(
        report_with(removed={"name": 40, "email": 20, "ssn": 10}, held_files={"encrypted": 10})
    )
    assert re.findall(r'class="mark" width="(.*?)"', section(page, "replaced")) == ["100.0%", "50.0%"]
    assert section(page, "held").count("<svg") == 1  # For the fourteen records.


@pytest.mark.parametrize(
    ("changes", "verdict", "parts"),
    [
        (RICH, "cleaned and checked", "replaced held coverage process card workflow checks limits verify"),
        (
            {**RICH, "workflow": replace(RICH["workflow"], is_confidential=True)},
            "cleaned and checked",
            "replaced held coverage card workflow checks limits verify",
        ),
        (
            {"gate_checked": 0},
            "not passed every check",
            "replaced held coverage card workflow checks limits verify",
        ),
        ({"formats": {}}, "Everything was held back", "held limits verify"),
    ],
    ids=["rich", "confidential", "unchecked", "all held"],
)
def test_the_verdict_comes_first_and_every_link_has_its_place(changes, verdict, parts):
    page = render_page(report_with(**changes))
    ids = re.findall(r'<section id="(\w+)"', page)
    assert verdict in section(page, "verdict")
    assert " ".join(ids).startswith(f"verdict {parts}")
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(ids)


def test_what_was_not_measured_says_so():
    page = render_page(report_with())
    assert "Not measured" in section(page, "workflow")
    assert "were not measured" in section(page, "card")
    assert "Unproven" in section(page, "verdict")
    assert section(page, "bands").count("<strong>not measured") == 7


def test_the_card_names_a_rare_language_and_what_does_not_apply():
    card = replace(RICH["card"], languages={"en": 900, "de": 3}, near_duplicates=Portion())
    page = render_page(report_with(card=card))
    assert "English (100%); also met: German<" in section(page, "card")
    assert ">not applicable<" in section(page, "card") and ">not applicable<" in section(page, "bands")


def test_the_map_runs_down_the_usual_path():
    drawn = process_map.drawn(report_with(**RICH)["workflow"])
    assert " ".join(step.activity for step in drawn.steps).startswith(
        "created approved shipped delivered invoiced paid"
    )
    assert len({arrow.label for arrow in drawn.arrows}) == len(drawn.arrows) == 15


def test_in_a_browser_on_a_phone_and_on_paper(tmp_path):
    (file := tmp_path / "page.html").write_text(render_page(report_with(**RICH)), encoding="utf-8")
    complaints, fetched = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.on("console", complaints.append)
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("getComputedStyle(document.querySelector('.bands')).display") == "grid"
        page.emulate_media(media="print")
        charts = ["".join(text.split()) for text in page.locator("figure").all_inner_texts()]
        printed = pypdfium2.PdfDocument(page.pdf(format="A4"))
    assert (complaints, fetched) == ([], [file.as_uri()])
    sheets = ["".join(sheet.get_textpage().get_text_range().split()) for sheet in printed]
    assert len(charts) == 9
    for chart in charts:
        assert any(chart[:25] in sheet and chart[-12:] in sheet for sheet in sheets), chart

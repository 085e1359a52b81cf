import re
from dataclasses import replace

import pytest

from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.report import schema
from deid_engine.report.facts import Confinement, MalwareScan, MediaFacts, PolicyFacts
from scrubgate import holds
from scrubgate.orchestrator.report_page import render_page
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

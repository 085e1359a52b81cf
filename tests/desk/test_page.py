"""The desk in Chromium, and its server's guards."""

import contextlib
import http.client
import io
import shutil
import signal
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from scrubgate.desk.pictures import drawn
from scrubgate.desk.sample import Entry, Queue
from scrubgate.storage import place_at
from tests.desk.reviewing import MARKUP, MISSED
from tests.gateway.serving import until

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextlib.contextmanager
def desk_of(copy, status):
    run = copy.user.start("review", copy.out)
    try:
        until(lambda: run.process.poll() is not None or run.printed.endswith("\n"))
        yield run.printed.split()[-1]
    finally:
        run.process.send_signal(signal.SIGINT)
        run.finish()
    assert run.status == status, run.stderr


def test_a_sample_is_reviewed_by_keyboard_and_released(copy, windows, browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    press, shows = page.keyboard.press, lambda name: expect(page.locator(name))

    with desk_of(copy, status=1) as link:
        page.goto(link)
        shows("#reviewed").to_have_text("0 of 300")
        for _ in range(next(at for at, each in enumerate(windows) if MARKUP in each["text"])):
            press("ArrowRight")
        shows("#excerpt").to_contain_text(MARKUP)
        assert page.locator("#excerpt mark").count() and not page.locator("#excerpt :not(span, mark)").count()
        assert page.title() == "Review desk · Scrubgate"

        press("m")
        page.keyboard.type("Nobody\n")
        shows("#miss-problem").to_contain_text("not in this text")
        press("Control+a")
        page.keyboard.type(f"{MISSED}\n")
        shows("#standing").to_have_text("Falls short")
        press("u")
        shows("#standing").to_have_text("In review")
        page.keyboard.type("o" + "c" * 99)
        shows("#reviewed").to_have_text("100 of 300")
        shows("#bound").to_have_text("2.9513%")

        stranger = browser.new_page()
        stranger.goto(link)
        expect(stranger.locator("#notice")).to_contain_text("This link has been used")

    with desk_of(copy, status=0) as link:
        page.goto(link)
        shows("#reviewed").to_have_text("100 of 300")
        press("4")
        shows("figure img").not_to_have_js_property("naturalWidth", 0)
        page.keyboard.type("c5nsi6")
        assert page.locator("main button").count() == 1 < page.locator("main article").count()
        page.locator("main button").press("Enter")
        shows("main").to_contain_text("Ships from the next run on")
        page.keyboard.type("1" + "c" * 200)
        shows("#bound").to_have_text("0.9936%")
        press("r")
        shows("#standing").to_have_text("Released")

    release = copy.release
    assert (release["missBound"]["n"], release["precision"]["overRedacted"]) == (300, 1)
    assert (release["intruder"]["n"], release["queue"]["reviewed"]) == (3, 1)
    assert copy.review("--json").json["released_holds"] == ["sensitive_held:health"]
    assert not errors
    assert {urlsplit(url).hostname for url in requests if not url.startswith("data:")} == {"127.0.0.1"}


@pytest.mark.parametrize("format_name", ["pdf", "picture"])
def test_a_page_or_a_drawing_inside_another_file_is_drawn(format_name, tmp_path):
    red, blue = (Image.new("RGB", (40, 40), colour) for colour in ("red", "blue"))
    red.save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=[blue])
    svg = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="20" fill="blue"/></svg>'
    content, count = (pdf.getvalue(), 2) if format_name == "pdf" else (svg, 1)
    entry = Entry(id="w", queue=Queue.PICTURE, format=format_name, content=content)
    pages, jpeg = drawn(place_at(tmp_path), entry, page=count - 1)
    assert (pages, Image.open(io.BytesIO(jpeg)).getpixel((4, 4))) == (
        count,
        pytest.approx((0, 0, 255), abs=9),
    )


def test_only_its_own_page_with_the_pass_is_answered(copy):
    with desk_of(copy, status=1) as link:
        address = urlsplit(link)
        own = {"Origin": f"http://{address.netloc}", "Authorization": f"Bearer {address.fragment}"}

        def ask(method, path, **headers):
            with contextlib.closing(http.client.HTTPConnection(address.netloc)) as connection:
                connection.request(method, path, headers=headers)
                return connection.getresponse()

        assert address.hostname == "127.0.0.1"
        assert "default-src 'none'" in ask("GET", "/").headers["Content-Security-Policy"]
        assert ask("GET", "/", Host="elsewhere.example").status == 403
        assert ask("GET", "/../session.py").status == 404
        assert ask("POST", "/api/enter", Authorization=own["Authorization"]).status == 403
        assert ask("POST", "/api/enter", **own | {"Origin": "http://elsewhere.example"}).status == 403
        assert ask("POST", "/api/load", **own).status == 401
        assert [ask("POST", "/api/enter", **own).status for _ in range(2)] == [200, 401]

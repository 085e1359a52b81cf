import re

import pytest

from tests.parser.running import extract, scrub
from tests.recheck.checking import findings, readings

PHONE = {"(415) 555-0134": "[PHONE]"}


def srt(*cues):
    return "".join(
        f"{number}\n00:00:{number:02},000 --> 00:00:{number:02},900\n{cue}\n\n"
        for number, cue in enumerate(cues, 1)
    )


def vtt(*cues):
    return "WEBVTT\n\n" + re.sub(r",(?=\d00)", ".", srt(*cues))


def names(text):
    return {segment.text for segment in extract(text).segments if segment.hint.kind == "name"}


@pytest.mark.parametrize("write", [srt, vtt])
@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["Call (415)\n555-0134 now"], ["Call [PHONE]\n now"]),
        (["Call (415)\n555-0134\nnow"], ["Call [PHONE]\nnow"]),
        (["Call (415) 555-", "0134", "now"], ["Call [PHONE]", "...", "now"]),
        (["<i>(415)</i>&nbsp;<b>555-0134</b>!"], ["<i>[PHONE]</i><b></b>!"]),
        (["(415)<00:00:01.500><c> 555-0134</c>"], ["[PHONE]<00:00:01.500><c></c>"]),
        (
            ["on (415)", "on (415)\n555-0134 or", "555-0134 or\nwrite"],
            ["on [PHONE]", "on [PHONE]\n or", " or\nwrite"],
        ),
        (["{\\an8}Fish &amp; chips"], ["{\\an8}Fish &amp; chips"]),
    ],
)
def test_a_value_goes_however_it_is_laid_out(write, cues, expected):
    assert scrub(write(*cues), PHONE) == write(*expected)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1252"])
def test_times_numbers_and_encoding_never_change(ending, encoding):
    def saved(*cues):
        return srt(*cues).replace("\n", ending).encode(encoding)

    clean = scrub(saved("Zoë has 1\nor 2", "", "00"), {"1": "a", "2": "b", "00": "c"})
    assert clean == saved("Zoë has a\nor b", "", "c")


def test_speakers_are_names_and_roles_are_not():
    text = vtt(
        "<v.loud Varnhagen, Zoë>Hello",
        "<v Speaker 2>Hello again",
        "- OKONKWO: Yes.\n- NARRATOR: No.",
        "Devon Achterberg: Here is why: costs.",
        "ines: One.",
        "ines: Two.",
        "Reminder: pay.\nAction Items: none",
    )
    assert names(text) == {"Varnhagen, Zoë", "OKONKWO", "Devon Achterberg", "ines"}


@pytest.mark.parametrize("form", ["<v {}>Hello", "{}: Hello"])
def test_a_name_with_a_role_in_it_is_still_a_name(form):
    people = {"Ilse Varnhagen - Host", "Priya A", "Tamsin Child", "Doctor Wu", "Officer Ng", "Sam Guest"}
    roles = {
        "SPEAKER_00",
        "Speaker B",
        "Caller 12",
        "Unknown Speaker",
        "Customer Service Agent",
        "Next Steps",
    }
    assert names(vtt(*map(form.format, people | roles))) == people


def test_what_no_viewer_sees_is_cleaned_and_rechecked():
    text = "WEBVTT Zoë\n\nNOTE Zoë\n\nZoë\n00:01.000 --> 00:02.000 region:Zoë\n<c.Zoë>Hi</c> <Zoë>\n\nZoë"
    assert scrub(text, {"Zoë": "[NAME]"}) == text.replace("Zoë", "[NAME]")
    assert sum(reading.text.count("Zoë") for reading in readings(text)) == text.count("Zoë")


def test_the_recheck_reads_across_cues():
    assert findings(srt("My SSN is 536-90-", "<i>4399</i>")) == [("ssn", "536-90-4399")]


@pytest.mark.parametrize("write", [srt, vtt])
@pytest.mark.parametrize(
    ("pattern", "stray"),
    [
        ("\n", "\r"),
        ("\n", "\r\r\n"),
        ("\n", "\n\n"),
        ("\n", "\r\n \r\n"),
        ("(?<=536-\n)", "\n"),
        (r"(?m)(?<=^\d\n)", "\n"),
        (r"(?m)(?<=^2\n)", "\n"),
        ("(?<=900\n)", "\n"),
        (r"(?m)^\d\n", ""),
    ],
)
def test_stray_blank_lines_part_no_value(write, pattern, stray):
    def saved(*cues):
        return re.sub(pattern, stray, write(*cues))

    text = saved("My SSN is 536-\nok", "Mine is 536-\n90-", "4399", "Bye")
    clean = scrub(text, {"536-90-4399": "[SSN]"})
    assert clean == saved("My SSN is 536-\nok", "Mine is [SSN]", "...", "Bye")
    assert (findings(text), findings(clean)) == ([("ssn", "536-90-4399")], [])


@pytest.mark.parametrize("between", ["NOTE two\nlines\n\n", "STYLE\n::cue {}\n\n", "second cue\n"])
def test_notes_and_identifiers_part_no_value(between):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\nSSN {}\n\n{}00:03.000 --> 00:04.000\n{}\n"
    original = text.format("536-90-", between, "4399")
    assert scrub(original, {"536-90-4399": "[SSN]"}) == text.format("[SSN]", between, "...")
    assert findings(original) == [("ssn", "536-90-4399")]

"""Hearing and toning, with the real speech model."""

import io
import re
from random import Random

import numpy as np
import pytest

from scrubgate.media import sound
from scrubgate.media.medium import Edit, Marked
from scrubgate.media.sound import hearing, tones
from scrubgate.orchestrator.canaries.shadows import planted_shadow
from scrubgate.recheck.readers.formats import read_file
from scrubgate.recheck.search import findings_in
from scrubgate.speech import model
from scrubgate.v1.common_pb2 import FAILURE_MISSING_MODEL
from scrubgate.v1.media_pb2 import MediaSettings
from scrubgate.wire import FileFailure
from tests.media.voices import RATE, judged, pause, said, samples_of, saved

pytestmark = pytest.mark.usefixtures("model_folder")

CALL = "You can call me on four one five, five five five, zero one four two, after the meeting."
PHONE = "(415) 555-0142"


def read(path, **settings):
    return sound.read(path, MediaSettings(**settings))


def values(reading):
    return [segment.text for segment in reading.segments if segment.hint.kind]


def without_values(reading):
    edits = [
        Edit(number, 0, len(segment.text), "[PHONE_1234567890123456]")
        for number, segment in enumerate(reading.segments)
        if segment.hint.kind
    ]
    return Marked(reading.layout, edits)


def found_by_recheck(content):
    readings = list(read_file(io.BytesIO(content), "", "", ""))
    return [readings[each.reading].text[each.start : each.end] for each in findings_in(readings)]


def test_a_faint_caller_on_the_second_channel_of_a_phone_line_is_toned(tmp_path):
    question, answer = said("What is the best way to reach you?", "linda"), said(CALL) / 30
    channels = np.stack([np.append(question, answer * 0), np.append(question * 0, answer)], axis=1)
    path = saved(channels, tmp_path / "call.wav", "-ar", "8000", "-c:a", "pcm_mulaw")
    reading = read(path)
    assert re.match(r"What is .*\?\nYou can call", reading.segments[0].text)
    assert values(reading) == [PHONE]

    again = sound.clean(path, tmp_path / "out.wav", [without_values(reading)], MediaSettings())
    assert re.search(r"(?i)call me.* \[PHONE_1234567890123456\]\s+after", again.segments[0].text)
    assert not again.facts.codes
    # The judge cannot follow so faint a line, so it gets the caller's own voice without the toned stretch.
    [(start, end)] = tones.ranges([without_values(reading)])
    voice = channels[:, 1] * 30
    voice[round(start * RATE) : round(end * RATE)] = 0
    heard = judged(samples_of(saved(voice[len(question) :], tmp_path / "rest.wav")))
    assert "meeting" in heard
    assert not set(heard.split()) & {"four", "one", "five", "zero", "two"}


def test_channels_out_of_phase_are_heard_once_and_by_both_services(tmp_path):
    path = saved(np.outer(said(CALL), [1, -1]), tmp_path / "call.wav", "-bitexact")
    assert values(read(path)) == [PHONE]
    assert found_by_recheck(path.read_bytes()) == [PHONE]


def test_a_number_that_the_first_hearing_missed_asks_for_another_round(tmp_path):
    path = saved(
        said("Good morning. My code is seven three nine, two eight four, six."), tmp_path / "call.wav"
    )
    first = Marked(
        {"segments": [[(4, [(0, 0.2)])]], "passages": 1, "always_toned": []}, [Edit(0, 0, 4, "Hi")]
    )
    again = sound.clean(path, tmp_path / "out.wav", [first], MediaSettings())
    assert again.facts.codes
    assert sum(end - start for start, end in tones.ranges([first, Marked(again.layout, [])])) > 2.5


def test_speech_that_whisper_skips_is_heard_again(tmp_path, monkeypatch):
    real, tries = hearing.guess, []

    def stops_early_at_first(channel, window):
        guess = real(channel, window)
        tries.append(window)
        if len(tries) > 1:
            return guess
        return guess._replace(words=guess.words[:2], rest=[(guess.words[1].end, window[-1][1])])

    monkeypatch.setattr(hearing, "guess", stops_early_at_first)
    path = saved(np.concatenate([said("Good morning."), pause(1), said(CALL)]), tmp_path / "call.wav")
    assert values(read(path)) == [PHONE]


def test_a_voice_that_never_yields_words_is_toned(tmp_path, monkeypatch):
    monkeypatch.setattr(hearing, "guess", lambda channel, window: hearing.Guess([], window, 1, 0))
    speech = said(CALL)
    reading = read(saved(speech, tmp_path / "call.wav"))
    [(start, end)] = tones.ranges([Marked(reading.layout, [])])
    assert reading.facts.has_speech
    assert end - start > len(speech) / RATE - 0.3


def melody():
    times = np.arange(RATE // 2) / RATE
    pitches = 220 * 2 ** (np.random.default_rng(1).choice([0, 2, 4, 7, 9, 12], 24) / 12)
    notes = (sum(np.sin(2 * np.pi * pitch * n * times) / n for n in (1, 2, 3, 4)) for pitch in pitches)
    return np.concatenate([0.2 * note * np.exp(-4 * times) for note in notes])


@pytest.mark.parametrize(
    "make", [lambda: pause(5), lambda: np.random.default_rng(1).normal(0, 0.05, 5 * RATE), melody]
)
def test_silence_noise_and_music_have_no_speech(tmp_path, make):
    reading = read(saved(make(), tmp_path / "sound.wav"))
    assert (reading.segments, reading.facts.has_speech) == ([], False)


def test_with_voices_held_reading_stops_at_the_first_speech(tmp_path):
    talk = np.tile(np.append(said("We can send a replacement, or refund the whole amount."), pause(1)), 9)
    reading = read(saved(np.append(talk, said(CALL)), tmp_path / "call.wav"), hold_voices=True)
    assert reading.facts.has_speech
    assert values(reading) == []


def test_both_services_hear_the_canary(tmp_path):
    shadow = planted_shadow("sound", sound.show, Random(1))
    phone = shadow.canaries[0].value
    (tmp_path / "canary").write_bytes(content := shadow.content)
    assert values(read(tmp_path / "canary"))
    assert phone in found_by_recheck(content)


@pytest.mark.parametrize("is_altered", [False, True])
def test_an_absent_or_altered_model_is_missing_but_silence_needs_none(
    tmp_path, monkeypatch, model_folder, is_altered
):
    if is_altered:
        (tmp_path / "speech").mkdir()
        for file in (model_folder / "speech").glob("[!c.]*"):
            (tmp_path / "speech" / file.name).symlink_to(file)
        (tmp_path / "speech/config.json").write_text((model_folder / "speech/config.json").read_text() + " ")
    monkeypatch.setenv("SCRUBGATE_MODELS", str(tmp_path))
    model.files.cache_clear()
    model.whisper.cache_clear()
    assert not read(saved(pause(1), tmp_path / "silence.wav")).facts.has_speech
    (tmp_path / "canary").write_bytes(content := sound.show({"phone": PHONE}))
    for call in (lambda: read(tmp_path / "canary"), lambda: found_by_recheck(content)):
        with pytest.raises(FileFailure) as raised:
            call()
        assert raised.value.code == FAILURE_MISSING_MODEL

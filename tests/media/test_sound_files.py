"""Containers and codecs. Nobody speaks in these files, so the speech model has little to do."""

import io
import json
import subprocess

import numpy as np
import pytest
import soundfile

from scrubgate.media import sound
from scrubgate.media.medium import Edit, Marked
from scrubgate.media.sound import frames, tones, track
from scrubgate.media.sound.files import opened
from scrubgate.media.sound.writing import require_writable, write
from scrubgate.recheck.readers.formats import read_file
from scrubgate.recheck.readers.sound.bare import require_bare
from scrubgate.v1.common_pb2 import Failure
from scrubgate.v1.media_pb2 import MediaSettings
from scrubgate.wire import FileFailure

SECONDS, HUM_HERTZ = 4, 300
TAG = "Ottilie Brandvold"
KINDS = {
    "pcm.wav": "-ar 44100 -ac 2",
    "eight_bit.wav": "-ar 11025 -c:a pcm_u8",
    "studio.wav": "-ar 96000 -ac 2 -c:a pcm_s24le",
    "float.wav": "-ar 48000 -ac 6 -c:a pcm_f32le",
    "mu_law.wav": "-ar 8000 -ac 2 -c:a pcm_mulaw",
    "adpcm.wav": "-ar 8000 -c:a adpcm_ima_wav",
    "ms_adpcm.wav": "-ar 8000 -c:a adpcm_ms",
    "gsm.wav": "-ar 8000 -c:a gsm_ms",
    "mpeg.wav": "-ar 8000 -c:a libmp3lame",
    "variable.mp3": "-ar 44100 -ac 2 -q:a 4",
    "phone.mp3": "-ar 8000 -b:a 16k",
    "no_xing.mp3": "-ar 22050 -q:a 6 -write_xing 0",
    "cd.flac": "-ar 44100 -ac 2 -sample_fmt s16",
    "deep.flac": "-ar 48000 -sample_fmt s32",
    "memo.m4a": "-ar 44100 -movflags +faststart",
    "lossless.m4a": "-ar 44100 -ac 2 -c:a alac",
    "vorbis.ogg": "-ar 22050 -c:a libvorbis",
    "surround.ogg": "-ar 48000 -ac 6 -c:a libvorbis",
    "note.opus": "-ar 48000 -ac 2 -b:a 48k",
}
ONE_OF_EACH = ["pcm.wav", "variable.mp3", "cd.flac", "memo.m4a", "vorbis.ogg", "note.opus"]


def ffmpeg(*arguments):
    return subprocess.check_output(["ffmpeg", "-v", "error", "-y", *map(str, arguments)])


def hum(path, *more, seconds=SECONDS):
    source = ["-f", "lavfi", "-i", f"sine={HUM_HERTZ}:d={seconds}"]
    ffmpeg(*source, *more, *KINDS[path.name].split(), "-metadata", f"artist={TAG}", path)
    return path


def described(path):
    entries = "format=format_name:stream=codec_name,sample_rate,channels,bits_per_raw_sample"
    command = ["ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", path]
    return json.loads(subprocess.check_output(command))


def marked(*times):
    layout = {"segments": [[(1, [time]) for time in times]], "always_toned": []}
    return Marked(layout, [Edit(0, number, number + 1, "") for number in range(len(times))])


def cleaned(path, *times):
    out = path.with_name(f"clean-{path.name}")
    with opened(path) as original:
        require_writable(original)
        write(original, track.toned(original.frames, [marked(*times)]), out)
    return out


def samples_of(path):
    return np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-ac", 1, "-ar", 8000, "-"), np.float32)


def share(samples, start, end, hertz):
    """Of the energy between two times."""
    part = samples[round(start * 8000) : round(end * 8000)]
    power = np.abs(np.fft.rfft(part * np.hanning(len(part)))) ** 2
    return power[np.abs(np.fft.rfftfreq(len(part), 1 / 8000) - hertz) < 30].sum() / power.sum()


def failure_of(function, *arguments):
    with pytest.raises(FileFailure) as raised:
        function(*arguments)
    return Failure.Name(raised.value.code).removeprefix("FAILURE_")


def rechecked(content):
    return list(read_file(io.BytesIO(content), "", "", ""))


@pytest.mark.parametrize("name", KINDS)
def test_the_same_kind_of_file_comes_out_with_a_tone_and_no_tags(tmp_path, name):
    original = hum(tmp_path / name)
    out = cleaned(original, (1.5, 2.5))
    assert described(out) == described(original)
    assert TAG.encode() in original.read_bytes()
    assert TAG.encode() not in out.read_bytes()
    samples = samples_of(out)
    assert len(samples) / 8000 == pytest.approx(SECONDS, abs=0.4)
    assert share(samples, 1.6, 2.5, HUM_HERTZ) < 0.002
    assert share(samples, 1.6, 2.5, 1000) > 0.95
    assert min(share(samples, 0.3, 1.2, HUM_HERTZ), share(samples, 3, 3.9, HUM_HERTZ)) > 0.95
    with opened(out) as written, out.open("rb") as file:
        require_bare(written.container, file)


@pytest.mark.parametrize("name", ["pcm.wav", "studio.wav", "mu_law.wav", "deep.flac", "lossless.m4a"])
def test_lossless_sound_is_unchanged_where_nothing_was_said(tmp_path, name):
    original = hum(tmp_path / name)
    assert np.array_equal(samples_of(cleaned(original)), samples_of(original))


def test_surround_channels_keep_their_places(tmp_path):
    original = hum(tmp_path / "surround.ogg")
    before, after = (soundfile.read(path)[0].std(axis=0) for path in (original, cleaned(original)))
    assert after == pytest.approx(before, abs=0.01)
    assert np.count_nonzero(before > 0.02) == 1


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_the_output_is_the_same_every_time(tmp_path, name):
    original = hum(tmp_path / name)
    assert cleaned(original, (1, 2)).read_bytes() == cleaned(original, (1, 2)).read_bytes()


@pytest.mark.parametrize("name", ["variable.mp3", "cd.flac", "memo.m4a"])
def test_cover_art_and_chapters_go(tmp_path, name):
    ffmpeg("-f", "lavfi", "-i", "color=red:64x64", "-frames:v", 1, tmp_path / "cover.png")
    chapters = tmp_path / "chapters.txt"
    chapters.write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle=Call with Joren\n")
    extras = "-map 0 -map 1 -map_chapters 2 -c:v copy -disposition:v attached_pic"
    original = hum(tmp_path / name, "-i", tmp_path / "cover.png", "-i", chapters, *extras.split())
    assert b"PNG" in original.read_bytes()
    assert failure_of(rechecked, original.read_bytes()) == "UNSUPPORTED_FORMAT"
    content = cleaned(original).read_bytes()
    assert b"PNG" not in content
    assert b"Joren" not in content
    assert rechecked(content) == []


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_the_recheck_refuses_tags_and_trailing_bytes(tmp_path, name):
    original = hum(tmp_path / name)
    clean = cleaned(original).read_bytes()
    assert rechecked(clean) == []
    for content in (
        original.read_bytes(),
        clean + TAG.encode(),
        clean + b"TAG" + TAG.encode().ljust(125, b"\0"),
    ):
        assert failure_of(rechecked, content) == "UNSUPPORTED_FORMAT"


@pytest.mark.parametrize("kept", [0.01, 0.6])
@pytest.mark.parametrize("name", [*ONE_OF_EACH, "mu_law.wav", "lossless.m4a"])
def test_a_truncated_file_is_malformed(tmp_path, name, kept):
    path = hum(tmp_path / name)
    path.write_bytes(path.read_bytes()[: round(path.stat().st_size * kept)])
    assert failure_of(sound.read, path, MediaSettings()) == "MALFORMED"


@pytest.mark.parametrize("name", ONE_OF_EACH[1:])
def test_a_file_damaged_in_the_middle_is_malformed(tmp_path, name):
    path = hum(tmp_path / name)
    content = bytearray(path.read_bytes())
    start, length = len(content) * 3 // 5, len(content) // 10
    content[start : start + length] = np.random.default_rng(1).bytes(length)
    path.write_bytes(content)
    assert failure_of(sound.read, path, MediaSettings()) == "MALFORMED"


def streamed(form):
    return lambda path: ffmpeg("-i", path, "-f", form, "-")


def with_no_length(path):
    content = path.read_bytes()
    at = content.index(b"data") + 4
    return content[:at] + bytes(4) + content[at + 4 :]


def followed_by(junk):
    return lambda path: path.read_bytes() + junk


@pytest.mark.parametrize(
    ("name", "quirk"),
    [
        ("pcm.wav", streamed("wav")),
        ("pcm.wav", with_no_length),
        ("pcm.wav", followed_by(b"id3 \x04\0\0\0junk")),
        ("cd.flac", streamed("flac")),
        ("cd.flac", followed_by(b"TAG".ljust(128, b"x"))),
        ("variable.mp3", followed_by(b"TAG".ljust(128, b"x"))),
        ("no_xing.mp3", followed_by(np.random.default_rng(1).bytes(3000))),
        ("no_xing.mp3", followed_by(bytes(5000))),
        ("memo.m4a", followed_by(b"junk" * 9)),
        ("vorbis.ogg", followed_by(b"TAG".ljust(128, b"x"))),
    ],
)
def test_ordinary_quirks_pass(tmp_path, name, quirk):
    path = hum(tmp_path / name)
    path.write_bytes(quirk(path))
    out = cleaned(path)
    assert len(samples_of(out)) / 8000 == pytest.approx(SECONDS, abs=0.3)
    assert rechecked(out.read_bytes()) == []


PAUSED = ("-af", r"asetpts=PTS+3*gte(T\,2)/TB")


@pytest.mark.parametrize("timing", [PAUSED, ("-output_ts_offset", 30), ("-output_ts_offset", 8000)])
@pytest.mark.parametrize("name", ["memo.m4a", "note.opus", "vorbis.ogg"])
def test_a_pause_or_a_late_start_is_no_damage(tmp_path, name, timing):
    out = cleaned(hum(tmp_path / name, *timing))
    assert len(samples_of(out)) / 8000 == pytest.approx(SECONDS, abs=0.1)


def test_a_lost_ogg_page_is_no_pause(tmp_path):
    path = hum(tmp_path / "note.opus")
    pages = path.read_bytes().split(b"OggS")
    path.write_bytes(b"OggS".join(pages[:4] + pages[5:]))
    assert failure_of(cleaned, path) == "MALFORMED"


@pytest.mark.parametrize("codec", ["libopus", "libmp3lame", "flac"])
def test_other_codecs_in_mp4_become_aac(tmp_path, codec):
    ffmpeg("-f", "lavfi", "-i", "sine=300:d=1", "-c:a", codec, "-strict", -2, path := tmp_path / "a.mp4")
    out = cleaned(path)
    assert described(out)["streams"][0]["codec_name"] == "aac"
    assert share(samples_of(out), 0.1, 0.9, HUM_HERTZ) > 0.95
    with out.open("rb") as file:
        require_bare("mov", file)


@pytest.mark.parametrize(("rate", "seconds"), [(8000, 2), (44_100, 0.5), (8000, 30)])
def test_vorbis_states_its_true_length(tmp_path, rate, seconds):
    ffmpeg(
        "-f", "lavfi", "-i", f"sine=300:r={rate}:d={seconds}", "-c:a", "libvorbis", path := tmp_path / "a.ogg"
    )
    out = cleaned(path)
    assert soundfile.info(out).duration == pytest.approx(seconds, abs=0.03)
    with opened(out) as written:
        assert sum(frame.samples for frame in written.frames) / rate == pytest.approx(seconds, abs=0.04)


def test_flac_may_say_where_its_speakers_stand_and_nothing_else(tmp_path):
    ffmpeg(
        "-f", "lavfi", "-i", "sine=d=0.5", "-af", "aformat=channel_layouts=5.1", path := tmp_path / "a.flac"
    )
    content = cleaned(path).read_bytes()
    require_bare("flac", io.BytesIO(content))
    for old, new in ((b"MASK=0x3f", b"MASK=Ilse"), (b"WAVEFORMAT", b"BRANDVOLD_")):
        assert failure_of(require_bare, "flac", io.BytesIO(content.replace(old, new))) == "UNSUPPORTED_FORMAT"


def test_joined_mp3_files_are_read_to_the_end(tmp_path):
    path = hum(tmp_path / "variable.mp3")
    path.write_bytes(path.read_bytes() + hum(tmp_path / "no_xing.mp3").read_bytes())
    samples = samples_of(cleaned(path, (6, 7)))
    assert len(samples) / 8000 == pytest.approx(2 * SECONDS, abs=0.4)
    assert share(samples, 6, 7, 1000) > 0.95


def test_sound_past_the_limit_is_refused_from_its_header(tmp_path):
    path = tmp_path / "long.flac"
    ffmpeg("-f", "lavfi", "-i", f"anullsrc=r=1000:cl=mono:n=60000:d={frames.MAX_SECONDS + 60}", path)
    assert failure_of(opened(path).__enter__) == "LIMIT_LENGTH"


def test_sound_that_states_no_length_is_refused_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MAX_SECONDS", SECONDS - 1)
    assert failure_of(sound.read, hum(tmp_path / "no_xing.mp3"), MediaSettings()) == "LIMIT_LENGTH"


@pytest.mark.parametrize(
    "arguments", ["-f aiff", "-f adts", "-f ogg -c:a libspeex", "-f ogg -c:a flac", "-f ipod -map 0 -map 0"]
)
def test_other_sound_is_unsupported(tmp_path, arguments):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1:r=16000", *arguments.split(), tmp_path / "other")
    assert failure_of(sound.read, tmp_path / "other", MediaSettings()) == "UNSUPPORTED_FORMAT"


def test_the_tone_is_no_louder_than_quiet_voices(tmp_path):
    quiet = marked((1, 3))
    quiet.layout["voice_level"] = 0.03
    with opened(hum(tmp_path / "pcm.wav")) as original:
        write(original, track.toned(original.frames, [quiet]), tmp_path / "out.wav")
    assert 0.01 < np.abs(soundfile.read(tmp_path / "out.wav")[0][44_100:88_200]).max() < 0.03


def test_a_later_round_widens_only_the_tones_beside_what_it_heard():
    rounds = [marked((1, 2), (10, 11)), marked((2.2, 2.4)), marked((20, 21))]
    assert np.allclose(tones.ranges(rounds[:1]), [(0.85, 2.15), (9.85, 11.15)])
    assert np.allclose(tones.ranges(rounds), [(0.6, 2.8), (9.85, 11.15), (19.2, 21.8)])


def test_too_many_tones_are_refused():
    times = [(second, second + 0.1) for second in range(tones.MAX_RANGES + 1)]
    assert len(tones.ranges([marked(*times[1:])])) == tones.MAX_RANGES
    assert failure_of(tones.ranges, [marked(*times)]) == "LIMIT_COUNT"

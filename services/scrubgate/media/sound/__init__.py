"""Sound files: WAV, MP3, FLAC, M4A and Ogg."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from scrubgate.media.medium import Marked, Reading
from scrubgate.media.sound import canary, track
from scrubgate.media.sound.files import opened
from scrubgate.media.sound.writing import require_writable, write
from scrubgate.speech import model
from scrubgate.v1.media_pb2 import MediaSettings


def warm() -> None:
    model.files()


def read(file: Path, settings: MediaSettings) -> Reading:
    with opened(file) as original:
        require_writable(original)
        return track.read(original.frames, hold_voices=settings.hold_voices)


def clean(file: Path, out: Path, rounds: Sequence[Marked], settings: MediaSettings) -> Reading:
    with opened(file) as original:
        write(original, track.toned(original.frames, rounds), out)
    with opened(out) as written:
        return track.read_again(written.frames, rounds)


def show(values: Mapping[str, str]) -> bytes:
    return canary.call(values["phone"])

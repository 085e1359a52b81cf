"""Makes the clips of the spoken canary: python -m tests.media.make_canary_clips"""

from pathlib import Path

import numpy as np

from scrubgate.media import sound
from tests.media.voices import RATE, said, saved

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
CLIPS = {
    "opening": "My phone number is,",
    "closing": "Thank you.",
    **{str(digit): f"{word}," for digit, word in enumerate(DIGITS)},
}
MARGIN = RATE // 12  # An F is too quiet to count as loud.

if __name__ == "__main__":
    folder = Path(sound.__file__).parent / "clips"
    for voice in ("john", "linda"):
        for name, text in CLIPS.items():
            samples = said(text, voice)
            loud = np.flatnonzero(np.abs(samples) > 0.01)
            samples = samples[max(0, loud[0] - MARGIN) : loud[-1] + MARGIN]
            saved(samples, folder / f"{voice}-{name}.opus", "-ar", "16000", "-b:a", "32k", "-bitexact")

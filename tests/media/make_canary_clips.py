"""Makes the clips of the spoken canary: python -m tests.media.make_canary_clips"""

import subprocess
from pathlib import Path

import numpy as np

from scrubgate.media import sound
from tests.media.voices import RATE, said

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
CLIPS = {
    "opening": "My phone number is,",
    "closing": "Thank you.",
    **{str(digit): f"{word}," for digit, word in enumerate(DIGITS)},
}

if __name__ == "__main__":
    folder = Path(sound.__file__).parent / "clips"
    folder.mkdir(exist_ok=True)
    for name, text in CLIPS.items():
        samples = said(text, "linda")
        loud = np.flatnonzero(np.abs(samples) > 0.004)
        command = f"ffmpeg -v error -y -f f32le -ar {RATE} -i - -ar 16000 -sample_fmt s16 -bitexact"
        subprocess.run(
            [*command.split(), "-metadata_header_padding", "0", folder / f"{name}.flac"],
            input=samples[loud[0] : loud[-1]].tobytes(),
            check=True,
        )

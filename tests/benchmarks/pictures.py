"""Scrubs generated forms, screenshots and cards, and counts the values that are wholly painted over.

python -m tests.benchmarks.pictures FOLDER [SEED] [scrub's flags]
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from PIL import Image

from tests.media.sheets import FONTS, card, form, screenshot

# Pixels to the em, and degrees.
FORMS = [(14, 0), (17, 1.5), (21, -4), (28, 90), (21, 180), (28, 12), (17, 270), (42, -0.7)]
SCREENSHOTS = [(10, False), (11, True), (13, False), (14, True), (16, False), (26, True)]
CARDS = [(16, 8), (20, -17), (24, 33), (30, -48), (40, 97), (28, 160), (60, 215), (22, 290)]


def sheets(seed):
    def style(number):
        return {"seed": 1000 * seed + number, "font": FONTS[(seed + number) % len(FONTS)]}

    for number, (em, degrees) in enumerate(FORMS):
        yield f"form-{number}.jpg", form(em, **style(number)).turned(degrees).worn()
    for number, (em, dark) in enumerate(SCREENSHOTS):
        yield f"screenshot-{number}.png", screenshot(em, dark=dark, **style(100 + number))
    for number, (em, degrees) in enumerate(CARDS):
        sheet = card(em, **style(200 + number))
        yield f"card-{number}.jpg", sheet.turned(degrees, tilt=0.07, ground="#a87c52").worn()


def main(folder, seed="1", *flags):
    source, out, made = Path(folder, "source"), Path(folder, "out"), dict(sheets(int(seed)))
    source.mkdir(parents=True)
    for name, sheet in made.items():
        sheet.image.save(source / name, quality=80)
    command = [sys.executable, "-m", "scrubgate", "scrub", source, out, "--profile", "standard", *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    figures = {kind: Counter() for kind in ("form", "screenshot", "card", "all")}
    for name, sheet in made.items():
        counts = Counter(files=1, held=not (out / "clean" / name).exists())
        if not counts["held"]:
            clean = Image.open(out / "clean" / name)
            left, lost = sheet.left_in(clean), sheet.lost_from(clean)
            counts.update(values=len(sheet.values), left=len(left), words=len(sheet.words), lost=len(lost))
        if counts["held"] or left or lost:
            print(name, "held" if counts["held"] else f"left {left}, lost {lost}")
        for kind in (name.partition("-")[0], "all"):
            figures[kind].update(counts)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])

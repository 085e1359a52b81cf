"""Draws what `--save` wrote: python -m tests.benchmarks.versus.chart FILE > docs/benchmarks.svg"""

import json
import sys
from pathlib import Path

SERIES = {"presidio": ("Presidio", "#8c8c8c"), "ner": ("ner", "#e08a1e"), "ensemble": ("ensemble", "#1f6fb2")}
LEFT, TOP, PANEL, GAP, ROW = 120, 70, 290, 40, 28
PANELS = (("recall", "Recall", 0.4), ("kept", "Harmless words kept", 0.7))  # With where each axis starts.


def text(x, y, words, anchor="middle", weight="normal"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def dot(x, y, colour):
    return f'<circle cx="{x:.1f}" cy="{y}" r="4.5" fill="{colour}"/>'


def panel(sets, left, key, title, least):
    def place(share):
        return left + PANEL * max(0, share - least) / (1 - least)

    bottom = TOP + ROW * len(sets) - ROW // 2
    yield text(left + PANEL / 2, TOP - 24, title, weight="bold")
    for tenth in range(round(least * 10), 11):
        yield f'<path d="M{place(tenth / 10):.1f} {TOP - 14}V{bottom}" stroke="#e2e2e2"/>'
        yield text(place(tenth / 10), bottom + 16, f"{tenth / 10:.1f}")
    for row, (name, scores) in enumerate(sets.items()):
        if key == "kept" and name == "enron_quagga":
            continue  # It is only partly labelled.
        yield f'<path d="M{left} {TOP + ROW * row}h{PANEL}" stroke="#f0f0f0"/>'
        for step, (mode, (_, colour)) in enumerate(SERIES.items()):
            yield dot(place(scores[mode][key]), TOP + ROW * row + 4 * (step - 1), colour)


def main(saved):
    figures = json.loads(Path(saved).read_text())["recall"]
    sets = {name: scores for name, scores in figures.items() if scores["presidio"]["recall"] is not None}
    width, height = LEFT + 2 * PANEL + GAP + 20, TOP + ROW * len(sets) + 14
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"',
        'font-family="sans-serif" font-size="12">',
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    for step, (label, colour) in enumerate(SERIES.values()):
        print(dot(LEFT + 5 + 100 * step, 16, colour), text(LEFT + 15 + 100 * step, 20, label, "start"))
    for row, name in enumerate(sets):
        print(text(LEFT - 12, TOP + ROW * row + 4, name, "end"))
    for step, each in enumerate(PANELS):
        print(*panel(sets, LEFT + step * (PANEL + GAP), *each), sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main(sys.argv[1])

"""Plants values in calls made by text to speech, and asks a different speech model what is left of them.

python -m tests.benchmarks.calls make SOURCE [--calls 12] [--seed 1] [--minutes 0]
scrubgate scrub SOURCE/calls OUT --profile standard
python -m tests.benchmarks.calls score SOURCE OUT
"""

import argparse
import json
import random
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from stdnum import luhn

from tests.media.voices import RATE, VOICES, judged, pause, said, samples_of, saved

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
FIRST = ("Marta", "Tobias", "Helen", "Victor", "Priya", "Duncan", "Naomi", "Carlos", "Ingrid", "Walter")
LAST = ("Okonkwo", "Lindqvist", "Harrington", "Mendoza", "Kowalski", "Whitfield", "Brennan", "Thornton")
STREETS = ("Larch Avenue", "Juniper Street", "Windmill Road", "Kestrel Drive", "Orchard Lane")
HOSTS = ("example dot com", "blue river dot net", "north mail dot org", "fast post dot com")
MONTHS = ("January", "March", "April", "June", "August", "October", "December")
DAYS = ("third", "ninth", "twelfth", "fifteenth", "twenty first", "twenty eighth")
TENS = ("sixty", "seventy", "eighty", "ninety")
# The agent's question, and the caller's ways to answer it.
EXCHANGES = {
    "name": ("Who am I speaking with today?", ("My name is {} and I have a question.", "Hello, this is {}.")),
    "spelled": (
        "Could you spell the last name for me?",
        ("Of course, it is {}.", "Yes, that is {}, as written."),
    ),
    "phone": ("What is the best way to reach you?", ("You can call me on {} after lunch.", "Try {}.")),
    "ssn": ("And your social security number, please?", ("It is {}.", "That would be {}, I believe.")),
    "card": (
        "How would you like to pay?",
        ("Please use my card, {}.", "The number is {}, and it is a debit card."),
    ),
    "email": ("Where should we email the receipt?", ("Send it to {} please.", "My email address is {}.")),
    "address": (
        "Where should the parcel go?",
        ("I live at {}, near the station.", "Please deliver it to {}."),
    ),
    "dob": (
        "I need one more thing to confirm the account.",
        ("My date of birth is {}.", "I was born on {}."),
    ),
}
SMALL_TALK = (
    "The delivery was late, and the box was damaged on one side.",
    "I am sorry to hear that. Let me look into it for you.",
    "We can send a replacement, or refund the whole amount.",
    "A replacement would be fine, as long as it comes this week.",
    "Please hold on for a moment while I update the order.",
    "Is there anything else that I can help you with?",
)
# The extension, whether each speaker has a channel, the level of the line's noise, and FFmpeg's options.
LINES = (
    ("wav", True, 0.004, "-ar 8000 -c:a pcm_mulaw"),
    ("mp3", False, 0.002, "-ar 22050 -b:a 32k"),
    ("m4a", False, 0.001, "-ar 44100 -ac 2"),
    ("wav", False, 0.008, "-af highpass=300,lowpass=3400 -ar 8000 -c:a pcm_mulaw"),
    ("ogg", False, 0.002, "-ar 48000 -c:a libopus -b:a 24k"),
    ("flac", True, 0.001, "-ar 16000 -sample_fmt s16"),
)
# About two digits, or one short name.
LEAST_LETTERS_OF_A_LEAK = 8


def in_groups(rng, *groups):
    zero = rng.choice(("zero", "oh"))
    return ", ".join(
        " ".join(zero if digit == "0" else DIGITS[int(digit)] for digit in group) for group in groups
    )


def values(rng):
    def digits(count):
        return "".join(rng.choices("0123456789", k=count))

    def two_digits():
        return f"{rng.choice(TENS)} {rng.choice(DIGITS[1:])}"

    first, last = rng.choice(FIRST), rng.choice(LAST)
    card = "4" + digits(14)
    card += luhn.calc_check_digit(card)
    return {
        "name": f"{first} {last}",
        "spelled": ", ".join(last.upper()),
        "phone": in_groups(rng, f"{rng.randint(2, 9)}{digits(2)}", "555", f"01{digits(2)}"),
        "ssn": in_groups(rng, f"4{digits(2)}", str(rng.randint(10, 99)), str(rng.randint(1000, 9999))),
        "card": in_groups(rng, *(card[at : at + 4] for at in range(0, 16, 4))),
        "email": f"{first} {rng.choice(('dot', 'underscore'))} {last} at {rng.choice(HOSTS)}".lower(),
        "address": f"{two_digits()} {rng.choice(STREETS)}",
        "dob": f"{rng.choice(MONTHS)} {rng.choice(DAYS)}, nineteen {two_digits()}",
    }


def script(rng):
    """Each turn's speaker, sentence, kind and value."""
    planted = list(values(rng).items())
    for kind, value in [*planted[:2], *rng.sample(planted[2:], len(planted) - 2)]:
        question, answers = EXCHANGES[kind]
        yield 0, question, "", ""
        yield 1, rng.choice(answers).format(value), kind, value
        if rng.random() < 0.3:
            yield rng.randrange(2), rng.choice(SMALL_TALK), "", ""


def make_call(rng, path, line, least_seconds):
    _, has_two_channels, noise, options = line
    voices, slowness, loudness = (
        rng.sample(sorted(VOICES), 2),
        rng.uniform(0.9, 1.15),
        (1, rng.uniform(0.3, 1)),
    )
    parts, turns, at = [], [], 0.0
    while not turns or at < least_seconds:
        for speaker, text, kind, value in script(rng):
            speech = np.append(said(text, voices[speaker], slowness), pause(rng.uniform(0.1, 0.9)))
            parts.append(
                np.outer(speech * loudness[speaker], np.eye(2)[speaker] if has_two_channels else [1])
            )
            end = at + len(speech) / RATE
            turns.append({"start": at, "end": end, "text": text, "kind": kind, "value": value})
            at = end
    sound = np.concatenate(parts)
    sound += np.random.default_rng(rng.getrandbits(32)).normal(0, noise, sound.shape)
    saved(sound, path, *options.split())
    return turns


def make(source, calls, seed, minutes):
    rng, expected = random.Random(seed), {}
    (source / "calls").mkdir(parents=True)
    for number in range(calls):
        line = LINES[number % len(LINES)]
        name = f"call-{number}.{line[0]}"
        expected[name] = make_call(rng, source / "calls" / name, line, 60 * minutes)
    (source / "expected.json").write_text(json.dumps(expected))
    print(f"{calls} calls, {sum(turns[-1]['end'] for turns in expected.values()):.0f} s")


def words_of(text):
    return "".join(each if each.isalpha() else " " for each in text.lower()).split()


def shows(heard, turn, original):
    """Whether a stretch of the value is there, as it was written or as the judge heard it in the original."""
    before, _, after = (" ".join(words_of(part)) for part in turn["text"].partition(turn["value"]))
    carrier = set(f"{before} {after}".split())
    left, as_heard = ("".join(word for word in words if word not in carrier) for words in (heard, original))
    forms = ["".join(words_of(turn["value"])), *([as_heard] if turn["kind"] == "spelled" else [])]
    longest = (SequenceMatcher(None, form, left, autojunk=False).find_longest_match().size for form in forms)
    is_named = turn["kind"] == "name" and set(heard) & set(words_of(turn["value"]))
    return bool(is_named) or max(longest) >= min(LEAST_LETTERS_OF_A_LEAK, len(forms[0]) - 2)


def score(source, out):
    planted, audible, leaked, others = Counter(), Counter(), Counter(), Counter()
    for name, turns in json.loads((source / "expected.json").read_text()).items():
        if not (out / "clean" / name).exists():
            others["held"] += 1
            continue
        sounds = [samples_of(folder / name) for folder in (source / "calls", out / "clean")]
        for turn in turns:
            stretch = slice(round(turn["start"] * 16_000), round(turn["end"] * 16_000))
            is_untouched = np.abs(sounds[0][stretch] - sounds[1][stretch]).max() < 1e-3
            before = words_of(judged(sounds[0][stretch]))
            after = before if is_untouched else words_of(judged(sounds[1][stretch]))
            kept = Counter(words_of(turn["text"].replace(turn["value"], ""))) & Counter(before)
            others.update(said=kept.total(), left=(kept & Counter(after)).total())
            if kind := turn["kind"]:
                planted[kind] += 1
                audible[kind] += shows(before, turn, before)
                if shows(after, turn, before):
                    leaked[kind] += 1
                    print(f"{name} at {turn['start']:.1f} s: {turn['text']} -> {' '.join(after)}")
    for kind in planted:
        print(f"{kind:8} {planted[kind]} planted, {audible[kind]} audible before, {leaked[kind]} after")
    print(f"values gone: {planted.total() - leaked.total()} of {planted.total()}")
    print(f"other words left: {others['left']} of {others['said']}; calls held: {others['held']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("make", "score"))
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--calls", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=0, help="the least length of each call")
    chosen = parser.parse_args()
    if chosen.action == "make":
        make(*chosen.folders, chosen.calls, chosen.seed, chosen.minutes)
    else:
        score(*chosen.folders)

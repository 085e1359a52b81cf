"""Scrubs a part of the corpus with the real command, and counts what became of its values."""

from collections import Counter, defaultdict

from tests.benchmarks.synthetic import marks, readers
from tests.benchmarks.synthetic.detections import detections

PROFILE = "standard"
_WITH_SPANS = ("text", "log", "table", "json")


class Score:
    """Counts by modality and by kind. `notes` names each fault, for whoever mends the detectors."""

    def __init__(self):
        self.modalities, self.kinds, self.notes = defaultdict(Counter), defaultdict(Counter), []

    def counts(self):
        return {
            table: {name: dict(sorted((+counts).items())) for name, counts in sorted(rows.items())}
            for table, rows in (("modalities", self.modalities), ("kinds", self.kinds))
        }

    def add(self, name, sample, shipped, is_held):
        """`is_held` is also true if only a part or a record was. Then all that is gone counts as held."""
        left = sample.survivors(shipped) if shipped.exists() else []
        self.modalities[sample.modality].update(files=1, leaky_files=int(bool(left)))
        for value in sample.values:
            self._count(
                sample, value.kind, values=1, leaked=value in left, held=is_held and value not in left
            )
        self.notes += [f"{name}: leaked {kind} {text!r}" for kind, text in left]
        if sample.modality in _WITH_SPANS and not is_held:
            before, after = (
                readers.units(sample.extension, text) for text in (sample.script, shipped.read_text())
            )
            for script, clean in zip(before, after, strict=True):
                self._add_spans(name, sample, script, clean)

    def _add_spans(self, name, sample, script, clean):
        text, planted = marks.plain(script), marks.spans_of(script)
        found = detections(text, clean, planted)
        for span in planted:
            touching = _touching(span, found)
            is_exact = any(each[:2] == span[:2] for each in touching)
            self._count(sample, span.kind, spans=1, touched=bool(touching), exact=is_exact)
            if touching and not is_exact:
                pieces = [text[each.start : each.end] for each in touching]
                self.notes.append(f"{name}: inexact {span.kind} {text[span.start : span.end]!r} as {pieces}")
        for span in found:
            is_correct = bool(_touching(span, planted))
            self._count(sample, span.kind, detections=1, correct=is_correct)
            if not is_correct:
                self.notes.append(f"{name}: needless {span.kind} {text[span.start : span.end]!r}")

    def _count(self, sample, kind, **counts):
        for row in (self.modalities[sample.modality], self.kinds[kind]):
            row.update({name: int(count) for name, count in counts.items()})


def _touching(span, others):
    return [other for other in others if other.start < span.end and span.start < other.end]


def scrubbed(user, source, mode, *flags):
    """The deal is pinned, so that stand-ins and shifted dates are the same on every run."""
    output = user.scrub(
        source, "--profile", PROFILE, "--detectors", mode, "--deal", user.pinned_deal(), *flags
    )
    engine = output.report["engine"]
    if engine["mode"] != mode or engine["failedDetectors"]:
        raise RuntimeError(f"the {mode} detectors did not all run: fetch the models")
    return output


def score(samples, output):
    result = Score()
    held = {file.partition("/")[0]: reason for (file, _), reason in output.holds.items()}
    result.notes += [f"{name}: held as {reason}" for name, reason in held.items()]
    for name, sample in samples.items():
        shipped = output.clean / name
        shipped = shipped.with_suffix(f".{sample.ships_as}") if sample.ships_as else shipped
        if not shipped.exists() and name not in held:
            raise RuntimeError(f"{name} was neither shipped under its name nor held")
        result.add(name, sample, shipped, name in held)
    return result

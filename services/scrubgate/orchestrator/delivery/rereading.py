"""The gates, for a file that has passed them once: its marked form may show nothing that it did not."""

from collections.abc import Callable
from dataclasses import dataclass, field

from deid_engine.stand_ins import SHAPE
from deid_engine.watermark.marks import Finder
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.delivery.misses import refuse_a_miss
from scrubgate.orchestrator.gates import residual_hits
from scrubgate.orchestrator.items import Item
from scrubgate.spans import stretches_of
from scrubgate.wire import unpack

# A long text is read in overlapping pieces, whose ends may cut through a stand-in.
_LONG_READING, _LONGEST_STAND_IN = 8192, 80


@dataclass(repr=False)
class Reading:
    """What the re-check and the residual rules make of a file."""

    words: int = (
        0  # Their hashes' sum, without the marks. A page that is drawn again may read in another order.
    )
    hits: set[int] = field(
        default_factory=set
    )  # Shifted dates, reserved addresses, surrogates, allowed terms.
    stand_ins: set[str] = field(default_factory=set)

    def may_replace(self, released: "Reading") -> bool:
        return self.words == released.words and self.hits <= released.hits


def words_in(finder: Finder, text: str) -> int:
    """A stand-in is a word of its own: on a page, narrower digits open a gap before a comma that follows."""
    text = finder.without_marks(SHAPE.sub(r" \g<0> ", text))
    middle = text[_LONGEST_STAND_IN:-_LONGEST_STAND_IN] if len(text) > _LONG_READING else text
    return sum(map(hash, middle.split()))


def reread(context: Context, finder: Finder, item: Item, note: Callable[[str], None]) -> Reading:
    """Raises Held or FileFailure if the re-check cannot read it."""
    reading = Reading()
    for untrusted in context.workers.check(item, item.read()):
        texts = untrusted.readings.texts[:]
        found = [texts[index][start:end] for index, start, end, _ in stretches_of(untrusted.findings, texts)]
        for hit in residual_hits(context, untrusted.readings, unpack(untrusted.readings)):
            refuse_a_miss(context, hit)
            found.append(hit.reading.text[hit.start : hit.end])
        reading.hits.update(hash(" ".join(finder.without_marks(value).split())) for value in found)
        reading.words += sum(words_in(finder, text) for text in texts)
        reading.stand_ins |= finder.stand_ins(whole := "\n".join(texts))
        note(whole)
    return reading

"""What an earlier release wrote into `__workflow__`."""

import gzip
import json
from pathlib import Path

from deid_engine.watermark.marks import Finder, Watermark
from scrubgate.orchestrator.workflow.marking import marked_log
from tests.workflow.test_scoring import VALIDATOR

STORED = Path(__file__).parent / "stored-1"


def test_its_metrics_fit_the_schema():
    VALIDATOR.validate(json.loads((STORED / "metrics.json").read_bytes()))


def test_its_log_can_be_marked_wherever_its_chunks_end():
    packed, finder = (STORED / "ocel.json.gz").read_bytes(), Finder(16)
    text = gzip.decompress(packed).decode()
    watermark = Watermark(bytes(range(32)), finder, finder.stand_ins(text), {})
    chunks = (packed[at : at + 7] for at in range(0, len(packed), 7))
    assert gzip.decompress(b"".join(marked_log(chunks, watermark))).decode() == watermark.marked(text) != text

"""A small file goes to a worker as one message, and a large one as a stream."""

import gc
import inspect

import pytest

from scrubgate.holds import Reason
from scrubgate.launcher.process import launched
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.workers import Workers, holding

LINE = b"Nothing to see on this line.\n"


@pytest.fixture(scope="module")
def workers():
    with launched({"parser": []}) as homes:
        for unused in ("recheck", "media", "detector"):
            (homes / unused).mkdir()
        yield Workers(homes, 60)


@pytest.mark.parametrize("chunks", [[], [LINE], [LINE] * 300, [LINE * 10_000, LINE]], ids=len)
def test_a_file_arrives_whole_and_unchanged_or_is_held(workers, chunks):
    content = list(chunks)
    item = Item(name="notes.txt", read=lambda: iter(content))
    assert b"".join(workers.apply(item, [])) == b"".join(chunks)
    content.append(LINE)
    with pytest.raises(Held, match=Reason.SOURCE_CHANGED):
        list(workers.apply(item, []))


def test_a_small_files_failure_is_a_hold(workers):
    with pytest.raises(Held, match=Reason.UNSUPPORTED_FORMAT):
        list(workers.extract(Item(name="blob", read=lambda: iter([bytes(range(256))]))))


def test_a_held_files_bytes_do_not_wait_for_the_garbage_collector(workers):
    blob = Item(name="blob", read=lambda: iter([bytes(range(256))]))
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        with holding(blob):
            list(workers.extract(blob))
        gc.collect()
        frames = {each.f_code.co_filename for each in gc.garbage if inspect.isframe(each)}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert blob.hold == Reason.UNSUPPORTED_FORMAT
    assert inspect.getfile(Workers) not in frames

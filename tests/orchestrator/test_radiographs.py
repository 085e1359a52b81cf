from pathlib import Path
from types import SimpleNamespace

from deid_engine.stand_ins import StandIns
from scrubgate.claim import Claim
from scrubgate.file_formats import RADIOGRAPH
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.store import Store
from scrubgate.v1.common_pb2 import FileHeader
from scrubgate.v1.media_pb2 import MediaFacts, ReadResponse
from scrubgate.v1.parser_pb2 import ExtractResponse, Part


def test_under_strict_only_a_dicom_file_can_say_that_its_picture_is_no_photograph():
    def parsed(item):
        yield ExtractResponse(format="picture" if item.place else item.name)
        if not item.place:
            yield ExtractResponse(part=Part(file=FileHeader(media_type=RADIOGRAPH)))

    def read_media(item, settings):
        asked.append((settings.keep_faces, settings.is_radiograph))
        yield ReadResponse(facts=MediaFacts(unclassified=True))

    asked, workers = [], SimpleNamespace(extract=parsed, read_media=read_media)
    context = Context(Claim(profile="strict"), StandIns(bytes(32)), workers, Store(Path(":memory:")))
    files = [Item(name=name, read=lambda: iter(())) for name in ("dicom", "eml")]
    for file in files:
        extract(context, file)
    assert [file.parts[0].hold for file in files] == [None, "image_unclassified"]
    assert asked == [(True, True), (False, False)]

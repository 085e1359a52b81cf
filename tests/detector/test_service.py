import gc
import weakref

from scrubgate.detector.service import _Detector
from scrubgate.v1.detector_pb2 import ConfigureRequest, FreezeRequest


def test_the_next_shard_finds_the_memory_of_the_last_one_free():
    detector = _Detector({}, {}, lambda text: "en")
    gc.disable()
    try:
        detector.Configure(ConfigureRequest(), None)
        detector.Freeze(FreezeRequest(), None)
        earlier = [weakref.ref(each) for each in (detector._survey, detector._survey._known)]
        detector.Configure(ConfigureRequest(), None)
        assert [each() for each in earlier] == [None, None]
    finally:
        gc.enable()

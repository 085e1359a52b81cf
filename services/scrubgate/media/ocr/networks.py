"""PaddleOCR's two networks, as RapidOCR's wheel carries them: one finds lines, and one spells them."""

import functools
import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from scrubgate.media.shapes import Pixels
from scrubgate.sandbox.process import cores
from scrubgate.v1.common_pb2 import FAILURE_MISSING_MODEL
from scrubgate.wire import FileFailure

Work = TypeVar("Work")
Result = TypeVar("Result")

_PINS = {
    "PP-OCRv6_det_small.onnx": "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
    "PP-OCRv6_rec_small.onnx": "6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
}


class Networks(NamedTuple):
    finder: onnxruntime.InferenceSession
    speller: onnxruntime.InferenceSession
    alphabet: list[str]  # The first is the blank between two characters.


@functools.cache
def load() -> Networks:
    cv2.setNumThreads(0)
    finder, speller = map(_session, _PINS)
    letters = speller.get_modelmeta().custom_metadata_map["character"].removesuffix("\n").split("\n")
    return Networks(finder, speller, ["", *letters, " "])


def run(network: onnxruntime.InferenceSession, rgb: Pixels) -> NDArray[np.float32]:
    planes = rgb[np.newaxis, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C") / 127.5 - 1
    result: NDArray[np.float32] = network.run(None, {"x": planes})[0][0]
    return result


def in_parallel(work: Callable[[Work], Result], each: Iterable[Work]) -> list[Result]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, each))


def _session(name: str) -> onnxruntime.InferenceSession:
    model = distribution("rapidocr").locate_file(f"rapidocr/models/{name}").read_bytes()  # type: ignore[attr-defined]
    if hashlib.sha256(model).hexdigest() != _PINS[name]:
        raise FileFailure(FAILURE_MISSING_MODEL)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A pool of threads would not survive the fork.
    options.enable_mem_pattern = False  # No two inputs have one shape, so each plan would take fresh memory.
    # Some weights are so small that the CPU takes three times as long over them.
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

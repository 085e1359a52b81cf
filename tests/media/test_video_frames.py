"""Every frame of the output is judged by the known positions."""

from random import Random

import av
import numpy as np
import pytest
import zxingcpp

from scrubgate.media.picture.frame import Painted
from scrubgate.media.video import following, stills
from scrubgate.media.video.film import Film
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH
from scrubgate.wire import FileFailure
from tests.benchmarks import videos
from tests.media.filming import cleaned

FACE = videos.Face.drawn()


def scene(name):
    return videos.SCENES[name](Random(3), FACE)


def saved(tmp_path, canvases):
    videos.save(file := tmp_path / "film.mp4", canvases)
    return file


def samples(file):
    film = Film(file)
    every = stills.sampled(stills.stills_of(film, film.picture), film.seconds, 0)
    return [still.first for still, is_read in every if is_read]


@pytest.mark.parametrize("name", ["interview", "scrolling", "typing", "passing"])
def test_values_and_faces_are_covered_on_every_frame(tmp_path, name):
    file = saved(tmp_path, scene(name))
    before, after = videos.judge(file, scene(name)), videos.judge(cleaned(file)[0], scene(name))
    assert before["values"] + before["face frames"] > 0
    assert before["values gone"] == before["face frames covered"] == 0
    assert (after["values gone"], after["face frames covered"]) == (after["values"], after["face frames"])
    assert after["label ink kept"] >= 0.9 * after["label ink"]


def test_faces_stay_if_the_profile_keeps_them(tmp_path):
    out, first, _ = cleaned(saved(tmp_path, scene("passing")), keep_faces=True)
    assert first.facts.faces == videos.judge(out, scene("passing"))["face frames covered"] == 0


def test_a_moving_code_is_covered(tmp_path):
    code = np.asarray(zxingcpp.create_barcode("tel:4158672231", zxingcpp.BarcodeFormat.QRCode).to_image(4))

    def canvases():
        for number in range(20):
            canvas = videos.Canvas((320, 180))
            canvas.pixels[20:, 7 * number :][: len(code), : len(code)] = code[..., None]
            yield canvas

    def legible(file):
        with av.open(file) as film:
            return sum(bool(zxingcpp.read_barcodes(frame.to_image())) for frame in film.decode(video=0))

    file = saved(tmp_path, canvases())
    out, _, again = cleaned(file)
    assert (legible(file), legible(out), again.facts.codes) == (20, 0, 0)


def test_a_cut_is_sampled_and_an_unchanged_frame_is_not(tmp_path):
    colours = [(0, 0, 0)] * 80 + [(255, 255, 255)] * 2 + [(0, 0, 0)] + [(200, 200, 200)] * 80
    assert samples(saved(tmp_path, (videos.Canvas((64, 64), each) for each in colours))) == [0, 80, 82, 83]


def test_too_many_samples_or_boxes_are_refused(tmp_path, monkeypatch):
    film = Film(file := saved(tmp_path, scene("ticker")))
    monkeypatch.setattr(stills, "MAX_SAMPLES", 2)
    monkeypatch.setattr(following, "MAX_BOXES", 2)
    marks = {0: [Painted([[x, 0], [x + 20, 0], [x + 20, 20], [x, 20]]) for x in (0, 50, 100)]}
    every, history = stills.stills_of(film, film.picture), stills.history_for(film.picture)
    for work in (lambda: samples(file), lambda: following.covers_of(every, marks, [0], history)):
        with pytest.raises(FileFailure) as failure:
            work()
        assert failure.value.code == FAILURE_LIMIT_LENGTH

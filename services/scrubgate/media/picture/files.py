"""A picture file to upright frames, and frames to a file of the same format with nothing else in it."""

import bisect
import contextlib
import io
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageSequence, JpegImagePlugin, UnidentifiedImageError

from scrubgate.media.picture import svg
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

MAX_PIXELS, MAX_FRAMES = 150_000_000, 30
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "HEIF", "AVIF")
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"RIFF", b"GIF8", b"BM")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_RAW_TAGS = {ExifTags.Base.DNGVersion, ExifTags.Base.SubIFDs}
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_FAINTEST_ALPHA = 12
_QUALITY = 90

Image.MAX_IMAGE_PIXELS = None  # The limit is checked here, for each frame.
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


class PictureFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._head = file.read(4096)
        self._drawing = svg.Drawing(path) if svg.is_svg(self._head) else None
        with self._opened() as image:
            self._format = str(image.format)
            self._durations: list[float] = []
            if self._format == "TIFF" and (self._head[8:10] == b"CR" or _RAW_TAGS & set(image.getexif())):
                raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)  # Only its preview would be read.
            for count, frame in enumerate(self._stored_frames(image), 1):
                if frame.width * frame.height > MAX_PIXELS:
                    raise FileFailure(common_pb2.FAILURE_LIMIT_PIXELS)
                if count > MAX_FRAMES:
                    raise FileFailure(common_pb2.FAILURE_LIMIT_LENGTH)
                frame.load()  # Damage in the last frame should not wait for the others to be read.
                self._durations.append(frame.info.get("duration", 0))

    def frames(self) -> Iterator[Image.Image]:
        """In mode 1, L, LA, RGB or RGBA. A frame's `info` has only what `write` needs."""
        with self._opened() as image:
            for stored in self._stored_frames(image):
                frame = _plain(_upright(stored))
                frame.info = self._options(stored)
                yield frame

    def frames_like(self, source: "PictureFile") -> list[Image.Image]:
        """One for each frame of the source. An animation's writer merges frames that are the same."""
        frames = list(self.frames())
        if len(frames) == len(source._durations):
            return frames
        ends = list(itertools.accumulate(self._durations))[:-1]
        starts = itertools.accumulate(source._durations[:-1], initial=0)
        return [frames[bisect.bisect(ends, start + 0.5)] for start in starts]

    def write(self, frames: list[Image.Image], out: Path) -> None:
        options = [frame.info for frame in frames]
        if self._format != "TIFF" and len({frame.mode for frame in frames}) > 1:
            frames = [frame.convert("RGBA") for frame in frames]
        if self._format == "BMP" and frames[0].has_transparency_data:  # Its writer would drop the alpha.
            frames = [
                Image.alpha_composite(Image.new("RGBA", frames[0].size, "white"), frames[0]).convert("RGB")
            ]
        first, *others = frames
        for frame, own in zip(frames, options, strict=True):
            frame.info, frame.encoderinfo = {}, own if others and self._format == "TIFF" else {}
        common = {str(key): value for key, value in options[0].items()}
        if others:
            common.update(save_all=True, append_images=others)
            if self._format in _ANIMATED:
                common["duration"] = [each["duration"] for each in options]
        first.save(out, "JPEG" if self._format == "MPO" else self._format, **common)
        if self._drawing:
            out.write_text(self._drawing.around(out.read_bytes()))

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        source = io.BytesIO(self._drawing.png) if self._drawing else self._path
        try:
            with warnings.catch_warnings():
                if self._head[:2] in (
                    b"II",
                    b"MM",
                ):  # Pillow only warns when a TIFF's later pages are cut off.
                    warnings.filterwarnings("error", "(?i).*(corrupt|truncated)")
                with Image.open(source, formats=_FORMATS) as image:
                    yield image
        except UnidentifiedImageError:
            is_known = self._head.startswith(_SIGNATURES) or self._head[4:8] == b"ftyp"
            code = common_pb2.FAILURE_MALFORMED if is_known else common_pb2.FAILURE_UNSUPPORTED_FORMAT
            raise FileFailure(code) from None
        except (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, RuntimeError, Warning):
            raise FileFailure(common_pb2.FAILURE_MALFORMED) from None

    def _stored_frames(self, image: Image.Image) -> Iterator[Image.Image]:
        if image.format == "MPO":  # The others are previews and depth maps.
            yield image
            return
        for number, frame in enumerate(ImageSequence.Iterator(image)):
            is_thumbnail = image.format == "TIFF" and frame.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
            if not (number and is_thumbnail):
                yield frame

    def _options(self, stored: Any) -> dict[Any, Any]:
        options: dict[str, Any] = {}
        dpi = tuple(float(each) for each in stored.info.get("dpi", ()))
        if dpi and all(10 <= each <= 9600 for each in dpi):  # A document takes the picture's size from it.
            options["dpi"] = dpi
        if self._format in _ANIMATED and getattr(stored, "is_animated", False):
            options["duration"] = stored.info.get("duration", 0)
            options |= {"loop": stored.info["loop"]} if "loop" in stored.info else {}
            options |= {"disposal": 2} if self._format == "GIF" else {}
        match self._format:
            case "JPEG" | "MPO" if stored.mode in ("L", "RGB"):
                options |= {
                    "qtables": stored.quantization,
                    "subsampling": JpegImagePlugin.get_sampling(stored),
                }
            case "TIFF":
                is_jpeg = "jpeg" in stored.info.get("compression", "")
                options["compression"] = "group4" if stored.mode == "1" else "jpeg" if is_jpeg else "tiff_lzw"
            case "WEBP" if b"VP8L" in self._head:
                options["lossless"] = True
            case "HEIF":
                options |= {"quality": 70, "enc_params": {"preset": "ultrafast", "x265:info": "0"}}
            case "JPEG" | "MPO" | "WEBP" | "AVIF":
                options["quality"] = _QUALITY
        return options


def _upright(frame: Image.Image) -> Image.Image:
    """Pillow's own function writes the other tags back, and fails on one that a camera mistyped."""
    frame.load()
    turn = _TURNS.get(frame.getexif().get(ExifTags.Base.Orientation, 1))
    return frame.copy() if turn is None else frame.transpose(turn)


def _plain(frame: Image.Image) -> Image.Image:
    if frame.mode.startswith(("I", "F")):
        deep = np.nan_to_num(np.asarray(frame, np.float32))
        deep -= min(0, deep.min())
        return Image.fromarray((deep * (255 / max(deep.max(), 1e-9))).astype(np.uint8))
    if frame.mode in ("RGB", "RGBA", "CMYK") and (profile := frame.info.get("icc_profile")):
        # The profile names the camera or the screen and is dropped, so the colours must do without it.
        frame = frame.convert("RGBA") if frame.has_transparency_data else frame
        with contextlib.suppress(ImageCms.PyCMSError, OSError):
            standard, mode = ImageCms.createProfile("sRGB"), frame.mode.replace("CMYK", "RGB")
            frame = ImageCms.profileToProfile(frame, io.BytesIO(profile), standard, outputMode=mode) or frame
    colours = "L" if frame.mode in ("1", "L", "LA") else "RGB"
    if frame.has_transparency_data:
        pixels = np.array(frame.convert(colours + "A"))
        if pixels[..., -1].min() < 255:
            pixels[pixels[..., -1] < _FAINTEST_ALPHA] = 0  # What was erased is still there, under its alpha.
            return Image.fromarray(pixels)
    return frame if frame.mode == "1" else frame.convert(colours)

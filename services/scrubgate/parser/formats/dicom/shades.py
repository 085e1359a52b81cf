"""A frame as an 8-bit picture, and the way back from what was painted on that picture.

Only one stored value is shown as black. So all that is black in the clean picture can be given that value,
and no trace of a letter is left in shades too dark for the picture to tell apart.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom.pixels.processing import apply_color_lut, convert_color_space

from scrubgate.parser.formats.dicom.elements import Tree, damage_as_failure
from scrubgate.parser.formats.dicom.frames import Frames, Samples

Picture = NDArray[np.uint8]

_YBR_BLACK = (0, 128, 128)
_HALF_THE_SHADES = 128


class Shown(NamedTuple):
    picture: Picture
    stored: Callable[[Picture], Samples]  # The samples that come closest to some of a picture's pixels.


class Shades:
    def __init__(self, tree: Tree, frames: Frames) -> None:
        self._colours = frames.colours
        self._window = _window(tree)
        self._palette = _palette(tree, frames.bits) if frames.colours == "PALETTE COLOR" else None

    def shown(self, frame: Samples) -> Shown:
        if self._palette is not None:
            darkest = self._palette.sum(1).argmin()
            return Shown(self._palette[frame], lambda pixels: np.full(len(pixels), darkest))
        if self._colours.startswith("YBR"):
            rgb = convert_color_space(frame, "YBR_FULL", "RGB")
            rgb[~rgb.any(2) & (frame != _YBR_BLACK).any(2)] = 1
            return Shown(rgb, lambda pixels: convert_color_space(pixels, "RGB", "YBR_FULL"))
        if frame.ndim == 3:
            if frame.itemsize == 1:
                return Shown(frame, lambda pixels: pixels)
            top = max(1, int(frame.max()))
            return Shown(np.ceil(frame * 255.0 / top).astype(np.uint8), lambda pixels: pixels * (top / 255))
        return self._grey(frame)

    def _grey(self, frame: Samples) -> Shown:
        is_inverted = self._colours == "MONOCHROME1"
        if frame.dtype == np.uint8 and np.ptp(frame) >= _HALF_THE_SHADES:
            return Shown(~frame, np.invert) if is_inverted else Shown(frame, lambda pixels: pixels)
        if frame.dtype.kind == "f":
            frame = np.nan_to_num(frame, posinf=0, neginf=0)
        values = np.unique(frame)
        levels = values.astype(np.float64)
        # A mean of three views, so that neither an outlier nor a window hides what another view shows.
        views = [np.interp(levels, levels[[0, -1]], (0, 1)), np.linspace(0, 1, len(values))]
        if self._window:
            views.append(np.interp(levels, self._window, (0, 1)))
        shares = np.mean(views, 0)
        shades = (1 + 254 * (1 - shares if is_inverted else shares)).astype(np.uint8)
        darkest_first = slice(None, None, -1 if is_inverted else 1)
        shades[darkest_first][0] = 0
        return Shown(
            shades[np.searchsorted(values, frame)],
            lambda pixels: values[darkest_first][np.searchsorted(shades[darkest_first][:-1], pixels)],
        )


def painted(frame: Samples, shown: Shown, clean: Picture) -> Samples:
    """Every pixel that the clean picture leaves alone keeps its bits."""
    changed = (clean != shown.picture).reshape(*frame.shape[:2], -1).any(2)
    frame = frame.copy()
    frame[changed] = shown.stored(clean[changed])
    return frame


def _window(tree: Tree) -> tuple[float, float] | None:
    """In stored values."""
    with suppress(ValueError, ZeroDivisionError):
        centre, width = (
            float(tree.text(each).partition("\\")[0]) for each in ("WindowCenter", "WindowWidth")
        )
        slope, intercept = float(tree.text("RescaleSlope") or 1), float(tree.text("RescaleIntercept") or 0)
        low, high = ((centre + side * width / 2 - intercept) / slope for side in (-1, 1))
        if low < high:
            return low, high
    return None


def _palette(tree: Tree, bits: int) -> Picture:
    tables = pydicom.Dataset()
    tables.set_original_encoding(False, True)
    with damage_as_failure():
        descriptor = np.frombuffer(tree.data("RedPaletteColorLookupTableDescriptor"), "<u2")
        tables.RedPaletteColorLookupTableDescriptor = descriptor.tolist()
        for colour in ("Red", "Green", "Blue", "SegmentedRed", "SegmentedGreen", "SegmentedBlue"):
            if data := tree.data(keyword := f"{colour}PaletteColorLookupTableData"):
                setattr(tables, keyword, data)
        deep = apply_color_lut(np.arange(1 << min(bits, 16)), tables)
    colours = (deep >> 8 if deep.max() > 255 else deep).astype(np.uint8)
    darkest = colours.sum(1).argmin()
    colours[~colours.any(1)] = 1
    colours[darkest] = 0
    return colours

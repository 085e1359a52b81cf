"""A face of nobody, drawn well enough for the detector."""

import cv2
import numpy as np

_SKIN, _SHADE, _HAIR = (224, 172, 138), (176, 120, 94), (58, 38, 26)
# The face from hairline to chin, as shares of the portrait: left, top, right, bottom.
FACE = (0.27, 0.22, 0.73, 0.8)


def portrait(side: int = 400) -> np.ndarray:
    """Head and shoulders, as RGB."""
    picture = np.full((400, 400, 3), (176, 196, 214), np.uint8)

    def oval(x, y, width, height, colour, soft=1.0, arc=(0, 360), line=-1):
        mask = np.zeros((400, 400), np.float32)
        cv2.ellipse(mask, (x, y), (width, height), 0, *arc, 1, line)
        mask = cv2.GaussianBlur(mask, (0, 0), soft)[..., None]
        picture[...] = picture * (1 - mask) + np.array(colour) * mask

    oval(200, 430, 180, 90, (44, 62, 104))
    oval(200, 320, 48, 50, _SHADE, 2)
    oval(200, 160, 106, 112, _HAIR, 3)
    for side_of in (-1, 1):
        oval(200 + 92 * side_of, 205, 12, 26, _SHADE)
    oval(200, 204, 92, 116, _SHADE, 2)
    oval(200, 200, 80, 106, _SKIN, 8)
    for side_of in (-1, 1):
        x = 200 + 38 * side_of
        oval(x, 178, 26, 15, _SHADE, 6)
        oval(x, 164, 25, 8, _HAIR, 2, (195, 345), 6)
        oval(x, 182, 17, 8, (238, 232, 226))
        oval(x, 181, 8, 8, (52, 36, 28))
        oval(x, 182, 18, 8, _HAIR, 1, (180, 360), 2)
        oval(200 + 14 * side_of, 216, 4, 22, _SHADE, 5)
    oval(200, 236, 20, 7, _SHADE, 3)
    for side_of in (-1, 1):
        oval(200 + 10 * side_of, 235, 5, 3, (96, 56, 44), 1.5)
    oval(200, 269, 32, 11, (184, 96, 92), 2)
    oval(200, 264, 33, 5, (96, 40, 40), 1, (0, 180), 2)
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)

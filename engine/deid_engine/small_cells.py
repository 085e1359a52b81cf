"""The small-cell rule."""

SMALL_CELL = "<11"
SMALLEST_SHOWN = 11


def cell(count: int) -> int | str:
    return SMALL_CELL if 0 < count < SMALLEST_SHOWN else count

"""Draws a summary as one HTML file."""

from typing import Any

import jinja2


def page(summary: dict[str, Any], name: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, of=_counted, share=_share, times=_times)
    return environment.get_template("page.html.j2").render(**summary, name=name)


def _counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _share(part: float, whole: float = 1) -> str:
    """Only none is 0%, and only all is 100%."""
    if part in (0, whole):
        return "100%" if part else "0%"
    return f"{min(max(part / whole, 0.001), 0.999):.1%}"


def _times(ratio: float) -> str:
    return f"{ratio:,.1f}".removesuffix(".0")

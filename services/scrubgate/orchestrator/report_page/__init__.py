"""The page that a recipient reads. All that it says of the job is drawn from the signed payload."""

import base64
import functools
import hashlib

import jinja2

from deid_engine.report import bands, coverage
from deid_engine.report.schema import Report
from scrubgate import holds
from scrubgate.orchestrator.report_page import figures, process_map, words


def render_page(report: Report) -> str:
    environment = _environment()
    style = environment.get_template("page.css").render()
    return environment.get_template("page.html.j2").render(
        **report,
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        words=words,
        frameworks=coverage.matrix()["frameworks"],
        ladders=bands.table()["areas"],
        metrics=bands.metrics(report),
        process=process_map.drawn(report.get("workflow", {})),
        describe=holds.describe,
    )


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(figures.FILTERS)
    return environment

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scrubgate.cli.options import ANY_PATH, LOCATION, json_option, kek_option
from scrubgate.cli.terminal import counted, print_json, warn
from scrubgate.errors import JobFailure, UsageProblem

if TYPE_CHECKING:
    from scrubgate.desk.review import Consent
    from scrubgate.desk.session import Session
    from scrubgate.storage import Place


@click.command()
@click.argument("out", type=LOCATION)
@click.option("--deal", "deal_folder", type=ANY_PATH, metavar="DIR", help="The deal that OUT was made in.")
@kek_option
@click.option(
    "--public-key",
    "key_file",
    type=ANY_PATH,
    metavar="FILE",
    help="The signing.pub of the gateway that made OUT.",
)
@click.option(
    "--export", "export_file", type=ANY_PATH, metavar="FILE", help="Write the sample as JSON Lines."
)
@click.option("--marks", "marks_file", type=ANY_PATH, metavar="FILE", help="Read marks, and apply the gate.")
@click.option(
    "--consent",
    type=click.Choice(["part2", "consumer_health"], case_sensitive=False),
    multiple=True,
    help="Record that you have this consent; may be repeated.",
)
@click.option(
    "--release", multiple=True, metavar="REASON", help="Ship what this reason holds, from the next run on."
)
@click.option("--hold", multiple=True, metavar="REASON", help="Take such a release back.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The page's.  [default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@json_option
def review(
    out: "Path | Place",
    deal_folder: Path | None,
    kek_file: Path | None,
    key_file: Path | None,
    export_file: Path | None,
    marks_file: Path | None,
    consent: tuple["Consent", ...],
    release: tuple[str, ...],
    hold: tuple[str, ...],
    port: int,
    no_browser: bool,
    as_json: bool,
) -> None:
    """Review a sample of OUT, and release it if it passes the gate.

    This opens the desk, a page on this machine. The flags do the same work without it.
    """
    from scrubgate import signing_key, trust
    from scrubgate.desk.session import Session

    if export_file and marks_file:
        raise UsageProblem("Give --export or --marks, not both.")
    keys = [trust.TrustedKey(signing_key.read_public_key(key_file))] if key_file else []
    session = Session(out, deal_folder, kek_file, keys)
    for reasons, is_released in ((release, True), (hold, False)):
        for reason in reasons:
            _set_hold(session, reason, is_released)
    if export_file:
        _export(session, export_file)
    was_released = session.is_released
    if marks_file or consent:
        _record(session, marks_file, consent)
    if marks_file or (consent and was_released):
        _apply_gate(session, as_json)
    elif as_json:
        print_json(_as_json(session))
    elif not (export_file or consent or release or hold):
        _open_the_desk(session, port, opens_a_browser=not no_browser and sys.stdout.isatty())


def _set_hold(session: "Session", reason: str, is_released: bool) -> None:
    from scrubgate import holds

    code = reason.lower() if reason.lower() in holds.CODES else holds.sensitive_code(reason.lower())
    session.set_hold(code, is_released=is_released)
    click.echo(f"From the deal's next run on, {code} is {'released' if is_released else 'held'}.", err=True)


def _export(session: "Session", path: Path) -> None:
    from scrubgate import durable
    from scrubgate.desk.exchange import exported

    content = exported(session.sample)
    if str(path) == "-":
        click.echo(content, nl=False)
        return
    if path.resolve().is_relative_to(Path(str(session.copy.clean)).resolve()):
        raise UsageProblem("The export would change the signed copy: write it outside clean/.")
    if path.is_dir() or not path.parent.is_dir():
        raise UsageProblem(f"Cannot write {path}: give a file in a folder that exists.")
    if path.exists() and not path.is_file():  # A pipe or a terminal must not be replaced.
        path.write_bytes(content)
    else:
        durable.replace(path.resolve(), content)
    click.echo(f"Wrote {counted(len(session.sample.entries), 'line')} to {path}.", err=True)


def _record(session: "Session", marks_file: Path | None, consent: tuple["Consent", ...]) -> None:
    from scrubgate.desk.exchange import MAX_MARKS_BYTES, marks_in
    from scrubgate.desk.review import Review

    given = Review()
    if marks_file:
        try:
            with click.open_file(marks_file, "rb") as file:
                given = marks_in(file.read(MAX_MARKS_BYTES + 1), session.sample, str(marks_file))
        except OSError as error:
            raise UsageProblem(f"Cannot read the marks {marks_file} ({error.strerror}).") from None
    with session.changing() as stored:
        weakened = [
            entry for entry, miss in stored.misses.items() if given.marks.get(entry, miss).weakens(miss)
        ]
        # The release counts those that the gate has seen, and nothing would tell of the others.
        if unseen := [entry for entry in weakened if entry not in stored.failed]:
            raise UsageProblem(
                f"The marks would undo {counted(len(unseen), 'mark')} of a miss on the page, first in "
                f"{unseen[0]}: leave those lines out, or change them on the page."
            )
        stored.marks |= given.marks
        stored.answers |= given.answers
        stored.consent = sorted({*stored.consent, *consent})
    for each in weakened:
        warn(f"The miss in {each} is taken back, or loses its severity or a value.")
    if consent:
        click.echo(f"Recorded consent: {', '.join(stored.consent)}.", err=True)
    for entry in session.sample.entries:
        if (mark := given.marks.get(entry.id)) and mark.verdict == "miss":
            shown = " ".join(f"{entry.path} {entry.whole}".casefold().split())
            if not mark.values:
                warn(f"The miss in {entry.id} has no `value`, so the next run cannot remove it.")
            elif entry.text and not all(value.casefold() in shown for value in mark.values):
                warn(f"A `value` of the miss in {entry.id} is not in its text: check its spelling.")


def _apply_gate(session: "Session", as_json: bool) -> None:
    judgement = session.apply_gate()
    if as_json:
        print_json(_as_json(session) | {"shortfalls": judgement.shortfalls})
    if judgement.shortfalls:
        has_values = any(mark.values for mark in session.review.marks.values())
        raise JobFailure(
            judgement.failure + " Scrub the source again to remove what was missed." * has_values
        )
    if not as_json:
        _print_release(session)


def _print_release(session: "Session") -> None:
    from deid_engine.report import release

    figures = session.judged(session.review).figures
    bands = (
        f"{area} {band['band']}" + " (provisional)" * ("provisional" in band)
        for area, band in figures["bands"].items()
        if area != "version"
    )
    precision = figures["precision"]["value"]
    click.echo(f"Released under {figures['profile']}: {release.stated(figures['missBound'])}.")
    click.echo(f"Precision: {'not measured' if precision is None else release.percent(precision)}.")
    click.echo(f"Bands: {', '.join(bands)}.")
    if session.review.misses:
        warn("What was missed is still in this copy: only a new run removes the marked values.")
    for needed in release.consents_needed(session.report):
        if needed not in figures["consent"]:
            warn(f"It has {release.CONSENTS[needed]}, so a delivery needs `review --consent {needed}`.")


def _as_json(session: "Session") -> dict[str, object]:
    from deid_engine.report.release import consents_needed

    judgement = session.judged(session.review)
    return {
        "version": 1,
        "released": session.is_released,
        "shortfalls": judgement.shortfalls,
        "consent_needed": consents_needed(session.report),
        "released_holds": session.drawer.released_holds(),
        "verifier": session.sample.verifier or None,
        "figures": judgement.figures,
    }


def _open_the_desk(session: "Session", port: int, *, opens_a_browser: bool) -> None:
    from scrubgate.desk.server import DeskServer

    try:
        server = DeskServer(session, port)
    except OSError as error:
        raise UsageProblem(f"Cannot listen on port {port} ({error.strerror}).") from None
    with server:
        click.echo(f"The desk is at {server.link}")
        click.echo("The link works once. Marks are saved as you go, and Ctrl-C closes the desk.", err=True)
        if opens_a_browser:
            click.launch(server.link)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            click.echo(err=True)
    if not session.is_released:
        shortfalls = session.judged(session.review).shortfalls or ["the gate has not been applied"]
        raise JobFailure(f"Not released: {'; '.join(shortfalls)}.")
    _print_release(session)

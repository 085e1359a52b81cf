from collections import defaultdict
from typing import TYPE_CHECKING

import click

from scrubgate.cli.options import any_launcher_option, json_option
from scrubgate.cli.terminal import console, counted, one_line, print_json

if TYPE_CHECKING:
    from scrubgate.audit.run import Audit

_TITLE_WIDTH = 26
_CELL_WIDTH = len("not run")
_STYLES = {
    "allowed": "cyan",
    "unpinned": "yellow",
    "cluster": "yellow",
    "gap": "bold red",
    "not_run": "bold red",
}


@click.command()
@any_launcher_option
@json_option
def audit(launcher: str, as_json: bool) -> None:
    """Probe each service's confinement from inside, and fail on any gap."""
    result = _audit_of(launcher)
    if as_json:
        print_json(
            {
                "version": 1,
                "launcher": launcher,
                "ok": not result.gaps,
                "image_digests": dict(result.image_digests),
                "checks": [check._asdict() for check in result.checks],
            }
        )
    else:
        _print_table(result)
        _print_findings(result, launcher)
    if result.gaps:
        raise click.exceptions.Exit(1)


def _audit_of(launcher: str) -> "Audit":
    from scrubgate.audit.run import run_audit

    if launcher == "kubernetes":
        from scrubgate.audit.cluster import audit_a_pod

        return audit_a_pod()
    if launcher == "docker":
        from scrubgate.audit.containers import staged
    else:
        from scrubgate.audit.processes import staged
    return run_audit(staged)


def _print_table(result: "Audit") -> None:
    from scrubgate.audit import protections, tries

    screen = console()
    statuses = {(check.name, check.service): check.status for check in result.checks}
    # A child's column follows its service's.
    headers = {check.service: check.service.split()[-1] for check in result.checks}
    widths = {service: max(len(header), _CELL_WIDTH) + 1 for service, header in headers.items()}
    header_row = "".join(header.ljust(widths[service]) for service, header in headers.items()).rstrip()
    for heading, titles in (
        ("Tried from inside", tries.TITLES),
        ("Set by the service", protections.OWN_TITLES),
        ("Set by the launcher", protections.LAUNCHER_TITLES),
    ):
        screen.print(heading.ljust(_TITLE_WIDTH) + header_row, style="bold")
        for name, title in titles.items():
            row = {service: statuses.get((name, service), "-") for service in headers}
            if set(row.values()) != {"-"}:
                screen.print(title.ljust(_TITLE_WIDTH), end="")
                for service, status in row.items():
                    word = status.replace("_", " ").replace("gap", "GAP")
                    screen.print(word.ljust(widths[service]), style=_STYLES.get(status), end="")
                screen.print()
        screen.print()


def _print_findings(result: "Audit", launcher: str) -> None:
    screen = console()
    services = defaultdict(list)
    for check in result.checks:
        if check.status in _STYLES and check.detail:
            services[check.status, check.name, check.detail].append(check.service)
    for (status, name, detail), names in sorted(services.items(), key=lambda each: each[0][0].is_gap):
        screen.print(f"{status.replace('_', ' '):<9}", style=_STYLES[status], end="")
        screen.print(one_line(f"{name} ({', '.join(names)}): {detail}"))
    found = counted(len(result.gaps), "gap") if result.gaps else "No gap"
    screen.print(f"\n{found} in {counted(len(result.checks), 'check')} of the {launcher} launcher.")

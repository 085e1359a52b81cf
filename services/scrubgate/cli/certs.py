from pathlib import Path

import click

from scrubgate.cli.options import ANY_PATH


@click.command()
@click.argument("folder", type=ANY_PATH, metavar="DIR")
@click.option(
    "--client", "clients", multiple=True, metavar="NAME", help="May be repeated.  [default: control-plane]"
)
@click.option(
    "--host", "hosts", multiple=True, metavar="NAME", help="Another name or IP address of the gateway."
)
def certs(folder: Path, clients: tuple[str, ...], hosts: tuple[str, ...]) -> None:
    """Make development certificates and a storage key for a gateway.

    Run it again to add a client or a host, or to renew what expires within 30 days. Keys are kept.
    """
    from scrubgate.gateway.certificates import ensure_certificates

    made = ensure_certificates(folder, clients, hosts)
    click.echo(f"Gateway: scrubgate serve --tls {made.gateway} --storage-key {made.storage_key}")
    for name, place in made.clients.items():
        click.echo(f"Client {name}: scrubgate submit SOURCE OUT --tls {place}")
    click.echo(f"Keep {made.authority_key} private: it can make a certificate for any client.")

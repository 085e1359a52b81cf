"""The addresses that a job may be pinned to."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address

from scrubgate.errors import TransientFailure
from scrubgate.launcher.plan import Pin


def resolve(endpoints: Iterable[tuple[str, int]]) -> tuple[Pin, ...]:
    try:
        pins = {
            Pin(host, str(address[0]), port)
            for host, port in endpoints
            for *_, address in socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_STREAM)
        }
    except (OSError, UnicodeError):
        raise TransientFailure("One of the job's hosts has no IPv4 address.") from None
    return tuple(sorted(pins))


def is_another_host(text: str) -> bool:
    """Docker's resolver is on loopback, and a cloud's credentials are at a link-local address."""
    try:
        ip = IPv4Address(text)
    except ValueError:
        return False
    return not (ip.is_loopback or ip.is_link_local or ip.is_multicast or ip.is_unspecified or ip.is_reserved)

"""Reads a plan that the gateway wrote. The gateway faces the network, so nothing in it is believed."""

import contextlib
import json
import os
import re
import stat
from pathlib import Path

from scrubgate.errors import JobFailure
from scrubgate.launcher.pins import is_another_host
from scrubgate.launcher.plan import Pin, Plan
from scrubgate.launcher.remote import PLAN_FILE
from scrubgate.model_store import SMALL, TEXT_MODELS

_MAX_BYTES = 16 << 10
_MAX_PINS = 32
_JOB_ID = re.compile("[0-9a-f]{32}")
_HOST = re.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,252}")


def read_plan(exchange: Path, untrusted_job_id: str) -> Plan:
    if not _JOB_ID.fullmatch(untrusted_job_id):
        raise JobFailure("A job id is 32 lower-case hex digits.")
    try:
        return plan_of(_read(exchange / untrusted_job_id))
    except (OSError, ValueError):
        raise JobFailure("The job's plan is not a small, plain JSON file.") from None


def plan_of(untrusted_json: bytes) -> Plan:
    try:
        untrusted = json.loads(untrusted_json)
    except (ValueError, RecursionError):
        raise JobFailure("The job's plan is not JSON.") from None
    match untrusted:
        case {"models": list(models), "pins": list(pins), "audit": bool(audit), **rest}:
            if isinstance(fetches := rest.pop("fetches", False), bool) and not rest:
                return Plan(_aliases(models), _pins(pins), audit, fetches)
    raise JobFailure("A plan has `models`, `pins`, `audit`, perhaps `fetches`, and nothing else.")


def _read(folder: Path) -> bytes:
    """Follows no link, and waits for no pipe."""
    with contextlib.ExitStack() as stack:
        inside = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, inside)
        file = os.open(PLAN_FILE, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=inside)
        stack.callback(os.close, file)
        found = os.fstat(file)
        if not stat.S_ISREG(found.st_mode) or found.st_size > _MAX_BYTES:
            raise ValueError
        return os.read(file, _MAX_BYTES)


def _aliases(untrusted: list[object]) -> tuple[str, ...]:
    known = tuple(alias for alias in untrusted if isinstance(alias, str) and alias in (SMALL, *TEXT_MODELS))
    if len(set(known)) != len(untrusted):
        raise JobFailure("The plan names a model twice, or one that is not the detector's.")
    return known


def _pins(untrusted: list[object]) -> tuple[Pin, ...]:
    if len(untrusted) > _MAX_PINS:
        raise JobFailure(f"A plan has at most {_MAX_PINS} pins.")
    return tuple(map(_pin, untrusted))


def _pin(untrusted: object) -> Pin:
    match untrusted:
        case [str(host), str(address), int(port)] if type(port) is int and 0 < port < 1 << 16:
            if _HOST.fullmatch(host) and is_another_host(address):
                return Pin(host, address, port)
    raise JobFailure("A pin is a plain host name, another host's IPv4 address and a port.")

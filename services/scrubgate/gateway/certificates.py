"""A small certificate authority for development. Each folder has the layout of a Kubernetes TLS secret."""

import ipaddress
import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from scrubgate import durable
from scrubgate.errors import UsageProblem

_CLIENT_NAME = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}", re.ASCII)
_HOST_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,252}")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1", "gateway")
_AUTHORITY_LIFE, _LIFE, _RENEWAL = timedelta(days=3650), timedelta(days=365), timedelta(days=30)


class Made(NamedTuple):
    gateway: Path
    clients: dict[str, Path]
    storage_key: Path
    authority_key: Path


class _Authority(NamedTuple):
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate


def ensure_certificates(folder: Path, clients: Sequence[str], hosts: Sequence[str]) -> Made:
    if not all(map(_CLIENT_NAME.fullmatch, clients)):
        raise UsageProblem("A client's name is up to 64 letters, digits and `._@-`, and starts with no mark.")
    names = {_alternative_name(host) for host in (*_LOCAL_HOSTS, *hosts)}
    earlier = sorted(each.parent.name for each in folder.glob("clients/*/tls.crt"))
    made = Made(
        folder / "gateway",
        {name: folder / "clients" / name for name in clients or earlier or ["control-plane"]},
        folder / "storage.key",
        folder / "ca.key",
    )
    try:
        authority = _authority(folder)
        _issue(authority, made.gateway, "Scrubgate gateway", ExtendedKeyUsageOID.SERVER_AUTH, names)
        for name, place in made.clients.items():
            _issue(authority, place, name, ExtendedKeyUsageOID.CLIENT_AUTH, set())
        if not made.storage_key.exists():
            durable.replace(made.storage_key, f"{secrets.token_hex(32)}\n".encode())
    except OSError as error:
        raise UsageProblem(f"Cannot use {error.filename or folder} ({error.strerror}).") from None
    except (ValueError, TypeError):
        raise UsageProblem(
            f"A key or certificate in {folder} is damaged: restore it from a backup."
        ) from None
    return made


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not _HOST_NAME.fullmatch(host.lower()):
            raise UsageProblem("--host takes a host name or an IP address, without a port.") from None
        return x509.DNSName(host.lower())


def _authority(folder: Path) -> _Authority:
    key_file, certificate_file = folder / "ca.key", folder / "ca.crt"
    if certificate_file.exists():
        return _Authority(_read_key(key_file), x509.load_pem_x509_certificate(certificate_file.read_bytes()))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    key, name = _key(key_file), _name("Scrubgate development CA")
    only_signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    certificate = (
        _draft(name, name, key, _AUTHORITY_LIFE)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(only_signs_certificates, critical=True)
        .sign(key, hashes.SHA256())
    )
    durable.replace(certificate_file, certificate.public_bytes(Encoding.PEM), durable.PUBLIC)
    return _Authority(key, certificate)


def _issue(
    authority: _Authority, place: Path, name: str, use: x509.ObjectIdentifier, hosts: set[x509.GeneralName]
) -> None:
    certificate_file = place / "tls.crt"
    if certificate_file.exists() and (place / "tls.key").exists():
        old = x509.load_pem_x509_certificate(certificate_file.read_bytes())
        old_hosts = {
            host
            for extension in old.extensions
            if isinstance(extension.value, x509.SubjectAlternativeName)
            for host in extension.value
        }
        is_ours = (place / "ca.crt").read_bytes() == authority.certificate.public_bytes(Encoding.PEM)
        if is_ours and hosts <= old_hosts and old.not_valid_after_utc > datetime.now(UTC) + _RENEWAL:
            return
        hosts = hosts | old_hosts
    place.mkdir(mode=0o700, parents=True, exist_ok=True)
    issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key())
    draft = (
        _draft(_name(name), authority.certificate.subject, _key(place / "tls.key"), _LIFE)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([use]), critical=False)
        .add_extension(issuer, critical=False)
    )
    if hosts:
        draft = draft.add_extension(x509.SubjectAlternativeName(sorted(hosts, key=str)), critical=False)
    durable.replace(place / "ca.crt", authority.certificate.public_bytes(Encoding.PEM), durable.PUBLIC)
    durable.replace(
        certificate_file,
        draft.sign(authority.key, hashes.SHA256()).public_bytes(Encoding.PEM),
        durable.PUBLIC,
    )


def _draft(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, life: timedelta
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer_name=issuer,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(hours=1),  # Clocks differ.
        not_valid_after=now + life,
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _key(path: Path) -> ec.EllipticCurvePrivateKey:
    if not path.exists():
        key = ec.generate_private_key(ec.SECP256R1())
        durable.replace(path, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return _read_key(path)


def _read_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = load_pem_private_key(path.read_bytes(), password=None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise ValueError
    return key

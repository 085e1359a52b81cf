"""A source's URL and credential, checked. No message quotes either: a URL may hold a secret by mistake."""

import configparser
import re
import ssl
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from scrubgate.errors import UsageProblem
from scrubgate.storage.urls import parse_url
from scrubgate.v1 import fetcher_pb2 as pb

CREDENTIAL_BYTES = 16 << 10
CA_BYTES = 1 << 20
_URL_CHARS = 2048
_HOST = re.compile(r"[a-z0-9][a-z0-9._-]{0,252}")
_REGION = re.compile(r"[a-z0-9-]{1,40}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_SECRET_PARAMETER = re.compile("pass|pwd|secret|token|key|signature", re.IGNORECASE)
_HAS_A_SECRET = "The URL must not hold a password or a token: give that as the credential, in a file."
_NEED_AN_ACCOUNT = (pb.ORIGIN_KIND_POSTGRESQL, pb.ORIGIN_KIND_MYSQL, pb.ORIGIN_KIND_IMAP)
_VERIFIED_MODES = ("require", "verify-ca", "verify-full")


class _Scheme(NamedTuple):
    kind: pb.OriginKind.ValueType
    port: int
    has_tls: bool | None = None  # None: the protocol can do either on one port.
    parameters: tuple[str, ...] = ()


_SCHEMES = {
    "s3": _Scheme(pb.ORIGIN_KIND_BUCKET, 443, parameters=("endpoint", "region")),
    **dict.fromkeys(("postgresql", "postgres"), _Scheme(pb.ORIGIN_KIND_POSTGRESQL, 5432, None, ("sslmode",))),
    **dict.fromkeys(("mysql", "mariadb"), _Scheme(pb.ORIGIN_KIND_MYSQL, 3306)),
    "imaps": _Scheme(pb.ORIGIN_KIND_IMAP, 993, True, ("auth",)),
    "imap": _Scheme(pb.ORIGIN_KIND_IMAP, 143, None, ("auth",)),
    "https": _Scheme(pb.ORIGIN_KIND_GIT_OVER_HTTP, 443, True),
    "http": _Scheme(pb.ORIGIN_KIND_GIT_OVER_HTTP, 80, False),
    "git": _Scheme(pb.ORIGIN_KIND_GIT, 9418, False),
}


def origin_of(
    url: str, *, ca_pem: str = "", allows_plaintext: bool = False, endpoint: str = "", region: str = ""
) -> pb.Origin:
    """`endpoint` and `region` are for a bucket whose URL names neither."""
    parts = _split(url)
    name = parts.scheme.removeprefix("git+")
    if (scheme := _SCHEMES.get(name)) is None:
        raise UsageProblem(
            "The URL must start with s3://, postgresql://, mysql://, imaps:// or imap://, "
            "or for git with https://, http:// or git://."
        )
    parameters = _parameters(parts.query, scheme)
    origin = pb.Origin(kind=scheme.kind, user=unquote(parts.username or ""), ca_pem=_checked_ca(ca_pem))
    origin.path = unquote(parts.path).strip("/")
    if scheme.kind == pb.ORIGIN_KIND_BUCKET:
        origin.path = str(parse_url(f"s3://{parts.netloc}{parts.path}")).removeprefix("s3://")
        origin.region = parameters.get("region") or region or "us-east-1"
        parts, scheme = _endpoint(parameters.get("endpoint") or endpoint, origin.region)
    origin.host, origin.port = _host_and_port(parts, scheme)
    if _CONTROL.search(origin.user + origin.path):
        raise UsageProblem("The URL has a control character in it.")
    if origin.kind in _NEED_AN_ACCOUNT and not origin.user:
        raise UsageProblem(f"The URL must name the account, as in {name}://USER@HOST.")
    origin.is_oauth = parameters.get("auth") == "oauth"
    origin.transport = _transport(origin, scheme, parameters.get("sslmode", ""), allows_plaintext)
    return origin


def name_of(origin: pb.Origin) -> str:
    """The same for every pull of one source, whichever account a bucket or a repository is read with."""
    account = origin.user if origin.kind == pb.ORIGIN_KIND_IMAP else ""
    return f"{origin.kind} {account}@{origin.host}:{origin.port}/{origin.path}"


def add_credential(origin: pb.Origin, credential: str) -> None:
    """A password or a token on a line of its own. For a bucket, AWS's credentials file."""
    lines = [line for line in re.split("[\r\n]", credential.removeprefix("\ufeff")) if line.strip()]
    if len(credential) > CREDENTIAL_BYTES or "\0" in credential:
        raise UsageProblem(f"The credential must be text of at most {CREDENTIAL_BYTES >> 10} KiB.")
    if not lines:
        if origin.kind == pb.ORIGIN_KIND_BUCKET:
            raise UsageProblem("A bucket needs an access key as its credential.")
        if origin.user and origin.kind in (pb.ORIGIN_KIND_GIT_OVER_HTTP, pb.ORIGIN_KIND_IMAP):
            raise UsageProblem("The URL names an account, so give its password or token as the credential.")
    elif origin.kind == pb.ORIGIN_KIND_BUCKET:
        _add_access_key(origin, lines)
    elif origin.kind == pb.ORIGIN_KIND_GIT:
        raise UsageProblem("git:// takes no credential: use the repository's https:// address.")
    elif len(lines) > 1:
        raise UsageProblem("The credential must be the password or token alone, on one line.")
    else:
        origin.secret = lines[0]


def _add_access_key(origin: pb.Origin, lines: list[str]) -> None:
    file = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#", ";"))
    try:
        file.read_string("\n".join(["[default]", *(line.strip().removeprefix("export ") for line in lines)]))
    except configparser.Error:
        file.clear()
    profiles = [name for name in file.sections() if file[name]]
    chosen = file[profiles[0]] if len(profiles) == 1 else file["default"] if profiles else {}
    origin.user, origin.secret, origin.session_token = (
        chosen.get(f"aws_{name}", "").strip("'\"")
        for name in ("access_key_id", "secret_access_key", "session_token")
    )
    if not (origin.user and origin.secret):
        raise UsageProblem(
            "A bucket's credential has the lines `aws_access_key_id = ID` and `aws_secret_access_key = KEY`, "
            "under [default] if it has several profiles."
        )


def _split(url: str) -> SplitResult:
    if len(url) > _URL_CHARS or _CONTROL.search(url := url.strip()):
        raise UsageProblem(f"The URL must be one line of at most {_URL_CHARS:,} characters.")
    if re.match(r"(?i)(?:git\+)?ssh://|[\w.-]+@[\w.-]+:(?!//)", url):
        raise UsageProblem("SSH is not supported: use the repository's https:// address, with a token.")
    # Before parsing: a password with `/`, `?` or `#` in it would be taken for another part.
    if re.match(r"[^/]*//[^:/]*:(?!\d+/).*@", url):
        raise UsageProblem(_HAS_A_SECRET)
    try:
        return urlsplit(url, allow_fragments=False)
    except ValueError:
        raise UsageProblem("The URL cannot be read.") from None


def _parameters(query: str, scheme: _Scheme) -> dict[str, str]:
    parameters = {name.lower(): value for name, value in parse_qsl(query, keep_blank_values=True)}
    for name in parameters.keys() - scheme.parameters:
        if _SECRET_PARAMETER.search(name):
            raise UsageProblem(_HAS_A_SECRET)
        raise UsageProblem(
            f"This kind of URL takes {' and '.join(scheme.parameters) or 'nothing'} after `?`."
        )
    if parameters.get("auth", "oauth") != "oauth":
        raise UsageProblem("`auth` can only be `oauth`.")
    if parameters.get("sslmode", "prefer") not in ("disable", "allow", "prefer", *_VERIFIED_MODES):
        raise UsageProblem("`sslmode` is not one of PostgreSQL's modes.")
    return parameters


def _endpoint(endpoint: str, region: str) -> tuple[SplitResult, _Scheme]:
    if not _REGION.fullmatch(region):
        raise UsageProblem("The bucket's region is not a region's name.")
    parts = _split(endpoint or f"https://s3.{region}.amazonaws.com")
    if parts.scheme not in ("http", "https") or parts.path.strip("/") or parts.query or parts.username:
        raise UsageProblem("The bucket's endpoint must be https://HOST, with a port if it needs one.")
    return parts, _SCHEMES[parts.scheme]


def _host_and_port(parts: SplitResult, scheme: _Scheme) -> tuple[str, int]:
    try:
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", 0
    if port == 0 or not _HOST.fullmatch(host):
        raise UsageProblem(
            "The URL needs one host, as a name or an IPv4 address, and a port from 1 to 65535."
        )
    return host, port or scheme.port


def _checked_ca(pem: str) -> str:
    """Without the comments that bundles have, which need not be ASCII."""
    blocks = re.findall("-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----", pem[:CA_BYTES])
    certificates = "".join(f"{block}\n" for block in blocks)
    try:
        if pem:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except (ssl.SSLError, ValueError, TypeError):
        raise UsageProblem("The certificate authority must be given in PEM.") from None
    return certificates


def _transport(origin: pb.Origin, scheme: _Scheme, sslmode: str, allowed: bool) -> pb.Transport.ValueType:
    is_local = _is_this_machine(origin.host)
    if scheme.has_tls is False or sslmode == "disable":
        if not (is_local or allowed):
            raise UsageProblem("This URL has no TLS, which is refused for another machine without --no-tls.")
        return pb.TRANSPORT_PLAINTEXT
    if scheme.has_tls or sslmode in _VERIFIED_MODES:
        return pb.TRANSPORT_UNSPECIFIED
    if allowed or (is_local and not origin.ca_pem):
        return pb.TRANSPORT_PLAINTEXT
    return pb.TRANSPORT_STARTTLS


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

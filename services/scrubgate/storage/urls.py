import re
from typing import NamedTuple

from scrubgate.errors import UsageProblem

_SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gs", "gcs": "gs", "az": "az", "abfs": "az"}
_KEY_BYTES = 1024


class Url(NamedTuple):
    scheme: str
    bucket: str
    key: str  # With no slash at its end. Empty for the whole bucket.

    def __str__(self) -> str:
        return f"{self.scheme}://{self.bucket}/{self.prefix}".removesuffix("/")

    @property
    def prefix(self) -> str:
        return self.key and f"{self.key}/"

    def holds(self, other: "Url") -> bool:
        return self[:2] == other[:2] and other.prefix.startswith(self.prefix)


def parse_url(untrusted_url: str) -> Url:
    """As the AWS command line reads one: nothing in a key is an escape."""
    scheme, _, rest = untrusted_url.partition("://")
    bucket, _, key = rest.partition("/")
    if scheme.lower() in ("postgresql", "postgres", "mysql", "mariadb", "imap", "imaps", "git"):
        raise UsageProblem("Copy a database, a mailbox or a git remote with `scrubgate pull` first.")
    if re.search(r"^[^/]*@|^[^/]*:.*@|\?.*=", rest, re.DOTALL):
        raise UsageProblem(
            "A bucket's URL must hold no credentials and no query: use the provider's files or variables."
        )
    if scheme.lower() not in _SCHEMES:
        raise UsageProblem(
            "A bucket's URL starts with s3://, gs:// or az://; AWS_ENDPOINT_URL names an S3 server."
        )
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,254}", bucket):
        raise UsageProblem(
            "A bucket's URL reads s3://BUCKET/PREFIX, with no port; AWS_ENDPOINT_URL names the server."
        )
    key = key.rstrip("/")
    # Some servers resolve dots, which would lead out of a prefix that an operator has allowed.
    if {".", ".."} & set(re.split(r"[/\\]", key)) or re.search("[\0-\x1f\x7f\ud800-\udfff]", key):
        raise UsageProblem("A bucket's URL must be UTF-8 with no `.` or `..` part and no control character.")
    if len(key.encode()) > _KEY_BYTES:
        raise UsageProblem(f"A prefix in a bucket is at most {_KEY_BYTES:,} bytes long.")
    return Url(_SCHEMES[scheme.lower()], bucket, key)

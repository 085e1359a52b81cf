"""The stored formats: the envelope, the manifest, and their published vectors."""

import base64
import hashlib
import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from deid_engine.report import envelope, manifest
from deid_engine.report.manifest import ManifestDigest, ManifestEntry
from tests.report.sample import HASH

VECTORS = json.loads((Path(__file__).parents[2] / "docs/envelope-vectors.json").read_bytes())
REFUSALS = {
    "malformed": envelope.MalformedEnvelope,
    "unknown_key": envelope.UnknownKey,
    "bad_signature": envelope.BadSignature,
}


def digest_of(lines):
    digest = ManifestDigest()
    for line in lines:
        digest.add(line)
    return digest


def rfc_6962_root(leaves):
    if len(leaves) <= 1:
        return hashlib.sha256(b"".join(b"\0" + leaf for leaf in leaves)).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + rfc_6962_root(leaves[:split]) + rfc_6962_root(leaves[split:])).digest()


@pytest.mark.parametrize("vector", VECTORS["valid"], ids=lambda vector: vector["name"])
def test_valid_vector(vector):
    seed, public_key = bytes.fromhex(vector["seed"]), bytes.fromhex(vector["public_key"])
    assert envelope.seal(vector["payload"], seed) == vector["envelope"]
    assert (
        envelope.open_envelope(vector["envelope"], [bytes(32), public_key]).payload.decode()
        == vector["payload"]
    )
    # The same from the specification's words, with another library.
    signature = Ed25519PrivateKey.from_private_bytes(seed).sign(
        f"deid_report.v1\n{vector['payload']}".encode()
    )
    assert json.loads(vector["envelope"]) == {
        "v": 1,
        "alg": "Ed25519",
        "kid": hashlib.sha256(public_key).hexdigest()[:16],
        "payload": vector["payload"],
        "sig": base64.b64encode(signature).decode(),
    }


@pytest.mark.parametrize("vector", VECTORS["invalid"], ids=lambda vector: vector["name"])
def test_invalid_vector(vector):
    with pytest.raises(REFUSALS[vector["refusal"]]):
        envelope.open_envelope(vector["envelope"], [bytes.fromhex(vector["public_key"])])


@pytest.mark.parametrize("vector", VECTORS["manifests"], ids=lambda vector: vector["name"])
def test_manifest_vector(vector):
    lines = [f"{line}\n".encode() for line in vector["lines"]]
    assert digest_of(lines).section() == vector["manifest"]
    assert vector["manifest"]["sha256"] == hashlib.sha256(b"".join(lines)).hexdigest()


@pytest.mark.parametrize("size", [*range(10), 31, 32, 33])
def test_streamed_root_is_the_tree_of_rfc_6962(size):
    lines = [ManifestEntry(f"{number:03}", number, HASH).line() for number in range(size)]
    assert digest_of(lines).section()["merkleRoot"] == rfc_6962_root([line[:-1] for line in lines]).hex()


@pytest.mark.parametrize(
    "line",
    [
        *(
            ManifestEntry(path, 1, HASH).line()
            for path in (
                "../a",
                "/a",
                "a//b",
                "a/./b",
                "a/",
                "",
                "a\0",
                "__report__/a",
                "\ud800",
                "a" * 40_000,
                7,
            )
        ),
        *(ManifestEntry("a", size, HASH).line() for size in (-1, True, 1.0, "1")),
        *(ManifestEntry("a", 1, sha256).line() for sha256 in (HASH.upper(), HASH + "\n", None)),
        ManifestEntry("a", 1, HASH).line().strip(),
        b"[]\n",
        b"\n",
        b"\xff\n",
        b"[" * 30_000,
    ],
    ids=lambda line: repr(line[:30]),
)
def test_bad_manifest_line(line):
    with pytest.raises(manifest.InvalidManifest):
        manifest.parse_line(line)


@pytest.mark.parametrize("paths", [("b", "a"), ("a", "a"), ("a/b", "a.b")])
def test_paths_must_rise(paths):
    with pytest.raises(manifest.InvalidManifest):
        digest_of(ManifestEntry(path, 1, HASH).line() for path in paths)

import base64
import hmac
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from deid_engine.identity.map import IdentityMap
from deid_engine.kinds import Kind
from deid_engine.stand_ins import StandIns
from scrubgate import durable, map_parts, sealed_map
from scrubgate.errors import JobFailure
from scrubgate.map_store import MapStore

DATA_KEY = bytes(range(32))
KEYS = sealed_map.DealKeys(DATA_KEY)


def job(out, *names):
    """Leaves a map in `out`, as the orchestrator does, and gives the stand-ins in it."""
    identity = IdentityMap("random")
    tags = [StandIns(KEYS.salt, drawn=identity.drawn).text(Kind.NAME, name) for name in names]
    out.mkdir()
    map_parts.write_parts(out / "map", sealed_map.sealed_parts(identity, KEYS))
    return tags


def tag_in(store, name):
    identity = sealed_map.opened([b"".join(store.read().parts)], KEYS)
    return StandIns(KEYS.salt, drawn=identity.drawn).text(Kind.NAME, name)


def test_the_lookup_opens_with_the_salt_alone_as_documented(tmp_path):
    names = [f"Quill {number}" for number in range(80_000)]
    tags = job(tmp_path / "out", *names)
    parts = map_parts.read_parts(tmp_path / "out/map")
    assert len(parts) > 1
    assert max(map(len, parts)) == 2_500_000
    blob = json.loads(b"".join(parts))
    assert (blob["v"], blob["alg"], list(blob)) == (1, "A256GCM", ["v", "alg", "map", "lookup"])
    sealed, key = (
        base64.b64decode(blob["lookup"]),
        hmac.digest(KEYS.salt, b"scrubgate lookup key v1", "sha256"),
    )
    slot = f"scrubgate identity map v1|{KEYS.deal_id}|lookup".encode()
    lookup = json.loads(zlib.decompress(AESGCM(key).decrypt(sealed[:12], sealed[12:], slot)))
    assert lookup[hmac.digest(KEYS.salt, b"rnd:name:quill 7", "sha256").hex()[:16]] == [tags[7][6:-1]]


def test_a_section_opens_in_no_other_slot_or_deal():
    blob = json.loads(b"".join(sealed_map.sealed_parts(IdentityMap("keyed"), KEYS)))
    assert sealed_map.opened([json.dumps(blob).encode()], KEYS).mode == "keyed"
    swapped = {**blob, "map": blob["lookup"], "lookup": blob["map"]}
    for content, keys in ((swapped, KEYS), (blob, sealed_map.DealKeys(bytes(32))), ([], KEYS)):
        with pytest.raises(JobFailure, match="does not open"):
            sealed_map.opened([json.dumps(content).encode()], keys)


def test_many_commits_at_once_lose_nothing(tmp_path):
    store, names = MapStore(tmp_path, DATA_KEY), [f"Quill {number}" for number in range(12)]
    tags = [job(tmp_path / name, name)[0] for name in names]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: store.commit(tmp_path / name, 0), names))
    assert [tag_in(store, name) for name in names] == tags
    assert [path.name for path in (tmp_path / "map").iterdir()] == ["12"]


@pytest.mark.parametrize("step", ["sync", "replace"])
def test_a_crash_leaves_the_old_map_whole(tmp_path, monkeypatch, step):
    store = MapStore(tmp_path, DATA_KEY)
    [old], [new] = job(tmp_path / "a", "Ilse Quill"), job(tmp_path / "b", "Bob Marsh")
    store.commit(tmp_path / "a", 0)
    before = store.read()

    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(durable, step, crash)
        store.commit(tmp_path / "b", 0)
    assert store.read() == before
    store.commit(tmp_path / "b", 0)
    assert (tag_in(store, "Ilse Quill"), tag_in(store, "Bob Marsh")) == (old, new)

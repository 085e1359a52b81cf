"""The identity map: all that a deal keeps between runs. It holds no value, and it only grows."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from deid_engine.identity.digests import KEY_BYTES, DigestTable
from deid_engine.identity.redactions import ANCHOR_BYTES, PLACE_BYTES, VALUE_BYTES, Redactions
from deid_engine.identity.stored import ID_RECORD_BYTES, united

FORMAT = 1
_TABLES = {
    "values": VALUE_BYTES,
    "anchors": ANCHOR_BYTES,
    "places": PLACE_BYTES,
    "tokens": KEY_BYTES,
    "person_ids": ID_RECORD_BYTES,
}


class ModeChanged(ValueError):
    """Keyed and random stand-ins cannot share a deal. Its argument is the mode that the map has."""


class NewerMap(ValueError):
    """A later release wrote it."""


@dataclass(repr=False)
class IdentityMap:
    mode: str  # keyed or random
    tables: dict[str, DigestTable] = field(
        default_factory=lambda: {name: DigestTable(size) for name, size in _TABLES.items()}
    )
    sightings: bytes = b""
    # By the index of a value, in hex: each surrogate that it has had, oldest first.
    surrogates: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def from_state(cls, state: bytes) -> "IdentityMap":
        at = state.index(b"\n") + 1
        header, sections = json.loads(state[:at]), {}
        if header["format"] > FORMAT:
            raise NewerMap
        for name, size in header["sections"].items():
            sections[name], at = memoryview(state)[at : at + size], at + size
        tables = {name: DigestTable(size, sections[name]) for name, size in _TABLES.items()}
        return cls(
            header["mode"], tables, bytes(sections["sightings"]), json.loads(bytes(sections["surrogates"]))
        )

    def state(self) -> bytes:
        sections = {name: table.packed() for name, table in self.tables.items()}
        sections |= {"sightings": self.sightings, "surrogates": json.dumps(self.surrogates).encode()}
        sizes = {name: len(content) for name, content in sections.items()}
        header = json.dumps({"format": FORMAT, "mode": self.mode, "sections": sizes}).encode()
        return b"".join((header, b"\n", *sections.values()))

    def lookup(self) -> bytes:
        """The way back from a value's index to what was drawn for it, as zlib JSON."""
        compressor, pieces, opening = zlib.compressobj(1), [], "{"
        for index, drawn in self._drawn():
            pieces.append(compressor.compress(f'{opening}"{index}":{json.dumps(drawn)}'.encode()))
            opening = ","
        return b"".join((*pieces, compressor.compress(b"}" if pieces else b"{}"), compressor.flush()))

    def absorb(self, other: "IdentityMap") -> None:
        """Nothing is dropped. Where both drew for one value, this map's draw stays in use."""
        if other.mode != self.mode:
            raise ModeChanged(other.mode)
        for name, table in self.tables.items():
            table.absorb(other.tables[name])
        self.sightings = united(self.sightings, other.sightings)
        for index, theirs in other.surrogates.items():
            self.surrogates[index] = list(dict.fromkeys((*self.surrogates.get(index, ()), *theirs)))

    @property
    def drawn(self) -> DigestTable | None:
        """The random stand-ins, if the deal has such."""
        return self.tables["tokens"] if self.mode == "random" else None

    def draws(self) -> "IdentityMap":
        """A map that shares this one's random stand-ins and surrogates, and holds nothing else."""
        draws = IdentityMap(self.mode, surrogates=self.surrogates)
        draws.tables["tokens"] = self.tables["tokens"]
        return draws

    def redactions(self, salt: bytes) -> Redactions:
        return Redactions(salt, *(self.tables[name] for name in ("values", "anchors", "places")))

    def _drawn(self) -> Iterator[tuple[str, list[str]]]:
        tokens = self.tables["tokens"]
        for index, drawn in tokens.groups():
            yield index.hex(), [*map(bytes.hex, drawn), *self.surrogates.get(index.hex(), ())]
        yield from (each for each in self.surrogates.items() if not tokens.get(bytes.fromhex(each[0])))

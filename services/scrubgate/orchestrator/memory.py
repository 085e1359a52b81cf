"""A job's use of its deal: the keys, the identity map, and the stand-ins that come from them."""

from collections.abc import Iterable
from pathlib import Path

from deid_engine.identity.graph import Graph
from deid_engine.identity.map import IdentityMap
from deid_engine.identity.redactions import Redactions
from deid_engine.keys import MIN_KEY_BYTES
from deid_engine.stand_ins import StandIns
from deid_engine.surrogates import Surrogates
from deid_engine.surrogates.originals import Originals
from scrubgate import map_parts, sealed_map
from scrubgate.claim import Claim
from scrubgate.errors import JobFailure
from scrubgate.policy import Policy
from scrubgate.v1.orchestrator_pb2 import RunRequest


def opened_map(request: RunRequest, claim: Claim, sealed_maps: Iterable[bytes]) -> IdentityMap:
    profile = claim.resolved_profile
    if len(request.data_key) < MIN_KEY_BYTES:
        raise JobFailure("The deal's data key is too short.")
    if profile.draws and not (request.keeps_map or request.ephemeral):
        raise JobFailure(
            "Random stand-ins and realistic surrogates need the deal's identity map, "
            "or the next job would draw others."
        )
    return sealed_map.opened(sealed_maps, sealed_map.DealKeys(request.data_key), profile.stand_ins)


class DealMemory:
    def __init__(
        self, request: RunRequest, claim: Claim, identity: IdentityMap, originals: Originals | None
    ) -> None:
        """`originals` are those of a survey that another orchestrator has frozen."""
        profile, policy = claim.resolved_profile, claim.policy or Policy()
        self._is_kept = request.keeps_map
        self._keys = sealed_map.DealKeys(request.data_key)
        self._map = identity
        salt, digits = self._keys.salt, request.stand_in_digits
        self.redactions = identity.redactions(salt) if self._is_kept else None
        links = claim.linkage and profile.linkage_table != "off"
        self.graph = Graph(salt, policy.countries, identity.sightings) if links else None
        self.person_ids = identity.tables["person_ids"]
        self.invented: set[str] = set()
        self.originals: Originals | None = None
        self.stand_ins = StandIns(salt, digits, identity.drawn)
        if profile.surrogates == "realistic":
            self.originals = originals or Originals(
                (*claim.owner_terms, *policy.deny_terms, *claim.marked_misses)
            )
            self.stand_ins = Surrogates(salt, digits, identity, self.originals, self.invented)

    def redactions_in(self, other: IdentityMap) -> Redactions | None:
        return other.redactions(self._keys.salt) if self._is_kept else None

    def seal_into(self, out: Path) -> None:
        if self._is_kept:
            if self.graph:
                self._map.sightings = self.graph.packed()
                self.graph.sightings.clear()
            map_parts.write_parts(out / map_parts.FOLDER, sealed_map.sealed_parts(self._map, self._keys))

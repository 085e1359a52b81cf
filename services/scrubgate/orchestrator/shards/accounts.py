"""What each step adds to the single report."""

from dataclasses import dataclass

from deid_engine.surrogates import Surrogates
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.logbook import Logbook
from scrubgate.orchestrator.sampling.draws import Draws
from scrubgate.orchestrator.scrub import Scrub
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.workers import SERVICES
from scrubgate.v1.worker_pb2 import Confinement


@dataclass(frozen=True, repr=False, kw_only=True)
class Account:
    log: Logbook
    tally: Tally
    draws: Draws
    invented: set[str]
    surrogate_pairs: dict[str, str]
    confinements: dict[str, bytes]
    unused_rules: set[str]

    @classmethod
    def of(cls, scrub: Scrub) -> "Account":
        context = scrub.context
        return cls(
            log=scrub.log,
            tally=context.tally,
            draws=context.draws,
            invented=context.invented,
            surrogate_pairs=context.stand_ins.pairs if isinstance(context.stand_ins, Surrogates) else {},
            confinements={
                service: context.workers.describe(service).confinement.SerializeToString()
                for service in SERVICES
                if service != "signer"
            },
            unused_rules=scrub.unused_rules(),
        )

    def add_to(self, scrub: Scrub) -> None:
        context = scrub.context
        scrub.log.add(self.log)
        context.tally.add(self.tally)
        context.draws.add(self.draws)
        context.invented |= self.invented
        if isinstance(context.stand_ins, Surrogates):
            context.stand_ins.add_pairs(self.surrogate_pairs)
        for service, measured in self.confinements.items():
            context.confinements_elsewhere[service].append(Confinement.FromString(measured))


def require_the_same(ours: object, theirs: object) -> None:
    if ours != theirs:
        raise JobFailure(
            "The job's steps did not all run the same release with the same models: run it again."
        )

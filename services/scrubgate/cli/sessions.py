"""Where a command's job runs: under which launcher, in how many shards, and with which vault."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scrubgate import custody
from scrubgate.cli.places import resolved
from scrubgate.errors import UsageProblem
from scrubgate.launcher import process
from scrubgate.launcher.plan import Launcher, Plan, StageRunner
from scrubgate.launcher.workspace import scratch_workspace
from scrubgate.shelf import Shelf, findings_in
from scrubgate.steps.driver import SteppedSession
from scrubgate.steps.one_machine import one_after_another
from scrubgate.storage import Place, is_url, place_at, vault


class Venue(NamedTuple):
    launcher: str = "process"
    shards: int = 1
    vault: str | None = None
    # Its pods have their own models and signing key, and none of our files.
    cluster: StageRunner | None = None

    @classmethod
    def of(cls, launcher: str, shards: int = 1, vault: str | None = None) -> "Venue":
        if launcher != "kubernetes":
            return cls(launcher, shards, vault)
        from scrubgate.launcher.kubernetes import KubernetesRunner

        cluster = KubernetesRunner.from_kubeconfig()
        release = cluster.release
        release.require(shards)
        if vault is not None and _normal(place_at(vault)) != _normal(place_at(release.vault)):
            raise UsageProblem(f"The cluster's pods use the vault {release.vault}: leave out --vault.")
        return cls(launcher, shards, release.vault, cluster)

    @property
    def is_stepped(self) -> bool:
        return self.shards > 1 or self.cluster is not None

    def check_places(self, source: Path | Place, out: Path | Place) -> None:
        """Or a job would read or ship its own work. A pulled vault may be SOURCE: only `raw/` is read."""
        if self.cluster and is_url(str(out)) and not str(out).startswith("s3://"):
            raise UsageProblem("A cluster's pods write only to S3: give a folder or an s3:// URL as OUT.")
        if self.vault is None:
            return
        own = _normal(place_at(self.vault))
        is_pulled = own == _normal(source) and vault.is_a_vault(place_at(self.vault))
        if own.startswith(_normal(out)) or (own.startswith(_normal(source)) and not is_pulled):
            raise UsageProblem("The vault lies inside SOURCE or OUT: keep it apart.")

    def launch(self, *, signs: bool = True) -> Launcher:
        """The files come and go by stream."""
        if self.launcher != "docker":
            return functools.partial(process.launch, signs=signs)
        from scrubgate.launcher.docker import DockerLauncher, DockerSettings

        return DockerLauncher(DockerSettings.from_environment(signs=signs))

    def shelf(self, deal: custody.Deal) -> Shelf | None:
        place = self._vault(deal) if deal.folder else None
        return Shelf(findings_in(place, deal.data_key)) if place else None

    @contextlib.contextmanager
    def stepped(self, deal: custody.Deal, job_id: str, plan: Plan) -> Iterator[SteppedSession]:
        with contextlib.ExitStack() as stack:
            place = self._vault(deal) or place_at(stack.enter_context(scratch_workspace("scrubgate-job-")))
            run_stage = self.cluster or stack.enter_context(one_after_another(self.launch(), place))
            yield stack.enter_context(SteppedSession(place, run_stage, job_id, plan, self.shards))

    def _vault(self, deal: custody.Deal) -> Place | None:
        location = self.vault or (deal.folder and deal.folder / vault.FOLDER)
        return place_at(location) if location else None


def _normal(location: Path | Place) -> str:
    return f"{location if is_url(str(location)) else resolved(Path(str(location)))}/"

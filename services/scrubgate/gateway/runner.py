"""One attempt at one job: launch its services, feed them, and keep what they wrote."""

import contextlib
import functools
import hashlib
import json
import secrets
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grpc import StatusCode

from deid_engine.report import manifest
from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate import model_store, transfer
from scrubgate.claim import MODELS_BY_MODE, Claim
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.gateway import buckets, deletion, deliveries, pulls, reviews
from scrubgate.gateway.admission import KEY_BYTES, claim_of
from scrubgate.gateway.allowances import Allowances, items_under
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Store
from scrubgate.gateway.vault import Unreadable
from scrubgate.job_session import JobSession
from scrubgate.launcher.pins import resolve
from scrubgate.launcher.plan import JobServices, Launcher, Plan, StageRunner
from scrubgate.launcher.remote_stages import LauncherAway, LauncherRefusal
from scrubgate.pulling.session import PullSession
from scrubgate.shelf import Shelf, findings_in
from scrubgate.steps.driver import Session, SteppedSession, one_after_another
from scrubgate.storage import Entry, Place, place_at
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import MODE_MANIFEST, MODE_SCRUB, RunRequest, RunResponse

_REPORT = f"clean/{manifest.REPORT_FOLDER}/"
_ENVELOPE = (_REPORT + manifest.ENVELOPE_FILE).encode()
_MANIFESTS = (manifest.MANIFEST_FILE.encode(), (_REPORT + manifest.MANIFEST_FILE).encode())
_ENVELOPE_BYTES = 1 << 20
_MAP_BYTES = 2 << 30
_NO_SCANNER = "(clamd) does not answer"  # The orchestrator's words.
_CODES = {
    StatusCode.PERMISSION_DENIED: api.JOB_ERROR_CODE_NOT_ALLOWED,
    StatusCode.RESOURCE_EXHAUSTED: api.JOB_ERROR_CODE_QUOTA_EXCEEDED,
}
_RETRYABLE = (
    api.JOB_ERROR_CODE_QUOTA_EXCEEDED,
    api.JOB_ERROR_CODE_UNAVAILABLE,
    api.JOB_ERROR_CODE_INTERRUPTED,
)


class AttemptFailure(Exception):
    def __init__(self, code: api.JobErrorCode.ValueType, message: str) -> None:
        super().__init__(message)
        self.error = api.JobError(code=code, message=message, retryable=code in _RETRYABLE)


@dataclass
class Attempt:
    job_id: str
    client: str
    number: int
    progress: api.JobProgress = field(default_factory=lambda: api.JobProgress(phase="Starting the services"))
    has_begun: bool = False  # Until then, nothing that fails has seen the client's files.
    is_under_way: bool = False  # The orchestrator has replied.
    stored_bytes: int = 0
    stopped: threading.Event = field(default_factory=threading.Event)
    session: Session | PullSession | None = None

    def stop(self) -> None:
        self.stopped.set()
        if self.session:
            self.session.cancel()

    @property
    def launch_id(self) -> str:
        """A launcher may still be removing the services of an attempt that a crash cut short."""
        return f"{(int(self.job_id, 16) + self.number - 1) % (1 << 128):032x}"


@dataclass(frozen=True)
class Runner:
    store: Store
    allowances: Allowances
    launch: Launcher | None  # None if every job goes through `stages`.
    model_folder: Path | None  # None if only the launcher can see it.
    vault: Place | None = None  # Without one, a job's findings and work last only as long as the job.
    stages: StageRunner | None = None

    def run(self, attempt: Attempt) -> api.Finish:
        """Raises AttemptFailure."""
        try:
            [content] = self.store.vault.read(f"{attempt.job_id}.request")
            return self._run(attempt, api.SubmitJobRequest.FromString(content))
        except Refusal as refusal:
            code, message = _CODES.get(refusal.code, api.JOB_ERROR_CODE_SOURCE_UNUSABLE), refusal.message
        except TransientFailure as failure:
            code, message = api.JOB_ERROR_CODE_INTERRUPTED, failure.message
            # A scanner that goes away in mid-job may have been killed by one of this job's files.
            if isinstance(failure, LauncherAway) or (_NO_SCANNER in message and not attempt.is_under_way):
                code = api.JOB_ERROR_CODE_UNAVAILABLE
        except LauncherRefusal as failure:
            code, message = api.JOB_ERROR_CODE_MISCONFIGURED, failure.message
        except JobFailure as failure:
            code, message = api.JOB_ERROR_CODE_REFUSED, failure.message
        except UsageProblem:  # Its sentence may have a URL, which no log may.
            code, message = api.JOB_ERROR_CODE_SOURCE_UNUSABLE, buckets.NOT_THIS_DEALS
        except Unreadable:
            code = api.JOB_ERROR_CODE_DATA_LOSS
            message = "The job's stored request or source is damaged: send it again."
        except OSError as error:
            code = api.JOB_ERROR_CODE_INTERRUPTED
            message = f"The gateway cannot read or write a file ({error.strerror})."
        except transfer.InvalidStream as problem:
            code, message = api.JOB_ERROR_CODE_INTERRUPTED, f"The job's result cannot be used: {problem}."
        raise AttemptFailure(code, message)

    def _run(self, attempt: Attempt, request: api.SubmitJobRequest) -> api.Finish:
        if request.type == api.JOB_TYPE_SHRED:
            return deletion.certify(self, attempt, request.shred)
        is_scrub, claim = request.type == api.JOB_TYPE_SCRUB, claim_of(request)
        if request.type in pulls.TYPES:
            return pulls.run(self, attempt, request, claim.detectors)
        # The operator's allowances, and where a link leads, may have changed while the job waited.
        pins = resolve(self.allowances.endpoints(attempt.client, request.hosts))
        source = self._source(attempt.client, request.source, request.deal.data_key)
        out = self.allowances.outs.place(attempt.client, request.out_url) if request.out_url else None
        keep_here = functools.partial(self.store.write_files, attempt.client, attempt.job_id)
        plan = Plan(models=self._models(claim) if is_scrub else (), pins=pins)
        run_request = _run_request(attempt.job_id, request, claim)
        if follows_a_release := request.type in deliveries.MODES:
            run_request = deliveries.run_request(attempt.job_id, request)
            source = deliveries.fed(self.store, attempt.client, request, source)
        run_request.MergeFrom(reviews.run_fields(request))
        source = reviews.source_of(request, source, self.store, attempt.client)

        def on_reply(reply: RunResponse) -> None:
            attempt.is_under_way = True
            if reply.HasField("progress"):
                now = reply.progress
                attempt.progress = api.JobProgress(
                    phase=now.phase, done_bytes=now.done_bytes, total_bytes=now.total_bytes
                )

        finish = api.Finish(path_key=b"" if request.path_key or not is_scrub else run_request.path_key)
        with (
            buckets.keeping(None if follows_a_release else out, attempt.job_id, keep_here) as keep,
            self.session(attempt, plan, request.shards or 1) as session,
        ):
            attempt.progress = api.JobProgress(phase="Sending the source")
            if isinstance(session, SteppedSession):
                session.out, session.admit = (is_scrub and request.out_url) or None, self._admit_listing
            if (
                isinstance(session, SteppedSession)
                and request.source.HasField("url")
                and not follows_a_release
            ):
                session.source = request.source.url
            else:
                session.put(source)
            for upload_id in request.deal.map_upload_ids:
                session.put_map(self._map_parts(attempt.client, upload_id))
            result = session.run(run_request, on_reply, self._shelf(attempt, request) if is_scrub else None)
            attempt.progress = api.JobProgress(phase="Storing the result")
            if follows_a_release:
                attempt.stored_bytes = keep(deliveries.kept(run_request, result, session.take, out, finish))
                return finish
            items = _noting_proof(session.take(), finish)
            attempt.stored_bytes = keep(items)
        finish.MergeFrom(
            _scrub_counts(result, finish.envelope_json) if is_scrub else _manifest_counts(result)
        )
        return finish

    @contextlib.contextmanager
    def session(self, attempt: Attempt, plan: Plan, shards: int = 1) -> Iterator[Session]:
        with contextlib.ExitStack() as stack:
            session: Session
            if self.launch and shards == 1:
                session = JobSession(stack.enter_context(self._launched(attempt, plan)))
            else:
                vault = self._vault(attempt)
                stages = self.stages or one_after_another(self._launcher(), vault)
                session = SteppedSession(vault, stages, attempt.launch_id, plan, shards)
            stack.enter_context(session)
            attempt.session, attempt.has_begun = session, True
            if attempt.stopped.is_set():
                session.cancel()
            yield session

    def _vault(self, attempt: Attempt) -> Place:
        return self.vault or place_at(self.store.work / attempt.job_id)

    def _shelf(self, attempt: Attempt, request: api.SubmitJobRequest) -> Shelf | None:
        data_key = request.deal.data_key
        return Shelf(findings_in(self._vault(attempt), data_key)) if data_key else None

    def _admit_listing(self, entries: list[Entry]) -> None:
        self.store.require_size(api.Volume(files=len(entries), bytes=sum(each.size for each in entries)))

    def _launcher(self) -> Launcher:
        if self.launch is None:
            raise JobFailure("This gateway's launcher cannot run a job of this type.")
        return self.launch

    @contextlib.contextmanager
    def _launched(self, attempt: Attempt, plan: Plan) -> Iterator[JobServices]:
        with contextlib.ExitStack() as stack:
            try:
                services = stack.enter_context(self._launcher()(attempt.launch_id, plan))
            except TransientFailure as failure:
                raise AttemptFailure(api.JOB_ERROR_CODE_UNAVAILABLE, failure.message) from None
            except JobFailure as failure:
                raise AttemptFailure(api.JOB_ERROR_CODE_MISCONFIGURED, failure.message) from None
            yield services

    def _source(self, client: str, source: api.Source, data_key: bytes = b"") -> Iterator[FileItem]:
        if source.HasField("url"):
            place = self.allowances.sources.place(client, source.url)
            return self.store.within_limits(buckets.items_at(place, data_key), api.Volume())
        if source.HasField("path"):
            path = self.allowances.path(client, source.path)
            return self.store.within_limits(items_under(path), api.Volume())
        return self.store.read_files(source.upload_id or source.job_id)

    def _map_parts(self, client: str, upload_id: str) -> list[bytes]:
        if self.store.row("uploads", client, upload_id)["bytes"] > _MAP_BYTES:
            raise Refusal(
                StatusCode.OUT_OF_RANGE, f"An identity map may have at most {_MAP_BYTES >> 30} GiB."
            )
        chunks: list[tuple[bytes, bytes]] = []
        path = b""
        for item in self.store.read_files(upload_id):
            path = item.entry.path or path
            chunks.append((path, item.chunk))
        return [chunk for _, chunk in sorted(chunks, key=lambda each: each[0])]

    def _models(self, claim: Claim) -> tuple[str, ...]:
        """A profile with a fallback can do without the large ones. The gateway downloads nothing."""
        wanted = MODELS_BY_MODE[claim.detectors]
        missing = model_store.missing(self.model_folder, wanted) if self.model_folder else []
        if missing and not claim.resolved_profile.fallback_allowed:
            message = "A model is missing: the gateway's operator must run `scrubgate models fetch`."
            raise AttemptFailure(api.JOB_ERROR_CODE_MISCONFIGURED, message)
        return tuple(alias.value for alias in wanted if alias not in missing)


def _run_request(job_id: str, request: api.SubmitJobRequest, claim: Claim) -> RunRequest:
    return RunRequest(
        job_id=job_id,
        mode=MODE_SCRUB if request.type == api.JOB_TYPE_SCRUB else MODE_MANIFEST,
        claim_json=claim.model_dump_json(exclude_unset=True),
        policy_sha256=request.policy_sha256,
        data_key=request.deal.data_key or secrets.token_bytes(KEY_BYTES),
        stand_in_digits=request.deal.stand_in_digits or DIGIT_CHOICES[0],
        ephemeral=not request.deal.data_key,
        keeps_map=request.deal.keeps_map,
        exclusions=request.deal.exclusions,
        path_key=request.path_key or secrets.token_bytes(KEY_BYTES),
    )


def _noting_proof(items: Iterable[FileItem], finish: api.Finish) -> Iterator[FileItem]:
    path, envelope, manifest_hash = b"", b"", hashlib.sha256()
    for item in items:
        if item.HasField("entry"):
            path = item.entry.path
        elif path in _MANIFESTS:
            manifest_hash.update(item.chunk)
        elif path == _ENVELOPE and len(envelope := envelope + item.chunk) > _ENVELOPE_BYTES:
            raise transfer.InvalidStream("its envelope is too large")
        yield item
    finish.envelope_json, finish.manifest_sha256 = envelope.decode(), manifest_hash.hexdigest()


def _scrub_counts(result: dict[str, Any], envelope_json: str) -> api.Finish:
    report = json.loads(json.loads(envelope_json)["payload"])
    return api.Finish(
        source=_volume(result["source"]),
        shipped=_volume(result["shipped"]),
        held=_volume(result["held"]),
        held_files=result["holds"]["files"],
        held_parts=result["holds"]["parts"],
        held_records=result["holds"]["records"],
        removed=result["removed"],
        merkle_root=report["provenance"]["manifest"]["merkleRoot"],
        summary_json=json.dumps(result),
    )


def _manifest_counts(result: dict[str, Any]) -> api.Finish:
    return api.Finish(
        shipped=_volume(result),
        merkle_root=result["merkle_root"],
        release_json=result.get("release_json", ""),
    )


def _volume(counts: dict[str, int]) -> api.Volume:
    return api.Volume(files=counts["files"], bytes=counts["bytes"])

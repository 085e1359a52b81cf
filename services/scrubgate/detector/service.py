import contextlib
import functools
import gc
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import grpc

from deid_engine import data
from deid_engine.guesses import DetectorFailed, Model
from deid_engine.hits import Detector, Hit
from deid_engine.survey import Survey
from scrubgate import rpc
from scrubgate.detector import chores, known
from scrubgate.detector.cache import cached
from scrubgate.detector.verifier import Verifier
from scrubgate.sandbox.crew import Crew
from scrubgate.spans import pack_found, pack_stretches, passages_of, unpack_found
from scrubgate.v1 import detector_pb2 as pb
from scrubgate.v1.detector_pb2_grpc import DetectorServiceServicer, add_DetectorServiceServicer_to_server

Request = TypeVar("Request")
Reply = TypeVar("Reply")
Method = Callable[["_Detector", Request, grpc.ServicerContext], Reply]


@contextlib.contextmanager
def _wordless(context: grpc.ServicerContext) -> Iterator[None]:
    """No error's own words: grpc would send and log them."""
    try:
        yield
    except DetectorFailed as failure:
        context.abort(grpc.StatusCode.ABORTED, str(failure))
    except Exception as error:
        context.abort(grpc.StatusCode.ABORTED, rpc.safe_trace(error))


def _guarded(method: Method[Request, Reply]) -> Method[Request, Reply]:
    @functools.wraps(method)
    def guarded(self: "_Detector", request: Request, context: grpc.ServicerContext) -> Reply:
        with _wordless(context):
            return method(self, request, context)

    return guarded


class _Detector(DetectorServiceServicer):
    def __init__(
        self,
        models: Mapping[Detector, Model],
        hashes: Mapping[str, str],
        language_of: Callable[[str], str | None],
        crew: Crew | None = None,
        verifier: Verifier | None = None,
    ) -> None:
        self._lock = threading.Lock()  # Around every use of the survey.
        self._crew = crew
        self._verifier = verifier
        self._settings = b""
        self._hashes = hashes
        readers = {alias: cached(self._letting_others_in(model)) for alias, model in models.items()}
        self._new_survey = functools.partial(Survey, models=readers, language_of=language_of)
        self._survey: Survey

    @_guarded
    def Configure(self, request: pb.ConfigureRequest, context: grpc.ServicerContext) -> pb.ConfigureResponse:
        with self._lock:
            self._survey = self._new_survey(chores.settings_of(request))
            self._settings = request.SerializeToString()
        gc.collect()  # An earlier shard's known values lie in cycles, and a service seldom collects.
        return pb.ConfigureResponse(model_hashes=self._hashes, crew_size=self._crew.size if self._crew else 0)

    @_guarded
    def Classify(self, request: pb.ClassifyRequest, context: grpc.ServicerContext) -> pb.ClassifyResponse:
        numbered = zip(request.samples.records, passages_of(request.samples), strict=True)
        columns = {
            number: [passage for _, passage in rows]
            for number, rows in itertools.groupby(numbered, key=lambda row: row[0])
        }
        with self._lock:
            kinds = zip(columns, self._survey.classify(list(columns.values())), strict=True)
        return pb.ClassifyResponse(
            kinds={number: kind for number, kind in kinds if kind},
            has_a_model_failed=self._survey.has_a_model_failed,
        )

    @_guarded
    def Detect(self, request: pb.DetectRequest, context: grpc.ServicerContext) -> pb.DetectResponse:
        result = self._done(pb.Chore(settings=self._settings, detect=request))
        with self._lock:
            self._survey.learn(chores.lessons_of(each.lessons for each in result.detected.findings))
        return result.detected

    @_guarded
    def Learn(self, request: pb.LearnRequest, context: grpc.ServicerContext) -> pb.LearnResponse:
        with self._lock:
            self._survey.learn(chores.lessons_of(request.lessons))
            self._survey.recall(chores.lessons_of([request.recalled]))
        return pb.LearnResponse(is_done=True)

    @_guarded
    def Freeze(self, request: pb.FreezeRequest, context: grpc.ServicerContext) -> pb.FreezeResponse:
        with self._lock:
            return pb.FreezeResponse(known_values=self._survey.freeze(), recalled=self._survey.recalled)

    def Export(self, request: pb.ExportRequest, context: grpc.ServicerContext) -> Iterator[pb.ExportResponse]:
        with _wordless(context):
            yield from (pb.ExportResponse(known=each) for each in known.packed(*self._survey.frozen()))
        yield pb.ExportResponse(known=pb.Known())  # So that a survey that knows nothing answers too.

    @_guarded
    def Adopt(
        self, request_iterator: Iterator[pb.AdoptRequest], context: grpc.ServicerContext
    ) -> pb.AdoptResponse:
        with self._lock:
            self._survey.adopt(*known.unpacked(each.known for each in request_iterator))
        return pb.AdoptResponse(is_done=True)

    @_guarded
    def Resolve(self, request: pb.ResolveRequest, context: grpc.ServicerContext) -> pb.ResolveResponse:
        surveyed = unpack_found(request.found, request.segments.texts[:])
        with self._lock:
            resolved = self._survey.resolve_all(passages_of(request.segments), surveyed)
        return pb.ResolveResponse(
            found=pack_found([each.spans for each in resolved]),
            sensitive=pack_stretches([each.sensitive for each in resolved]),
            allowed=sum(each.allowed for each in resolved),
        )

    @_guarded
    def Residual(self, request: pb.ResidualRequest, context: grpc.ServicerContext) -> pb.ResidualResponse:
        hits = self._done(pb.Chore(settings=self._settings, residual=request)).residual
        with self._lock:
            hits.MergeFrom(pack_stretches(self._survey.residual_of_known(passages_of(request.readings))))
        return pb.ResidualResponse(hits=hits)

    @_guarded
    def Reread(self, request: pb.RereadRequest, context: grpc.ServicerContext) -> pb.RereadResponse:
        verifier = self._verifier
        if not (request.texts and (self._hashes or verifier)):
            return pb.RereadResponse(hits=pack_stretches([]))
        with self._lock:
            hits = self._survey.reread(request.texts[:], verifier.find if verifier else None)
        return pb.RereadResponse(hits=pack_stretches(hits), verifier=verifier.digest if verifier else "")

    def _letting_others_in(self, model: Model) -> Model:
        """While a model reads for one call, the rules can work for the next."""

        def find(texts: Sequence[str]) -> list[list[Hit]]:
            self._lock.release()
            try:
                return model(texts)
            finally:
                self._lock.acquire()

        return find

    def _done(self, chore: pb.Chore) -> pb.ChoreResult:
        if self._crew:
            return pb.ChoreResult.FromString(self._crew.ask(chore.SerializeToString()))
        with self._lock:
            return chores.done(self._survey, chore)


def serve(
    home: Path,
    models: Mapping[Detector, Model],
    hashes: Mapping[str, str],
    language_of: Callable[[str], str | None],
    crew: Crew | None,
    verifier: Verifier | None,
) -> None:
    detector = _Detector(models, hashes, language_of, crew, verifier)
    gc.freeze()  # So that no collection goes through the models' libraries.
    rpc.serve(
        home,
        lambda server: add_DetectorServiceServicer_to_server(detector, server),
        rule_hashes=data.hashes(),
    )

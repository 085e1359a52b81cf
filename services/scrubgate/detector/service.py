import functools
import itertools
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import grpc

from deid_engine import data
from deid_engine.guesses import DetectorFailed, Model
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.survey import Settings, Survey
from scrubgate import rpc
from scrubgate.spans import pack_found, pack_stretches, passages_of, unpack_found
from scrubgate.v1 import detector_pb2 as pb
from scrubgate.v1.detector_pb2_grpc import DetectorServiceServicer, add_DetectorServiceServicer_to_server

Request = TypeVar("Request")
Reply = TypeVar("Reply")
Method = Callable[["_Detector", Request, grpc.ServicerContext], Reply]


def _guarded(method: Method[Request, Reply]) -> Method[Request, Reply]:
    """One call at a time, and no error's own words: grpc would send and log them."""

    @functools.wraps(method)
    def guarded(self: "_Detector", request: Request, context: grpc.ServicerContext) -> Reply:
        try:
            with self.lock:
                return method(self, request, context)
        except DetectorFailed as failure:
            context.abort(grpc.StatusCode.ABORTED, str(failure))
        except Exception as error:
            context.abort(grpc.StatusCode.ABORTED, rpc.safe_trace(error))

    return guarded


class _Detector(DetectorServiceServicer):
    def __init__(
        self,
        models: Mapping[Detector, Model],
        hashes: Mapping[str, str],
        language_of: Callable[[str], str | None],
    ) -> None:
        self.lock = threading.Lock()
        self._hashes = hashes
        self._new_survey = functools.partial(Survey, models=models, language_of=language_of)
        self._survey: Survey

    @_guarded
    def Configure(self, request: pb.ConfigureRequest, context: grpc.ServicerContext) -> pb.ConfigureResponse:
        settings = Settings(
            countries=tuple(request.countries),
            kept_kinds=tuple(map(Kind, request.kept_kinds)),
            age_cap=request.age_cap or None,
            fallback_allowed=request.fallback_allowed,
            full_read=request.full_read,
            deny_terms=tuple(request.deny_terms),
            allow_terms=tuple(request.allow_terms),
            owner_terms=tuple(request.owner_terms),
            keep_patterns=tuple(request.keep_patterns),
            extra_patterns=[(extra.pattern, Kind(extra.kind)) for extra in request.extra_patterns],
        )
        self._survey = self._new_survey(settings)
        return pb.ConfigureResponse(model_hashes=self._hashes)

    @_guarded
    def Classify(self, request: pb.ClassifyRequest, context: grpc.ServicerContext) -> pb.ClassifyResponse:
        numbered = zip(request.samples.records, passages_of(request.samples), strict=True)
        columns = {
            number: [passage for _, passage in rows]
            for number, rows in itertools.groupby(numbered, key=lambda row: row[0])
        }
        kinds = zip(columns, self._survey.classify(list(columns.values())), strict=True)
        return pb.ClassifyResponse(kinds={number: kind for number, kind in kinds if kind})

    @_guarded
    def Detect(self, request: pb.DetectRequest, context: grpc.ServicerContext) -> pb.DetectResponse:
        batches = [list(passages_of(work.segments, work.column_kinds)) for work in request.work]
        detected = self._survey.detect([passage for batch in batches for passage in batch])
        bounds = itertools.pairwise(itertools.accumulate(map(len, batches), initial=0))
        slices = list(itertools.starmap(slice, bounds))
        return pb.DetectResponse(
            found=[pack_found(detected.spans[each]) for each in slices],
            near_misses=[pack_stretches(detected.near_misses[each]) for each in slices],
            failed=detected.failed,
            languages=detected.languages,
        )

    @_guarded
    def Freeze(self, request: pb.FreezeRequest, context: grpc.ServicerContext) -> pb.FreezeResponse:
        return pb.FreezeResponse(known_values=self._survey.freeze())

    @_guarded
    def Resolve(self, request: pb.ResolveRequest, context: grpc.ServicerContext) -> pb.ResolveResponse:
        surveyed = unpack_found(request.found, request.segments.texts)
        resolved = list(map(self._survey.resolve, passages_of(request.segments), surveyed))
        return pb.ResolveResponse(
            found=pack_found([each.spans for each in resolved]),
            sensitive=pack_stretches([each.sensitive for each in resolved]),
            allowed=sum(each.allowed for each in resolved),
        )

    @_guarded
    def Residual(self, request: pb.ResidualRequest, context: grpc.ServicerContext) -> pb.ResidualResponse:
        hits = list(map(self._survey.residual, passages_of(request.readings)))
        return pb.ResidualResponse(hits=pack_stretches(hits))


def serve(
    home: Path,
    models: Mapping[Detector, Model],
    hashes: Mapping[str, str],
    language_of: Callable[[str], str | None],
) -> None:
    detector = _Detector(models, hashes, language_of)
    rpc.serve(
        home,
        lambda server: add_DetectorServiceServicer_to_server(detector, server),
        rule_hashes=data.hashes(),
    )

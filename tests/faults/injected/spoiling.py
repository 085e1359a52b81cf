"""Lets a real service do its work, and then spoils its replies.

A case is a method, a harm and perhaps a field: `Check nothing`, `Residual wrong hits.ends`.
"""

import os
import re
import time

import grpc
from google.protobuf.descriptor import FieldDescriptor

from scrubgate.wire import MAX_MESSAGE_BYTES

QUOTE = "ilse.varnhagen@northfork.example"
_MARK = re.compile(rb"spoil case (\d+)")
_WRONG = {FieldDescriptor.CPPTYPE_STRING: QUOTE, FieldDescriptor.CPPTYPE_BOOL: True}


def mark(number):
    """A call that carries these words meets that one of the `marked` cases."""
    return f"spoil case {number}"


class Spoiler(grpc.ServerInterceptor):
    def __init__(self, always, marked):
        self._always, self._marked = always, marked

    def intercept_service(self, continuation, details):
        handler, method = continuation(details), details.method.rpartition("/")[2]
        cases = [self._always, *self._marked]
        if "grpc.health" in details.method or not any(case.startswith(f"{method} ") for case in cases):
            return handler
        work = handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream

        def answer(request, context):
            requests = list(request) if handler.request_streaming else [request]
            replies = work(iter(requests) if handler.request_streaming else request, context)
            replies = list(replies) if handler.response_streaming else [replies]
            sent = b"".join(each.SerializeToString() for each in requests)
            cases = [self._always, *(self._marked[int(number)] for number in _MARK.findall(sent))]
            case = next((each for each in cases if each.startswith(f"{method} ")), f"{method} none")
            if case != self._always and len(getattr(request, "work", ())) > 1:
                case = "Detect nothing"  # Its files are then asked about one by one.
            return _spoiled(replies, context, *case.split()[1:])

        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(answer, handler.request_deserializer)
        kind = (
            grpc.stream_unary_rpc_method_handler
            if handler.request_streaming
            else grpc.unary_unary_rpc_method_handler
        )
        return kind(lambda *call: b"".join(answer(*call)), handler.request_deserializer)


def _spoiled(replies, context, harm, field=""):
    match harm:
        case "nothing":
            return
        case "blank":
            yield from [b""] * len(replies)
            return
        case "oversized":
            yield bytes(MAX_MESSAGE_BYTES + 1)
        case "garbage":
            yield b"\xff" + QUOTE.encode()
        case "prose" | "error":
            context.abort(grpc.StatusCode.ABORTED if harm == "prose" else grpc.StatusCode.INTERNAL, QUOTE)
        case "dies":
            yield from (each.SerializeToString() for each in replies[:-1])
            os._exit(1)
        case "slow":
            time.sleep(float(field))
    for reply in replies:
        if harm in ("wrong", "ragged", "zero", "forged"):
            _alter(reply, field.split("."), harm)
        yield reply.SerializeToString()


def _alter(message, path, harm):
    name, *rest = path
    field, held = message.DESCRIPTOR.fields_by_name[name], getattr(message, name)
    if field.containing_oneof and message.WhichOneof(field.containing_oneof.name) not in (name, None):
        return
    if rest:
        for inner in held if field.is_repeated else [held]:
            _alter(inner, rest, harm)
    elif field.message_type:  # A map.
        key, value = field.message_type.fields
        held[QUOTE if key.cpp_type == key.CPPTYPE_STRING else 0] = _wrong(value)
    elif harm == "forged":
        setattr(message, name, re.sub(r'(?<="sig":")....', "AAAA", held))
    elif not field.is_repeated:
        setattr(message, name, _wrong(field))
    elif harm == "ragged":
        held.append(_wrong(field))
    else:
        held[:] = [0 if harm == "zero" else _wrong(field)] * max(1, len(held))


def _wrong(field):
    return QUOTE.encode() if field.type == field.TYPE_BYTES else _WRONG.get(field.cpp_type, 2**31 - 1)


def field_cases(method, descriptor, prefix=""):
    """For each field of its reply: a wrong value and, in a column, one value too many."""
    for field in descriptor.fields:
        path = prefix + field.name
        if field.message_type and not field.message_type.GetOptions().map_entry:
            yield from field_cases(method, field.message_type, f"{path}.")
        else:
            yield f"{method} wrong {path}"
            if field.is_repeated and not field.message_type:
                yield f"{method} ragged {path}"

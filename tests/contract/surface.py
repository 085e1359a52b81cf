"""The public surface, one promise a line. `python -m tests.contract.surface` pins what is new."""

import dataclasses
import importlib
import inspect
from pathlib import Path

import click
import yaml
from google.protobuf.message import Message

from scrubgate.claim import Claim
from scrubgate.cli.main import scrubgate
from scrubgate.v1 import files_pb2, gateway_pb2

PINNED = Path(__file__).with_name("surface.txt")
MODULES = ("scrubgate.client", "scrubgate.corpus.scrubbing")
_CHART = Path(__file__).parents[2] / "deploy/helm/scrubgate"


def current():
    return {
        *command_line(scrubgate, "scrubgate"),
        *(line for name in MODULES for line in python(importlib.import_module(name))),
        *(line for stubs in (gateway_pb2, files_pb2) for line in rpcs(stubs.DESCRIPTOR)),
        *keys("claim", Claim.model_json_schema(by_alias=False)),
        *chart_values("helm ", yaml.safe_load((_CHART / "values.yaml").read_text())),
    }


def pinned():
    return set(PINNED.read_text().splitlines())


def command_line(command, path):
    # A new parameter that must be given changes this line, so it counts as a loss.
    yield f"{path} requires ({', '.join(each.opts[0] for each in command.params if each.required)})"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield from (f"{path} takes argument {number}" for number, _ in enumerate(arguments, 1))
    for option in (each for each in command.params if isinstance(each, click.Option)):
        value = "" if option.is_flag else " VALUE..." if option.multiple else " VALUE"
        yield from (f"{path} {flag}{value}" for flag in (*option.opts, *option.secondary_opts))
        yield from (f"{path} {option.opts[0]}={choice}" for choice in getattr(option.type, "choices", ()))
        if isinstance(option.default, str | int) and not option.is_flag:
            yield f"{path} {option.opts[0]} is {option.default} by default"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_line(command.get_command(context, name), f"{path} {name}")


def python(module):
    for name in module.__all__:
        yield from _member(f"{module.__name__}.{name}", getattr(module, name))


def _member(path, member):
    yield f"{path} = {member!r}" if isinstance(member, int | str) else path
    if inspect.isfunction(member):
        yield from signature(path, member)
    elif inspect.isclass(member) and not issubclass(member, Message):
        if inspect.isfunction(member.__init__):
            yield from signature(path, member.__init__)
        if dataclasses.is_dataclass(member):
            yield from (f"{path}.{field.name}" for field in dataclasses.fields(member))
        for name, inner in vars(member).items():
            if not name.startswith("_") and (callable(inner) or inspect.isdatadescriptor(inner)):
                yield from _member(f"{path}.{name}", inner)


def signature(path, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield f"{path} requires ({', '.join(each.name for each in parameters if each.default is each.empty)})"
    for number, each in enumerate(parameters, 1):
        place = "by name" if each.kind is each.KEYWORD_ONLY else f"as argument {number}"
        default = "" if callable(each.default) else f"={each.default!r}"
        yield f"{path} takes {each.name}{default} {place}"


def rpcs(proto):
    """`buf breaking` holds the types and numbers of the fields."""
    for service in proto.services_by_name.values():
        for call in service.methods:
            sends = "stream " * call.client_streaming + call.input_type.name
            gets = "stream " * call.server_streaming + call.output_type.name
            yield f"rpc {call.full_name}({sends}) returns ({gets})"


def keys(path, schema, definitions=None):
    definitions = definitions or schema["$defs"]
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    yield from (f"{path}={choice}" for choice in schema.get("enum", ()))
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from keys(path, inner, definitions)
    if "properties" in schema:
        yield f"{path} requires ({', '.join(schema.get('required', ()))})"
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from keys(f"{path}.{name}", inner, definitions)


def chart_values(path, values):
    for name, value in values.items():
        yield f"{path}{name}"
        if isinstance(value, dict):
            yield from chart_values(f"{path}{name}.", value)


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | current())))

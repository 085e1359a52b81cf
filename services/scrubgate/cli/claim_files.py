"""Builds a claim from flags, a claim file, a policy file and a file of owner terms."""

import difflib
import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from scrubgate.claim import CERTIFICATE_KEYS, Certificate, Claim, IdFormat, System, without_repeats
from scrubgate.cli.owner_terms import owner_terms_in
from scrubgate.cli.terminal import warn
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.policy import Closed, ExtraPattern, Overrides, Policy

Model = TypeVar("Model", bound=Closed)

_MAX_BYTES = 8 << 20
_PLAIN_WORDS = {
    "tuple_type": "it must be a list",
    "missing": "it is missing",
    "string_type": "it must be text, in quotes",
    **dict.fromkeys(("model_type", "dict_type"), "it must be `key: value` lines"),
}
_MODELS = (Claim, Certificate, System, IdFormat, Policy, Overrides, ExtraPattern)
_KEYS = [key for model in _MODELS for key in model.model_fields]


class Order(NamedTuple):
    claim: Claim
    policy_sha256: str = ""


def build_claim(
    *,
    profile: str | None,
    detectors: str | None,
    claim_file: Path | None,
    policy_file: Path | None,
    release: Sequence[str],
    owner_terms_file: Path | None = None,
    linkage: bool = False,
    normalize: bool = False,
    workflow: bool = False,
) -> Order:
    fields = _claim_fields(claim_file) if claim_file else {}
    flags = {
        "profile": profile,
        "detectors": detectors,
        "linkage": linkage,
        "normalize": normalize,
        "workflow": workflow,
    }
    fields |= {name: value for name, value in flags.items() if value}
    if release:
        _extend(fields, "release", release)
    if owner_terms_file:
        text = _text(_read(owner_terms_file, "list of owner terms"), f"The list {owner_terms_file}")
        _extend(fields, "owner_terms", owner_terms_in(text, owner_terms_file))
    policy_sha256 = ""
    if policy_file:
        content = _read(policy_file, "policy")
        subject = f"The policy {policy_file}"
        fields["policy"] = _validated(Policy, _yaml_fields(content, subject), subject)
        policy_sha256 = hashlib.sha256(content).hexdigest()
    claim = _validated(Claim, fields, f"The claim {claim_file}" if claim_file else "The job")
    if problem := claim.certificate_problem():
        raise JobFailure(problem)
    return Order(claim, policy_sha256)


def settings_in(path: Path, what: str, model: type[Model], keys: Sequence[str]) -> Model:
    """Reads another YAML file as a policy is read. `keys` are offered in place of a misspelt one."""
    subject = f"The {what} {path}"
    return _validated(model, _yaml_fields(_read(path, what), subject), subject, keys)


def _extend(fields: dict[str, object], key: str, more: Sequence[str]) -> None:
    earlier = fields.get(key)
    fields[key] = [*(earlier if isinstance(earlier, list) else ()), *more]


class _TextLoader(yaml.BaseLoader):
    """Every scalar stays text: `no` is Norway and `007` a term. The model reads numbers and switches."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):  # The second list would silently replace the first.
            raise yaml.MarkedYAMLError(problem="a key appears twice", problem_mark=node.start_mark)
        return mapping


def _yaml_fields(content: bytes, subject: str) -> object:
    try:
        return yaml.load(_text(content, subject), _TextLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = f" near line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageProblem(f"{subject} is not valid YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise UsageProblem(f"{subject} is not YAML text: save it as UTF-8.") from None


def _claim_fields(path: Path) -> dict[str, object]:
    text = _text(_read(path, "claim"), f"The claim {path}")
    try:
        fields = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise UsageProblem(
            f"The claim {path} is not valid JSON at line {error.lineno}: {error.msg}."
        ) from None
    except KeyError:
        raise UsageProblem(f"The claim {path} cannot be used: a key appears twice.") from None
    except (ValueError, RecursionError):
        raise UsageProblem(f"The claim {path} is not JSON text: save it as UTF-8.") from None
    if not isinstance(fields, dict):
        raise UsageProblem(f"The claim {path} must be one JSON object.")
    return fields


def _read(path: Path, what: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageProblem(f"Cannot read the {what} {path} ({error.strerror}).") from None
    if len(content) > _MAX_BYTES:
        raise UsageProblem(f"The {what} {path} is larger than {_MAX_BYTES >> 20} MiB.")
    return content


def _text(content: bytes, subject: str) -> str:
    """As a source file is read, so that a term is spelled alike in both."""
    from scrubgate.text_files import WESTERN, as_text, missing_mark  # Most jobs have no such file.
    from scrubgate.wire import FileFailure

    try:
        file = as_text(io.BytesIO(missing_mark(content) + content))
        text = file.reader.read()
    except (FileFailure, UnicodeError):
        text = "\0"
    if "\0" in text:
        raise UsageProblem(f"{subject} is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8.")
    if file.codec == WESTERN:
        warn(f"{subject} is read as Windows-1252. In another code page, its terms would be missed.")
    return text


def _validated(model: type[Model], fields: object, subject: str, keys: Sequence[str] = _KEYS) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        refusal = JobFailure if set(first["loc"][:1]) & {*CERTIFICATE_KEYS} else UsageProblem
        raise refusal(f"{subject} {_complaint(first, keys)}.") from None


def _complaint(error: ErrorDetails, keys: Sequence[str]) -> str:
    steps = (f"item {step + 1}" if isinstance(step, int) else step for step in error["loc"])
    place = ", ".join(step for step in steps if step != "[key]")
    if error["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(str(error["loc"][-1]), keys, n=1, cutoff=0.6)
        return f"has an unknown key `{error['loc'][-1]}`" + (f" (is it `{similar[0]}`?)" if similar else "")
    reason = _PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Value error, ").replace(
        "Input", "it", 1
    )
    return f"has a problem in {place}: {reason}" if place else f"cannot be used: {reason}"

"""The file that says what a data set's columns are."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from deid_engine.exemptions import compile_pattern
from scrubgate.policy import Closed

REGIMES = ("source_native", "heuristic", "llm_zero_shot", "synthetic", "verified_join", "human_annotated")
CONTEXT_WINDOWS = (4096, 16384, 32768, 65536, 131072)


def _listed(value: Any) -> Any:
    """One name need not be written as a list."""
    return ([value] if value else []) if isinstance(value, str) else value


def _by_name(value: Any) -> Any:
    """Columns without settings may be written as a list, or with nothing after the colon."""
    value = _listed(value)
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return {name: {} for name in value}
    return {name: each or {} for name, each in value.items()} if isinstance(value, dict) else value


def _checked_pattern(pattern: str) -> str:
    if compile_pattern(pattern).fullmatch(""):
        raise ValueError("the pattern matches empty text")
    return pattern


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Pattern = Annotated[str, AfterValidator(_checked_pattern)]


class Label(Closed):
    provenance: Name | None = None  # The column that gives each row's regime.
    regime: Name | None = None  # Or one regime for every row.

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.provenance and self.regime:
            raise ValueError("give `provenance` or `regime`, not both")
        return self


class Spans(Label):
    """The keys inside one span, or its positions if a span is a list."""

    start: Name = "start"
    end: Name | None = None  # `end`, or else the length of the quoted text.
    quote: Name | None = None
    kind: Name | None = None
    whole_words: bool = False


class Identifiers(Closed):
    check: bool = True
    keep: Annotated[tuple[Pattern, ...], BeforeValidator(_listed)] = ()
    skip: Names = ()
    surrogates: bool = False


class Columns(Closed):
    version: Annotated[int, Field(ge=1, le=1)] = 1
    text: Name
    file_name: Name
    source: Name | None = None
    id: Name | None = None
    content_hash: Name | None = None
    blind: Names = ()
    labels: Annotated[dict[Name, Label], BeforeValidator(_by_name)] = Field(default_factory=dict)
    spans: Annotated[dict[Name, Spans], BeforeValidator(_by_name)] = Field(default_factory=dict)
    counts: dict[Name, Name] = Field(default_factory=dict)
    regimes: Names = REGIMES
    split: Name | None = None
    split_by_file: bool = False
    split_rule: Literal["md5"] | None = None
    test_split: Name = "test"
    thread: Name | None = None
    keep_together: bool = False
    near_duplicates: Annotated[float, Field(ge=0.5, le=1)] = 0.8
    strata: Names = ()
    context_windows: Annotated[
        tuple[Annotated[int, Field(gt=0)], ...], BeforeValidator(_listed), Field(min_length=1)
    ] = CONTEXT_WINDOWS
    identifiers: Identifiers = Identifiers()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.text == self.file_name:
            raise ValueError("`text` and `file_name` name the same column")
        if self.split and self.split_by_file:
            raise ValueError("give `split` or `split_by_file`, not both")
        if self.keep_together and not self.follows_the_rule:
            raise ValueError(
                "`keep_together` shapes the MD5 split, so it cannot change the one that is given"
            )
        if twice := sorted(self.labels.keys() & self.spans.keys()):
            raise ValueError(f"`{twice[0]}` is under both `labels` and `spans`")
        for count, label in self.counts.items():
            if label not in self.answers:
                raise ValueError(f"`{count}` counts `{label}`, which is under neither `labels` nor `spans`")
        for name, label_settings in self.answers.items():
            if label_settings.regime and label_settings.regime not in self.regimes:
                raise ValueError(f"the regime of `{name}` must be one of {', '.join(self.regimes)}")
        return self

    @property
    def answers(self) -> dict[str, Label]:
        """Everything that a model is to predict."""
        return {**self.labels, **self.spans}

    @property
    def states_its_split(self) -> bool:
        return bool(self.split or self.split_by_file)

    @property
    def follows_the_rule(self) -> bool:
        return bool(self.split_rule) or not self.states_its_split

    @property
    def named(self) -> frozenset[str]:
        """The columns that are read as one value each."""
        single = (self.text, self.file_name, self.source, self.id, self.content_hash, self.split, self.thread)
        origins = (each.provenance for each in self.answers.values())
        return frozenset(filter(None, (*single, *origins, *self.answers, *self.counts, *self.strata)))


KEYS = [key for model in (Columns, Spans, Identifiers) for key in model.model_fields]

"""Has the models read passages: the small one nearly all of it, the large ones what it cannot settle."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from deid_engine.ensemble import (
    REVIEW_FLOOR,
    Span,
    Stretch,
    is_accepted,
    is_covered,
    span_of,
    unite,
)
from deid_engine.guesses import cascade
from deid_engine.guesses.blocks import Block, blocks_of
from deid_engine.guesses.hits import Judge
from deid_engine.guesses.languages import has_another_script
from deid_engine.guesses.prompts import header_of, prompt_for
from deid_engine.guesses.skimming import skimmed
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.passage import RUNNING_TEXT_ROLES, Passage, Role

Model = Callable[[Sequence[str]], list[list[Hit]]]

_DIGIT = re.compile(r"\d")
_LOG_LINES_REMEMBERED = 1 << 16


class DetectorFailed(Exception):
    """A model raised an error under a profile with no fallback. The message is its alias."""


@dataclass(repr=False)
class Reading:
    hits: list[list[Hit]]
    read: list[list[Stretch]]  # Who had the last word on which part of each passage.
    failed: set[Detector] = field(default_factory=set)
    # Characters by language, for each passage that has running text.
    languages: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


@dataclass(repr=False)
class _Task:
    number: int  # Of its passage.
    judge: Judge
    block: Block
    language: str
    prompt: str  # Ends with a text as long as the block's.
    doubts: list[Hit] | None = None  # On the prompt. None where all of it is in doubt.

    def on_the_passage(self, hit: Hit, offset: int = 0) -> Iterator[Hit]:
        shift = offset + len(self.block.text) - len(self.prompt)
        if hit.end + shift > 0:
            start, end = self.block.source_of(max(0, hit.start + shift), hit.end + shift)
            yield from self.judge.believed(hit._replace(start=start, end=end), self.language)

    def stretch(self, start: int, end: int, model: Detector) -> Stretch:
        shift = len(self.block.text) - len(self.prompt)
        return Stretch(*self.block.source_of(max(0, start + shift), max(1, end + shift)), model)


@dataclass(repr=False, kw_only=True)
class Reader:
    models: Mapping[Detector, Model]
    language_of: Callable[[str], str | None]  # None where a text is too short to tell.
    kept_kinds: Collection[Kind]
    full_read: bool
    fallback_allowed: bool
    _log_lines: dict[str, str] = field(default_factory=dict)

    def read(self, passages: Sequence[Passage], certain: Sequence[Sequence[Hit]]) -> Reading:
        """`certain` is what the rules found in each passage: no doubt about that is worth settling."""
        reading = Reading([[] for _ in passages], [[] for _ in passages])
        tasks = list(self._tasks(passages, reading))
        large = [alias for alias in cascade.LARGE_MODELS if alias in self.models]
        prompts = [self._for_the_small_model(task, passages[task.number].role) for task in tasks]
        if (found := self._ask(Detector.SMALL_MODEL, prompts, reading)) is not None:
            for task, hits in zip(tasks, found, strict=True):
                noted = (hit for hit in hits if hit.score >= REVIEW_FLOOR)
                reading.hits[task.number] += (each for hit in noted for each in task.on_the_passage(hit))
                if not large:
                    reading.read[task.number].append(task.stretch(0, len(task.prompt), Detector.SMALL_MODEL))
            if large and not self.full_read:
                self._note_doubts(tasks, found, list(map(self._settled, passages, certain, reading.hits)))
        for alias in large:
            self._settle(alias, tasks, reading)
        for task in tasks:
            if task.language != "en":
                reading.hits[task.number] += task.judge.titled_names(
                    *task.block.source_of(0, len(task.block.text)), task.language
                )
        for passage, guessed, by_rules in zip(passages, reading.hits, certain, strict=True):
            guessed += Judge(passage).implied_by_layout([*by_rules, *guessed])
        return reading

    def _tasks(self, passages: Sequence[Passage], reading: Reading) -> Iterator[_Task]:
        """A block that is too short to tell takes the language of its text, or else of its column."""
        languages = [
            self.language_of(each.text) if each.role in RUNNING_TEXT_ROLES else None for each in passages
        ]
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for passage, code in zip(passages, languages, strict=True):
            if code and passage.path:
                votes[passage.path][code] += 1
        usual = {path: each.most_common(1)[0][0] for path, each in votes.items()}
        for number, (passage, around) in enumerate(zip(passages, languages, strict=True)):
            judge, header = Judge(passage), header_of(passage)
            for block in blocks_of(passage.text, passage.role):
                if passage.role in RUNNING_TEXT_ROLES:
                    code = self.language_of(block.text) or around or usual.get(passage.path)
                    reading.languages[number].update({code: len(block.text)} if code else {})
                else:  # A program's words are in no dictionary.
                    code = None if block.text.isascii() else self.language_of(block.text)
                text = self._first_like(block.text) if passage.role is Role.LOG else block.text
                yield _Task(
                    number, judge, block, code or "en", header + prompt_for(text, passage.role, code or "en")
                )
                header = ""

    def _for_the_small_model(self, task: _Task, role: Role) -> str:
        may_skim = task.language == "en" and role in RUNNING_TEXT_ROLES and not self.full_read
        return skimmed(task.prompt) if may_skim else task.prompt

    def _first_like(self, line: str) -> str:
        """Lines of a log that differ only in their digits are read once."""
        if len(self._log_lines) > _LOG_LINES_REMEMBERED:
            self._log_lines.clear()
        return self._log_lines.setdefault(_DIGIT.sub("0", line), line)

    def _note_doubts(self, tasks: list[_Task], found: list[list[Hit]], settled: list[list[Span]]) -> None:
        going = (Hit(span.start, span.end, span.kind, span.value) for spans in settled for span in spans)
        repeats = cascade.Repeats(going)
        for task, hits in zip(tasks, found, strict=True):
            # Even one name in another script is past the small model.
            if task.language == "en" and not has_another_script(task.prompt):
                task.doubts = [
                    hit
                    for hit in hits
                    if self._is_open(hit, task, settled[task.number]) and repeats.is_new(hit)
                ]

    def _settled(self, passage: Passage, certain: Sequence[Hit], guessed: list[Hit]) -> list[Span]:
        """What goes whatever the large models say."""
        going = [*certain, *(hit for hit in guessed if is_accepted(hit) and hit.kind not in self.kept_kinds)]
        return unite(passage.text, list(map(span_of, [*going, *Judge(passage).implied_by_layout(going)])))

    def _is_open(self, hit: Hit, task: _Task, settled: Sequence[Span]) -> bool:
        if hit.kind in self.kept_kinds or not cascade.is_worth_asking_about(hit):
            return False
        if is_accepted(hit) and (hit.kind is not Kind.NAME or any(task.on_the_passage(hit))):
            return False
        # What no model would be believed about is not worth asking.
        at_best = hit._replace(score=1.0, detector=Detector.SPAN_MODEL)
        return any(not is_covered(settled, each.start, each.end) for each in task.on_the_passage(at_best))

    def _settle(self, alias: Detector, tasks: Sequence[_Task], reading: Reading) -> None:
        stretches = [
            (task, start, end)
            for task in tasks
            for start, end in (
                [(0, len(task.prompt))]
                if task.doubts is None
                else cascade.stretches_for(alias, task.prompt, task.doubts)
            )
        ]
        found = self._ask(alias, [task.prompt[start:end] for task, start, end in stretches], reading)
        for (task, start, end), hits in zip(stretches, found or (), strict=False):
            reading.hits[task.number] += (each for hit in hits for each in task.on_the_passage(hit, start))
            reading.read[task.number].append(task.stretch(start, end, alias))

    def _ask(self, alias: Detector, prompts: list[str], reading: Reading) -> list[list[Hit]] | None:
        if alias not in self.models:
            return None
        try:
            found = self.models[alias](prompts)
            if len(found) != len(prompts):
                raise ValueError
        except Exception:
            if not self.fallback_allowed:
                raise DetectorFailed(alias) from None
            reading.failed.add(alias)
            return None
        return found

"""Has the large models read the texts. Their answers are kept on disk, since this is the slowest step."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from deid_engine.guesses import as_names_are_written
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from scrubgate import model_store
from scrubgate.detector.models import load
from training.texts import Text

_TEACHERS = (Detector.NAME_MODEL, Detector.SPAN_MODEL)
_TEXTS_AT_ONCE = 200


def hits_in(texts: Sequence[Text], work: Path) -> list[list[Hit]]:
    """Both models' hits on each text, weak ones included."""
    prompts = [as_names_are_written(each.text) if each.language == "en" else each.text for each in texts]
    by_teacher = [_read(teacher, prompts, work) for teacher in _TEACHERS]
    return [first + second for first, second in zip(*by_teacher, strict=True)]


def _read(teacher: Detector, prompts: Sequence[str], work: Path) -> list[list[Hit]]:
    path = work / f"{teacher}-{model_store.LOCKED[teacher].digest[:12]}.jsonl"
    path.touch()
    answers = dict(map(json.loads, path.read_text().splitlines()))
    if unread := [prompt for prompt in prompts if _key(prompt) not in answers]:
        model = load(model_store.default_folder(), teacher)
        for start in range(0, len(unread), _TEXTS_AT_ONCE):
            batch = unread[start : start + _TEXTS_AT_ONCE]
            new = {
                _key(prompt): [(hit.start, hit.end, hit.kind, round(hit.score, 3)) for hit in hits]
                for prompt, hits in zip(batch, model.find(batch), strict=True)
            }
            answers |= new
            with path.open("a") as kept:
                kept.writelines(json.dumps(answer) + "\n" for answer in new.items())
            print(f"{teacher}: {start + len(batch)} of {len(unread)} texts", flush=True)
    return [
        [
            Hit(start, end, Kind(kind), prompt[start:end], teacher, score)
            for start, end, kind, score in answers[_key(prompt)]
        ]
        for prompt in prompts
    ]


def _key(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:24]

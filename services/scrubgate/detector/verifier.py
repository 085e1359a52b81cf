"""An operator's own token classifier, for a second opinion on shipped text. It never removes anything."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from scrubgate import model_store
from scrubgate.model_store import LockedFile, ModelError

FOLDER, SETTINGS = "verifier-a", "verifier.json"
_THRESHOLD = 0.5


class Verifier:
    def __init__(self, home: Path) -> None:
        """Raises `ModelError` unless the folder holds just the files that its settings pin."""
        try:
            settings = json.loads((home / SETTINGS).read_bytes())
            self._kinds = {label: Kind(kind) for label, kind in settings["labels"].items()}
            pins = [LockedFile(name, 0, sha256.lower()) for name, sha256 in settings["sha256"].items()]
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise ModelError(
                f"{home / SETTINGS} must map `labels` to kinds, and give each file's `sha256`."
            ) from None
        present = {each.name for each in home.iterdir() if each.is_file() and not each.name.startswith(".")}
        if unpinned := sorted(present - {SETTINGS, *(pin.name for pin in pins)}):
            raise ModelError(f"{home / unpinned[0]} is not pinned in {SETTINGS}: add its hash, or remove it.")
        self.digest = model_store.verified(home, pins, "put the pinned one in its place")
        from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

        try:
            self._classify: Callable[[str], list[dict[str, Any]]] = pipeline(
                "token-classification",
                model=AutoModelForTokenClassification.from_pretrained(home, use_safetensors=True),
                tokenizer=AutoTokenizer.from_pretrained(home),
                aggregation_strategy="simple",
            )
        except (OSError, ValueError):
            raise ModelError(f"{home} is not a token classifier with safetensors weights.") from None

    def find(self, texts: Sequence[str]) -> list[list[Hit]]:
        return [
            [
                Hit(each["start"], each["end"], kind, text[each["start"] : each["end"]])
                for each in self._classify(text)
                if (kind := self._kinds.get(each["entity_group"]))
                and each["score"] >= _THRESHOLD
                and text[each["start"] : each["end"]].strip()
            ]
            for text in texts
        ]

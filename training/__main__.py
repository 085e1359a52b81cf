"""Rebuilds the small model in the package, and pins it. See docs/small-model.md."""

import argparse
import hashlib
import json
import random
import shutil
from pathlib import Path

from huggingface_hub import snapshot_download

from scrubgate import model_store
from scrubgate.detector.models.small import NETWORK_FILE, VOCABULARY_FILE, Encoder
from training import export, fit, labels, teachers, texts, windows
from training.inventions import Inventor

_BASE, _BASE_REVISION, _HEADS = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    12,
)
_PASSES = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("train", type=Path, help="the folder of <genre>.jsonl.gz files")
    parser.add_argument("held_out", type=Path, help="the benchmark's text, which must not be learned")
    parser.add_argument(
        "--work", type=Path, default=Path("build/training"), help="keeps the teachers' answers"
    )
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    model_store.fetch(model_store.default_folder(), model_store.TEXT_MODELS)
    wanted = ["config.json", "model.safetensors", VOCABULARY_FILE]
    base = Path(snapshot_download(_BASE, revision=_BASE_REVISION, allow_patterns=wanted))

    sources = texts.selected(arguments.train, arguments.held_out)
    guessed = teachers.hits_in(sources, arguments.work)
    examples = [
        (labels.labelled(each, hits), each.language) for each, hits in zip(sources, guessed, strict=True)
    ]
    encoder, inventor = Encoder(base / VOCABULARY_FILE), Inventor(random.Random(arguments.seed))
    passes = [windows.one_pass(examples, encoder, inventor) for _ in range(_PASSES)]
    print(
        f"{sum(len(tokens) for each in passes for tokens, _ in each)} tokens of {len(sources)} texts",
        flush=True,
    )
    weights = fit.fitted(base, encoder, passes, arguments.seed)

    home = model_store.SMALL_HOME
    (home / NETWORK_FILE).write_bytes(export.exported(weights, fit.LAYERS, _HEADS))
    shutil.copyfile(base / VOCABULARY_FILE, home / VOCABULARY_FILE)
    contents = {name: (home / name).read_bytes() for name in (NETWORK_FILE, VOCABULARY_FILE)}
    pins = {
        name: {"size": len(each), "sha256": hashlib.sha256(each).hexdigest()}
        for name, each in contents.items()
    }
    (home / model_store.SMALL_PINS).write_text(json.dumps(pins, indent=2) + "\n")


if __name__ == "__main__":
    main()

"""The speech model, which the media service and the re-check each run on their own."""

import os
from pathlib import Path

from scrubgate import model_store

ALIAS = "speech"


def use_models_in(folder: Path | None) -> list[Path]:
    """Set where this process and its children find the model. Gives what they must be able to read."""
    folder = folder or model_store.default_folder()
    os.environ["SCRUBGATE_MODELS"] = str(folder)
    # File by file as well, since each may be a link into a shared cache.
    return [folder / ALIAS, *(folder / ALIAS / file.name for file in model_store.LOCKED[ALIAS].files)]

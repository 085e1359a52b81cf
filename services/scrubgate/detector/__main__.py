import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from deid_engine.hits import Detector
from scrubgate.detector import verifier
from scrubgate.model_store import ModelError, file_names
from scrubgate.sandbox.crew import Crew
from scrubgate.sandbox.process import cores, enter, refuse_to_start

if TYPE_CHECKING:
    from scrubgate.detector.models import Model

# More would wait for the service itself, which learns and seeks the known values.
_LARGEST_CREW = 8


def main(home: Path, model_folder: Path, aliases: list[str]) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy has only small arrays here, and idle threads spin.
    gpus = list(Path("/dev").glob("nvidia*"))
    # File by file, since each may be a link into a shared cache.
    model_files = [model_folder / name for name in file_names(aliases)]
    of_gpus = [Path("/proc"), Path("/sys")] if gpus else []
    enter(home, read=[model_folder, *model_files, *of_gpus], write=gpus)
    # The models keep every core busy by themselves.
    crew = None if aliases else _crew()
    from deid_engine.guesses.languages import language_of
    from scrubgate.detector.service import serve

    try:
        models = {Detector(alias): _load(model_folder, alias) for alias in aliases}
        # Only beside other models: a job with rules alone is meant to start at once.
        is_there = bool(aliases) and (model_folder / verifier.FOLDER).is_dir()
        second_opinion = verifier.Verifier(model_folder / verifier.FOLDER) if is_there else None
    except ModelError as error:
        refuse_to_start(str(error))
    serve(
        home,
        {alias: model.find for alias, model in models.items()},
        {alias: model.digest for alias, model in models.items()},
        language_of,
        crew,
        second_opinion,
    )


def _load(folder: Path, alias: str) -> "Model":
    from scrubgate.detector.models import load  # A job with no model is spared the import.

    return load(folder, alias)


def _crew() -> Crew | None:
    from deid_engine.passage import Passage
    from deid_engine.survey import Settings, Survey
    from scrubgate.detector.chores import answer
    from scrubgate.sandbox import specimen

    # What this compiles is compiled once for all.
    Survey(Settings(), {}, lambda text: None).examine([[Passage(specimen.CONTENT.decode())]])
    size = cores(_LARGEST_CREW)
    return Crew(size, answer) if size > 1 else None


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])

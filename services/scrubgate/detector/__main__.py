import sys
from pathlib import Path

from deid_engine.hits import Detector
from scrubgate.sandbox.process import enter


def main(home: Path, model_folder: Path, aliases: list[str]) -> None:
    gpus = list(Path("/dev").glob("nvidia*"))
    enter(home, read=[model_folder, *([Path("/proc"), Path("/sys")] if gpus else [])], write=gpus)
    from scrubgate.detector.cache import cached
    from scrubgate.detector.language import language_identifier
    from scrubgate.detector.models import load
    from scrubgate.detector.service import serve

    models = {Detector(alias): load(model_folder, alias) for alias in aliases}
    serve(
        home,
        {alias: cached(model.find) for alias, model in models.items()},
        {alias: model.digest for alias, model in models.items()},
        language_identifier(),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])

"""Downloads one split of a Hugging Face data set, at a commit. Nothing here opens what it downloads."""

import re
from pathlib import Path, PurePosixPath

from scrubgate.corpus.preparing.reading import Progress, Source
from scrubgate.corpus.preparing.schemas import Provenance
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.mail_rows import SourceKind

_EXTENSIONS = {SourceKind.PARQUET: r"\.parquet", SourceKind.JSONL: r"\.jsonl(?:\.gz)?"}


def require_pin(provenance: Provenance) -> None:
    if not provenance["dataset"]:
        raise UsageProblem("Give a source: --input-jsonl, --input-parquet, --input-mail or --dataset.")
    if not re.fullmatch("[0-9a-f]{40}", provenance["revision"] or ""):
        raise UsageProblem("A branch or a tag can move: give --dataset-revision as a commit's 40 hex digits.")
    if not (provenance["expected_rows"] or provenance["max_rows"]):
        raise UsageProblem(
            "Give --expected-rows, the rows in that split, so that a short download is noticed."
        )


def download(provenance: Provenance, folder: Path, progress: Progress) -> Source:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    dataset, revision = provenance["dataset"] or "", provenance["revision"]
    progress("Downloading", 0, 0)
    disable_progress_bars()
    try:
        names = HfApi().list_repo_files(dataset, repo_type="dataset", revision=revision)
        kind, shards = _shards(names, provenance["split"] or "")
        for name in shards:
            hf_hub_download(dataset, name, repo_type="dataset", revision=revision, local_dir=folder)
    except JobFailure:
        raise
    except Exception as error:  # The hub client lets through the errors of several transports.
        raise JobFailure(
            f"Cannot download {dataset} ({type(error).__name__}): check its name and revision, "
            "the connection to Hugging Face, and HF_TOKEN if it is private."
        ) from None
    return Source(kind, folder)


def _shards(names: list[str], split: str) -> tuple[SourceKind, list[str]]:
    """As the hub lays them out: `data/train-00000-of-00003.parquet`, `train/0000.parquet`, `train.jsonl`."""
    for kind, extension in _EXTENSIONS.items():
        pattern = re.compile(rf"(?<![^/]){re.escape(split)}(?:[-_]\d[^/]*|/[^/]+)?{extension}\Z")
        shards = [name for name in names if pattern.search(name)]
        if len({PurePosixPath(name).parent for name in shards}) > 1:
            raise JobFailure(
                f"The data set has a split `{split}` in several folders: download the one that you mean, "
                f"and give it as --input-{kind}."
            )
        if shards:
            return kind, shards
    raise JobFailure(
        f"The data set has no Parquet or JSONL files for a split `{split}`: check --dataset-split."
    )

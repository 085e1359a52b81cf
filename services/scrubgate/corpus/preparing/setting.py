"""What a run's records depend on, apart from its source."""

import functools
import hashlib
import json
import platform
import re
import unicodedata
from pathlib import Path

import scrubgate
from scrubgate.corpus.preparing import cleaning, dates, features, mailboxes, segments
from scrubgate.corpus.preparing.digests import digest_of
from scrubgate.corpus.preparing.schemas import LABEL, Environment, Policies, Provenance
from scrubgate.errors import UsageProblem

_CODE = ("mail_rows.py", "corpus/preparing/*.py", "parser/corpus/*.py", "parser/formats/ma*/*.py")
_KNOWN_ROWS = {("corbt/enron-emails", "cfc06c758093d90993abce1a43668fb7357258a6", "train"): 517_401}


def provenance_of(
    dataset: str | None,
    revision: str | None,
    split: str | None,
    expected_rows: int | None,
    max_rows: int | None,
) -> Provenance:
    for flag, label in (("--dataset", dataset), ("--dataset-revision", revision), ("--dataset-split", split)):
        if label is not None and not re.fullmatch(LABEL, label):
            raise UsageProblem(
                f"{flag} goes into the public manifest, so it must be a name such as `team/mail-2`: "
                "letters, digits and `._+-`, at most 96 on each side of one slash."
            )
    if max_rows and expected_rows:
        raise UsageProblem(
            "--max-rows reads only a part of the source, so it cannot go with --expected-rows."
        )
    known = None if max_rows else _KNOWN_ROWS.get((dataset or "", revision or "", split or "train"))
    if known and expected_rows not in (None, known):
        raise UsageProblem(f"That revision of {dataset} has {known:,} rows: leave out --expected-rows.")
    return Provenance(
        dataset=dataset,
        revision=revision,
        split=split,
        expected_rows=known or expected_rows,
        max_rows=max_rows,
    )


def policies() -> Policies:
    return Policies(
        cleaning_sha256=digest_of("policy", json.dumps([cleaning.POLICY, segments.POLICY])),
        date_sha256=digest_of("policy", json.dumps(dates.POLICY)),
        grouping_sha256=digest_of("policy", json.dumps([features.POLICY, mailboxes.POLICY])),
    )


@functools.cache
def environment() -> Environment:
    """Its code is only what shapes a record, so that installing another library changes no manifest."""
    package, code = Path(scrubgate.__path__[0]), hashlib.sha256()
    for path in sorted(path for pattern in _CODE for path in package.glob(pattern)):
        code.update(bytes(path.relative_to(package)) + hashlib.sha256(path.read_bytes()).digest())
    return Environment(
        release=scrubgate.__version__,
        code_sha256=code.hexdigest(),
        python_implementation=platform.python_implementation(),
        python_version=platform.python_version(),
        unicode_version=unicodedata.unidata_version,
    )

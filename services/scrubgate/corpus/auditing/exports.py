"""Writes the two configurations as JSONL and Parquet: sorted by id, all text, the same bytes each time."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from scrubgate.corpus.auditing.fields import Fields
from scrubgate.corpus.auditing.grouping import Grouping, normalized
from scrubgate.corpus.auditing.layouts import BLIND, EXPORT_FILE, EXPORT_VERSION, FORMATS, GROUND_TRUTH
from scrubgate.corpus.auditing.records import Records, sha256_of
from scrubgate.corpus.lines import json_line

_BYTES_IN_A_ROW_GROUP = 8 << 20


class _Files:
    """One split of one configuration, in both formats."""

    def __init__(self, folder: Path, name: str, first: dict[str, Any], closing: ExitStack) -> None:
        jsonl, parquet = (folder / each / f"{name}.{each}" for each in FORMATS)
        for path in (jsonl, parquet):
            path.parent.mkdir(parents=True, exist_ok=True)
        self._schema = pa.Table.from_pylist([first]).schema
        self._jsonl = closing.enter_context(jsonl.open("wb"))
        self._parquet = closing.enter_context(pq.ParquetWriter(parquet, self._schema, compression="zstd"))
        self._waiting: list[dict[str, Any]] = []
        self._waiting_bytes = 0
        closing.callback(self._flush)

    def add(self, row: dict[str, Any]) -> None:
        self._waiting_bytes += self._jsonl.write(json_line(row))
        self._waiting.append(row)
        if self._waiting_bytes >= _BYTES_IN_A_ROW_GROUP:
            self._flush()

    def _flush(self) -> None:
        if self._waiting:
            self._parquet.write_table(pa.Table.from_pylist(self._waiting, self._schema))
        self._waiting, self._waiting_bytes = [], 0


def export(records: Records, grouping: Grouping, folder: Path) -> None:
    columns = records.columns
    blind_keys = sorted(records.blind_columns - {columns.text, columns.file_name})
    truth_keys = sorted(records.truth_columns - {columns.text, columns.file_name, columns.source})
    files: dict[str, _Files] = {}
    with ExitStack() as closing:
        for row, record in enumerate(records):
            text, split = record.fields.get(columns.text, ""), grouping.splits[row]
            identity = {"id": record.id, "file_name": record.fields[columns.file_name]}
            blind = identity | {"text": text} | _metadata(record.blind_fields, blind_keys)
            truth = {
                **identity,
                "source": record.fields.get(columns.source or "", ""),
                "split": split,
                "group": grouping.id_of(grouping.groups[row]),
                "content_sha256": sha256_of(text),
                "normalized_sha256": sha256_of(normalized(text)),
                **_metadata(record.truth.fields, truth_keys),
            }
            for name, content in ((f"{BLIND}/{split}", blind), (f"{GROUND_TRUTH}/{split}", truth)):
                if name not in files:
                    files[name] = _Files(folder, name, content, closing)
                files[name].add(content)
    stored = {"version": EXPORT_VERSION, "columns": columns.model_dump(mode="json")}
    for each in FORMATS:
        (folder / each / EXPORT_FILE).write_text(json.dumps(stored, indent=2, sort_keys=True) + "\n")


def _metadata(fields: Fields, keys: list[str]) -> dict[str, Any]:
    # Parquet has no struct without fields.
    return {"metadata": {key: fields.get(key, "") for key in keys}} if keys else {}

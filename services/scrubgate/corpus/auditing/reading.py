"""Reads the rows of a JSONL or Parquet file, or of a folder of them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from scrubgate.claim import without_repeats
from scrubgate.corpus.lines import UnreadableLines, read_lines
from scrubgate.errors import UsageProblem

MOST_ROWS = 2_000_000
_LONGEST_LINE = 32 << 20
_BYTES_IN_A_BATCH = 8 << 20
_ENDINGS = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz", ".parquet")
_SPLIT_IN_A_PATH = re.compile("(?<![a-z])(train|test|validation|valid|val|dev)(?![a-z])")


class Place(NamedTuple):
    file: str
    row: int  # The line, in JSONL.

    def __str__(self) -> str:
        return f"Row {self.row:,} of {self.file}"

    @property
    def split(self) -> str:
        names = _SPLIT_IN_A_PATH.findall(self.file.lower())
        if not names:
            raise UsageProblem(
                f"`split_by_file` needs train, test, validation or dev in the path of {self.file}."
            )
        return str(names[-1])


class Table:
    def __init__(self, path: Path, shown_from: Path | None = None) -> None:
        if not path.exists():
            raise UsageProblem(f"{path} does not exist.")
        self.path = path
        self._shown_from = shown_from or (path if path.is_dir() else path.parent)
        self.files = _files_in(path) if path.is_dir() else [path]
        if not self.files:
            raise UsageProblem(f"{path} holds no .jsonl, .jsonl.gz or .parquet file.")
        if not all(file.is_file() for file in self.files):
            raise UsageProblem(f"{path} is read twice, so it must be a file and not a pipe.")

    def refuse_too_many_rows(self) -> None:
        rows = 0
        for file in self.files:
            with _explained(file):
                if _is_parquet(file):
                    rows += pq.read_metadata(file).num_rows
                else:
                    rows += sum(
                        1 for _ in zip(read_lines(file, _LONGEST_LINE), range(MOST_ROWS + 1), strict=False)
                    )
            if rows > MOST_ROWS:
                raise UsageProblem(f"{self.path} has more than {MOST_ROWS:,} rows: audit it in parts.")

    def rows(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        for file in self.files:
            name = file.relative_to(self._shown_from).as_posix().encode(errors="replace").decode()
            with _explained(file):
                if _is_parquet(file):
                    for number, row in enumerate(_parquet_rows(file), 1):
                        yield Place(name, number), row
                else:
                    for number, line in read_lines(file, _LONGEST_LINE):
                        yield (place := Place(name, number)), _decoded(line, place)


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.name.lower().endswith(_ENDINGS)
        and not file.is_dir()
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
    )


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) == b"PAR1" or file.suffix.lower() == ".parquet"


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    """A library's message may quote the file."""
    try:
        yield
    except UnreadableLines as error:
        raise UsageProblem(str(error)) from None
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise UsageProblem(f"Cannot read {file} ({reason}).") from None


def _parquet_rows(file: Path) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as parquet:
        # pandas stores a row's number, which would make an export depend on the order of the rows.
        numbering = [name for name in parquet.schema_arrow.names if name.startswith("__index_level_")]
        for index in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(index)
            size = min(1024, 1 + _BYTES_IN_A_BATCH * group.num_rows // (group.total_byte_size + 1))
            for batch in parquet.iter_batches(size, row_groups=[index], use_threads=False):
                yield from _with_times_as_text(batch.drop_columns(numbering)).to_pylist(
                    maps_as_pydicts="strict"
                )


def _with_times_as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Python's own times cannot hold the nanoseconds that pandas writes."""
    for index, column in enumerate(batch.schema):
        if pa.types.is_temporal(column.type):
            batch = batch.set_column(index, column.name, batch[index].cast(pa.string()))
    return batch


def _decoded(line: bytes | None, place: Place) -> dict[str, Any]:
    if line is None:
        raise UsageProblem(f"{place} is longer than {_LONGEST_LINE >> 20} MiB.")
    try:
        row = json.loads(line.decode(), object_pairs_hook=without_repeats)
    except UnicodeDecodeError:
        raise UsageProblem(f"{place} is not UTF-8 text: save the file as UTF-8.") from None
    except KeyError:
        raise UsageProblem(f"{place} has the same key twice.") from None
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise UsageProblem(f"{place} is not a JSON object: {_advice(line)}.")
    return row


def _advice(line: bytes) -> str:
    if b"\0" in line:
        return "the file is neither Parquet nor UTF-8 text"
    if line.startswith(b"["):
        return "write the items of the array one to a line"
    if b"}\r{" in line:
        return "end each line with a line feed, not a carriage return alone"
    return "JSONL has one whole object on each line"

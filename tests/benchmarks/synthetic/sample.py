"""One file of the corpus."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.synthetic import marks, readers


@dataclass(frozen=True)
class Sample:
    modality: str
    extension: str
    script: str  # All that the file says, with its values marked.
    write: Callable[[Path], object] | None = None  # None: the file is the script.
    left_in: Callable[[Path], list[marks.Value]] | None = None  # None: the values are looked for in its text.
    ships_as: str = ""  # The extension of a file that is converted.

    @property
    def values(self):
        return marks.values_of(self.script)

    def save(self, path):
        if self.write:
            self.write(path)
        else:
            path.write_bytes(marks.plain(self.script).encode())

    def survivors(self, path):
        if self.left_in:
            return self.left_in(path)
        text = readers.everything(path)
        return [value for value in self.values if readers.shows(text, value)]


def built(modality, extension, build, *texts, **options):
    """`build` makes the file's bytes from `texts`, which are marked strings or lists of them."""

    def write(path):
        path.write_bytes(build(*_unmarked(texts)))

    return Sample(modality, extension, script_of(texts), write, **options)


def script_of(texts):
    return texts if isinstance(texts, str) else "\n".join(map(script_of, texts))


def _unmarked(texts):
    return marks.plain(texts) if isinstance(texts, str) else [_unmarked(each) for each in texts]

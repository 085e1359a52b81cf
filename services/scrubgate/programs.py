"""The system programs that some formats need, as the services find them and as `doctor` names them."""

import shutil
from pathlib import Path
from typing import NamedTuple

# Where distributions put LibreOffice's settings and data, and the fonts by which it lays out a page.
_LIBREOFFICE_DATA = (
    *("/etc/libreoffice", "/usr/share/libreoffice", "/usr/share/liblangtag"),
    *("/etc/fonts", "/usr/share/fontconfig", "/usr/share/fonts", "/var/cache/fontconfig"),
)
# Debian and Ubuntu, their older releases, Fedora, Arch and Alpine, and a build from source.
_TESSDATA = (
    *("/usr/share/tesseract-ocr/5/tessdata", "/usr/share/tesseract-ocr/4.00/tessdata"),
    *("/usr/share/tesseract/tessdata", "/usr/share/tessdata", "/usr/local/share/tessdata"),
)

FONT_FOLDERS = (Path("/usr/share/fonts"),)


class Program(NamedTuple):
    name: str
    formats: str
    package: str  # Debian's and Ubuntu's.
    command: str
    part: str = ""  # A file beside the command, without which it does not open these formats.

    def find(self) -> Path | None:
        if not (found := shutil.which(self.command)):
            return None
        path = Path(found).resolve()
        return path if (path.parent / self.part).exists() else None


class Data(NamedTuple):
    """A system package of which only a file is needed."""

    name: str
    formats: str
    package: str
    file: str
    folders: tuple[str, ...]

    def find(self) -> Path | None:
        return next((path for folder in self.folders if (path := Path(folder, self.file)).is_file()), None)


WRITER = Program("LibreOffice Writer", "DOC and RTF", "libreoffice-writer", "soffice", "swriter")
CALC = Program("LibreOffice Calc", "XLS", "libreoffice-calc", "soffice", "scalc")
IMPRESS = Program("LibreOffice Impress", "PPT, EMF and WMF", "libreoffice-impress", "soffice", "simpress")
READPST = Program("readpst", "PST and OST", "pst-utils", "readpst")
# The engine itself comes inside tesserocr's wheel.
TESSERACT = Data(
    "Tesseract's English data", "pictures, scans and video", "tesseract-ocr-eng", "eng.traineddata", _TESSDATA
)
ALL = (WRITER, CALC, IMPRESS, READPST)


def tessdata_folder() -> Path | None:
    found = TESSERACT.find()
    return found.parent if found else None


def libreoffice_folders() -> list[Path]:
    """All that LibreOffice has to read."""
    command = WRITER.find() or CALC.find() or IMPRESS.find()
    return [command.parents[1], *map(Path, _LIBREOFFICE_DATA)] if command else []

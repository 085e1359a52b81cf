"""The system programs that some formats need, as the parser finds them and as `doctor` names them."""

import shutil
from pathlib import Path
from typing import NamedTuple

# Where distributions put LibreOffice's settings and data, and the fonts by which it lays out a page.
_LIBREOFFICE_DATA = (
    *("/etc/libreoffice", "/usr/share/libreoffice", "/usr/share/liblangtag"),
    *("/etc/fonts", "/usr/share/fontconfig", "/usr/share/fonts", "/var/cache/fontconfig"),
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


WRITER = Program("LibreOffice Writer", "DOC and RTF", "libreoffice-writer", "soffice", "swriter")
CALC = Program("LibreOffice Calc", "XLS", "libreoffice-calc", "soffice", "scalc")
IMPRESS = Program("LibreOffice Impress", "PPT", "libreoffice-impress", "soffice", "simpress")
READPST = Program("readpst", "PST and OST", "pst-utils", "readpst")
ALL = (WRITER, CALC, IMPRESS, READPST)


def libreoffice_folders() -> list[Path]:
    """All that LibreOffice has to read."""
    command = WRITER.find() or CALC.find() or IMPRESS.find()
    return [command.parents[1], *map(Path, _LIBREOFFICE_DATA)] if command else []

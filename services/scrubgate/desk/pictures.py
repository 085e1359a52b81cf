"""Has a cleaned picture or page drawn by a confined child, since the desk holds the deal's key."""

import os
import subprocess
import sys
import tempfile

from scrubgate.desk.sample import Entry, Queue
from scrubgate.errors import JobFailure
from scrubgate.launcher.process import inherited_environment
from scrubgate.storage import Place

_SECONDS = 60
_JPEG = b"\xff\xd8\xff"


def drawn(clean: Place, entry: Entry, page: int) -> tuple[int, bytes]:
    """How many pages it has, and this one as a JPEG."""
    failure = JobFailure("This picture cannot be drawn here: open the file in the copy.")
    if entry.queue is not Queue.PICTURE:
        raise failure
    with tempfile.TemporaryDirectory(prefix="scrubgate-desk-") as home:
        try:
            untrusted = subprocess.run(
                [sys.executable, "-P", "-m", "scrubgate.desk.drawing", home, entry.format, str(page)],
                input=entry.content or b"".join(clean.read(entry.path)),
                capture_output=True,
                env=inherited_environment() | {"SCRUBGATE_PARENT": str(os.getpid())},
                timeout=_SECONDS,
                start_new_session=True,
                check=True,
            ).stdout
        except (OSError, subprocess.SubprocessError):
            raise failure from None
    if not untrusted.startswith(_JPEG, 4):
        raise failure
    return int.from_bytes(untrusted[:4]), untrusted[4:]

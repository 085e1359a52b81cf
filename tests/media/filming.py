"""The video medium as the orchestrator drives it, with a pattern in the place of the detectors."""

import json
import re
import subprocess

from scrubgate.media import video
from scrubgate.media.medium import Edit, Marked
from scrubgate.v1.media_pb2 import MediaSettings

VALUES = re.compile(r"(?<=Name: )\w+ \w+|\S+@\S+|\(\d{3}\)\s?\d{3}-\d{4}|\d{3}-\d\d-\d{4}")


def cleaned(file, **settings):
    """The output of one round, and both readings."""
    settings = MediaSettings(format="video", **settings)
    first = video.read(file, settings)
    edits = [
        Edit(number, *found.span(), "[GONE]")
        for number, segment in enumerate(first.segments)
        for found in VALUES.finditer(segment.text)
    ]
    out = file.with_stem("clean-" + file.stem)
    again = video.clean(file, out, [Marked(json.loads(json.dumps(first.layout)), edits)], settings)
    return out, first, again


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout

"""A guard against hanging and swelling. It is no test of speed, so every cap is generous."""

import math
import resource
import signal
import time
from contextlib import contextmanager
from pathlib import Path


class OutOfTime(BaseException):
    """No `except Exception` in the code under test may take it."""


def _out_of_time(*_):
    raise OutOfTime


@contextmanager
def capped(cpu_seconds=30, more_bytes=1 << 30):
    """On top of what this process has used so far. Only soft limits move, so they can be put back."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    caps = {
        resource.RLIMIT_CPU: math.ceil(time.process_time() + cpu_seconds),
        resource.RLIMIT_AS: mapped + more_bytes,
    }
    before = {kind: resource.getrlimit(kind) for kind in caps}
    handler = signal.signal(signal.SIGXCPU, _out_of_time)
    try:
        for kind, cap in caps.items():
            resource.setrlimit(kind, (cap, before[kind][1]))
        yield
    finally:
        for kind, limits in before.items():
            resource.setrlimit(kind, limits)
        signal.signal(signal.SIGXCPU, handler)

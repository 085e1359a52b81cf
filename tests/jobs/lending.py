"""Most of a small job is the start of its services. So tests borrow the four that hold no key.

They are the real ones, confined as ever. Each job still starts its own orchestrator and signer.
"""

import contextlib
import fcntl
import functools
import os
import sys
from pathlib import Path

from scrubgate import model_store, speech
from scrubgate.launcher import process

# A user who changes one of these would get other workers.
_SETTINGS = ("PATH", "PYTHONPATH", "SCRUBGATE_MODELS")


class Lender(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self._environment = dict(os.environ)
        self._models = model_store.default_folder()

    def suits(self, environment):
        return all(environment.get(name) == self._environment.get(name) for name in _SETTINGS)

    @property
    def entry(self):
        """In place of `-m scrubgate`."""
        return ["-P", __file__, self.homes]

    @functools.cached_property
    def homes(self):
        # A confined service cannot read what comes later. Without it, only the tests of sound fail.
        with contextlib.suppress(model_store.ModelError):
            model_store.fetch(self._models, [speech.ALIAS])
        workers = {"parser": [], **{name: [self._models] for name in ("detector", "recheck", "media")}}
        return self.enter_context(process.launched(workers))


def borrowing(lent, launched=process.launched):
    """What takes the place of `process.launched`."""

    @contextlib.contextmanager
    def launched_with_lent_workers(services, **options):
        with contextlib.ExitStack() as stack:
            borrowed = {"parser", "recheck", "media"} & services.keys()
            has_only_rules = len(services.get("detector", ())) == 1
            if has_only_rules and _is_free(stack.enter_context((lent / "lock").open("w"))):
                borrowed.add("detector")
            own = {name: arguments for name, arguments in services.items() if name not in borrowed}
            homes = stack.enter_context(launched(own, **options))
            for name in borrowed:
                (homes / name).symlink_to(lent / name)
            yield homes

    return launched_with_lent_workers


def _is_free(lock):
    """The detector serves one job at a time."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


if __name__ == "__main__":
    from scrubgate.cli.main import main

    process.launched = borrowing(Path(sys.argv.pop(1)))
    main()

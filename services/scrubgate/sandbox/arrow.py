"""pyarrow inside a child's address space."""

import os


def keep_arrow_small() -> None:
    """Call it before the import. Arrow's own allocator, and a thread for each core, reserve gigabytes."""
    os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

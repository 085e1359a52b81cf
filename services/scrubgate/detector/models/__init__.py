"""The two token classifiers, behind one call: texts in, hits out."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from scrubgate import model_store
from scrubgate.detector.models.model import Model

__all__ = ["Model", "load"]


def load(folder: Path, alias: str) -> Model:
    """Load `folder/alias`, offline. Raises `ModelError` unless every file is the pinned one."""
    # Hashing and importing each take seconds, so they overlap. No file is parsed before it is verified.
    with ThreadPoolExecutor(1) as pool:
        verified = pool.submit(model_store.verify, folder, alias)
        from scrubgate.detector.models.bert import Bert
        from scrubgate.detector.models.compute import Compute
        from scrubgate.detector.models.privacy_filter import PrivacyFilter

    digest = verified.result()
    detector = Detector(alias)
    compute = Compute.best()
    home = folder / alias
    network = Bert(home, compute) if detector is Detector.NAME_MODEL else PrivacyFilter(home, compute)
    kinds = {label: Kind(kind) for label, kind in model_store.LOCKED[alias].labels.items()}
    return Model(network, detector, kinds, digest, compute.device)

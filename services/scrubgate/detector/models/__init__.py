"""The token classifiers, behind one call: texts in, hits out."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from scrubgate import model_store
from scrubgate.detector.models.model import Model

__all__ = ["Model", "load"]


def load(folder: Path, alias: str) -> Model:
    """Load `folder/alias`, or the packaged model, offline. Raises `ModelError` unless it is as pinned."""
    return _load_small() if alias == model_store.SMALL else _load_large(folder, alias)


def _load_small() -> Model:
    from scrubgate.detector.models.small import KINDS, Small

    digest = model_store.verify_small()
    return Model(
        Small(model_store.SMALL_HOME), Detector.SMALL_MODEL, {each: each for each in KINDS}, digest, "cpu"
    )


def _load_large(folder: Path, alias: str) -> Model:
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

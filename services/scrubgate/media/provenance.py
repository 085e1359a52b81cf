"""What the report says about the media service's models, learnt without loading one."""

import hashlib
from importlib.metadata import entry_points
from importlib.resources import files

from scrubgate import model_store

CLASSIFIER_GROUP = "scrubgate.picture_classifiers"


def model_hashes() -> dict[str, str]:
    faces = files(__package__).joinpath("face_detection_short_range.tflite").read_bytes()
    hashes = {"faces": hashlib.sha256(faces).hexdigest()}
    # Its files are hashed when the first recording comes, and no other model is ever run.
    if not model_store.missing(model_store.default_folder(), [model_store.SPEECH]):
        hashes[model_store.SPEECH] = model_store.LOCKED[model_store.SPEECH].digest
    return hashes


def has_classifier() -> bool:
    return bool(entry_points(group=CLASSIFIER_GROUP))

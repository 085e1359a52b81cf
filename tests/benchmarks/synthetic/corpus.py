"""The whole corpus, in two parts that are scrubbed apart, so that OCR has no say in the gated figures."""

import hashlib
import json
from collections import Counter

from tests.benchmarks.synthetic import containers, documents, media, texts
from tests.benchmarks.synthetic.people import Cast
from tests.benchmarks.synthetic.prose import Prose

SEED = 1
PARTS = {
    "documents": (
        *(texts.texts, texts.logs, texts.tables, texts.records),
        *(documents.mail, documents.markup, documents.contacts, documents.office, documents.legacy),
        *(documents.pdf, containers.archives, containers.databases, containers.repositories),
    ),
    "media": (media.pictures, media.codes, media.faces, media.recordings, media.films),
}


def corpus(seed=SEED):
    """Each part's samples, by file name. Nothing is written yet."""
    parts = {}
    for part, generators in PARTS.items():
        prose, numbers, parts[part] = Prose(Cast(f"{seed} {part}")), Counter(), {}
        for sample in (sample for generate in generators for sample in generate(prose)):
            numbers[sample.modality] += 1
            parts[part][f"{sample.modality}-{numbers[sample.modality]}.{sample.extension}".strip(".")] = (
                sample
            )
    return parts


def corpus_hash(parts):
    """Of what the files say. Their bytes vary with the libraries, fonts and codecs that write them."""
    scripts = {name: sample.script for samples in parts.values() for name, sample in samples.items()}
    return hashlib.sha256(json.dumps(scripts, sort_keys=True).encode()).hexdigest()[:16]


def write(samples, folder):
    folder.mkdir(parents=True)
    for name, sample in samples.items():
        sample.save(folder / name)
    return folder

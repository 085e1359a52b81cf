"""Presidio in its default English set-up, with a process on each core. Run by Presidio's own interpreter.

Reads a JSON list of texts, and writes their anonymised copies and the seconds that took, loading aside.
"""

import json
import multiprocessing
import os
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_anonymizer import AnonymizerEngine

tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # It would download a list.
analyzer, anonymizer = AnalyzerEngine(), AnonymizerEngine()


def anonymised(text):
    return anonymizer.anonymize(text, analyzer.analyze(text, language="en")).text


if __name__ == "__main__":
    anonymised("Write to Orla Vantreese at orla@example.com or 212-555-0142.")
    with open(sys.argv[1]) as given:  # noqa: PTH123
        batches = json.load(given)
    results = []
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        for texts in batches:
            started = time.monotonic()
            clean = pool.map(anonymised, texts, chunksize=max(1, len(texts) // 64))
            results.append({"texts": clean, "seconds": time.monotonic() - started})
    json.dump(results, sys.stdout)

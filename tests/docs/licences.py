"""Writes the table of Python packages in docs/licences.md, from the installed ones."""

import re
from collections import defaultdict
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.docs.pages import ROOT
from tests.test_install import BASE, EXTRAS, expanded

PAGE = ROOT / "docs/licences.md"
_MARKER = "<!-- The rest is written by: python -m tests.docs.licences -->\n"
_OF_CUDA = re.compile(r"nvidia-|cuda-|triton")
# For those whose metadata is silent or vague: what the licence file in the wheel says.
_IN_THEIR_FILES = {
    **dict.fromkeys(("google-re2", "imapclient", "jinja2", "mpmath", "omegaconf", "sympy"), "BSD-3-Clause"),
    **dict.fromkeys(("pymupdf", "pymupdf-layout", "pymupdf4llm"), "AGPL-3.0, or Artifex's commercial licence"),
    **dict.fromkeys(("pyrage", "resvg-py"), "MIT"),
    "olefile": "BSD-2-Clause, and PIL's licence",
    "pycryptodomex": "BSD-2-Clause, and public domain",
    "python-stdnum": "LGPL-2.1-or-later",
}
_SPELLINGS = {
    **dict.fromkeys(("Apache 2.0", "Apache 2.0 License", "Apache Software License"), "Apache-2.0"),
    "BSD 3-Clause License": "BSD-3-Clause",
    "GNU Library or Lesser General Public License (LGPL)": "LGPL",
    "ISC License": "ISC",
    "LGPL-2.1+": "LGPL-2.1-or-later",
    "MIT License": "MIT",
}


def shipped():
    """The licence of each package that the `all` extra installs, with torch's CPU build."""
    found, seen, queue = {}, set(), list(expanded([*BASE, *EXTRAS["all"]]))
    while queue:
        name = canonicalize_name((wanted := queue.pop()).name)
        for extra in {"", *wanted.extras}:
            if (name, extra) not in seen and not _OF_CUDA.match(name):
                seen.add((name, extra))
                found[name] = _licence_of(name)
                needed = map(Requirement, metadata.requires(name) or [])
                queue += [each for each in needed if not each.marker or each.marker.evaluate({"extra": extra})]
    return found


def _licence_of(name):
    fields = metadata.metadata(name)
    stated = [
        _IN_THEIR_FILES.get(name),
        fields.get("License-Expression"),
        *(each for each in fields.get_all("License", []) if len(each) < 60 and each != "UNKNOWN"),
        *(each.split(" :: ")[-1] for each in fields.get_all("Classifier", []) if each.startswith("License")),
    ]
    licence = next(filter(None, stated), None)
    assert licence, f"{name} states no licence: read its files, and add it to _IN_THEIR_FILES."
    return _SPELLINGS.get(licence, licence)


def listed():
    rows = re.findall(r"(?m)^\| (.+) \| (`.+`) \|$", PAGE.read_text(encoding="utf-8").partition(_MARKER)[2])
    return {name: licence for licence, names in rows for name in re.findall(r"`(.+?)`", names)}


def page():
    by_licence = defaultdict(list)
    for name, licence in sorted(shipped().items()):
        by_licence[licence].append(f"`{name}`")
    rows = (f"| {licence} | {', '.join(names)} |\n" for licence, names in sorted(by_licence.items()))
    head = PAGE.read_text(encoding="utf-8").partition(_MARKER)[0]
    return f"{head}{_MARKER}\n| Licence | Packages |\n| --- | --- |\n{''.join(rows)}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

"""docs/licences.md names all that is shipped."""

import re

from scrubgate import model_store
from tests.docs import licences
from tests.docs.pages import ROOT

TEXT = licences.PAGE.read_text(encoding="utf-8")


def test_every_python_package_is_listed_under_its_licence():
    shipped, listed = licences.shipped(), licences.listed()
    assert {"torch", "pymupdf", "mdurl"} <= shipped.keys()
    assert shipped.items() - listed.items() == set(), "Run: python -m tests.docs.licences"
    # Another version of Python needs a few less, so the list is held to the lock.
    assert listed.keys() <= set(re.findall(r"(?m)^([\w-]+)==", (ROOT / "constraints.txt").read_text()))


def test_every_debian_package_of_an_image_is_listed():
    recipes = [*ROOT.glob("images/*/Dockerfile"), ROOT / "images/prepare-python.sh"]
    text = "".join(path.read_text() for path in recipes).replace("\\\n", "")
    packages = " ".join(re.findall(r'(?m)^(?:RUN )?sh .*/prepare-debian\.sh"? (.+)', text)).split()
    assert {"nftables", "pst-utils", "libseccomp2"} <= set(packages)
    assert [name for name in packages if f"`{name}`" not in TEXT] == []


def test_every_downloaded_model_is_listed():
    rows = [f"| `{model.repository}` | {model.licence} |" for model in model_store.LOCKED.values()]
    assert [row for row in rows if row not in TEXT] == []

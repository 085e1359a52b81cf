"""An operator who has released a copy, and buyers with Debian's age and tar."""

import subprocess
from functools import cached_property

from scrubgate import signing_key
from tests.jobs.running import RULES, tree
from tests.report.releasing import write_release

SENTENCE = "Thank you for your order."


def table(people):
    return "full name,email,note\n" + "".join(f"{name},{email},{SENTENCE}\n" for name, email in people)


def release(user, out="out", deal="deal", **changes):
    seed = signing_key.read_seed(user.config / "signing.key")
    write_release(user.home / out / "clean", seed, user.home / deal, **changes)


def released(user, source, *flags, out="out"):
    output = user.scrub(source, *RULES, "--deal", "deal", *flags, out=out)
    release(user, out, consent=["consumer_health"])
    return output


def age_key(folder):
    if not (key := folder / "age.key").exists():
        subprocess.run(["age-keygen", "-o", key], check=True, capture_output=True)
    return key, subprocess.check_output(["age-keygen", "-y", key], text=True).strip()


def unpacked(package, key, folder):
    folder.mkdir()
    plain = subprocess.check_output(["age", "-d", "-i", key], input=package)
    assert (
        subprocess.run(["tar", "x", "-C", folder], input=plain, check=True, capture_output=True).stderr == b""
    )
    return folder


def deliver(user, buyer, package, *flags, out="out", deal="deal", recipient=None):
    recipient = recipient or age_key(user.home)[1]
    return user.run(
        "deliver", out, package, "--deal", deal, "--buyer", buyer, "--recipient", recipient, *flags
    )


class Sale:
    def __init__(self, user, buyer, out="out"):
        self.user, self.package = user, user.home / f"{buyer} {out}.tar.age"
        run = deliver(user, buyer, self.package, "--json", out=out)
        assert run.status == 0, run.stderr
        self.result, self.stderr = run.json, run.stderr
        self.folder = unpacked(self.package.read_bytes(), age_key(user.home)[0], user.home / f"{buyer} {out}")
        self.clean = self.folder / "clean"

    @cached_property
    def files(self):
        return {path: data for path, data in tree(self.clean).items() if not path.startswith("__report__/")}

    def text(self, path):
        return self.files[path].decode()


def trace(user, leak):
    run = user.run("trace", leak, "--deal", "deal", "--json")
    assert run.status == 0, run.stderr
    return run.json

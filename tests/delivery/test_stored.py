"""A package, a proof and a deal's record as the first release with deliveries wrote them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.delivery.selling import trace, unpacked

STORED = Path(__file__).parent / "stored-1"
CORWIN = "[NAME_705b831a42963b4b]"


def test_it_opens_and_is_traced_until_the_data_key_is_shredded(user):
    key = ("--public-key", STORED / "signing.pub")
    got = unpacked(
        (STORED / "package.tar.age").read_bytes(), STORED / "buyer-identity.txt", user.home / "got"
    )
    assert "Delivered to Acme" in user.run("verify", got, *key).stdout
    assert CORWIN in user.run("reconcile", "--proof", STORED / "proof.json", *key).stdout

    shutil.copytree(STORED / "deal", user.home / "deal")
    leak = user.write({"leak.txt": f"Seen: {CORWIN} and user_b5c93839a472675e"})
    assert [each["buyer"] for each in trace(user, leak)["matches"]] == ["Acme"]
    assert user.run("shred", "--deal", "deal", "--yes").status == 0
    assert "shredded" in user.run("trace", leak, "--deal", "deal").error

    lookup = [sys.executable, "-m", "scrubgate", "lookup", "--deal", user.home / "deal", "--json"]
    found = json.loads(subprocess.check_output(lookup, input=b"Corwin Blakeslee\n", env=user.environment))
    assert CORWIN in [each["as_delivered"] for each in found["deliveries"][0]["stand_ins"]]

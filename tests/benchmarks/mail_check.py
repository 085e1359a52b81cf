"""Compares a folder of messages with its clean copy: how many are valid mail, and which addresses are left.

python -m tests.benchmarks.mail_check SOURCE OUT/clean
"""

import email
import email.policy
import re
import sys
from pathlib import Path

ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")


def messages_in(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and "__report__" not in path.parts)
    return [
        (path, email.message_from_bytes(path.read_bytes(), policy=email.policy.default)) for path in files
    ]


def addresses_in(path, message):
    bodies = (part.get_payload(decode=True) or b"" for part in message.walk())
    text = b"\n".join([path.read_bytes(), *bodies]).decode("latin-1")
    return set(ADDRESS.findall(f"{path.name}\n{text}".lower()))


def is_valid(message):
    parts = list(message.walk())
    is_sound = not any(part.defects or any(value.defects for value in part.values()) for part in parts)
    return is_sound and bool(message["From"]) and message["Date"].datetime is not None


def main(source, clean):
    originals, copies = messages_in(source), messages_in(clean)
    before, after = (set().union(*(addresses_in(*each) for each in side)) for side in (originals, copies))
    print(f"shipped              {len(copies)} of {len(originals)}")
    print(f"valid mail           {sum(is_valid(message) for _, message in copies)}")
    print(f"original addresses   {len(before & after)} left of {len(before)}")
    print()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A crew is made in a process of its own, as a service makes it."""

import subprocess
import sys

from scrubgate.sandbox.files import landlock_abi

SERVICE = """
import os, socket, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from scrubgate.sandbox.crew import Crew, NoAnswer
from scrubgate.sandbox.process import enter

DEEDS = {
    b"pid": os.getpid,
    b"write": lambda: open("note", "w"),
    b"fork": os.fork,
    b"socket": lambda: socket.socket(socket.AF_UNIX),
    b"signal": lambda: os.kill(os.getppid(), 0),
    b"fail": lambda: int("Orla Vantreese"),
    b"die": lambda: os._exit(0),
}
enter(Path(sys.argv[1]))
crew = Crew(2, lambda question: repr(DEEDS[question]() if question in DEEDS else question).encode())
for question in sys.argv[2:]:
    try:
        if question == "many":
            asked = [b"%d" % number * 50_000 for number in range(20)]
            print(list(ThreadPoolExecutor(4).map(crew.ask, asked)) == [repr(each).encode() for each in asked])
        else:
            print(crew.ask(question.encode()).decode())
    except NoAnswer:
        print("refused")
"""


def asked(home, *questions):
    command = [sys.executable, "-u", "-c", SERVICE, home, *questions]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.stderr == ""
    return run.returncode, run.stdout.splitlines()


def test_each_thread_gets_its_own_answer(tmp_path):
    assert asked(tmp_path, "many") == (0, ["True"])


def test_a_hand_is_sealed(tmp_path):
    deeds = ["fork", "socket", "signal", *(["write"] if landlock_abi() else [])]
    assert asked(tmp_path, "hello", *deeds) == (0, ["b'hello'", *["refused"] * len(deeds)])


def test_an_error_costs_one_answer_and_is_not_printed(tmp_path):
    _, (before, failed, after) = asked(tmp_path, "pid", "fail", "pid")
    assert (failed, after) == ("refused", before)


def test_the_service_ends_with_a_hand(tmp_path):
    assert asked(tmp_path, "die", "pid") == (1, [])

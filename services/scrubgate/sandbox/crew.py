"""Lasting processes that share a service's work, since one Python process keeps only one core busy."""

import contextlib
import gc
import os
import queue
from collections.abc import Callable
from typing import IO, NamedTuple

from scrubgate.sandbox import frames, syscalls
from scrubgate.sandbox.child import keep_only
from scrubgate.sandbox.files import restrict_files, rules_for
from scrubgate.sandbox.process import die_with_parent, seal
from scrubgate.wire import MAX_MESSAGE_BYTES, FileFailure


class NoAnswer(Exception):
    """The work raised an error. Its words stay in the process, since they could quote a file."""


class _Hand(NamedTuple):
    questions: IO[bytes]
    answers: IO[bytes]


class Crew:
    """Make one after `enter` and before importing grpc. A hand has its code, two pipes and nothing else."""

    def __init__(self, size: int, answer: Callable[[bytes], bytes]) -> None:
        self.size = size
        # The last to work is the first to be asked, so a small job warms only one.
        self._idle: queue.LifoQueue[_Hand] = queue.LifoQueue()
        gc.freeze()  # A hand's first collection would otherwise copy every page.
        for _ in range(size):
            self._idle.put(_hire(answer))

    def ask(self, question: bytes) -> bytes:
        """Any thread may ask. It waits for a hand that is free."""
        hand = self._idle.get()
        try:
            frames.write_message(hand.questions, question)
            hand.questions.flush()
            answers = list(frames.read_messages(hand.answers.read))
        except (FileFailure, OSError):
            os._exit(1)  # A hand that dies is the service dying, and its caller is told no less.
        self._idle.put(hand)
        if len(answers) != 1:
            raise NoAnswer
        return answers[0]


def _hire(answer: Callable[[bytes], bytes]) -> _Hand:
    (their_questions, questions), (answers, their_answers) = os.pipe(), os.pipe()
    service = os.getpid()
    if os.fork() == 0:
        try:
            die_with_parent(service)
            keep_only(their_questions, their_answers)
            restrict_files(rules=rules_for())
            seal()
            syscalls.deny(syscalls.OUTLIVING_PARENT)
            _work(answer, os.fdopen(their_questions, "rb"), os.fdopen(their_answers, "wb"))
        finally:
            os._exit(1)
    os.close(their_questions)
    os.close(their_answers)
    return _Hand(os.fdopen(questions, "wb"), os.fdopen(answers, "rb"))


def _work(answer: Callable[[bytes], bytes], questions: IO[bytes], answers: IO[bytes]) -> None:
    for question in frames.read_messages(questions.read):
        reply = None
        with contextlib.suppress(Exception):
            reply = answer(question)
        if reply is not None and len(reply) <= MAX_MESSAGE_BYTES:
            frames.write_message(answers, reply)
        frames.write_end(answers)

"""Before 3.11.5, as in Debian 12 and the images, `re` misreads some possessive groups (CPython gh-106052).

When a round of `(?:ab?c)*+` fails midway, the match goes on from there and not from where the round began.
A last branch that fails at once, as in `(?:ab?c|(?!))*+`, puts it back.
"""

import ast
import contextlib
import importlib
import re
import warnings
from pathlib import Path
from re import _constants as op
from re import _parser

import pytest

import deid_engine
import scrubgate

ONE_CHARACTER = (op.LITERAL, op.NOT_LITERAL, op.IN, op.ANY)
FAILS_AT_ONCE = repr(_parser.parse("(?!)"))
REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)


def steps(sequence):
    for code, argument in sequence:
        yield from steps(argument[-1]) if code is op.SUBPATTERN else [(code, argument)]


def fails_in_place(sequence):
    """Plain characters leave no trace when they fail. Any other step records how far the match has come."""
    has_recorded = False
    for number, (code, argument) in enumerate(steps(sequence)):
        if code in REPEATS and argument[0] == 0:
            has_recorded = True
        elif has_recorded:
            return False
        elif code not in (*ONE_CHARACTER, op.AT, op.GROUPREF):
            has_recorded = True
            if number or not opens_in_place(code, argument):
                return False
    return True


def opens_in_place(code, argument):
    if code is op.BRANCH:
        branches = argument[1]
        return repr(branches[-1]) == FAILS_AT_ONCE or all(map(fails_in_place, branches))
    if code in REPEATS:
        is_simple = [each for each, _ in steps(argument[2])] in ([each] for each in ONE_CHARACTER)
        return is_simple or (argument[0] == 1 and fails_in_place(argument[2]))
    return False


def is_misread(tree):
    if isinstance(tree, tuple) and tree[0] is op.POSSESSIVE_REPEAT and not fails_in_place(tree[1][2]):
        return True
    return isinstance(tree, tuple | list | _parser.SubPattern) and any(map(is_misread, tree))


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value.pattern, value.flags
    elif isinstance(value, dict | tuple | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from patterns_in(each)


def written_in(source, constants):
    """Every string, since a function may compile it. An f-string gets the module's constants."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value, 0
        elif isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            yield node.value.replace(b"(?:%b", b"(?:ab?c"), 0  # What is filled in may fail midway.
        elif isinstance(node, ast.JoinedStr):
            parts = (
                part.value if isinstance(part, ast.Constant) else constants.get(ast.unparse(part.value), "x")
                for part in node.values
            )
            yield "".join(map(str, parts)), 0


def misread_in(package):
    root = Path(package.__path__[0])
    for path in sorted(root.rglob("*.py")):
        name = ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
        if not re.search(r"[)}][*+?}]\+|\d,?}+\+", source := path.read_text()):
            continue
        constants = vars(importlib.import_module(name))
        for pattern, flags in {*patterns_in(list(constants.values())), *written_in(source, constants)}:
            with contextlib.suppress(re.error), warnings.catch_warnings(action="ignore"):
                if is_misread(_parser.parse(pattern, flags)):
                    yield name, pattern


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"(?:ab?c)*+", True),
        (r"(?:(?!B).)*+B", True),
        (r"x(?=(?:-\d+)?+)", True),
        (r"(?:a+b|c)++", True),
        (r"(?:ab?c|(?!))*+", False),
        (r'(?:[^"\\]++|\\.)*+', False),
        (r"(?:ab?c)*", False),
    ],
)
def test_the_misread_shapes_are_known(pattern, expected):
    assert is_misread(_parser.parse(pattern)) == expected


@pytest.mark.parametrize("package", [deid_engine, scrubgate])
def test_no_pattern_has_one(package):
    assert list(misread_in(package)) == []

"""Looks for a text on which one of the package's regular expressions takes more than linear time.

Usage: python scripts/fuzz_patterns.py [SEED] [TRIES]. Exits 1 if it finds one. Needs POSIX timers.

It makes up texts that a pattern matches, repeats a slice of each, spoils the end, and sees how the time grows.
"""

import ast
import importlib
import random
import re
import signal
import sys
import time
import warnings
from collections import deque
from contextlib import suppress
from pathlib import Path
from re import _parser

from migrate.model.patterns import LazyPattern

PACKAGE = Path(__file__).resolve().parents[1] / "migrate"
ANCHORED = {"match", "fullmatch"}
METHODS = {*ANCHORED, "search", "finditer", "findall", "sub", "subn", "split"}
CHARACTERS = "aZ0_-. \t\n\"'\\/:=@${}()[]<>#*%,;&"
CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w", "NOT_DIGIT": r"\D", "NOT_SPACE": r"\S", "NOT_WORD": r"\W"}
LENGTH = 3000
# How those patterns in tables begin that are only matched against a whole text.
MATCHED_WHOLE = (r"(?:[\w.]+\.)?", "anthropic\\.", r"[1-9]\d*|", "(ORG_GRADLE_PROJECT|", r"\$\w+|")
MATCHED_WHOLE += ("(?!http_client)", r"(?!.*Timeout", r"(?i)(?:.*\.)?(?:mcp", "sudo|env|")
# How those begin that are passed around, and only matched at one place or in a short text.
MATCHED_WHOLE += ("--no-root", "(?!http).*:/", r"\s*+(?:[,\]}", r'"(?:[^"\\]|\\.)*+"\s*:', r"\w+\Z")
# The fields of a `Language` whose patterns are not searched for.
FIELD_METHODS = dict.fromkeys(("timeout", "retries", "harmless", "nested", "write_first"), "match")
FIELD_METHODS["units"] = "fullmatch"
# Their patterns see only our own manual, or a path, which the system keeps short.
BOUNDED = ("migrate.rules.manual", "migrate.workspace.kinds", "migrate.workspace.discovery")
# A stored format, which cannot change. It quotes only the arguments of a command line, which Windows keeps short.
BOUNDED += ("migrate.command.launcher.programs.launcher",)


def nodes():
    """Each node of the package's syntax trees, with its line of source and the globals of its module."""
    for path in sorted(PACKAGE.rglob("*.py")):
        name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
        if name in BOUNDED:
            continue
        scope, lines = vars(importlib.import_module(name)), path.read_bytes().splitlines()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.expr):
                written = lines[node.lineno - 1][node.col_offset :]
                yield f"{path.relative_to(PACKAGE.parent)}:{node.lineno}", node, written, scope


def value_of(node, scope):
    """A variable inside an f-string, such as an escaped name, stands for a word."""
    if isinstance(node, ast.JoinedStr):
        parts = (
            value_of(getattr(part, "value", part) if isinstance(part, ast.FormattedValue) else part, scope)
            for part in node.values
        )
        return "".join("name" if part is None else str(part) for part in parts)
    if any(
        isinstance(part, ast.Call) and not ast.unparse(part.func).endswith(("join", "format"))
        for part in ast.walk(node)
    ):
        return None
    try:
        return eval(compile(ast.Expression(node), "", "eval"), dict(scope))
    except (NameError, AttributeError):
        return None


def patterns_in(node, scope):
    """Those that an expression may stand for."""
    if isinstance(node, ast.IfExp):
        return patterns_in(node.body, scope) + patterns_in(node.orelse, scope)
    value = value_of(node.value if isinstance(node, ast.Subscript) else node, scope)
    values = value.values() if isinstance(value, dict) else [value]
    values = [re.compile(each.pattern, each.flags) if isinstance(each, LazyPattern) else each for each in values]
    return [each for each in values if isinstance(each, re.Pattern | str | bytes)]


def uses():
    """Each pattern with how it is used. One that is passed around, or is a raw string in a table, is searched for."""
    found, others, methods = {}, {}, {}
    for place, node, written, scope in nodes():
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Language":
            for field in node.keywords:
                methods |= dict.fromkeys(ast.walk(field), FIELD_METHODS.get(field.arg))
        if isinstance(node, ast.Constant) and re.match(rb"(?:r|rb|br)[\"']", written):
            if str(node.value).startswith("\n"):  # A table with a pattern in each word.
                found |= {(re.compile(word), "fullmatch"): place for word in node.value.split()}
                continue
            with suppress(re.error):  # A piece of a pattern.
                if method := methods.get(node):
                    found.setdefault((re.compile(node.value), method), place)
                else:
                    others.setdefault(re.compile(node.value), place)
        if isinstance(node, ast.Name) and isinstance(lazy := scope.get(node.id), LazyPattern):
            others.setdefault(re.compile(lazy.pattern, lazy.flags), place)
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
            continue
        name = node.func.attr
        if ast.unparse(node.func.value) == "re" and name in (*METHODS, "compile"):
            values = [value_of(each, scope) for each in (*node.args[1:], *(each.value for each in node.keywords))]
            flags = next((each for each in values if isinstance(each, re.RegexFlag)), 0)
            patterns = [re.compile(text, flags) for text in patterns_in(node.args[0], scope)]
        else:
            patterns = patterns_in(node.func.value, scope) if name in METHODS else []
        for pattern in (each for each in patterns if isinstance(each, re.Pattern)):
            if name == "compile":
                others[pattern] = place
            else:
                found.setdefault((pattern, name if name in ANCHORED else "finditer"), place)
    used = "\0".join(str(pattern.pattern) for pattern, _ in found)
    for pattern, place in others.items():
        if str(pattern.pattern) not in used:
            found[pattern, "fullmatch" if str(pattern.pattern).startswith(MATCHED_WHOLE) else "finditer"] = place
    return found


def is_in(items, character):
    def holds(kind, value):
        if kind.name == "CATEGORY":
            return re.match(CATEGORIES[value.name.removeprefix("CATEGORY_")], character)
        return value[0] <= ord(character) <= value[1] if kind.name == "RANGE" else value == ord(character)

    return any(holds(*item) for item in items) != (items[0][0].name == "NEGATE")


def sample(tree, chance):
    """Pieces of a text that the pattern is likely to match."""
    for kind, value in tree:
        match kind.name:
            case "LITERAL":
                yield chr(value)
            case "ANY" | "NOT_LITERAL":
                yield chance.choice(CHARACTERS)
            case "IN":
                own = [
                    chr(each[0] if kind.name == "RANGE" else each)
                    for kind, each in value
                    if kind.name in ("RANGE", "LITERAL")
                ]
                yield chance.choice([each for each in (*CHARACTERS, *own) if is_in(value, each)] or "é")
            case "BRANCH":
                yield from sample(chance.choice(value[1]), chance)
            case "SUBPATTERN":
                yield from sample(value[3], chance)
            case "ATOMIC_GROUP":
                yield from sample(value, chance)
            case "ASSERT" if value[0] < 0:
                yield from sample(value[1], chance)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                for _ in range(min(value[0] + chance.randrange(3), value[1])):
                    yield from sample(value[2], chance)


def give_up(*_):
    raise TimeoutError


def seconds(pattern, method, text):
    text = text.encode() if isinstance(pattern.pattern, bytes) else text
    start = time.perf_counter()
    signal.setitimer(signal.ITIMER_VIRTUAL, 2)
    try:
        result = getattr(pattern, method)(text)
        deque(result if method == "finditer" else (), 0)
    except TimeoutError:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.perf_counter() - start


def grows_too_fast(pattern, method, head, pump, tail):
    """Eight times the length: linear gives 8 and quadratic 64. A busy machine only adds time, so the least counts."""
    short, long = (head + pump * (length // len(pump)) + tail for length in (LENGTH, 8 * LENGTH))
    least = float("inf")
    for _ in range(3):
        if (least := min(least, seconds(pattern, method, short))) < 0.002:
            return False
    return all(seconds(pattern, method, long) >= 40 * least for _ in range(3))


def slow_text(pattern, method, chance, tries):
    tree = _parser.parse(pattern.pattern, pattern.flags)
    seen = set()
    for _ in range(tries):
        text = "".join(sample(tree, chance)) or "a"
        start = chance.choice((0, chance.randrange(len(text))))
        end = chance.choice((start + 1, chance.randint(start + 1, len(text))))
        parts = text[:start], text[start:end], chance.choice(("", "\0", "\n\0", text[end:-1] + "\0"))
        if parts not in seen and grows_too_fast(pattern, method, *parts):
            return parts
        seen.add(parts)
    return None


def main(seed=0, tries=120):
    signal.signal(signal.SIGVTALRM, give_up)
    warnings.simplefilter("ignore", FutureWarning)
    found, slow = uses(), 0
    for (pattern, method), place in found.items():
        if parts := slow_text(pattern, method, random.Random(seed), tries):
            slow += 1
            print("{}: {} is slow on {!r} + {!r} * n + {!r}".format(place, method, *parts), flush=True)
    print(f"{len(found)} uses of patterns, {slow} slower than linear")
    return bool(slow)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

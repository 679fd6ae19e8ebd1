"""Finds the parts of a value that are not plainly harmless. Nothing has to show that they are secret."""

import re
from collections.abc import Iterator

from migrate.model.edit import TextEdit, spliced
from migrate.model.patterns import lazy
from migrate.secrets.harmless import has_password_signs, is_always_harmless, is_harmless_under
from migrate.secrets.names import Expected, Hint, expected_under, hint_of, is_keyed
from migrate.secrets.randomness import UUID, has_jumbled_word, is_generated, is_hex, is_random
from migrate.secrets.scanner import is_code
from migrate.secrets.tokens import OUTSIDE_QUOTES, Decoded, from_base64, has_escaped_quotes, named_tokens
from migrate.secrets.values import BLANK, REFERENCE, Secret, Verdict, blanked
from migrate.secrets.vocabulary import BEFORE_AN_ID, PUBLIC_PREFIXES

_DEEPEST = 10
_SPACE_OR_QUOTE = lazy(r"""[\s"']""")
_REVISION = lazy(r"[@#]sha\d++[:=][0-9a-f]++|(?<=\w)[@#](?=\d*+[a-f])[0-9a-f]{7,40}+(?![^#\s])")
# A path from a folder that a variable, or a launcher's mark, stands for.
_ROOTED_PATH = lazy(
    r"(?:\$\{(?:env:)?(?:HOME|USERPROFILE|(?:LOCAL)?APPDATA|PWD|CLAUDE_\w++|userHome|workspace\w++)\}"
    r"""|\*?@(?:ROOT|HOME)@\*?)(?:[/\\][^\s"',;=?&$]*+)?"""
)
_URL = lazy(
    r"(?:[A-Za-z][\w+.-]*+:){1,3}//(?:(?P<user>[^/?#]*)@)?(?P<host>[^/?#;]*+)"
    r"(?P<path>[^?#;]*+)(?:[?#;](?P<query>.*+))?",
    re.DOTALL,
)
_ENDPOINT = lazy(r"mcp|/sse$|/private|/v\d/[^/]++$")
_SEGMENT = lazy(f"[^/{BLANK}]++")
_JSON = lazy(r"""[\[{]\s*+["'\[{]|\{\s*+\w++\s*+:""")
_BYTES = lazy(r"\[(?:\s*+\d{1,3}+\s*+,){15,}+\s*+\d{1,3}+\s*+\]")
_SHELL_SYNTAX = lazy(r"""(?P<expansion>\$\(|\$[A-Z_]{2,}+\b|(?<![^\s"'=])\$[a-z_]++\b)|[);]{1,3}+(?=[\s"']|$)""")
# In code only these can be values: a word in quotes, and one after `NAME=` or a flag in the shell line around it.
_LITERAL = lazy(
    r"""(?<=["'])[^\W_][\w!#*+/=.@~:?&-]{5,}+(?=["'])|(?<!\S)(?:[A-Z_]++=|--[a-z-]++[ =])[\w!#*+/=.@~:-]++(?!\S)"""
)
_KEY = r"[-/]{0,2}+[A-Za-z_$][\w.:/-]*+"
_ASSIGNMENT = lazy(rf"(?P<key>{_KEY}(?: [A-Za-z]++)?)=(?!=|$)")
_NEXT_ASSIGNMENT = lazy(rf"[;&,#?] ?(?={_KEY}(?: [A-Za-z]++)?=(?!=))|;$")
_LONG_LABEL = lazy(r"[a-z0-9]{24,}+(?=\.)|" + UUID.pattern)
_GLUED = lazy(r"-[a-z](.{6,}+)")  # `-pSECRET`
# `X-Door:value`, but not `my-image:tag`.
_HEADER = lazy(r"(?P<key>(?:x|[A-Z][A-Za-z]*+)-[\w-]++):(?P<value>[^,\n]++)")
# Under `--header`, whatever stands before the colon is a name.
_HEADER_OPTION = lazy(r"(?i:headers?)$|^-H$")
_ANY_HEADER = lazy(rf"(?P<key>[A-Za-z][\w-]*+):(?P<value>[^,\n{BLANK}]*+{BLANK}[^,\n]*+)")
# `user:password:host`, `user:password@host` and `me@example.com:password`.
_LOGIN = lazy(
    r"[\w.@-]++(?:[:|][^\s:|/]++){2,}+|[\w.-]++[:/][^\s:/@]++@(?![\d^~]++(?:\.\d++){0,2}$|latest$)[\w.:/-]++"
    r"|(?:[\w.+-]++@[\w-]++\.[\w.-]++|admin|root|user|guest|deploy|app|svc|service|bot|api)[:|,;][^\s/@]{6,}+"
)
# These have several colons too: a mount, a resource's name, Maven's coordinates, a script's name and an address.
_NO_LOGIN = lazy(
    r"(?:urn|jdbc|npm|jsr|github|mcp|start|dev|build|run):|git@"
    r"|.*:(?:ro|rw|v?\d++\.\d++(?:\.\d++)?(?:-\w++)?)$|[\w.-]*+[\d.:]*+$|.*[*,].*[*,]"
)


def unsure_parts(text: str, name: str, secrets: list[Secret]) -> Iterator[Secret]:
    """Looks at what is left of the text beside the `secrets` that were found in it."""
    if secrets:
        text = spliced(text, (TextEdit(start, end, BLANK * (end - start)) for start, end, _, _ in secrets))
    if "${" in text or "@" in text or "#" in text:
        yield from _in_defaults(text, name)
        for pattern in (_ROOTED_PATH, REFERENCE, _REVISION):
            text = blanked(pattern, text)
    yield from _in_value(text, 0, name, 0)


def _in_defaults(text: str, name: str) -> Iterator[Secret]:
    for reference in REFERENCE.finditer(text):
        if reference["default"] and _is_unsure_default(reference, name):
            verdict = _verdict(reference["default"], reference["name"])
            yield Secret(*reference.span("default"), reference["name"], verdict)


def _is_unsure_default(reference: re.Match[str], name: str) -> bool:
    if expected_under(name) == Expected.UNKNOWN or len(reference[0]) < len(reference.string):
        name = reference["name"]
    if expected_under(name) == Expected.UNKNOWN:
        name = ""  # Whoever wrote a default meant it for others, so a plain word is no password.
    return any(_in_value(reference["default"], 0, name, 0))


def _is_long_key(word: str, shortest: int) -> bool:
    """Most ids are shorter, or in one letter case."""
    if word.islower() or word.isupper() or re.search(r"[0-9a-f]{32}", word):
        return False
    return not is_hex(word) and is_random(word, shortest)


def _verdict(word: str, name: str) -> Verdict:
    if hint_of(name) == Hint.PUBLIC or not re.fullmatch(r"[\w+/.~!#*&$@%^|:-]++=*+", word):
        return "unsure"
    if len(re.findall(r"(?<![^/.:])[a-z]{3,}+(?![^/.:])", word)) > len(word) // 64 and not has_password_signs(word):
        return "unsure"  # A word between separators makes it a path, a host or an image, with an id inside.
    if _is_long_key(word, 32):
        return "sure"
    if len(word) >= 20 and is_generated(word):
        return "likely"
    if has_password_signs(word) and re.fullmatch(r"(?=\D*+\d)[^\W_][^:/]{7,40}+", word):
        return "likely"
    return "unsure"


def _whole(text: str, at: int, name: str) -> Secret:
    verdict = _verdict(text, name)
    if name in ("", "package"):
        name = "value" if verdict == "unsure" else "token"
    return Secret(at, at + len(text), name, verdict)


def _in_value(text: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    """`text` stands at `at`. Each level reads disjoint parts of the one above, which keeps the time linear."""
    at += len(text) - len(text.lstrip())
    text = text.strip()
    if is_always_harmless(text):
        return
    depth += 1
    is_secret_expected = expected_under(name) == Expected.SECRET and BLANK not in text
    if depth > _DEEPEST:
        for piece in re.finditer(f"[^{BLANK}]++", text):
            yield _whole(piece[0], at + piece.start(), name)
    elif has_escaped_quotes(text):
        yield from _in_decoded(text, at, name, depth)
    elif _BYTES.fullmatch(text):
        yield _whole(text, at, name)
    elif _JSON.match(text):
        yield from _in_tokens(text, at, "", depth)
    elif not _SPACE_OR_QUOTE.search(text) and (url := _URL.fullmatch(text)):
        yield from _in_url(url, at, depth)
    elif not is_secret_expected or text.startswith(("$(", "`")):
        yield from _in_parts(text, at, name, depth)
    elif not is_harmless_under(text, name):
        yield _whole(text, at, name)


def _in_parts(text: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    """Takes apart code, assignments, a header, a command line or a list of URLs."""
    if is_code(text):
        for literal in _LITERAL.finditer(text):
            yield from _in_value(literal[0], at + literal.start(), "", depth)
    elif _is_assignments(text) or (name in ("-e", "--env") and _ASSIGNMENT.match(text)):
        yield from _in_assignments(text, at, depth)
    elif header := _HEADER.fullmatch(text) or (_HEADER_OPTION.search(name) and _ANY_HEADER.fullmatch(text)):
        yield from _in_value(header["value"], at + header.start("value"), header["key"], depth)
    elif _SPACE_OR_QUOTE.search(text):
        yield from _in_line(text, at, name, depth)
    elif "://" in text and "," in text:
        for item in re.finditer(r"[^,]++", text):
            yield from _in_value(item[0], at + item.start(), name, depth)
    else:
        yield from _in_word(text, at, name, depth)


def _in_word(word: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    if BLANK in word:
        yield from _beside_references(word, at, name, depth)
    elif _is_login(word, name):
        yield _whole(word, at, name)
    elif glued := _GLUED.fullmatch(word):
        yield from _in_value(glued[1], at + 2, "", depth)
    elif re.match(r"/[a-z]{2,}+/", word):
        yield from (part._replace(verdict="unsure") for part in _in_path(word, at))
    elif not is_harmless_under(word, name):
        content = from_base64(word)
        if not _JSON.match(content) or any(_in_value(content, 0, "", depth)):
            yield _whole(word, at, name)


def _is_login(word: str, name: str) -> bool:
    is_under_a_user = name.lower().endswith(("user", "users", "account", "accounts")) and name != "--user"
    has_form = _LOGIN.fullmatch(word) or (is_under_a_user and ":" in word)
    return bool(has_form) and not _NO_LOGIN.match(word[:200])


def _beside_references(word: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    if re.match(rf"{BLANK}++[/\\]", word) and expected_under(name) != Expected.SECRET and not is_generated(word):
        return  # A path.
    for piece in re.finditer(rf"[^{BLANK}:,;@][^{BLANK}]*+", word):
        # What stands before the first reference is a scheme, a user or a variable that is being set.
        is_lead_in = piece.start() == 0 and (expected_under(name) == Expected.SECRET or piece[0].endswith("="))
        piece_name = "" if is_lead_in else name
        yield from _in_value(piece[0].rstrip(":,;@="), at + piece.start(), piece_name, depth)


def _in_decoded(text: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    decoded = Decoded(text, OUTSIDE_QUOTES, at)
    yield from decoded.as_written(_in_value(decoded.text, 0, name, depth))


def _in_tokens(text: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    for token, key in named_tokens(text):
        for part in token.as_written(_in_value(token.text, 0, key or name, depth)):
            yield part._replace(start=at + part.start, end=at + part.end)


def _in_line(text: str, at: int, name: str, depth: int) -> Iterator[Secret]:
    """A command line is taken apart. A phrase is one value."""
    expected = expected_under(name)
    has_structure = re.search(rf"""(?:^|\s)-|: |[="/{BLANK}]""", text)
    if is_keyed(name) and expected == Expected.UNKNOWN and not has_structure and re.search(r"[^\W_]{3}", text):
        yield _whole(text, at, name)
    elif re.fullmatch(r"(?:[^\W_]{4} ){3,}+[^\W_]{4}", text):
        yield _whole(text, at, name)  # An app password, in groups.
    else:
        is_command = re.search(r"(?i)command|cmd|helper|args|opt", name) or " -" in text
        is_described = expected not in (Expected.UNKNOWN, Expected.SECRET) and not is_command
        if not is_described:
            name = ""
        yield from _in_tokens(_SHELL_SYNTAX.sub(_without_shell_syntax, text), at, name, depth)


def _without_shell_syntax(syntax: re.Match[str]) -> str:
    """What the shell expands is a reference, and what ends a command is no part of the word before it."""
    if syntax[0] == "$(":
        return BLANK + " "
    if syntax["expansion"]:
        return BLANK * len(syntax[0])
    return " " * len(syntax[0])


def _is_assignments(text: str) -> bool:
    """`--flag=value`, a query or a connection string, but not a shell line that begins with an assignment."""
    first = _ASSIGNMENT.match(text)
    if not first or has_jumbled_word(first["key"]) or "://" in first["key"]:
        return False
    if " " in first["key"] and ";" not in text:
        return False
    is_option = text.startswith("-") and not re.search(r"\s-", text)
    return is_option or not re.search(r"""["']|\s(?:-|[\w.]++=)|^[A-Z_]++=\S*+\s""", text.replace("; ", ";"))


def _in_assignments(text: str, at: int, depth: int) -> Iterator[Secret]:
    separators = [match.span() for match in _NEXT_ASSIGNMENT.finditer(text)]
    starts = [0, *(end for _, end in separators)]
    ends = [*(start for start, _ in separators), len(text)]
    for start, end in zip(starts, ends, strict=True):
        key = ""
        if assignment := _ASSIGNMENT.match(text, start, end):
            key = assignment["key"]
            start = assignment.end()
        yield from _in_decoded(text[start:end], at + start, key, depth)


def _in_url(url: re.Match[str], at: int, depth: int) -> Iterator[Secret]:
    if url["user"]:
        yield from _in_user(url["user"], at + url.start("user"))
    yield from _in_host(url["host"], at + url.start("host"))
    if not url[0].startswith(("file:", "sqlite:")):
        is_endpoint = _ENDPOINT.search(url[0])
        for part in _in_path(url["path"], at + url.start("path")):
            if is_endpoint or _is_long_key(url.string[part.start - at : part.end - at], 20):
                yield part
            else:  # Hex in any other address is mostly a digest or a page's id, and `check` should not warn of it.
                yield part._replace(verdict="unsure")
    if url["query"]:
        yield from _in_assignments(url["query"], at + url.start("query"), depth)


def _in_user(user: str, at: int) -> Iterator[Secret]:
    for piece in re.finditer(f"[^:{BLANK}]++", user):
        is_password = user.endswith(":", 0, piece.start())
        if is_password and piece[0] not in ("x-oauth-basic", "api_token") and not is_always_harmless(piece[0]):
            yield _whole(piece[0], at + piece.start(), "password")
        elif is_generated(piece[0], 12) or (":" not in user and has_jumbled_word(piece[0])):
            yield _whole(piece[0], at + piece.start(), "")


def _in_host(host: str, at: int) -> Iterator[Secret]:
    label = _LONG_LABEL.match(host)
    if "." not in host and BLANK not in host and is_generated(host, 16):
        yield _whole(host, at, "")  # Notification services put a token there.
    elif label and is_generated(label[0]):
        yield Secret(at, at + label.end(), "subdomain", "unsure")


def _in_path(path: str, at: int) -> Iterator[Secret]:
    """A segment that looks made up may open the endpoint, unless the one before it says whose id it is."""
    before = ""
    for match in _SEGMENT.finditer(path):
        segment = match[0]
        if _looks_made_up(segment) and not _is_public(segment, before):
            yield _whole(segment, at + match.start(), "")
        before = segment


def _looks_made_up(segment: str) -> bool:
    if has_jumbled_word(segment) or has_password_signs(segment.replace("%20", "")):
        return not re.fullmatch(r"v\d++[a-z]*+\d*+", segment)  # A version.
    return len(segment) >= 12 and segment.isdecimal()


def _is_public(segment: str, before: str) -> bool:
    if before in BEFORE_AN_ID or segment.startswith(PUBLIC_PREFIXES):
        return True
    is_id = expected_under(before) in (Expected.ID, Expected.THING) and not _is_long_key(segment, 24)
    is_labelled_secret = expected_under(re.split(r"[-_]", segment)[0]) == Expected.SECRET  # `private-9f3c…`
    return is_id and not is_labelled_secret

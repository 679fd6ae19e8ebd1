"""How a case is written.

A case is an entry with `@@` in it and a way to draw the value, so no secret-like text stands in a file.
"""

import base64
import string

B62, LOWER36, HEX = string.ascii_letters + string.digits, string.ascii_lowercase + string.digits, "0123456789abcdef"
UPPER36, URL64 = LOWER36.upper(), B62 + "-_"
DIGITS, LOWER = string.digits, string.ascii_lowercase


def of(*parts):
    """Texts stay; a pair is an alphabet and a length."""
    return lambda chance: "".join(p if isinstance(p, str) else "".join(chance.choices(p[0], k=p[1])) for p in parts)


def b64(length):
    return lambda chance: base64.b64encode(chance.randbytes(length)).decode()


def wrapped(template, inner):
    return lambda chance: base64.b64encode(template.replace("@@", inner(chance)).encode()).decode()


def human(chance):
    word = chance.choice(("Winter", "tiger", "Maple", "orbit", "Copper", "harbor"))
    return f"{word}{chance.choice('!_.*')}{chance.randrange(100, 9999)}{chance.choice(('', '!', 'x'))}"


UUID = of((HEX, 8), "-", (HEX, 4), "-4", (HEX, 3), "-a", (HEX, 3), "-", (HEX, 12))


def env(name, value="@@"):
    return {"command": "npx", "args": ["-y", "demo-mcp"], "env": {name: value}}


def args(*words):
    return {"command": "npx", "args": ["-y", "demo-mcp", *words]}


def run(command, *words):
    return {"command": command, "args": list(words)}


def url(address):
    return {"type": "http", "url": address}


def header(name, value="@@"):
    return url("https://mcp.example.com/mcp") | {"headers": {name: value}}


def helper(line):
    return url("https://mcp.example.com/mcp") | {"headersHelper": line}

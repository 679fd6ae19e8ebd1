"""Which of the values that a server was given are masked in its output."""

import json
import sys
from base64 import b64encode

import pytest

from migrate.claude.expansion import Expansion
from migrate.doctor.redaction import Redactor
from migrate.secrets.mask import MASK
from tests.support.clinic import odd
from tests.support.project import posix_only

WAYS_TO_GIVE = {
    "flag": lambda name, value: {"command": "server", "args": [f"--{name}", value]},
    "joined-flag": lambda name, value: {"command": "server", "args": [f"--{name}={value}"]},
    "json": lambda name, value: {"command": "server", "args": [json.dumps({name: value})]},
    "env": lambda name, value: {"command": "server", "env": {name.upper(): value}},
    "variable": lambda name, value: {"command": "server", "env": {name.upper(): "${GIVEN}"}},
    "header": lambda name, value: {"type": "http", "url": "https://example.com/mcp", "headers": {name: value}},
}
EVERYDAY = ["Loading...", "Starting up...", "connecting\u2026", "production"]


def shown(way, name, value):
    variables = {"GIVEN": value}
    expansion = Expansion(WAYS_TO_GIVE[way](name, value), variables, variables)
    return Redactor(expansion, set())(value)


@pytest.mark.parametrize("way", WAYS_TO_GIVE)
@pytest.mark.parametrize("value", EVERYDAY)
def test_everyday_text_is_shown(way, value):
    assert shown(way, "banner", value) == value


@pytest.mark.parametrize("way", WAYS_TO_GIVE)
@pytest.mark.parametrize("value", ["Loading...", "connecting\u2026"])
def test_everyday_text_under_a_secrets_name_is_masked(way, value):
    assert shown(way, "password", value) == MASK


def test_a_common_word_as_a_password_is_masked():
    assert shown("env", "password", "production") == MASK


@pytest.mark.parametrize("way", WAYS_TO_GIVE)
@pytest.mark.parametrize("value", ["Swordfish...", "Sparkling...", "hunter22...", "Loading...hunter2"])
def test_a_lookalike_under_an_innocent_name_is_masked(way, value):
    assert shown(way, "banner", value) == MASK


@posix_only
def test_the_values_of_an_env_file_are_masked(clinic, project):
    clinic.write("db.env", "X_DB_PASSWORD=swordfish\r\n")
    entry = {"command": "sh", "args": ["-c", "echo Error: bad `printenv X_DB_PASSWORD` >&2"], "envFile": "db.env"}
    clinic.approved(s=entry)
    project.run("fix", "--unsafe", "--write")
    said = project.run("doctor", "--connect").said
    assert "Error: bad ********" in said and "swordfish" not in said


def encoded(text):
    return b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("given", "printed"),
    [
        (f"Basic {encoded('me:correcthorse')}", "me:correcthorse"),
        (f"Basic {encoded('me:correct:horse')}", "correct:horse"),
        (f"Basic {encoded('me:horse&cart')}", "horse&amp;cart"),
        (f"Basic {encoded('me:hörse')}", "hörse"),
        (f"Basic {encoded('correcthorse:')}", "correcthorse"),
        (encoded('{"password": "correcthorse"}'), "correcthorse"),
        ("postgres://me:correct%20horse@db/app", "correct horse"),
    ],
)
def test_a_value_is_masked_in_its_decoded_form(clinic, project, given, printed):
    script = clinic.write("server.py", f"import sys; sys.stderr.buffer.write({f'Error: no {printed} here'.encode()})")
    clinic.approved(s={"command": sys.executable, "args": [str(script)], "env": {"LOGIN": given}})
    for output_format in ("text", "json"):
        assert f"Error: no {MASK} here" in project.run("doctor", "--connect", "--format", output_format).out


def test_a_short_user_name_is_shown(clinic, project):
    clinic.approved(s=odd(refuse=True, error="no such $WHO", env={"WHO": "user", "LOGIN": encoded("user:horse")}))
    assert "no such user" in project.run("doctor", "--connect").out


def test_a_value_is_masked_where_only_some_of_its_characters_are_encoded(clinic, project):
    script = clinic.write("server.py", "import sys; sys.exit('Error: no /v1/horse,cart%2bbell/mcp, nor /a%20b')")
    clinic.approved(s={"command": sys.executable, "args": [str(script)], "env": {"LOGIN": "horse,cart+bell"}})
    assert f"Error: no /v1/{MASK}/mcp, nor /a%20b" in project.run("doctor", "--connect").out

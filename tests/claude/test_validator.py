"""The generated validator is current, and agrees with jsonschema."""

import runpy
from random import Random

import pytest
from jsonschema import Draft202012Validator

from migrate.claude import validator
from migrate.syntax.files import published_schema
from tests.support.project import REPOSITORY

ODD = [None, True, 0, 1, 1.0, 1.5, -1, 2**53, "", "x", "http://a", "https://a:70000", "https://a/", [], ["x"], [1], {}]


def example(random, schema):
    if random.random() < 0.08:
        return random.choice(ODD)
    if "properties" in schema:
        fields = [name for name in schema["properties"] if name in schema.get("required", ()) or random.random() < 0.4]
        return {name: example(random, schema["properties"][name]) for name in fields if random.random() < 0.95}
    if "items" in schema:
        return [example(random, schema["items"]) for _ in range(2)]
    if "additionalProperties" in schema:
        return {name: example(random, schema["additionalProperties"]) for name in "ab"}
    usual = {"string": "https://a.example/", "integer": 5, "boolean": True}
    return random.choice(schema.get("enum") or [schema.get("const") or usual[schema["type"]]])


@pytest.mark.parametrize("name", ["stdio", "remote", "ws"])
def test_it_agrees_with_jsonschema(name):
    schema, random = published_schema("mcp")["$defs"][name], Random(name)
    reference, fits = Draft202012Validator(schema), getattr(validator, f"fits_{name}")
    entries = [example(random, schema) for _ in range(1500)]
    assert [entry for entry in entries if fits(entry) != reference.is_valid(entry)] == []
    assert 300 < sum(map(fits, entries)) < 1200


def test_it_is_current():
    pytest.importorskip("ruff", reason="the generator formats with ruff")
    generator = runpy.run_path(REPOSITORY / "scripts" / "write_validator.py")
    for path, code in generator["modules"]().items():
        assert path.read_text("utf-8") == code, "run scripts/write_validator.py"

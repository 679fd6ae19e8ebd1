"""How a command line is read."""

import random
import shlex

from migrate.command.parser import is_set_by_script, parse
from migrate.command.runners import ALIASES, NAMES, RUNNERS, roles_of
from tests.support.entry_tables import cases

# A line's steps, the kind of its target, the target, and the target's arguments.
READ = {
    "demo -v": ([], "program", "demo", "-v"),
    "env -u A B=1 timeout -k5 60 nice -n 1 demo a": (["env", "timeout", "nice"], "program", "demo", "a"),
    "CMD.exe /D /C NPX.cmd -y @a/b@1 c": (["cmd", "npx"], "package", "@a/b@1", "c"),
    "npx -y tsx@4 watch s.ts a": (["npx", "tsx watch"], "script", "s.ts", "a"),
    "uv --quiet run --with a python3.12 -um a.b -c": (["uv run", "python"], "module", "a.b", "-c"),
    "uv run s.py --with a": (["uv run"], "script", "s.py", "--with a"),
    "uv tool run --from a b": (["uv tool run"], "package", "b", ""),
    "npm run-script mcp --prefix a -- -b": (["npm run"], "task", "mcp", "-b"),
    "bun run s.ts": (["bun run"], "script", "s.ts", ""),
    "java -Xmx1g -jar a.jar b": (["java"], "script", "a.jar", "b"),
    "dotnet run --project a -- b": (["dotnet run"], "project", None, "b"),
    "bash -euo pipefail -c -x code a": (["sh"], "code", "code", "a"),
    "podman -c a container run -itv/a:/a --name x img -e": (["docker run"], "container", "img", "-e"),
    "docker-compose -p a exec -T svc b": (["docker compose exec"], "container", "svc", "b"),
    "op signin": ([], "program", "op", "signin"),
    "node": (["node"], "nothing", None, ""),
}
UNKNOWN = {
    "within a node s.js": "within",
    "npx wrapper -- demo": "wrapper",
    "uv run --new a s.py": "--new",
    "uv frobnicate a": "frobnicate",
    "npx -y demo --new a": None,
}


@cases({line: (line, *meaning) for line, meaning in READ.items()})
def test_read(case):
    command = parse(shlex.split(case[0]))
    target = command.target and command.target.text
    arguments = " ".join(word.text for word in command.arguments)
    assert ([step.name for step in command.steps], command.kind, target, arguments) == case[1:]
    assert command.unknown is None


@cases({line: (line, word) for line, word in UNKNOWN.items()})
def test_what_is_not_known_is_called_unknown(case):
    unknown = parse(case[0].split()).unknown
    assert (unknown and unknown.text) == case[1]


def test_a_word_keeps_its_place():
    command = parse(["env", "--chdir=a", "B=1", "docker", "run", "-iv./c:/c", "img", "sh", "-c", "demo"])
    assert [(word.text, word.field, word.start) for word in command.directories] == [("a", ("args", 0), 8)]
    assert [word.text for word in command.environment] == ["B=1"]
    assert [(word.text, word.start) for word in command.container.values("volume")] == [("./c:/c", 3)]
    assert (command.runs_elsewhere, command.code_fields) == (True, {("args", 8)})


def test_every_alias_leads_to_a_row():
    assert set(ALIASES.values()) <= NAMES - set(ALIASES)


def test_any_words_are_read_and_keep_their_text():
    chance = random.Random(0)
    for _ in range(3000):
        name = chance.choice(list(RUNNERS))
        words = [*roles_of(name), *name.split(), "--", "-", "", "a", "a=b", "-=", "-xy=z", "s.js", "env", "sh"]
        argv = [*name.split(), *chance.choices(words, k=chance.randrange(7))]
        command = parse(argv)
        values = [option.value for step in command.steps for option in step.options]
        for word in filter(None, [command.target, *values, *command.arguments]):
            assert argv[word.position][word.start :] == word.text
        assert all(0 < position < len(argv) for position in command.code)


@cases(
    {
        "assigned": (["sh", "-c", "D=/tmp; run ${D}"], True),
        "in a loop": (["bash", "-c", "for D in a b; do run ${D}; done"], True),
        "passed on": (["sh", "-c", 'D="${D}" run'], False),
        "another name": (["sh", "-c", "AD=/tmp; run ${D}"], False),
        "no script": (["demo", "-c", "D=/tmp; run ${D}"], False),
    }
)
def test_a_variable_that_the_script_sets(case):
    (command, *args), is_set = case
    assert is_set_by_script({"command": command, "args": args}, ("args", 1), "D") == is_set

"""How far a hook's command is followed: through shells, tasks and imports, and from plugins, skills and subagents."""

import pytest

from tests.budgets.test_languages import CS, CS_ASK, GO_ASK, JAVA_ASK, PHP_ASK, RB, RB_ASK, go
from tests.support.plugins import Marketplace
from tests.support.scripts import SETTINGS, hooks, overruns, versions, waits

ASK = "from anthropic import Anthropic\nAnthropic().messages.create()\n"
JS_IMPORT = 'import A from "@anthropic-ai/sdk";\n'
JS_ASK = f"{JS_IMPORT}new A().messages.create({{}});\n"
GO_MAIN = go(f"anthropic.NewClient().{GO_ASK}")
CS_MAIN = f"{CS}await new AnthropicClient().{CS_ASK};\n"
LLM = "import anthropic\nclient = anthropic.Anthropic([[|timeout=13.0, max_retries=1]])\n"
PYPROJECT = '[project]\nname = "x"\n[project.scripts]\njudge = "pkg.cli:main"\n'
FRONT_MATTER = (
    "---\nname: x\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: {}\n---\n".format
)

# The command, and the files. The last of them builds the client, unless `CLIENT_IN` names another.
FOLLOWED = {
    "own folder": (
        '"$CLAUDE_PROJECT_DIR"/.claude/hooks/run.sh',
        {
            ".claude/hooks/run.sh": "#!/usr/bin/env bash\r\nset -eu\r\n"
            'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\r\n'
            'OUT=$(cat | ${PYTHON:-python3} "$HERE/ask.py" 2>/dev/null) || true\r\n',
            ".claude/hooks/ask.py": ASK,
        },
    ),
    "arguments and source": (
        "bash a.sh tools/ask.py",
        {
            "a.sh": 'cat <<EOF\npython3 not.py\nEOF\nif true; then . "${0%/*}/lib.sh" "$1"; fi\n',
            "lib.sh": 'exec uv run "$@"\n',
            "not.py": ASK,
            "tools/ask.py": ASK,
        },
    ),
    "odd shell": ("sh a.sh", {"a.sh": "python3 ask.py\nfor i do echo $i; done\n", "ask.py": ASK}),
    "subshell": ("(cd web && make); sh a.sh", {"a.sh": "cd tools\npython3 ask.py", "tools/ask.py": ASK}),
    "npm": (
        "npm --prefix web run -s judge",
        {"web/package.json": {"scripts": {"judge": "npm run inner", "inner": "tsx a.ts"}}, "web/a.ts": JS_ASK},
    ),
    "pre task": (
        "pnpm judge",
        {"package.json": {"scripts": {"prejudge": "node a.mjs", "judge": "true"}}, "a.mjs": JS_ASK},
    ),
    "console script": ("uv run judge -v", {"pyproject.toml": PYPROJECT, "src/pkg/cli.py": ASK}),
    "installed script": ("$CLAUDE_PROJECT_DIR/.venv/bin/judge", {"pyproject.toml": PYPROJECT, "pkg/cli.py": ASK}),
    "go package": ("go run ./cmd/judge", {"cmd/judge/a_test.go": GO_MAIN, "cmd/judge/main.go": GO_MAIN}),
    "go import": (
        "go -C hook run .",
        {
            "hook/go.mod": "module example.com/hook\n",
            "hook/main.go": 'package main\nimport "example.com/hook/llm"\nfunc main() { llm.Ask() }\n',
            "hook/llm/client.go": go("", "var client = anthropic.NewClient()").replace("main", "llm"),
            "hook/llm/ask.go": f'package llm\nimport "context"\nfunc Ask() {{ client.{GO_ASK} }}\n'
            f"func Unused() {{ client.{GO_ASK} }}\n",
        },
    ),
    "dotnet": (
        "dotnet run --project tools/Judge",
        {
            "tools/Judge/Judge.csproj": "<Project/>",
            "tools/Judge/Program.cs": "await new Judge(new Anthropic.AnthropicClient()).Run();\n",
            "tools/Judge/obj/Old.cs": f"{CS}new AnthropicClient().{CS_ASK};",
            "tools/Judge/Ai/Judge.cs": f"{CS}class Judge(AnthropicClient api) {{ public Task Run() => api.{CS_ASK}; }}",
        },
    ),
    "dotnet file": ("dotnet run .claude/a.cs", {".claude/a.cs": CS_MAIN}),
    "dotnet --file": ("dotnet run -c Release --file .claude/a.cs", {".claude/a.cs": CS_MAIN}),
    "dotnet alone": ("dotnet .claude/a.cs", {".claude/a.cs": CS_MAIN}),
    "dotnet script": ("dotnet script .claude/a.csx", {".claude/a.csx": f'#r "nuget: Anthropic"\n{CS_MAIN}'}),
    "dotnet argument": ("dotnet run --project p a.cs", {"a.cs": CS_MAIN, "p/Program.cs": CS_MAIN}),
    "xargs": ("git ls-files | xargs -n1 python3 ask.py", {"ask.py": ASK}),
    "xargs shell": ("ls | xargs -0r -P 4 -I{} sh -c './ask.py {}'", {"ask.py": ASK}),
    "java class": (
        "java -cp target/classes app.Main",
        {
            "pom.xml": "<project/>",
            "src/main/java/app/Main.java": "package app;\nclass Main { static void main() { Llm.ask(); } }",
            "src/main/java/app/Llm.java": "package app;\nimport com.anthropic.client.okhttp.*;\n"
            f"class Llm {{ static void ask() {{ AnthropicOkHttpClient.fromEnv().{JAVA_ASK}; }} }}",
        },
    ),
    "ruby": (
        "bundle exec ruby a.rb",
        {
            "a.rb": 'require_relative "lib/llm"\nLlm.ask\n',
            "lib/llm.rb": f"{RB}module Llm\n  API = Anthropic::Client.new\n  def self.ask = API.{RB_ASK}\nend\n",
        },
    ),
    "php": (
        "php a.php",
        {
            "composer.json": {},
            "a.php": "<?php\nuse App\\Llm;\nLlm::ask();\n",
            "src/Llm.php": "<?php\nnamespace App;\nuse Anthropic\\Client;\n"
            f"class Llm {{ static function ask() {{ (new Client())->{PHP_ASK}; }} }}",
        },
    ),
    "python package": (
        "python3 hooks/a.py",
        {
            "hooks/a.py": "import lib.judge\nlib.judge.Judge().run()\n",
            "hooks/lib/__init__.py": "",
            "hooks/lib/llm.py": versions(LLM)[0] + "if __name__ == '__main__':\n    client.models.list()\n",
            "hooks/lib/judge.py": "from . import llm\nclass Judge:\n    def run(self):\n"
            "        llm.client.messages.create()\n"
            "    def unused(self):\n        llm.client.messages.create()\n",
        },
    ),
    "sys.path": (
        "python3 hooks/a.py",
        {
            "hooks/a.py": "import sys\nsys.path.insert(0, str(HERE.parent / 'shared'))\n"
            "from llm import ask as go\ngo()\n",
            "shared/llm.py": "import anthropic\ndef ask():\n    anthropic.Anthropic().messages.create()\n",
        },
    ),
    "es modules": (
        "npx tsx a.ts",
        {
            "lib/index.ts": 'export * from "./llm.js";\n',
            "lib/llm.ts": f"{JS_IMPORT}export const client = new A();\n"
            "export const unused = () => client.messages.create({});\n",
            "a.ts": 'import { client } from "./lib";\nclient.messages.create({});\n',
        },
    ),
    "commonjs": (
        "node a.js",
        {
            "a.js": 'const { ask } = require("./llm");\nask();\n',
            "llm.js": 'const c = new (require("@anthropic-ai/sdk"))();\nfunction ask() { c.messages.create({}); }\n'
            "function unused() { c.messages.create({}); }\nmodule.exports = { ask, unused };\n",
        },
    ),
}
CLIENT_IN = {
    "go import": "hook/llm/client.go",
    "dotnet": "tools/Judge/Program.cs",
    "python package": "hooks/lib/llm.py",
    "es modules": "lib/llm.ts",
}
LOST = {
    "computed": ('python3 "$(pick)"', {}, "worked out at run time"),
    "deep": ("sh 0.sh", {f"{n}.sh": f"sh {n + 1}.sh" for n in range(60)}, "past the limit"),
    "binary": ("./judge", {"judge": b"\x7fELF\xff\xfe\x00\x01\x02"}, "not a script"),
    "jar": ("java -jar judge.jar", {"judge.jar": b"PK"}, "not a script"),
    "make": ("make judge", {}, "not followed"),
    "inline": ("sh a.sh", {"a.sh": "python3 - <<E\nimport anthropic\nE\n"}, "inside a command line"),
    "outside": ("python3 ../out.py", {"../out.py": ASK}, "outside the project"),
    "broken shell": ("sh a.sh", {"a.sh": "if then (\n"}, "cannot be read"),
}


def write(project, command, files):
    project.write(SETTINGS, hooks(command))
    for name, content in files.items():
        project.write(name, content)


@pytest.mark.parametrize("case", FOLLOWED)
def test_the_call_is_found(project, case):
    command, files = FOLLOWED[case]
    write(project, command, files)
    last = CLIENT_IN.get(case, list(files)[-1])
    assert [finding["path"] for finding in overruns(project)] == [last]
    assert [finding["path"] for finding in overruns(project, last)] == [last]


@pytest.mark.parametrize("case", LOST)
def test_timeouts_says_where_it_lost_the_trail(project, case):
    command, files, reason = LOST[case]
    write(project, command, files)
    [wait] = waits(project)
    assert (wait["fits"], reason in wait["reason"]) == (None, True), wait
    assert overruns(project) == []


@pytest.mark.parametrize(
    ("command", "fits"),
    [
        ("for f in a b; do python3 once.py $f; done", None),
        ("until sh once.sh; do sleep 1; done", None),
        ("ls | xargs -n1 python3 once.py", None),
        ("while read f; do timeout 5 python3 ask.py; done", None),
        ("for f in a b; do echo $f; done; python3 once.py", True),
        ("ls | xargs wc | python3 once.py", True),
        ("timeout 20 sh -c 'while true; do python3 ask.py; done'", True),
    ],
)
def test_a_script_that_the_shell_repeats_is_unknown(project, command, fits):
    once = ASK.replace("Anthropic()", "Anthropic(timeout=5)")
    write(project, command, {"once.py": once, "once.sh": "python3 once.py", "ask.py": ASK})
    assert [wait["fits"] for wait in waits(project)] == [fits]
    assert overruns(project) == []


def test_scripts_that_start_each_other_are_read_once(project):
    write(project, "sh a.sh", {"a.sh": "f() { f; }\nf\n. ./a.sh\nsh a.sh\nsh a.sh\npython3 ask.py\n", "ask.py": ASK})
    assert len(overruns(project)) == 1


@pytest.mark.parametrize("named", ["a.sh", "a.py", "llm.py"])
def test_a_shared_client_is_fixed_in_its_module_for_the_tightest_hook(project, named):
    before, after = (text.encode("utf-8-sig") for text in versions(LLM))
    ask = "from llm import client\nclient.messages.create()\n"
    write(project, "sh a.sh", {"a.sh": "python3 a.py", "a.py": ask, "b.py": ask, "llm.py": before})
    project.write(".claude/settings.local.json", hooks("python3 b.py", "Stop"))
    project.run("fix", "--write", "--unsafe", named)
    assert (project.path("llm.py").read_bytes(), project.text("a.py")) == (after, ask)
    assert overruns(project) == []


def test_a_module_that_does_not_parse_is_reported_as_unchecked(project):
    write(project, "python3 a.py", {"a.py": "import llm, other", "llm.py": f"{ASK}def (:", "other.py": "def (:"})
    [finding] = overruns(project)
    assert (finding["path"], "No call in it was checked" in finding["message"]) == ("llm.py", True)


def test_a_library_is_never_followed(project):
    write(project, "node node_modules/x/cli.js", {"node_modules/x/cli.js": JS_ASK})
    assert overruns(project) == waits(project) == []


@pytest.mark.parametrize("name", [".claude/skills/x/SKILL.md", ".claude/agents/team/x.md", ".claude/commands/x.md"])
def test_hooks_in_front_matter(project, name):
    project.write(name, FRONT_MATTER("python3 ask.py"))
    project.write("ask.py", "import llm\n")
    project.write("llm.py", ASK)
    assert [finding["path"] for finding in overruns(project) + overruns(project, name)] == ["llm.py"] * 2
    assert [wait["path"] for wait in waits(project)] == ["ask.py"]
    project.write(SETTINGS, {"disableAllHooks": True})
    assert overruns(project) == waits(project) == []


IN_PLUGIN = 'node "${CLAUDE_PLUGIN_ROOT}/ask.mjs"'
PLUGINS = {
    "default": ({}, {"hooks/hooks.json": hooks(IN_PLUGIN)}),
    "inline": (hooks(IN_PLUGIN), {}),
    "named": ({"hooks": ["./more.json"]}, {"more.json": hooks(IN_PLUGIN)}),
    "skill": ({}, {"skills/x/SKILL.md": FRONT_MATTER(IN_PLUGIN)}),
    "server": ({}, {".mcp.json": {"s": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/ask.mjs"]}}}),
}


@pytest.mark.parametrize("case", PLUGINS)
def test_a_plugin_as_its_author_checks_it(project, case):
    fields, files = PLUGINS[case]
    for name, content in {".claude-plugin/plugin.json": {"name": "p", **fields}, "ask.mjs": JS_ASK, **files}.items():
        project.write(f"plugins/p/{name}", content)
    assert [finding["path"] for finding in overruns(project)] == ["plugins/p/ask.mjs"]


def test_an_installed_plugins_hook_cannot_lengthen_the_end_of_a_session(project):
    files = {"hooks/hooks.json": hooks(IN_PLUGIN, "SessionEnd", timeout=30), "ask.mjs": JS_ASK}
    Marketplace(project.home / ".claude").install("p", files=files)
    [hook] = project.run("timeouts", "--format", "json").json["hooks"]
    assert (hook["budget"]["ms"], hook["script"]["fits"]) == (1500, False)
    assert overruns(project) == []


@pytest.mark.parametrize("command", ["java -jar format.jar A.java", "dotnet format a.cs", "go vet a.go", "cat a.go"])
def test_a_file_that_is_only_an_argument_is_not_run(project, command):
    write(project, command, {"A.java": "import com.anthropic.x; (", "a.cs": "AnthropicClient (", "a.go": GO_MAIN})
    assert overruns(project) == []


def test_a_script_that_doubles_its_words_is_read_at_once(project):
    functions = "".join(f'f{n}() {{ f{n + 1} "$@" "$@"; f{n + 1}; }}\n' for n in range(40))
    write(project, "sh a.sh", {"a.sh": f"python3 ask.py\na=x\n{'a=$a$a;' * 99}\n{functions}f0 x\n", "ask.py": ASK})
    assert len(overruns(project)) == 1

"""What `sdk-timeout` makes of Python and JavaScript, under a 30 s hook."""

import pytest

from tests.support.scripts import SETTINGS, hooked, hooks, versions, waits

ASK = 'messages.create(model="m", max_tokens=9, messages=[])'
IMPORT = "from anthropic import Anthropic\n"
JS_ASK = 'messages.create({ model: "m", max_tokens: 9, messages: [] })'
JS_IMPORT = 'import Anthropic from "@anthropic-ai/sdk";\n'
FIT = "timeout=13.0, max_retries=1"
JS_FIT = "timeout: 13000, maxRetries: 1"

FIXED = {
    "defaults.py": f"{IMPORT}client = Anthropic([[|{FIT}]])\nclient.{ASK}\n",
    "last_lambda.py": f"{IMPORT}Anthropic(credentials=lambda a: (a, 1)[[|, {FIT}]]).{ASK}\n",
    "continued.py": f"{IMPORT}Anthropic(api_key=key[[|, {FIT}]] \\\n).{ASK}\n",
    "module_alias.py": f'import anthropic as ai\nai.Anthropic(api_key=("k")[[|, {FIT}]]).beta.{ASK}\n',
    "class_alias.py": f"from anthropic import AnthropicBedrock as B\nc = B([[|{FIT}]])\nc.{ASK}\n",
    "async_vertex.py": "import anthropic\nasync def main():\n"
    f"    async with anthropic.AsyncAnthropicVertex([[|{FIT}]]) as c:\n        await c.{ASK}\n",
    "constants.py": f"{IMPORT}MINUTE = 60\nWAIT: Final[int] = 2 * MINUTE\n"
    f"c = Anthropic(timeout=[[WAIT|13.0]], max_retries=[[5|1]])\nc.{ASK}\n",
    "only_retries.py": f"{IMPORT}c = Anthropic(timeout=10[[|, max_retries=1]])\nc.{ASK}\n",
    "no_retries.py": f"{IMPORT}c = Anthropic(max_retries=0[[|, timeout=27.0]])\nc.{ASK}\n",
    "no_limit.py": f"{IMPORT}c = Anthropic(timeout=[[None|27.0]], max_retries=0)\nc.{ASK}\n",
    "with_options.py": f"{IMPORT}c = Anthropic(timeout=5, max_retries=0)\n"
    f"c.with_options(timeout=[[(90)|27.0]]).{ASK}\n",
    "per_call.py": f"{IMPORT}c = Anthropic(timeout=5, max_retries=0)\nc.messages.create(timeout=[[90|27.0]])\n",
    "layout.py": f'{IMPORT}# 時間 🙂\nc = Anthropic(  # 鍵\n    api_key="é",  # why\n'
    f"[[|    timeout=13.0,\n    max_retries=1,\n]])\nc.{ASK}\n",
    "factory.py": f"{IMPORT}def make():\n    return Anthropic([[|{FIT}]])\n"
    f"def ask(client):\n    return client.{ASK}\nask(make())\n",
    "method.py": f"{IMPORT}class A:\n    def __init__(self):\n        self.c = Anthropic([[|{FIT}]])\n"
    f"    def ask(self):\n        self.c.{ASK}\n",
    "lazy.py": "c = None\ndef get():\n    global c\n    if c is None:\n        import anthropic\n"
    f"        c = anthropic.Anthropic([[|{FIT}]])\n    return c\nget().{ASK}\n",
    "optional_import.py": "try:\n    import anthropic\nexcept ImportError:\n    anthropic = None\n"
    f"anthropic.Anthropic([[|{FIT}]]).{ASK}\n",
    "two_calls.py": f"{IMPORT}c = Anthropic([[|timeout=6.0, max_retries=1]])\nc.{ASK}\nc.{ASK}\n",
    "spread_request.py": f"{IMPORT}Anthropic([[|{FIT}]]).messages.create(**options)\n",
    "in_a_dict.py": f'{IMPORT}CLIENTS = {{"a": Anthropic([[|{FIT}]])}}\nCLIENTS[name].{ASK}\n',
    "base_class.py": f"{IMPORT}class Base:\n    api = Anthropic([[|{FIT}]])\n"
    f"class Judge(Base):\n    def ask(self):\n        self.api.{ASK}\n",
    "loop.py": f"{IMPORT}c = Anthropic([[|{FIT}]])\nwhile x:\n    c.{ASK}\n",
    "nested_call.py": f"{IMPORT}c = Anthropic(api_key=get('a, (b', x=1)[[|, {FIT}]])\nc.{ASK}\n",
    "http_client.py": f"{IMPORT}c = Anthropic(http_client=httpx.Client(verify=False)[[|, {FIT}]])\nc.{ASK}\n",
    "tool_schema.js": f"{JS_IMPORT}const c = new Anthropic([[|{{ {JS_FIT} }}]]);\n"
    "c.messages.create({ timeout: 5, tools: [/[(]/] });\n",
    "conditional.py": f"{IMPORT}c = Anthropic([[|{FIT}]]) if key else None\nc.{ASK}\n",
    "fallback.py": f"{IMPORT}def ask(c=None):\n    (c or Anthropic([[|{FIT}]])).{ASK}\nask()\n",
    "conditional.js": f"{JS_IMPORT}const c = key ? new Anthropic([[|{{ {JS_FIT} }}]]) : null;\nc?.{JS_ASK};\n",
    "client_only.py": f"{IMPORT}client = Anthropic([[|{FIT}]])\n",
    "defaults.ts": f"{JS_IMPORT}// 時間 🙂\n"
    f"const c: Anthropic = new Anthropic([[|{{ {JS_FIT} }}]]);\nawait c.{JS_ASK};\n",
    "require.cjs": 'const { Anthropic: A } = require("@anthropic-ai/sdk");\n'
    f"new A({{ apiKey[[|, {JS_FIT}]] }}).{JS_ASK};\n",
    "bedrock.mjs": 'import { AnthropicBedrock as B } from "@anthropic-ai/bedrock-sdk";\n'
    f"const c = new B[[|({{ {JS_FIT} }})]];\nc.{JS_ASK};\n",
    "dynamic.mjs": 'const { default: A } = await import("@anthropic-ai/sdk");\n'
    f"const c = new A([[|{{ {JS_FIT} }}]]);\nc.{JS_ASK};\n",
    "shorthand.js": f"{JS_IMPORT}const timeout = 60 * 1_000;\n"
    f"const c = new Anthropic({{\n  timeout[[|: 13000]], // ms\n[[|  maxRetries: 1,\n]]}});\nc.{JS_ASK};\n",
    "per_call.ts": f"{JS_IMPORT}const c = new Anthropic({{ timeout: 5000, maxRetries: 0 }});\n"
    "c.messages.create({}, { timeout: [[9e4|27000]] });\n",
    "field.ts": f"{JS_IMPORT}class A {{\n  private c = new Anthropic([[|{{ {JS_FIT} }}]]);\n"
    f"  async ask() {{ await this.c.{JS_ASK}; }}\n}}\n",
}
SILENT = {
    "article.py": f"{IMPORT}c = Anthropic(\n    timeout=8.0,\n    max_retries=1,\n)\nc.{ASK}\n",
    "article.ts": f"{JS_IMPORT}const c = new Anthropic({{ timeout: 8000, maxRetries: 1 }});\nc.{JS_ASK};\n",
    "narrowed.py": f"{IMPORT}c = Anthropic()\nc.with_options(timeout=5, max_retries=0).{ASK}\n",
    "named_copy.py": f"{IMPORT}c = Anthropic()\nfast = c.with_options(timeout=5, max_retries=0)\nfast.{ASK}\n",
    "narrowed.ts": f"{JS_IMPORT}const c = new Anthropic().withOptions({{ timeout: 5000 }});\nc.{JS_ASK};\n",
    "per_call.py": f"{IMPORT}Anthropic().messages.create(timeout=8)\n",
    "httpx.py": f"{IMPORT}from httpx import Timeout\nAnthropic(timeout=Timeout(8.0, connect=2)).{ASK}\n",
    "http_client.py": f"{IMPORT}import httpx\nAnthropic(http_client=httpx.Client(timeout=8)).{ASK}\n",
    "computed.py": f'{IMPORT}import os\nAnthropic(timeout=float(os.environ["T"])).{ASK}\n',
    "computed.js": f"{JS_IMPORT}new Anthropic({{ timeout: Number(process.env.T) }}).{JS_ASK};\n",
    "reassigned.py": f"{IMPORT}T = 600\nif fast:\n    T = 5\nAnthropic(timeout=T).{ASK}\n",
    "either.py": f"{IMPORT}Anthropic(timeout=5 if fast else 600).{ASK}\n",
    "either.js": f"{JS_IMPORT}new Anthropic({{ timeout: given ?? 600000 }}).{JS_ASK};\n",
    "exclusive.py": f"{IMPORT}c = Anthropic(timeout=8)\nc.{ASK} if x else c.{ASK}\n",
    "endless.py": f"{IMPORT}Anthropic(max_retries=1e999).{ASK}\n",
    "shadowed.py": f"{IMPORT}T = 600\ndef ask(T):\n    Anthropic(timeout=T).{ASK}\n",
    "spread.py": f"{IMPORT}Anthropic(**load()).{ASK}\n",
    "spread.js": f"{JS_IMPORT}new Anthropic({{ ...load() }}).{JS_ASK};\n",
    "branches.py": f"{IMPORT}c = Anthropic(timeout=8)\nif x:\n    c.{ASK}\nelse:\n    c.{ASK}\n",
    "short_loop.py": f"{IMPORT}c = Anthropic(timeout=8)\nfor x in y:\n    c.{ASK}\n",
    "other_library.py": f"import anthropic\nfrom mine import Anthropic\nAnthropic().{ASK}\n",
    "comment.py": f'"""\nimport anthropic\nanthropic.Anthropic().{ASK}\n"""\n',
}
HELPER = f"{IMPORT}def ask():\n    Anthropic(timeout=8).{ASK}\n"
PY = f"{IMPORT}c = Anthropic(timeout=5, max_retries=0)\n"
JS = f"{JS_IMPORT}const c = new Anthropic({{ timeout: 5000, maxRetries: 0 }});\n"
JS_HELPER = f"{JS}const ask = async () => {{\n  await c.{JS_ASK};\n}};\n"
RB = "c = Anthropic::Client.new(max_retries: 0)\n"
RB_ASK = "c.messages.create(request_options: {timeout: 5})"
FITS = {
    "main.py": f"{HELPER}def main():\n    ask()\nif __name__ == '__main__':\n    sys.exit(main())\n",
    "subprocess.py": f"{PY}subprocess.run(['git'], timeout=10)\nc.{ASK}\n",
    "history.py": f"{PY}state.messages.append(x)\n# c.messages.create(timeout=300)\nc.{ASK}\n",
    "own_name.py": f"{PY}def ask_anthropic():\n    c.{ASK}\nask_anthropic()\n",
    "long_name.py": f"{PY}def get_label(d):\n    c.{ASK}\n    return d.get(1), d.get(2), d.get(3)\nget_label(d)\n",
    "narrowed.py": f"{IMPORT}Anthropic(timeout=600).with_options(timeout=5).{ASK}\n",
    "stdin.js": f'{JS}process.stdin.on("end", async () => {{\n  await c.{JS_ASK};\n}});\n',
    "at_once.js": f"{JS}(async () => {{\n  await c.{JS_ASK};\n}})();\n",
    "main.js": f"{JS}async function main() {{\n  await c.{JS_ASK};\n}}\n"
    "if (require.main === module) main().catch(() => {});\nmodule.exports = { other, main, more };\n",
    "helper.js": f"{JS_HELPER}await ask();\n",
    "found.js": f"{JS}const text = (await c.{JS_ASK}).content.find((b) => b.text);\nconsole.log(text);\n",
    "schema.ts": f'{JS}c.messages.create({{ tools: [{{ timeout: {{ type: "number" }} }}] }});\n',
    "rescue.rb": f"{RB}def ask\n  {RB_ASK}\nrescue\n  exit\nend\nask\n",
}
UNKNOWN = {
    "alias.py": (f"{PY}m = c.messages\nm.create()\nc.{ASK}\n", "`c.messages`"),
    "optional.ts": (f"{JS}await c.messages?.create({{}}, {{ timeout: 300000 }});\n", "`c.messages`"),
    "no_brackets.rb": (f"{RB}{RB_ASK}\nc.messages.create max_tokens: 9\n", "`c.messages`"),
    "stray_timeout.py": (f"{PY}c.{ASK}\nsend(c, timeout=300)\n", "`timeout`"),
    "other_library.py": (f"{PY}c.{ASK}\nChatAnthropic().invoke('x')\n", "`ChatAnthropic`"),
    "path_alias.ts": (f'{JS}import {{ go }} from "@/slow";\nc.{JS_ASK};\n', "`@/slow`"),
    "computed_import.py": (f"{PY}importlib.import_module(name)\nc.{ASK}\n", "`import_module`"),
    "retry.rb": (f"{RB}begin\n  {RB_ASK}\nrescue\n  retry\nend\n", "ask again"),
    "helper_in_block.rb": (f"{RB}def ask\n  {RB_ASK}\nend\n9.times {{ ask }}\n", "ask again"),
    "callback.ts": (f"{JS}await pRetry(() => c.{JS_ASK}, {{ retries: 20 }});\n", "ask again"),
    "long_callback.ts": (f"{JS_HELPER}await pRetry(\n  async () => {{\n    await ask();\n  }},\n);\n", "ask again"),
    "arrow_twice.js": (f"{JS_HELPER}await ask();\nawait ask();\n", "ask again"),
    "mapped.py": (f"{HELPER}list(map(ask, range(20)))\n", "ask again"),
    "mapped_caller.py": (f"{HELPER}def judge(x):\n    ask()\npool.map(judge, files)\n", "ask again"),
    "computed.py": (SILENT["computed.py"], "computed"),
    "shadowed.py": (SILENT["shadowed.py"], "computed"),
    "no_retry_limit.py": (f"{IMPORT}Anthropic(timeout=5, max_retries=None).{ASK}\n", "computed"),
    "loop_variable.py": (f"{IMPORT}T = 5\nfor T in x:\n    pass\nAnthropic(timeout=T).{ASK}\n", "computed"),
    "options.js": (f"{JS_IMPORT}new Anthropic(options).{JS_ASK};\n", "computed"),
    "overridden.js": (f"{JS_IMPORT}new Anthropic({{ timeout: 5000, ...rest }}).{JS_ASK};\n", "computed"),
    "spread_request.py": (f"{IMPORT}Anthropic(timeout=5).messages.create(**options)\n", "`**options`"),
    "copied.py": (f"{IMPORT}c = Anthropic(timeout=5)\nuse(c.with_options(timeout=90))\nc.{ASK}\n", "with_options"),
    "set_later.py": (f"{IMPORT}c = Anthropic(timeout=5)\nc.timeout = 90\nc.{ASK}\n", "`.timeout`"),
    "two_calls.py": (f"{IMPORT}c = Anthropic(timeout=8)\nc.{ASK}\nc.{ASK}\n", "2 requests"),
    "helper_in_loop.py": (f"{HELPER}for x in y:\n    ask()\n", "loop"),
    "helper_twice.py": (f"{HELPER}ask()\nask()\n", "ask again"),
    "helper_retried.py": (HELPER.replace("def", "@retry(stop=five)\ndef") + "ask()\n", "ask again"),
    "helper_in_loop.js": (
        f"{JS_IMPORT}async function ask() {{ new Anthropic({{ timeout: 5 }}).{JS_ASK} }}\nfor (f of fs) await ask();\n",
        "loop",
    ),
    "partial.py": (f"{IMPORT}c = Anthropic(timeout=5)\nask = partial(c.messages.create, timeout=99)\n", "`partial`"),
    "loop.py": (SILENT["short_loop.py"], "loop"),
    "stream.py": (f"{IMPORT}with Anthropic(timeout=5).messages.stream() as s:\n    pass\n", "streams"),
    "stream.ts": (f"{JS_IMPORT}new Anthropic({{ timeout: 5 }}).messages.create({{ stream: true }});\n", "streams"),
    "subclass.py": (f"{IMPORT}class Mine(Anthropic):\n    pass\nMine().{ASK}\n", "no client"),
    "latin1.py": (f"{IMPORT}# é\n".encode("latin-1"), "cannot be read"),
}
NO_FIX = {
    "httpx.py": (f"{IMPORT}Anthropic(timeout=httpx.Timeout(5, read=60)).{ASK}\n", "60 s"),
    "broken.py": (f"{IMPORT}def (:\n", "cannot be read"),
    "long.py": (IMPORT + "#" * 500_000, "longer than the limit"),
    "broken.js": (f"{JS_IMPORT}new Anthropic({{ timeout: 9, ;; c.messages.create(\n", "cannot be read"),
}


@pytest.mark.parametrize("name", FIXED)
def test_a_call_that_overruns_is_fixed(project, name):
    before, after = versions(FIXED[name])
    script = hooked(project, name, before)
    assert [(f["rule"], f["severity"], f["fix"]) for f in project.findings()] == [("sdk-timeout", "warning", "unsafe")]
    project.run("fix", "--write", "--unsafe")
    assert script.read_text("utf-8") == after
    assert project.findings() == []


@pytest.mark.parametrize("name", ["layout.py", "shorthand.js"])
def test_the_fix_keeps_a_bom_and_crlf(project, name):
    before, after = (text.replace("\n", "\r\n").encode("utf-8-sig") for text in versions(FIXED[name]))
    script = hooked(project, name, "")
    script.write_bytes(before)
    project.run("fix", "--write", "--unsafe")
    assert script.read_bytes() == after


@pytest.mark.parametrize("name", SILENT)
def test_a_call_that_fits_or_cannot_be_known_is_left_alone(project, name):
    hooked(project, name, SILENT[name])
    assert project.findings() == []


@pytest.mark.parametrize("name", NO_FIX)
def test_no_fix_is_guessed(project, name):
    text, reason = NO_FIX[name]
    script = hooked(project, name, text)
    [finding] = project.findings()
    assert reason in finding["message"]
    assert finding["fix"] is None
    project.run("fix", "--write", "--unsafe")
    assert script.read_text("utf-8") == text


@pytest.mark.parametrize("name", UNKNOWN)
def test_unknown_is_never_fits_and_points_to_measuring(project, name):
    text, reason = UNKNOWN[name]
    hooked(project, name, text)
    [wait] = waits(project)
    assert (wait["fits"], wait["worst_case_ms"], project.findings()) == (None, None, [])
    assert reason in wait["reason"]
    assert wait["reason"].endswith("migrate timeouts --measure UserPromptSubmit")


def test_deep_nesting_is_no_obstacle(project):
    script = hooked(project, "a.py", f"{IMPORT}Anthropic(api_key={'(' * 5000}k{')' * 5000})\n")
    project.run("fix", "--write", "--unsafe")
    assert script.read_text().endswith(f"), {FIT})\n")


@pytest.mark.parametrize("name", FITS)
def test_a_plain_hook_fits(project, name):
    hooked(project, name, FITS[name])
    assert [wait["fits"] for wait in waits(project)] == [True]


def test_an_imported_helper_fits_beside_its_modules_own_main(project):
    main = "def main():\n    {}\nif __name__ == '__main__':\n    main()\n".format
    hooked(project, "a.py", f"from llm import (\n    ask,\n)\n{main('ask()')}")
    project.write("hooks/llm.py", HELPER + main("pass"))
    assert [wait["fits"] for wait in waits(project)] == [True]


def test_a_servers_tool_is_handed_on_and_fits(project):
    project.write(".mcp.json", {"mcpServers": {"s": {"command": "node", "args": ["s.js"]}}})
    project.write("s.js", f'{JS}server.tool("ask", async () => {{\n  await c.{JS_ASK};\n}});\n')
    assert "if it calls once" in " ".join(project.run("timeouts").out.split())


def test_a_helper_that_is_called_once_fits(project):
    hooked(project, "a.py", f"{HELPER}for x in y:\n    pass\nask()\n")
    assert [wait["fits"] for wait in waits(project)] == [True]


def test_the_scripts_of_one_hook_share_its_budget(project):
    project.write(SETTINGS, hooks("python3 a.py; python3 b.py"))
    scripts = [project.write(name, f"{IMPORT}Anthropic().{ASK}\n") for name in ("a.py", "b.py")]
    project.run("fix", "--write", "--unsafe")
    assert [wait["worst_case_ms"] for wait in waits(project)] == [12_500, 12_500]
    for script in scripts:
        script.write_text(f"{HELPER}ask()\n")
    assert [(wait["fits"], "2 scripts" in wait["reason"]) for wait in waits(project)] == [(None, True)]


def test_a_timeout_that_an_imported_module_chose_is_not_changed(project):
    hooked(project, "a.py", "import llm\n")
    project.write("hooks/llm.py", f"{IMPORT}def report():\n    Anthropic().messages.create(timeout=900)\n")
    assert [(finding["path"], finding["fix"]) for finding in project.findings()] == [("hooks/llm.py", None)]

"""A deadline that is plainly on the request makes its time unknown. Any other is named in the finding."""

import pytest

from tests.budgets.test_languages import CS, JAVA_ASK, JAVA_CLIENT, PHP, PHP_ASK, RB, RB_ASK, go, java
from tests.support.scripts import SETTINGS, hooked, hooks, waits

PY = "import anthropic, asyncio, signal\nc = anthropic.AsyncAnthropic()\n"
JS = 'import A from "@anthropic-ai/sdk";\nconst c = new A();\n'
CS_SOURCE = f"{CS}AnthropicClient c = new();\nvar s = new CancellationTokenSource(9000);\n"
GO_LIMIT = "ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)\n\tdefer cancel()\n\t"

ON_THE_REQUEST = {
    "wait_for.py": f"{PY}asyncio.run(asyncio.wait_for(c.messages.create(), 9))\n",
    "block.py": f"{PY}async def main():\n    async with asyncio.timeout(20):\n        await c.messages.create()\n",
    "signal.js": f"{JS}await c.messages.create({{}}, {{ signal: AbortSignal.timeout(20_000) }});\n",
    "controller.js": f"{JS}setTimeout(() => stop.abort(), 9);\nc.messages.create({{}}, {{ signal: stop.signal }});\n",
    "context.go": go(f"{GO_LIMIT}anthropic.NewClient().Messages.New(ctx, p)"),
    "Future.java": java(f"{JAVA_CLIENT} c.async().{JAVA_ASK}.get(20, TimeUnit.SECONDS);"),
    "token.cs": f"{CS_SOURCE}await c.Messages.Create(p, s.Token);\n",
    "block.rb": f"{RB}Timeout.timeout(20) {{ Anthropic::Client.new.{RB_ASK} }}\n",
}
ELSEWHERE = {
    "other_work.py": f"{PY}async def main():\n    await asyncio.wait_for(read(), 5)\n    await c.messages.create()\n",
    "alarm.py": f"{PY}signal.alarm(5)\nc.messages.create()\n",
    "other_work.js": f"{JS}await fetch(u, {{ signal: AbortSignal.timeout(9) }});\nawait c.messages.create({{}});\n",
    "other_context.go": go(f"{GO_LIMIT}anthropic.NewClient().Messages.New(context.Background(), p)"),
    "other_token.cs": f"{CS_SOURCE}await c.Messages.Create(p);\n",
    "other_work.rb": f"{RB}Timeout.timeout(5) {{ read }}\nAnthropic::Client.new.{RB_ASK}\n",
    "alarm.php": f"{PHP}pcntl_alarm(20);\n(new Client())->{PHP_ASK};\n",
}


@pytest.mark.parametrize("name", ON_THE_REQUEST)
def test_a_deadline_on_the_request_is_left_to_be_measured(project, name):
    hooked(project, name, ON_THE_REQUEST[name])
    assert project.findings() == []
    assert [(wait["fits"], "--measure" in wait["reason"]) for wait in waits(project)] == [(None, True)]


@pytest.mark.parametrize("name", ELSEWHERE)
def test_a_deadline_elsewhere_is_named_in_the_finding(project, name):
    hooked(project, name, ELSEWHERE[name])
    [finding] = project.findings()
    assert ", unless `" in finding["message"]


@pytest.mark.parametrize(("prefix", "fits"), [("timeout 20", True), ("timeout -k 5 0.4m", True), ("timeout 1m", False)])
def test_timeout_in_the_command_line(project, prefix, fits):
    project.write("ask.py", f"{PY}c.messages.create()\n")
    project.write("run.sh", "python3 ask.py\n")
    project.write(SETTINGS, hooks(f"{prefix} sh run.sh"))
    assert project.rules() == ([] if fits else ["sdk-timeout"])
    assert [wait["fits"] for wait in waits(project)] == [fits]

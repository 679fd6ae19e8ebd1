"""Where hooks may be written besides the settings, and which ones Claude Code waits for."""

import json

from conformance.world import World


def hooks(name, event="UserPromptSubmit", command="", **fields):
    line = f'{command}sh "$CLAUDE_PROJECT_DIR/mark.sh" {name}'
    return {event: [{"hooks": [{"type": "command", "command": line, **fields}]}]}


def front_matter(name):
    return f"---\nname: {name}\ndescription: A probe.\nhooks: {json.dumps(hooks(name, 'Stop'))}\n---\nAnswer.\n"


def marks(world: World):
    return {path.stem for path in world.root.glob("*.mark")}


def test_hooks_of_plugins_skills_and_subagents(world):
    world.approve()
    world.write("mark.sh", 'touch "$1.mark"\n')
    world.write("p/.claude-plugin/plugin.json", {"name": "p", "hooks": hooks("inline") | hooks("early", "SessionEnd")})
    world.write("p/hooks/hooks.json", {"hooks": hooks("file") | hooks("late", "SessionEnd", "sleep 4; ", timeout=30)})
    world.write("p/agents/plugged.md", front_matter("plugged"))
    world.write(".claude/agents/own.md", front_matter("own"))
    world.write(".claude/skills/skill/SKILL.md", front_matter("skill"))
    world.session("--plugin-dir", "p", "--agent", "p:plugged")
    world.session("--agent", "own")
    world.claude("-p", "/skill", env={"ANTHROPIC_BASE_URL": world.api.url(), "ANTHROPIC_API_KEY": "placeholder"})
    # A plugin's subagent has no hooks, and a plugin's `timeout` does not lengthen SessionEnd.
    assert marks(world) == {"inline", "file", "own", "skill", "early"}


def test_the_timeout_of_a_background_hook_holds_only_with_rewake(world):
    world.approve()
    world.write("mark.sh", 'touch "$1.mark"\n')
    kinds = {"async": {"async": True}, "rewake": {"asyncRewake": True}, "both": {"async": True, "asyncRewake": True}}
    start = [hooks(name, "Start", "sleep 2; ", timeout=1, **kind)["Start"][0] for name, kind in kinds.items()]
    world.write(".claude/settings.json", {"hooks": {"SessionStart": start} | hooks("stop", "Stop", "sleep 4; ")})
    world.session()
    assert marks(world) == {"async", "stop"}

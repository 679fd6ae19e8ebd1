"""Variables that stop short of a container, or that Claude Code would act on itself."""

from tests.support.entry_tables import assert_fixed, assert_left_alone, cases, converted, env, run

DOCKER = ("docker", "run", "-i")


def test_variables_are_passed_into_the_container(project):
    variables = {"T": "${T}", "DOCKER_HOST": "unix:///a", "MODE": "a"}
    before = run(*DOCKER, "demo", "-e", env=variables)
    assert_fixed(
        project, "docker-env", before, run(*DOCKER, "-e", "T", "-e", "MODE", "demo", "-e", env=variables), "--unsafe"
    )


@cases(
    {
        "passed": run(*DOCKER, "-eA", "--env=B", "-e", "C=1", "demo", env={"A": "1", "B": "1", "C": "1"}),
        "the engine's own": run(*DOCKER, "demo", env={"DOCKER_CONTEXT": "a", "PATH": "/bin", "https_proxy": "a"}),
        "env file": run(*DOCKER, "--env-file", "/a.env", "demo", env={"A": "1"}),
        "compose": run("docker", "compose", "-f", "/a.yml", "run", "-T", "demo", env={"A": "1"}),
    }
)
def test_left_alone(project, case):
    assert_left_alone(project, case)


@cases({name: name for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK")})
def test_nobody_is_told_to_export_what_steers_claude_code(project, case):
    entry, result = converted(project, env(**{case: f"${{env:{case}}}"}))
    assert entry == env(**{case: f"${{MCP_DEMO_{case}}}"})
    assert f"MCP_DEMO_{case}" in result.said

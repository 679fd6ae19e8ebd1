"""The reader of shell code, held against a real shell."""

import random
import shutil
import subprocess

import pytest

from migrate.convert.inputs.shell import ShellScript
from tests.support.project import posix_only

PIECES = (
    *("a", "-y", "--k=v", "@x/y@1.2", "https://h.example/p?q=1", "é", "1", "a#b", "==", "=~q", "pkg[x]", "{a}", "%"),
    *("''", '""', "'a b'", "'$A \\'", "'\"'", "'#'", "'<a>'", "'x\nY'", "';&|'", '"a  b"', '"it\'s"', '"x\nY"'),
    *('"\\""', '"\\\\"', '"\\$A"', '"\\d"', '"a\\\nb"', '" "', '"# $ "', "x\\ ", "\\'", '\\"', "\\;", "\\$", "\\\\"),
    *("$A/", "${A}", "$B:", "${B}", '"$B"', '" ${A} $B "', "${E}", '"$E"', "${E:-d}", "a\\\nb", "if", "done", "!"),
)
GAPS = (" ", " ", " ", "  ", "\t", " \\\n  ", "\\\n ", " \\\n", " 2>/dev/null ", " </dev/null ", " 2>&1 ")
FORMS = (
    *("{}", "{}", "({})", "{{ {}; }}", "{} | cat", "X=1 {}", "true && {}", "{} && true | cat", "false || {}"),
    *("A=new; {}", "export B='p  q' && {}", "(A=inner); {}", "A=$B$A\n{}", "unset A; {}", "A=own {}"),
    *("A=piped | true; {}", "true && A=last && true | cat; {}", "cat >/dev/null <<END\nclaude no\nEND\n{}"),
)
ENDS = ("\n", "; ", " && ", " &&\n", " # it's a remark \\\n", "\n\n# claude no\n", " && \\\n  ")
STUB = "claude() { printf '%s\\0' \"$@\"; printf '\\1'; }\n"


def random_script(rng):
    script = "A=one B=' two words' E=\n"
    for _ in range(rng.randint(1, 3)):
        command = "claude mcp"
        for _ in range(rng.randint(1, 5)):
            command += rng.choice(GAPS) + "".join(rng.choices(PIECES, k=rng.randint(1, 3)))
        script += rng.choice(FORMS).format(command) + rng.choice(ENDS)
    return script + "true\n"


@posix_only
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_commands_get_the_words_that_a_shell_passes(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    rng = random.Random(1)
    scripts = [random_script(rng) for _ in range(300)]
    program = STUB + "".join(f"{script}printf '\\2'\n" for script in scripts)
    (tmp_path / "program").write_bytes(program.encode())
    printed = subprocess.run([shell, "program"], cwd=tmp_path, capture_output=True, check=True).stdout.decode()
    for script, calls in zip(scripts, printed.split("\2")[:-1], strict=True):
        expected = [(call.split("\0")[:-1], "") for call in calls.split("\1")[:-1]]
        commands = [command for command in ShellScript(script).commands if command.words[:1] == ["claude"]]
        assert [(command.words[1:], command.fault) for command in commands] == expected, script

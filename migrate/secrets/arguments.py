"""The name that each word of a command line stands under."""

import re
from collections.abc import Sequence
from functools import lru_cache

_PASSWORD_OPTIONS = {
    **dict.fromkeys(("mongo", "mongosh", "mongodump", "cypher-shell", "cqlsh", "sshpass", "beeline"), "-p"),
    **dict.fromkeys(("sqlcmd", "bcp", "osql", "isql", "mosquitto_sub", "mosquitto_pub", "ipmitool"), "-P"),
    **dict.fromkeys(("redis-cli", "valkey-cli", "keydb-cli"), "-a"),
    **dict.fromkeys(("ldapsearch", "ldapmodify"), "-w"),
    "plink": "-pw",
    "curl": "--pass",
}
_GLUING = ("mysql", "mariadb", "mysqladmin", "mysqldump", "mysqlsh", "sshpass")  # They take `-pSECRET`.
_USER_OPTIONS = ("-u", "-U", "--user", "--username")
_BEFORE_A_PASSWORD = re.compile(r"admin|root|sa|password|passwd|pin|[\w.+-]++@[a-z-]++\.[a-z.]++")
# Names for words of which only a part is the password.
GLUED = "-pPASSWORD"
AFTER_USER = "USER:PASSWORD"


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


@lru_cache(maxsize=1024)
def takes_a_password(word: str) -> bool:
    return (program := _program(word)) in _PASSWORD_OPTIONS or program in _GLUING


def argument_names(argv: Sequence[str]) -> list[str]:
    """The flag before each word, the header in `-H NAME VALUE`, or nothing."""
    names = []
    programs: set[str] = set()
    for index, word in enumerate(argv):
        previous = argv[index - 1] if index else ""
        name = ""
        if word.startswith("-p") and word[2:] and not programs.isdisjoint(_GLUING):
            name = GLUED
        elif word.startswith("--") or (word.startswith("-") and len(word) < 6):
            pass
        elif previous.startswith("-"):
            name = _option_name(argv, index, programs)
        elif previous in ("npx", "uvx", "bunx", "dlx") and not word.startswith("-"):
            name = "package"
        elif index > 1 and argv[index - 2] in ("-H", "--headers") and ":" not in previous:
            name = previous
        elif index > 1 and _BEFORE_A_PASSWORD.fullmatch(previous) and _program(argv[0]) != "ssh":
            name = "value"  # So that even a plain word is unsure.
        names.append(name)
        if takes_a_password(word):
            programs.add(_program(word))
    return names


def _is_beside_a_user(argv: Sequence[str], at: int) -> bool:
    """Among the same program's options: two words in a row that are no flags end those."""
    for step in (-1, 1):
        for index in range(at + step, at + 9 * step, step):
            if not 0 <= index < len(argv) - 1 or not (argv[index].startswith("-") or argv[index - 1].startswith("-")):
                break
            if argv[index] in _USER_OPTIONS and not argv[index + 1].startswith("-"):
                return True
    return False


def _option_name(argv: Sequence[str], index: int, programs: set[str]) -> str:
    flag, value = argv[index - 1], argv[index]
    if any(_PASSWORD_OPTIONS.get(program) == flag for program in programs):
        return "password"
    if flag in ("-u", "--user", "--proxy-user") and ":" in value:
        rest = value.partition(":")[2]
        is_group = rest.isdigit() or (rest.replace("-", "").isalpha() and rest.islower() and "curl" not in programs)
        return flag if is_group or rest.startswith("/") else AFTER_USER
    if flag in ("-p", "-P") and _is_beside_a_user(argv, index - 1):
        is_port = not value.removesuffix("/tcp").removesuffix("/udp").strip("0123456789.:-")
        return flag if is_port else "password"
    return "" if "=" in flag else flag

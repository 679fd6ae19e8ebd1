"""What starting and ending a program takes on Windows, which has neither argument lists nor process groups."""

import ctypes
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

SUSPENDED = 0x4  # A creation flag. The process must start no other before it is in its job.
_EXTENDED_LIMITS = 9
_KILL_ON_CLOSE = 0x2000
_JOIN_AND_RESUME = 0x0901  # Access rights: terminate, set quota, suspend and resume.


def as_started(command: str | Sequence[str]) -> str | Sequence[str]:
    """Only cmd.exe runs a batch file, and it must take none of the arguments for its own syntax."""
    if isinstance(command, str) or not command[0].lower().endswith((".cmd", ".bat")):
        return command
    words = [f'"{command[0]}"']
    for argument in command[1:]:
        escaped = re.sub(r'(?<!\\)(\\*+)("|\Z)', r"\1\1\2\2", argument)  # For the program that parses the line.
        words.append(re.sub('["%!^&|<>()]', r"^\g<0>", f'"{escaped}"'))  # For cmd.exe.
    return " ".join(words)


@contextmanager
def job(pid: int) -> Iterator[None]:
    """Resumes a `SUSPENDED` process. It and all its descendants, orphans included, end with the block or with us."""
    if sys.platform != "win32":
        raise NotImplementedError
    kernel = ctypes.windll.kernel32
    limits = struct.pack("16xI", _KILL_ON_CLOSE).ljust(144 if sys.maxsize > 2**32 else 112, b"\0")
    handle = kernel.CreateJobObjectW(None, None)
    process = kernel.OpenProcess(_JOIN_AND_RESUME, False, pid)
    try:
        kernel.SetInformationJobObject(handle, _EXTENDED_LIMITS, limits, len(limits))
        kernel.AssignProcessToJobObject(handle, process)
        ctypes.windll.ntdll.NtResumeProcess(process)
        yield
    finally:
        kernel.TerminateProcess(process, 1)
        kernel.CloseHandle(process)
        kernel.CloseHandle(handle)

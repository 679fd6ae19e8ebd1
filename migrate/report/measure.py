"""`migrate timeouts --measure` as text and as JSON."""

from collections.abc import Sequence

from migrate.model.spelling import counted, json_text, shown
from migrate.model.timer_report import HookRun
from migrate.model.timing import duration
from migrate.report.terminal import Terminal
from migrate.report.timeouts import limit_json
from migrate.secrets.mask import masked, masked_message


def print_plan(err: Terminal, runs: Sequence[HookRun]) -> None:
    for run in runs:
        err.line(f"{shown(run.path)}:{run.line}  {masked(run.command)}")
    longest = duration(max(run.budget.ms or 0 for run in runs))
    err.paragraph(
        f"These hooks run for real, for up to {longest}, with a sample input, a placeholder key and an API that "
        "never answers. A hook that loads a key or an address of its own still uses it."
    )


def print_progress(err: Terminal, seconds: float, waiting: int) -> None:
    if err.is_interactive:
        text = f"{seconds:.0f} s gone, waiting for {counted(waiting, 'hook')}" if waiting else ""
        err.write(f"\r{text:<39}\r")


def _verdict(run: HookRun) -> tuple[str, str]:
    budget = f"its budget of {(run.budget.ms or 0) / 1000:g} s"
    if run.fault:
        return f"Not run. {run.fault}", ""
    if run.fits is False:
        return f"Too long: it outlasted {budget}. Lower its timeout and retries, or raise {run.budget.setting}.", "red"
    ended = f"it ended after {run.seconds:.1f} s with exit code {run.exit_code}"
    if run.fits:
        return f"Fits: {ended}, inside {budget}.", "green"
    return f"No request: {ended} and never called the API. That is no proof: other input may make it call.", "yellow"


def print_text(out: Terminal, runs: Sequence[HookRun]) -> None:
    for run in runs:
        out.heading(f"{shown(run.path)}:{run.line}  {masked(run.command)}")
        for number, attempt in enumerate(run.attempts, 1):
            outcome = "gave up" if attempt.gave_up else "was still waiting"
            out.line(f"  attempt {number} {outcome} after {attempt.seconds:.1f} s")
        verdict, style = _verdict(run)
        out.paragraph(verdict, "  ", style=style)
        for line in run.stderr:
            out.line(f"  | {line}", "dim")


def as_json(event: str, runs: Sequence[HookRun]) -> str:
    hooks = [
        {
            "path": shown(run.path),
            "line": run.line,
            "command": masked(run.command),
            "budget": limit_json(run.budget),
            "attempts": [{"waited_ms": round(each.seconds * 1000), "gave_up": each.gave_up} for each in run.attempts],
            "elapsed_ms": round(run.seconds * 1000),
            "exit_code": run.exit_code,
            "stderr": run.stderr,
            "fits": run.fits,
            "reason": masked_message(_verdict(run)[0]),
        }
        for run in runs
    ]
    return json_text({"event": event, "hooks": hooks}, 2) + "\n"

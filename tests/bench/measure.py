"""Times commands side by side, and prints the results as a Markdown table."""

import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from glob import glob

MIN_ROUNDS, MAX_ROUNDS, SECONDS_PER_JOB = 3, 15, 2.0
RUNS_PER_ROUND = 3  # of a short command, whose time varies more


@dataclass
class Job:
    name: str
    command: str
    peers: dict[str, str] = field(default_factory=dict)
    memory: bool = False


def arguments(command: str) -> list[str]:
    """A simple command runs without a shell, whose start would count against a short one."""
    if " | " in command or " && " in command:
        return ["bash", "-o", "pipefail", "-c", command]
    words = shlex.split(command)
    return [name for word in words
            for name in (sorted(glob(word)) if word.endswith("/*") else [word])]


def seconds(command: str) -> float:
    argv = arguments(command)
    start = time.perf_counter()
    done = subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    elapsed = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"failed: {command}\n{done.stderr.decode(errors='replace')}")
    return elapsed


def megabytes(command: str) -> float:
    """Peak resident memory. GNU time is small, so its own does not count as Python's would."""
    done = subprocess.run(["time", "-f", "%M", *arguments(command)], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) / 1024


def medians(commands: list[str]) -> list[float]:
    """The commands take turns, so that a change in the machine's load meets them all."""
    times: list[list[float]] = [[] for _ in commands]
    deadline = time.monotonic() + SECONDS_PER_JOB
    for done in range(MAX_ROUNDS):
        if done >= MIN_ROUNDS and time.monotonic() > deadline:
            break
        for command, taken in zip(commands, times):
            taken.append(seconds(command))
            if taken[0] < 0.1:
                taken.extend(seconds(command) for _ in range(RUNS_PER_ROUND - 1))
    return [statistics.median(taken) for taken in times]


def milliseconds(duration: float) -> str:
    return f"{duration * 1000:,.{1 if duration < 0.1 else 0}f} ms"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def compare(title: str, jobs: list[Job]) -> None:
    heading(title, "job", "cprof", "times faster than")
    for job in jobs:
        own, *others = medians([job.command, *job.peers.values()])
        memory = megabytes(job.command) if job.memory else 0
        ratios = [
            f"{name} {other / own:.1f}"
            + (f" ({megabytes(command):.0f} MB)" if memory else "")
            for (name, command), other in zip(job.peers.items(), others)
        ]
        row(job.name, milliseconds(own) + (f" ({memory:.0f} MB)" if memory else ""),
            "; ".join(ratios))

"""What the benchmarks share: a result row, a stopwatch, and an environment for each peer."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / ".peers"


@dataclass(frozen=True)
class Result:
    """One printed line. `met` says whether `target` was reached, where there is one."""

    work: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float | None = None
    target: str = ""
    met: bool | None = None

    @classmethod
    def against(
        cls,
        work: str,
        ours: float,
        unit: str,
        peer: str,
        theirs: float,
        *,
        times: float,
        higher_is_better: bool = False,
    ) -> "Result":
        """A comparison in which we aim to be `times` as good as the peer."""
        ratio = ours / theirs if higher_is_better else theirs / ours
        return cls(work, ours, unit, peer, theirs, f"{ratio:.1f}×, aim {times:g}×", ratio >= times)

    def __str__(self) -> str:
        parts = [f"{self.work}: {self.ours:,.4g} {self.unit}".rstrip()]
        if self.theirs is not None:
            parts.append(f"{self.peer}: {self.theirs:,.4g}")
        if self.target:
            parts.append(self.target + {True: " (met)", False: " (MISSED)", None: ""}[self.met])
        return " | ".join(parts)


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float  # peak resident memory
    output: str


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(*command: str | Path) -> Usage:
    """Run a whole process, and measure its wall time and peak memory."""
    # A child's peak memory starts at its parent's, so a small process in between launches it.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "status = subprocess.call(sys.argv[2:]); seconds = time.perf_counter() - start;"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss;"
        "open(sys.argv[1], 'w').write(f'{seconds} {peak}'); sys.exit(status)"
    )
    with tempfile.NamedTemporaryFile("r") as usage:
        arguments = [sys.executable, "-c", launcher, usage.name, *map(os.fspath, command)]
        done = subprocess.run(arguments, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        seconds, peak = map(float, usage.read().split())
    return Usage(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stdout)


def peer_python(name: str, requirements: Sequence[str]) -> Path:
    """The interpreter of a peer's own environment, which is built on first use."""
    home = PEERS / name
    python, installed = home / "bin" / "python", home / "requirements.txt"
    wanted = "\n".join(requirements)
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {name} in an environment of its own", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        installed.write_text(wanted)
    return python

"""Rewrites, builds and runs many kernels as one file."""

import random
import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from fuzz.kinds import Kind

CXX = {"gcc": "g++", "clang-22": "clang++-22"}
# The longest that a program may run before it counts as hanging.
SECONDS = 60


@dataclass
class Build:
    """How the files of one batch are compiled."""

    kind: Kind
    suffix: str
    compiler: str
    flags: list[str]
    # These are in the response file `flags`.
    filed: list[str]

    @staticmethod
    def choose(chance: random.Random, kind: Kind, suffixes: list[str],
               family: str | None) -> "Build":
        suffix = chance.choice(suffixes)
        compiler = family or chance.choice(list(kind.compilers))
        words = f"{chance.choice(kind.levels)} {kind.compilers[compiler]}"
        flags, filed = words.split(), []
        if chance.random() < 0.3:
            flags, filed = ["@flags"], flags
        return Build(kind, suffix,
                     CXX[compiler] if suffix == ".cpp" else compiler, flags,
                     filed)

    def __str__(self) -> str:
        filed = [f"(flags: {' '.join(self.filed)})"] * bool(self.filed)
        return " ".join(
            [self.compiler, *self.flags, "nests" + self.suffix, *filed])


@dataclass
class Findings:
    tally: Counter[str] = field(default_factory=Counter)
    # Each kernel that went wrong, and how.
    faults: list[tuple[str, str]] = field(default_factory=list)


class BatchFailure(Exception):
    """Something is wrong, but it does not show which kernel is the cause."""


class Batch:
    def __init__(self, build: Build, folder: Path) -> None:
        self.build = build
        self.folder = folder
        self.source = folder / ("nests" + build.suffix)
        (folder / "flags").write_text("\n".join(build.filed) + "\n")

    def execute(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, text=True,
                              errors="replace", capture_output=True)

    def outputs(self, text: str, count: int, more: str) -> list[str]:
        """After a kernel that crashes or hangs, the rest still run."""
        self.source.write_text(text)
        built = self.execute(self.build.compiler, *self.build.flags,
                             *more.split(), "-w", self.source.name, "-lm",
                             "-o", "nests")
        for module in self.folder.glob("*.mod"):
            module.unlink()
        if built.returncode != 0:
            raise BatchFailure(f"the build fails:\n{built.stderr[:2000]}")
        lines: list[str] = []
        while len(lines) < count:
            lines += self.execute(
                "env", "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive",
                "timeout", str(SECONDS), "./nests", str(len(lines))
            ).stdout.splitlines()
            lines += ["crash"] * (len(lines) < count)
        return lines

    def rewrite(self, kernels: list[str],
                tally: Counter[str]) -> tuple[list[str], str, str]:
        """The kernels that are not refused, as a file before and after."""
        while kernels:
            text = self.build.kind.program(kernels, self.build.suffix)
            self.source.write_text(text)
            report = self.execute(
                "loopsmith", "rewrite", "--in-place", self.source.name,
                "--compiler", self.build.compiler, "--", *self.build.flags)
            if report.returncode == 0:
                return kernels, text, self.source.read_text()
            starts = [number for number, line in enumerate(text.split("\n"), 1)
                      if re.fullmatch(r"(?i)(//|!|c) kernel", line)]
            refused = {
                sum(start <= int(line) for start in starts) - 1: rule
                for line, rule in re.findall(
                    r"nests\.\w+:(\d+):\d+: error: (?!.*mend it, or)"
                    r".*\[([a-z-]+)\]", report.stderr)}
            if report.returncode != 1 or not refused or -1 in refused:
                raise BatchFailure(f"rewrite fails:\n{report.stderr[:2000]}")
            tally.update("refused: " + rule for rule in refused.values())
            kernels = [each for index, each in enumerate(kernels)
                       if index not in refused]
        return [], "", ""

    def compare(self, kernels: list[str]) -> Findings:
        found = Findings()
        kept, before, after = self.rewrite(kernels, found.tally)
        faults: dict[str, str] = {}
        for more in ("", *self.build.kind.other_builds) if kept else ():
            for kernel, old, new in zip(
                    kept, self.outputs(before, len(kept), more),
                    self.outputs(after, len(kept), more), strict=True):
                if old == "crash" or old != new:
                    faults[kernel] = (
                        "the original crashes" if old == "crash" else
                        "the rewrite crashes" if new == "crash" else
                        "the result differs") + f" with {more}" * bool(more)
        found.tally["accepted"] += len(kept)
        found.faults = list(faults.items())
        return found


def check(build: Build, kernels: list[str]) -> Findings:
    """A batch that fails as a whole is halved to find one kernel to blame."""
    def attempt(part: list[str]) -> Findings | BatchFailure:
        with tempfile.TemporaryDirectory() as folder:
            try:
                return Batch(build, Path(folder)).compare(part)
            except BatchFailure as failure:
                return failure

    outcome = attempt(kernels)
    if isinstance(outcome, Findings):
        return outcome
    while len(kernels) > 1:
        half = len(kernels) // 2
        if isinstance(first := attempt(kernels[:half]), BatchFailure):
            kernels, outcome = kernels[:half], first
        else:
            kernels = kernels[half:]
    return Findings(faults=[(kernels[0], str(outcome))])


def shrink(build: Build, kernel: str, fault: str) -> tuple[str, str]:
    """Drops the directives that the fault does not need."""
    lines = kernel.splitlines(keepends=True)
    places = [index for index, line in enumerate(lines)
              if "loopsmith" in line.lower()]
    for index in places:
        if sum(bool(lines[each]) for each in places) == 1:
            break
        trial = lines[:index] + [""] + lines[index + 1:]
        if faults := check(build, ["".join(trial)]).faults:
            lines, fault = trial, faults[0][1]
    return "".join(lines), fault

"""Rewrites, builds and runs many kernels as one file."""

import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fuzz.kinds import Kind

CXX = {"gcc": "g++", "clang-22": "clang++-22"}
# The longest that a program may run before it counts as hanging.
SECONDS = 60
THREADS = (1, 3, 8)
RACES = "-fsanitize=thread"
LLVM_LIBRARIES = subprocess.run(["llvm-config-22", "--libdir"], text=True,
                                capture_output=True).stdout.strip()
# GCC's programs find LLVM's OpenMP runtime there under the name of their own.
ARCHER = (f"LD_LIBRARY_PATH={LLVM_LIBRARIES}",
          f"OMP_TOOL_LIBRARIES={LLVM_LIBRARIES}/libarcher.so",
          "TSAN_OPTIONS=ignore_noninstrumented_modules=1 halt_on_error=1")
# What makes each compiler's programs stop at an invalid operation. gfortran's
# also gives unset variables a value that shows in the result.
SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=all"
CHECKS = {"gcc": SANITIZERS, "g++": SANITIZERS, "clang-22": SANITIZERS,
          "clang++-22": SANITIZERS, "flang-22": "",
          "gfortran": "-fcheck=bounds,do,pointer -ftrapv -finit-integer=77777"}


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
        if kind.is_threaded and chance.random() < 0.75:
            words += " -fopenmp"
        flags, filed = words.split(), []
        if chance.random() < 0.3:
            flags, filed = ["@flags"], flags
        return Build(kind, suffix,
                     CXX[compiler] if suffix == ".cpp" else compiler, flags,
                     filed)

    def has_openmp(self, more: str) -> bool:
        return ("-fopenmp" in (*self.flags, *self.filed, *more.split()) and
                "-fno-openmp" not in more.split())

    def variants(self) -> list[str]:
        """The flags to add for each build of a file."""
        opposite = "-fno-openmp" if self.has_openmp("") else "-fopenmp"
        finds_races = self.kind.starts_threads and self.compiler != "flang-22"
        return ["", *self.kind.other_builds, *[RACES] * finds_races,
                *[opposite] * self.kind.is_threaded]

    def threads(self, more: str) -> tuple[int, ...]:
        if more == RACES:
            return (3,)
        count = 1 + self.has_openmp(more) + self.kind.starts_threads
        return THREADS[:count]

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


def differences(kernels: list[str], before: dict[int, list[str]],
                after: dict[int, list[str]], more: str) -> dict[str, str]:
    return {
        kernel: ("the original crashes" if old == "crash" else
                 "the second version crashes" if new == "crash" else
                 "the result differs") + f" with {more}" * bool(more) +
        f" on {threads} threads" * (threads > 1)
        for threads in after
        for kernel, old, new in zip(kernels, before[threads], after[threads],
                                    strict=True)
        if old == "crash" or old != new}


def kernel_starts(text: str) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), 1)
            if re.fullmatch(r"(?i)(//|!|c) kernel", line)]


class Batch:
    def __init__(self, build: Build, folder: Path) -> None:
        self.build = build
        self.folder = folder
        self.source = folder / ("nests" + build.suffix)
        (folder / "flags").write_text("\n".join(build.filed) + "\n")

    def execute(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, text=True,
                              errors="replace", capture_output=True)

    def run(self, count: int, threads: int, more: str) -> list[str]:
        """After a kernel that crashes or hangs, the rest still run."""
        lines: list[str] = []
        while len(lines) < count:
            lines += self.execute(
                "env", f"OMP_NUM_THREADS={threads}", "OMP_WAIT_POLICY=passive",
                "ASAN_OPTIONS=detect_leaks=0", *ARCHER * (more == RACES),
                "timeout", str(SECONDS), "./nests",
                str(len(lines))).stdout.splitlines()
            lines += ["crash"] * (len(lines) < count)
        return lines

    def outputs(self, text: str, count: int,
                more: str) -> dict[int, list[str]]:
        """A line for each kernel, by the number of threads."""
        self.source.write_text(text)
        built = self.execute(self.build.compiler, *self.build.flags,
                             *more.split(), "-w", self.source.name, "-lm",
                             "-o", "nests")
        for module in self.folder.glob("*.mod"):
            module.unlink()
        if built.returncode != 0:
            raise BatchFailure(f"the build fails:\n{built.stderr[:2000]}")
        return {threads: self.run(count, threads, more)
                for threads in self.build.threads(more)}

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
            starts = kernel_starts(text)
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
        for more in self.build.variants() if kept else ():
            faults |= differences(
                kept, self.outputs(before, len(kept), more),
                self.outputs(after, len(kept), more), more)
        found.tally["accepted"] += len(kept)
        found.faults = list(faults.items())
        return found

    def warnings(self, text: str) -> list[set[str]]:
        """The sorts of warnings that each kernel draws."""
        self.source.write_text(text)
        flags = ["-pedantic"] + ["-Wall", "-Wextra"] * (
            self.build.compiler != "flang-22")
        built = self.execute(self.build.compiler, *self.build.flags, *flags,
                             "-c", self.source.name)
        starts = kernel_starts(text)
        found: list[set[str]] = [set() for _ in range(len(starts) + 2)]
        for line, sort in re.findall(
                r"(?s)nests\.\w+:(\d+):\d+:(?:(?!nests\.\w+:\d).)*?"
                r"(?:[Ww]arning|portability): ([^\n]*)", built.stderr):
            flag = re.search(r"\[-W[^]]*\]", sort)
            found[sum(start <= int(line) for start in starts)].add(
                flag[0] if flag else re.sub(r"[‘'].*[’']|\d", "", sort))
        return found

    def compare_warnings(self, kernels: list[str]) -> Findings:
        """A kernel's new functions stand before it, in the one before."""
        found = Findings()
        kept, before, after = self.rewrite(kernels, found.tally)
        found.tally["accepted"] += len(kept)
        old, new = (self.warnings(text) if kept else []
                    for text in (before, after))
        for number, sorts in enumerate(new[:-1]):
            if added := sorts - old[number] - old[number + 1]:
                found.faults.append((kept[max(number - 1, 0)],
                                     "it draws " + ", ".join(sorted(added))))
        return found

    def validate(self, kernels: list[str]) -> Findings:
        """Compares the originals with a build that has run-time checks."""
        kind, count = self.build.kind, len(kernels)
        text = kind.program(kernels, self.build.suffix)
        faults: dict[str, str] = {}
        for more in self.build.variants():
            checked = f"{more} -O0 {CHECKS[self.build.compiler]}"
            if not kind.counts_threads:
                checked += " -fno-openmp"
            expected = self.outputs(text, count, checked)
            faults |= differences(
                kernels, dict.fromkeys(THREADS, expected[1]) | expected,
                self.outputs(text, count, more), more)
        return Findings(Counter(validated=count), list(faults.items()))


def check(build: Build, kernels: list[str],
          test: Callable[[Batch, list[str]], Findings] = Batch.compare
          ) -> Findings:
    """A batch that fails as a whole is halved to find one kernel to blame."""
    def attempt(part: list[str]) -> Findings | BatchFailure:
        with tempfile.TemporaryDirectory() as folder:
            try:
                return test(Batch(build, Path(folder)), part)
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

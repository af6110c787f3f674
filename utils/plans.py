"""Asks the `loopsmith` on PATH for a file's loops, and for rewrites."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Loop:
    file: Path
    line: int
    last_line: int
    depth: int


@dataclass(frozen=True)
class Refusal:
    rule: str
    message: str


class Failure(Exception):
    """`rewrite` failed, and blames no single request."""


@dataclass
class Answer:
    # Empty unless every request was accepted.
    patch: bytes = b""
    refusals: dict[Loop, Refusal] = field(default_factory=dict)


def list_loops(file: Path, flags: list[str]) -> list[Loop]:
    """In source order, without the loops of the files that it includes."""
    result = subprocess.run(
        ["loopsmith", "rewrite", "--list", str(file), *flags], text=True,
        errors="replace", capture_output=True)
    if result.returncode != 0:
        raise Failure(result.stderr)
    # A plan names the outermost of the loops that start on one line.
    found: dict[int, Loop] = {}
    for path, first, last, depth in re.findall(
            r"^(.+):(\d+)-(\d+): depth (\d+)", result.stdout, re.MULTILINE):
        if Path(path).name == file.name:
            found.setdefault(int(first), Loop(Path(path).resolve(), int(first),
                                              int(last), int(depth)))
    return list(found.values())


def request(wanted: dict[Loop, str], flags: list[str]) -> Answer:
    """Runs one plan, which gives each loop a directive."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as plan:
        Path(plan.name).write_text("rewrites:\n" + "".join(
            "- " + json.dumps({"file": str(loop.file), "line": loop.line,
                               "apply": directive}) + "\n"
            for loop, directive in wanted.items()))
        result = subprocess.run(
            ["loopsmith", "rewrite", "--plan", plan.name, *flags],
            capture_output=True)
    if result.returncode == 0:
        return Answer(result.stdout)
    errors = result.stderr.decode(errors="replace")
    loops = list(wanted)
    refusals = {
        loops[int(line) - 2]: Refusal(rule, message)
        for line, message, rule in re.findall(
            r"\.yaml:(\d+):\d+: error: (cannot apply .*) \[([a-z-]+)\]",
            errors)}
    if result.returncode != 1 or not refusals:
        raise Failure(errors)
    return Answer(refusals=refusals)

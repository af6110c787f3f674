"""What the kinds of random programs have in common, in any language."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from fuzz.chains import with_directives

OPTIMIZED = ("-O1", "-O2", "-O3", "-O2 -march=native", "-O3 -march=native")
FUSING = ("-O2 -march=native", "-O3 -march=native")
# Optimizing takes most of the time, and shows nothing more of most kinds.
MOSTLY_QUICK = ("-O0",) * 5 + ("-O1", "-O2", "-O3 -march=native")
# For old habits that only an optimizer breaks.
UNOPTIMIZED = ("-O0",)


@dataclass(frozen=True)
class Kind:
    """Programs that share their flags, so that one file can hold many."""

    name: str
    # Gives the text of one kernel, from the dice, its number and the suffix.
    kernel: Callable[[random.Random, int, str], str]
    # Gives the file that runs these kernels and prints a line for each, from
    # the one that its argument counts.
    program: Callable[[list[str], str], str]
    suffixes: tuple[str, ...]
    # The flags that each compiler needs.
    compilers: dict[str, str]
    levels: tuple[str, ...]
    # Flags for more builds of both versions, of which `rewrite` is not told.
    other_builds: tuple[str, ...] = ()
    # Both versions are built with and without OpenMP, and `rewrite` is told
    # of either build.
    is_threaded: bool = False
    # The programs keep the language's rules, and their results depend on no
    # flag other than those of `other_builds`...
    is_portable: bool = False
    # ...or else only on the number of threads, and on whether OpenMP is on.
    counts_threads: bool = False
    # The rewrite writes OpenMP directives, so races are looked for too.
    starts_threads: bool = False


def shifted(chance: random.Random, name: str) -> str:
    return name + chance.choice(["", "", "", "-1", "+1"])


def formula(chance: random.Random, values: list[str]) -> str:
    """A sum with a product, of which any part may be constant or invariant."""
    shape = chance.choice(["{}*{}+{}", "{}*{}+{}", "{}-{}*{}", "{}*{}",
                           "({}*{}-{})*{}", "{}*{}+{}*{}", "{}/7+{}", "{}"])
    return shape.format(*chance.choices(values, k=4))


@dataclass
class Nest:
    """Loops around a body, with directives on some of them."""

    heads: list[tuple[str, str]]
    body: list[str]
    end: str
    prefix: str
    # Lines that are tied to a loop, by its variable.
    above: dict[str, list[str]] = field(default_factory=dict)
    # The body of a second nest with the same heads.
    sibling: list[str] = field(default_factory=list)
    has_pointers: bool = False

    def lines(self, chance: random.Random,
              directive: str | None = None) -> list[str]:
        """With no `directive` for the outermost loop, the chain is random."""
        lines: list[str] = []
        spine = []
        for name, head in self.heads:
            tied = self.above.get(name, [])
            spine.append((len(lines) + chance.choice([0, len(tied)]), name))
            lines += [*tied, head]
        ends = [self.end] * len(self.heads)
        lines += self.body + ends
        if self.sibling:
            lines += [head for _, head in self.heads] + self.sibling + ends
        if directive is not None:
            return [self.prefix + directive] * bool(directive) + lines
        # Most of what a kind hides shows only if the order changes.
        if chance.random() < 0.4:
            names = ",".join(name for name, _ in reversed(self.heads))
            lines.insert(spine[0][0], self.prefix + (
                "fuse" if self.sibling else
                f"interchange({names})" if len(self.heads) > 1 else
                "distribute"))
            return lines
        return with_directives(chance, lines, spine, self.prefix,
                               bool(self.sibling), self.has_pointers)

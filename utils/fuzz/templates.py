"""Kernels that are written out as text, with choices in it.

A text holds several templates, with a line `==` between them. A line `--`
separates the sections of one template, of which the last is the kernel's body.

    `a|b|`      One of these, which may be empty or span lines.
    `1>a|b`     The same, but all choices with this digit take the same turn.
    ~i          i, i-1 or i+1.
    x <- y      An update of x from y, whose result depends on the order.
    ? ij fuse   A place for directives, before a nest on i and j. Those that
                are named here are the likeliest. `-` stands for no variables.

Each template should have choices that make a reordering legal, and choices
that differ little from those and make it illegal.
"""

import random
import re

from fuzz.chains import directives
from fuzz.kinds import shifted

# A name with subscripts and members, in either language.
TARGET = (r"(?<!\S)((?:[\w@.%]|\[(?:[^][]|\[[^]]*\])*\]"
          r"|\((?:[^()]|\([^()]*\))*\))+)")


def chosen(chance: random.Random, template: str) -> str:
    turns = {digit: chance.random() for digit in "123"}

    def choose(match: re.Match[str]) -> str:
        options = match[2].split("|")
        turn = turns[match[1]] if match[1] else chance.random()
        return options[int(turn * len(options))]

    text = re.sub(r"`(?:([123])>)?([^`]*)`", choose, template)
    return re.sub(r"~([ijl])\b", lambda each: shifted(chance, each[1]), text)


def chain(chance: random.Random, place: str, loop: str) -> list[str]:
    """Mostly directives that change the order, since only they show a trap."""
    _, variables, *named = place.split()
    names = list(variables.strip("-"))
    if names and chance.random() < 0.25:
        return directives(chance, names, loop, "fuse" in named, True)
    if len(names) == 1:
        usual = ["vectorize", "unroll(3)"]
    else:
        order = f"({','.join(reversed(names))})" * bool(names)
        usual = ["interchange" + order] * 2 + [
            "tile(2,3)", f"unroll_and_jam({chance.randint(2, 4)})"]
    return [chance.choice(usual + named * 3)]


def sections(chance: random.Random, text: str, prefix: str,
             update: str) -> list[list[str]]:
    """The lines of one template. `update` spells `\\1 <- \\2`."""
    template = chosen(chance, chance.choice(text.split("\n==\n")))
    code = re.sub(TARGET + r" <- ([^;\n]*)", update, template)
    lines = [line.strip() for line in code.splitlines() if line.strip()]
    places = [index for index, line in enumerate(lines) if line[0] == "?"]
    used = chance.choices(places, [3] + [1] * (len(places) - 1),
                          k=chance.choice([1, 1, 1, 1, 2]))
    found: list[list[str]] = [[]]
    for index, line in enumerate(lines):
        if line == "--":
            found.append([])
        elif index not in places:
            found[-1].append(line)
        for _ in range(used.count(index)):
            found[-1] += [prefix + each for each in chain(
                chance, line, "\n".join(lines[index + 1:index + 3]))]
    return found

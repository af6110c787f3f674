"""Nests that get threads, and OpenMP that is mended, in C and in Fortran.

The shapes are written in the small language of restructuring.py. A line that
starts with `omp` is a directive, in the words of C. The originals have no
race.
"""

import random
from dataclasses import replace

from fuzz import restructuring
from fuzz.kinds import Kind
from fuzz.restructuring import element, statements


def parallel(*arguments: str) -> str:
    """Even the shortest loop is shared."""
    given = ",".join([*filter(None, arguments), "min_work=0"])
    return f"use parallel({given})"


def loops(chance: random.Random) -> list[str]:
    """Private variables and reductions, and what only looks like them."""
    def inner(*body: str) -> list[str]:
        return [f"for j 1 {chance.choice('mmmi')}", *body, "end"]

    def part() -> list[str]:
        term = element(chance, "e")
        return chance.choice([
            inner(f"d[i,j] = {element(chance, 'eeeed')}*0.5 + t"),
            inner(f"t = t*0.5 + {term}") + ["h[i] = t"],
            inner(f"w[j] = {term} + t") +
            inner(f"d[i,j] = w[{chance.choice(['j', 'j', 'j', 'j-1'])}]*0.5"),
            inner("v[1,j] = e[i,j]", "v[2,j] = t", "d[i,j] = v[1,j] - v[2,j]"),
            inner(f"s = s + {term}*t"), [f"s = s {chance.choice('+-')} t"],
            inner(f"if {term} > s", f"s = {term}", "end"),
            inner(f"s = FMAX(s;{term})"), inner(f"s = FMIN(s;{term} - 3)"),
            inner(f"if {term} > 3", "p = p + 1", "end") + ["e[39,5] = p"] *
            (chance.random() < 0.1),
            ["h[x[i]] = h[x[i]] + t"], inner("h[j] = h[j] + e[i,j]"),
            inner("b[0,x[j]] = b[0,x[j]] + 1"),
            ["if t > 4", "t = 1", "end"], ["if t > 4", "s = t", "end"],
            inner("p = j", *statements(chance, "e", 1))])

    body = ["t = g[i]"] * (chance.random() < 0.9)
    for _ in range(chance.choice([1, 1, 2, 2, 3])):
        body += part()
    how = parallel(
        chance.choice(["", "", "", "dynamic", "static=2", "guided"]),
        chance.choice(["", "", "", "", "auto", "strips=3"]),
        chance.choice([""] * 6 + ["atomic", "distinct", "reduction"]))
    return [how, "for i 1 n", *body, "end",
            *["e[39,6] = s + p"] * (chance.random() < 0.7)]


def lists(chance: random.Random) -> list[str]:
    """Inner loops of varying length, and work arrays that are read later."""
    def inner(*body: str) -> list[str]:
        limits = chance.choice(["1 x[i]", "x[i] x[i+1]", "x[i] m", "1 m"])
        return [f"for j {limits}", *body, "end"]

    def part() -> list[str]:
        read = chance.choice(["u[x[j]]", "u[j]", "u[x[x[j]]]", "e[i,j]"])
        work = chance.choice("hhuw")
        fill = [f"for j {chance.choice(['0 36', '0 36', '1 m', '1 i'])}",
                f"{work}[j] = e[i,j] + t", "end"]
        return chance.choice([
            inner(f"t = t*0.5 + {read}") + ["h[i] = t"],
            inner(f"d[i,j] = {read}"), inner(f"s = s + {read}"),
            inner(f"h[x[j]] = h[x[j]] + {read}*0.001"),
            inner("if e[i,j] > 3", f"t = {read}", "end") + ["h[i] = t"],
            fill + inner(f"d[i,j] = {work}[j]"),
            fill + ["for j 1 m", "if t > 4", f"{work}[j] = 1", "end",
                    f"d[i,j] = {work}[j]", "end"]])

    body = part() + part() * (chance.random() < 0.3)
    return ["x[37] = 3", "x[38] = 0", "x[39] = 5",
            parallel(chance.choice(["", "", "dynamic", "auto"])),
            "for i 1 n", "t = e[i,0]", *body, "end",
            *["e[39,6] = s"] * (chance.random() < 0.7)]


def fronts(chance: random.Random) -> list[str]:
    how = chance.choice(["wavefront", "wavefront=2", "wavefront=5",
                         "collapse=2", "auto,wavefront=3"])
    reads = "ed" if "collapse" in how else "d"
    return [parallel(how), "for i 1 n", f"for j 1 {chance.choice('mmmi')}",
            f"t = {element(chance, reads)}*0.5",
            f"d[i,j] = t + {element(chance, reads)}*0.25", "end", "end"]


def chains(chance: random.Random) -> list[str]:
    """Threads on top of what other directives have written."""
    shape = chance.choice([restructuring.branches, restructuring.recurrences,
                           restructuring.stencils, restructuring.products,
                           restructuring.temporaries])
    lines = shape(chance)
    first = next(number for number, line in enumerate(lines)
                 if line.startswith("use ") or number + 1 == len(lines)
                 or (line.startswith("for ") and "0 39" not in line))
    is_product = shape is restructuring.products and chance.random() < 0.5
    lines.insert(first, parallel("strips=5") if is_product else
                 parallel("auto", chance.choice(["", "", "wavefront=3"])))
    return lines


def orders(chance: random.Random) -> list[str]:
    """Threads on top of new orders, which may expand a variable."""
    def some(*directives: str) -> list[str]:
        return [f"use {each}" for each in
                chance.sample(directives, chance.choice([0, 1, 1, 2]))]

    return [
        parallel("auto", chance.choice(["", "", "", "wavefront=3"])),
        *some("interchange(j,i)", "strip_mine(3)", "tile(2,3)", "no_alias",
              "unroll_and_jam(2)", "distribute", "unroll(2)"),
        "for i 1 n",
        *some("interchange(q,j)", "interchange(q,j)", "distribute", "hoist",
              "strip_mine(4)", "lanes(4)", "unroll_and_jam(3)"),
        "for j 1 m", f"t = {chance.choice(['0', 'e[i,j]'])}",
        f"for q 1 {chance.choice(['n', 'm', 'i-1'])}",
        *["d[q,j] = d[q,j]*0.5 + e[i,q]"] * (chance.random() < 0.3),
        "t = t*0.5 + e[q,j]*e[i,q]", "end",
        chance.choice(["d[i,j] = d[i,j]*0.5 + t"] * 3 + ["s = s + t"]),
        "end", "end"]


def teams(chance: random.Random) -> list[str]:
    def sweep(directive: str) -> list[str]:
        target, other = chance.sample("dev", 2)
        schedule = chance.choice(["", "", " schedule(static)",
                                  " schedule(static,1)", " schedule(dynamic)"])
        read = chance.choice([f"{other}[i,j]", element(chance, other), "s"])
        return [f"omp {directive}{schedule}",
                f"for i {chance.choice('1112')} n", "for j 1 m",
                f"{target}[i,j] = {target}[i,j]*0.5 + {read}", "end", "end"]

    def between() -> list[str]:
        return chance.choice([[], [], [], ["s = s*0.5 + d[1,1]"],
                              ["e[0,1] = d[n,1]"]])

    def regions() -> list[str]:
        return [*sweep("parallel for"), *between(), *sweep("parallel for")]

    update = chance.choice([
        ["omp atomic", "p = p + i"],
        ["omp critical", "p = p + 1", "omp end critical"],
        ["omp atomic", "x[i/8] = x[i/8] + 1"]])
    return ["for i 0 39", "for j 0 39", "v[i,j] = i - j", "end", "end",
            *chance.choice([
                ["use merge_regions", *sweep("parallel for"),
                 *sweep("parallel for"), *sweep("parallel for")],
                ["use hoist_region", "for q 1 k+3", *between(), *regions(),
                 *between(), "end"],
                ["omp parallel", "use nowait", *sweep("for"), *sweep("for"),
                 *sweep("for"), "omp end parallel"],
                ["use serialize", *sweep("parallel for")],
                ["use reduce", "omp parallel for", "for i 1 n", *update,
                 "d[i,1] = i", "end"]]),
            "e[39,6] = s + p + v[2,2] + x[0]"]


KINDS: list[Kind] = [
    replace(kind, name=shape.__name__ + "_on_threads", starts_threads=True,
            compilers={name: flags + " -fopenmp" + " -fcheck=bounds" *
                       (name == "gfortran" and shape is lists)
                       for name, flags in kind.compilers.items()})
    for shape in (loops, lists, fronts, chains, orders, teams)
    for kind in restructuring.kinds(shape)]

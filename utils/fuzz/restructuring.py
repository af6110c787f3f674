"""Nests for the directives that write new code, in C and in Fortran.

Each shape is written once, in a small language of its own:

    for i 1 n      if x > y      else      end      skip      use lanes(4)

Any other line is an assignment. `d[i,j]` is an element, with the fastest
subscript last, and `FMAX(a;b)` is a maximum. In C, `u` points to `g` or to
`h`. The values stay finite, so no result depends on a NaN's bits.
"""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from fuzz import c_kinds, fortran_kinds
from fuzz.kinds import Kind, shifted

Shape = Callable[[random.Random], list[str]]
LEVELS = ("-O0", "-O0", "-O2", "-O3 -march=native")
EXACT = "-ffp-contract=off"


def element(chance: random.Random, arrays: str = "dde") -> str:
    return (f"{chance.choice(arrays)}"
            f"[{shifted(chance, 'i')},{shifted(chance, 'j')}]")


def value(chance: random.Random, reads: str) -> str:
    parts = [element(chance, reads), element(chance, reads), "s", "t", "t",
             f"{reads[0]}[i,p]", "w[j]", f"{reads[0]}[i,x[j]]", "g[i]",
             f"{reads[0]}[i,MIN(j+1,m)]"]
    return chance.choice([
        "{}*0.5 + {}*0.25", "{}*0.5 - {}*0.25", "{}/(ABS({}) + 2)",
        "SQRT(ABS({}) + 1) - {}*0.25", "{}"]).format(
            *chance.choices(parts, k=2))


def test(chance: random.Random, reads: str) -> str:
    one = [f"{element(chance, reads)} > 3", f"t < {element(chance, reads)}",
           f"b[i,j] > b[{shifted(chance, 'i')},j+1]", "j > 1", "j < m",
           "j < i", "k == 1"]
    return chance.choice(["{}", "{}", "{} && {}", "{} || {}"]).format(
        *chance.choices(one, [3, 2, 2, 1, 1, 1, 1], k=2))


def statements(chance: random.Random, reads: str, depth: int) -> list[str]:
    lines: list[str] = []
    for _ in range(chance.randint(1, 3)):
        if depth and chance.random() < 0.5:
            lines += [f"if {test(chance, reads)}",
                      *statements(chance, reads, depth - 1)]
            if chance.random() < 0.5:
                lines += ["else", *statements(chance, reads, depth - 1)]
            lines += ["end"]
        elif chance.random() < 0.15:
            lines += [f"p = {shifted(chance, 'j')}"]
        else:
            target = chance.choice(["d[i,j]"] * 3 + ["t", "t", "s", "w[j]",
                                                     "d[i,x[j]]", "h[i]"])
            lines += [f"{target} = {value(chance, reads)}"]
    return lines


def branches(chance: random.Random) -> list[str]:
    reads = chance.choice(["e", "e", "e", "de"])
    inner: list[str] = chance.choice([
        ["if_convert"], ["if_convert"], ["if_convert", "vectorize"],
        ["split"], ["split", "if_convert"], ["unswitch"], ["hoist"],
        ["affine_index"], ["if_convert", "affine_index"], ["contract"],
        ["filter"], ["filter(vector)"], ["lanes(4)"],
        ["if_convert", "lanes(4)"], [], []])
    outer = chance.choice(["filter", "filter(vector)", "lanes(4)", "outline"])
    body = ["p = j", "t = e[i,j]", *["s = 1"] * (chance.random() < 0.6),
            *statements(chance, reads, 2)]
    if chance.random() < 0.2:
        body += [f"if {test(chance, reads)}", "skip", "end"]
    body += [f"if {test(chance, reads)}", *statements(chance, reads, 1), "end"]
    return [*[f"use {outer}"] * (not inner), "for i 1 n",
            *(f"use {each}" for each in inner), "for j 1 m", *body, "end",
            "end"]


def recurrences(chance: random.Random) -> list[str]:
    def sweep() -> list[str]:
        return chance.choice([
            ["for j 1 m", "t = t*0.5 + e[i,j]", "w[j] = t", "end"],
            ["w[0] = t", "for j 1 m", "w[j] = w[j-1]*0.5 + e[j,i]", "end"],
            ["for j 1 m", f"d[i,j] = {element(chance)}*0.5 + w[j]", "end"],
            ["for j 1 i", "t = t + e[i,j]*g[j]", "end"],
            ["for j 1 m", "p = j", *statements(chance, "e", 1), "end"],
            ["p = x[i]", "d[p,0] = d[p,0] + t"],
            ["if t > 4", "t = t*0.25", "end"],
            ["s = s*0.5 + t"], ["h[i] = t"]])

    lines = ["t = g[i]", *["p = i"] * (chance.random() < 0.7)]
    for _ in range(chance.randint(1, 4)):
        lines += sweep()
    return [f"use lanes({chance.choice([2, 4, 8])})", "for i 1 n", *lines,
            "d[i,0] = t", "end"]


def stencils(chance: random.Random) -> list[str]:
    def sweep(directive: list[str]) -> list[str]:
        update = (f"{element(chance, 'de')}*0.5 + "
                  f"{element(chance, 'de')}*0.25")
        target = chance.choice(["d[i,j]", "e[i,j]"])
        return [*directive,
                f"for i {chance.choice('112')} {chance.choice(['n', 'n-1'])}",
                "for j 1 m", *chance.choice([
                    [f"{target} = {update}"],
                    [f"t = {update}", f"{target} = t + 1"]]), "end", "end"]

    def edge() -> list[str]:
        return chance.choice([
            [], [], [], ["d[0,1] = d[1,1] + q"], ["e[n+1,1] = d[n,1]"],
            ["for j 1 m", "e[0,j] = d[1,j]*0.5", "end"], ["d[0,2] = d[n,2]"],
            ["t = d[1,1]", "e[2,1] = t"]])

    directive = chance.choice([
        "time_tile(2)", "time_tile(3)", "time_tile(4,3)", "time_tile",
        "wavefront(3)", "wavefront", "fuse"])
    is_outer = directive.startswith("time")
    return [*[f"use {directive}"] * is_outer, "for q 1 k+4", *edge(),
            *sweep([f"use {directive}"] * (not is_outer)),
            *sweep([]) * chance.choice([1, 1, is_outer * 2 or 1]), *edge(),
            "end"]


def temporaries(chance: random.Random) -> list[str]:
    """One sweep fills v, perhaps not all of it, and the next one reads it."""
    def sweep(body: list[str], firsts: str, lasts: list[str]) -> list[str]:
        return [f"for i {chance.choice(firsts)} n{chance.choice(lasts)}",
                f"for j {chance.choice(firsts)} m{chance.choice(lasts)}",
                *body, "end", "end"]

    fill = chance.choice([[f"v[i,j] = {element(chance, 'de')}*0.5"]] * 5 + [
        ["v[i,j] = v[i,j] + e[i,j]"], ["if e[i,j] > 3", "v[i,j] = 1", "end"],
        ["if i > 1", "v[i,j] = e[i,j]", "end"]])
    use = f"d[i,j] = {element(chance, 'v')} - {element(chance, 'v')}*0.25"
    return ["for i 0 39", "for j 0 39", "v[i,j] = i - j", "end", "end",
            "use fuse", "use contract",
            *sweep(fill, "00001", ["+1"] * 4 + [""]),
            *sweep([use], "1", ["", "", "-1"]),
            *["e[39,4] = v[1,1]"] * (chance.random() < 0.15)]


def products(chance: random.Random) -> list[str]:
    in_variable = chance.random() < 0.3
    order = (chance.sample("ij", 2) + ["q"] if in_variable else
             chance.sample("ijq", 3))
    heads = []
    for level, name in enumerate(order):
        outer = order[:level] or ["n"]
        heads.append(f"for {name} " + chance.choice([
            "1 n", "1 m", "1 m", "2 n", f"1 {chance.choice(outer)}",
            f"{chance.choice(outer)}+1 m"]))
    term = "{}*{}".format(
        chance.choice(["e[i,q]", "e[q,i]", "0.5*e[i,q]", "e[i,q]*g[q]"]),
        chance.choice(["e[q,j]", "e[j,q]", "e[j,q]", "(d[q,j]*0.001)"]))
    sizes = chance.choice(["", "(2,2)", "(3,4)", "(4,8)", "(3,4,rolled)"])
    skip = ["if b[i,j] > b[j,i]", "skip", "end"] * (chance.random() < 0.1)
    if in_variable:
        heads[2:] = [*skip, chance.choice(["t = 0", "t = d[i,j]"]), heads[2],
                     f"t = t + {term}", "end", "d[i,j] = t*0.5"]
    else:
        heads += [f"d[i,j] = d[i,j] {chance.choice('+-')} {term}", "end"]
    return [f"use tile_product{sizes}", *heads, "end", "end"]


def threaded(chance: random.Random) -> list[str]:
    """The iterations of the shared loop are independent."""
    inner = chance.choice(["if_convert", "filter", "filter(vector)", "hoist",
                           "affine_index", "lanes(4)", "split", "", ""])
    return [*["use lanes(4)"] * (not inner), "share", "for i 1 n", "s = g[i]",
            *[f"use {inner}"] * bool(inner), "for j 1 m", "p = j",
            "t = e[i,x[j]] + e[i,0]", f"if {test(chance, 'e')}",
            "s = s*0.5 + t", "d[i,j] = s", "end", "end", "end"]


def whole(chance: random.Random, shape: Shape) -> list[str]:
    """With first values for all variables, and a use of some last ones."""
    index = chance.choice(["j", "j", "j+1", "MIN(j+1,m)", "36-j"])
    return ["s = 1", "t = 2", "p = 1", "for j 0 36", "w[j] = j",
            f"x[j] = {index}", "end", *shape(chance),
            *(each for each in ("e[39,1] = s", "e[39,2] = t", "e[39,3] = w[1]")
              if chance.random() < 0.25 and shape is not threaded)]


def in_c(line: str) -> str:
    word, _, rest = line.partition(" ")
    if word == "use":
        return "#pragma loopsmith " + rest
    if word == "omp":
        return ("}" if rest.startswith("end") else
                f"#pragma {line}" + "\n{" * (rest in ("parallel", "critical")))
    if word == "for":
        name, first, last = rest.split()
        return f"for (int {name} = {first}; {name} <= {last}; {name}++) {{"
    text = {"if": f"if ({rest}) {{", "else": "} else {", "end": "}",
            "share": "#pragma omp parallel for private(s, t, p)",
            "skip": "continue;"}.get(word, line + ";")
    text = text.replace("MIN(j+1,m)", "(j+1 < m ? j+1 : m)")
    text = re.sub(r"F(MAX|MIN)\((.*);(.*)\);",
                  lambda call: f"f{call[1].lower()}({call[2]};{call[3]});",
                  text)
    text = text.replace("ABS", "fabs").replace("SQRT", "sqrt")
    text = re.sub(r"\b[bdegh]\[", lambda name: name[0].upper(), text)
    if word == "share":
        return text
    return re.sub(r";(?=.)", ", ", text.replace(",", "]["))


def in_fortran(line: str) -> str:
    word, _, rest = line.partition(" ")
    if word == "use":
        return fortran_kinds.PREFIX + rest
    if word == "omp":
        return "!$" + line.replace(" for", " do")
    if word == "for":
        line = "do {} = {}, {}".format(*rest.split())
    text = {"if": f"if ({rest}) then", "skip": "cycle",
            "share": "!$omp parallel do private(s, t, p)"}.get(word, line)
    text = re.sub(r"\[([^][,]+),((?:[^][]|\[\w\])+)\]", r"(\2,\1)", text)
    for old, new in (("[", "("), ("]", ")"), ("&&", ".and."), ("||", ".or."),
                     ("FMAX", "max"), ("FMIN", "min"), (";", ","),
                     ("u(", "g(")):
        text = text.replace(old, new)
    return text


def close_blocks(lines: list[str]) -> list[str]:
    """Fortran's END says what it ends."""
    opened: list[str] = []
    for number, line in enumerate(lines):
        if line.startswith(("do ", "if ")):
            opened.append(line[:2])
        elif line == "end":
            lines[number] = "end " + opened.pop()
    return lines


def kinds(shape: Shape) -> list[Kind]:
    def c_parts(chance: random.Random) -> c_kinds.Parts:
        return [], ["double s, t, w[40], v[40][40];", "int p, x[40];",
                    "float *u = k > 0 ? H : G;",
                    *map(in_c, whole(chance, shape))]

    def fortran_parts(chance: random.Random, _: bool) -> fortran_kinds.Parts:
        return fortran_kinds.Parts(
            close_blocks([in_fortran(each) for each in whole(chance, shape)]),
            ["real(8) s, t, w(0:39), v(0:39,0:39)",
             "integer i, j, p, q, x(0:39)"])

    return [replace(each, name=shape.__name__, is_threaded=shape is threaded)
            for each in (
                c_kinds.kind(c_parts, EXACT, levels=LEVELS),
                fortran_kinds.kind(fortran_parts, EXACT, EXACT, LEVELS))]


KINDS = [each for shape in (branches, recurrences, stencils, temporaries,
                            products, threaded) for each in kinds(shape)]

"""Small Fortran nests whose meaning depends on what is around them.

Each kernel is a subroutine of `n` and `m`, which are at most 35, and of `k`,
which is 0 or 1. It works on the arrays of the prologue.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from fuzz.kinds import (FUSING, MOSTLY_QUICK, OPTIMIZED, UNOPTIMIZED, Kind,
                        Nest, formula, shifted)
from fuzz.templates import sections

PROLOGUE = """\
module state
integer a(0:39,0:39), b(0:39,0:39), total
real(8) d(0:39,0:39), e(0:39,0:39)
real f(0:1,0:39), g(0:39), h(0:39)
end module"""

EPILOGUE = """\
subroutine check(kernel)
use state
external kernel
integer(8) hash
integer s, i, j, x, w(0:39,0:39), ns(7), ms(7)
common /work/ w
data ns /9, 4, 0, 3, 1, 35, 18/, ms /7, 4, 3, 0, 1, 19, 35/
hash = 0
do s = 1, 7
x = 1
do j = 0, 39
do i = 0, 39
x = mod(x * 1103 + 7, 999983)
a(i,j) = x; b(i,j) = x / 3; w(i,j) = x / 2
d(i,j) = mod(x, 997) / 7d0; e(i,j) = mod(x, 89) / 13d0
f(j / 20,i) = mod(x, 61); g(i) = mod(x, 53); h(i) = mod(x, 47)
end do
end do
total = 1
call kernel(ns(s), ms(s), mod(s + 1 + s / 6, 2))
do j = 0, 39
do i = 0, 39
x = a(i,j) + 3 * b(i,j) + 5 * w(i,j) + total
hash = ieor(ishftc(hash, 7), int(x, 8))
hash = ieor(ishftc(hash, 5), transfer(d(i,j), hash))
end do
x = transfer(f(0,j) + 3 * f(1,j) + 5 * g(j) + 7 * h(j), x)
hash = ieor(ishftc(hash, 7), int(x, 8))
end do
end do
print '(z16)', hash
flush(6)
end
character(9) word
integer first
call get_command_argument(1, word)
read(word, '(i9)') first"""

PREFIX = "!$loopsmith "


@dataclass
class Parts:
    """`@` stands for the kernel's number."""

    body: list[str]
    declarations: list[str] = field(default_factory=list)
    # Program units and macros.
    before: list[str] = field(default_factory=list)


def in_form(lines: list[str], suffix: str) -> str:
    """`!$ ` and `D ` start conditional lines, and `!$omp&` goes on a line."""
    def fixed(line: str) -> str:
        if line.startswith(("!$ ", "!$\t", "D ")):
            return line[:2].replace("!", "C").ljust(6) + line[2:].lstrip()
        if line.startswith("!"):
            return "C" + line[1:].removesuffix("&")
        if line.startswith("#"):
            return line
        return " " * 6 + "\n     &".join(
            line[at:at + 66] for at in range(0, len(line), 66))

    return "".join((fixed(line) if suffix == ".F" else line) + "\n"
                   for line in lines)


def element(chance: random.Random, array: str) -> str:
    return f"{array}({shifted(chance, 'i')},{shifted(chance, 'j')})"


def update(target: str, source: str) -> str:
    return f"{target} = {target}/2 + {source}/3 + i"


def nest(body: list[str], names: str = "ij") -> Nest:
    return Nest([(name, f"do {name} = 1, {limit}")
                 for name, limit in zip(names, "nm")], body, "end do", PREFIX)


def crossing(chance: random.Random, target: str, source: str) -> list[str]:
    """A nest that is harmless to reorder, unless the two arrays are one."""
    first = update(f"{target}(i,j)", chance.choice(
        [element(chance, source), f"{source}(i-1,j+1)"]))
    second = update(element(chance, source), "1")
    loops = nest([first], chance.choice(["ij", "ji"]))
    if chance.random() < 0.6:
        chance.choice([loops.body, loops.sibling]).append(second)
    return loops.lines(chance)


def spell_openmp(chance: random.Random, words: str,
                 is_fixed: bool) -> tuple[list[str], list[str]]:
    first, _, rest = words.partition(" ")
    spellings: list[tuple[list[str], list[str]]] = [
        ([], [f"!$omp {words}"]),
        ([], [f"!$OMP {words.upper()} ! to the end"]),
        ([], [f"!$omp {words.replace('parallel do', 'paralleldo')}"]),
        ([], [f"!$omp {first} &", f"!$omp& {rest}"] if rest
         else [f"!$omp {words}"]),
        ([], ["#ifdef _OPENMP", f"!$omp {words}", "#endif"])]
    if not is_fixed:
        spellings.append((["#define SENT@ !$omp"], [f"SENT@ {words}"]))
    return chance.choice(spellings)


def openmp(chance: random.Random, is_fixed: bool) -> Parts:
    """Iterations depend on each other only along a loop that is not shared."""
    along_rows = update("a(i,j)", f"a(i,{shifted(chance, 'j')})")
    shape = chance.choice(["do", "do", "do", "collapse", "outer", "single",
                           "region", "simd", "inner"])
    words, body = {
        "do": ("parallel do schedule(static,1)", along_rows),
        "collapse": ("parallel do collapse(2)", update("a(i,j)", "b(j,i)")),
        "outer": ("parallel do collapse(2) schedule(static,1)", along_rows),
        "single": ("single", update("a(i,j)", element(chance, "a"))),
        "region": ("do schedule(static,1)", along_rows),
        "simd": ("simd", update("a(i,j)", "a(i-1,j+1)")),
        "inner": ("parallel do", update("a(i,j)", "a(i-1,j)"))}[shape]
    before, directive = spell_openmp(chance, words, is_fixed)
    loops = nest([body])
    if shape == "outer":
        return Parts([*directive, "do l = 1, 1", *loops.lines(chance),
                      "end do"], before=before)
    loops.above["j" if shape in ("simd", "inner") else "i"] = directive
    lines = loops.lines(chance) + ["!$omp end single"] * (shape == "single")
    if shape in ("single", "region"):
        lines = ["!$omp parallel", *lines, "!$omp end parallel"]
    return Parts(lines, before=before)


def conditional(chance: random.Random,
                hide: Callable[[str], list[str]]) -> Parts:
    """A nest with a statement that only some builds compile."""
    plain = update("a(i,j)", "b(i,j)")
    shape = chance.randrange(4)
    if shape == 0:
        hidden = hide(update("a(i,j)", "a(i-1,j+1)"))
        return Parts(nest([plain, *hidden]).lines(chance))
    if shape == 1:
        loops = nest([plain])
        loops.sibling = [update("b(i,j)", "1")] * chance.randint(0, 1)
        return Parts(["i = 7; j = 7", *loops.lines(chance),
                      *hide("total = i * 100 + j")])
    if shape == 2:
        return Parts(["w = 0", "w(1,2) = n", *hide("total = w(1,2)")],
                     [PREFIX + "transpose(w)", "integer w(4,4)"])
    return Parts(nest([update("a(i,j)", "g@(j)")]).lines(chance),
                 [chance.choice(["integer g@", "integer, external :: g@"])],
                 ["integer function g@(j)", "use state", "g@ = j",
                  *hide("total = total + 7"), *hide("g@ = total"), "end"])


def sentinels(chance: random.Random, _: bool) -> Parts:
    return conditional(
        chance, lambda line: [chance.choice(["!$ ", "!$ ", "!$\t"]) + line])


def by_macro(chance: random.Random, test: str) -> Parts:
    def choose(then: str, otherwise: str) -> list[str]:
        return [f"#if {test}", then, "#else", otherwise, "#endif"]

    if chance.random() < 0.5:
        return conditional(chance,
                           lambda line: [f"#if {test}", line, "#endif"])
    shapes: list[tuple[list[str], list[str], str]] = [
        (choose("#define AT@(i,j) a(i-1,j+1)", "#define AT@(i,j) b(i,j)"), [],
         "AT@(i,j)"),
        (choose("#define OFF@ 1", "#define OFF@ 0"), [], "a(i-OFF@,j+OFF@)"),
        ([], choose("integer, parameter :: o = 1",
                    "integer, parameter :: o = 0"), "a(i-o,j+o)")]
    before, declarations, source = chance.choice(shapes)
    return Parts(nest([update("a(i,j)", source)]).lines(chance), declarations,
                 before)


def macros(chance: random.Random, _: bool) -> Parts:
    if chance.random() < 0.05:
        return Parts(
            ["w@ = 0", "w@(1,2) = n", "#ifdef OTHER", "total = PROBE@",
             "#endif"], [PREFIX + "transpose(w@)", "integer w@(4,4)"],
            ["#define PROBE@ w@(1,2)"])
    return by_macro(chance, chance.choice(
        ["defined(OTHER)"] * 4 + ["!defined(OTHER)", "__GNUC__ >= 9",
                                  "defined(__flang__)"]))


def flags(chance: random.Random, is_fixed: bool) -> Parts:
    shape = chance.randrange(3)
    if shape == 0 and is_fixed:
        return conditional(chance, lambda line: ["D " + line])
    if shape == 1:
        return by_macro(chance, "defined(SHIFT)")
    # With -fno-automatic, the function keeps its seed between calls.
    return Parts(["l = next@(7)",
                  *nest([update("a(i,j)", "next@(0)")]).lines(chance)], [],
                 ["function next@(init)", "if (init /= 0) iseed = init",
                  "iseed = mod(iseed * 21, 101)", "next@ = iseed", "end"])


def modules(chance: random.Random, _: bool) -> Parts:
    """Two names for one array, or for two, through USE statements."""
    source = chance.choice("aab")
    loops = crossing(chance, "a", "y")
    return chance.choice([
        Parts(loops, [f"use state, only: {source}, y => {source}"]),
        Parts(loops, ["use via@"], [
            "module via@", f"use state, only: y => {source}", "end module"]),
        Parts(["t = a", "y => t", *crossing(chance, "t", "y"), "a = t"],
              ["use via@"], ["module via@", "integer, target :: t(0:39,0:39)",
                             "integer, pointer :: y(:,:)", "end module"])])


def common(chance: random.Random, _: bool) -> Parts:
    own = ["integer x(0:39,0:39)", "common /work/ x"]
    other = chance.choice([["integer y(0:39,0:39)", "common /work/ y"],
                           ["integer p, y(0:39,0:37)", "common /work/ p, y"]])
    loops = crossing(chance, "x", "y")
    return chance.choice([
        Parts(loops, ["use old@", *own],
              ["module old@", *other, "end module"]),
        Parts(["call inner", "contains", "subroutine inner", *other, *loops,
               "end subroutine"], own),
        Parts(loops, [*own, "integer y(0:39,0:39)", "equivalence (x, y)"])])


def cray(chance: random.Random, _: bool) -> Parts:
    target = chance.choice(["a", "x", "x"])
    return Parts(["x = b", f"p = loc({chance.choice([target, target, 'b'])})",
                  *crossing(chance, target, "y"), "b = b + x"],
                 ["integer x(0:39,0:39), y(0:39,0:39)", "pointer (p, y)"])


def twice(chance: random.Random, _: bool) -> Parts:
    """A caller in the same file passes one array for two arguments."""
    callee = ["subroutine g@(x, y, n, m)",
              "integer x(0:39,0:39), y(0:39,0:37)",
              *crossing(chance, "x", "y"), "end"]
    between = ["subroutine h@(x, y, n, m)", "integer x(*), y(*)",
               "call g@(x, y, n, m)", "end"]
    second = chance.choice(["a", "a", "a(0,1)", "b"])
    return chance.choice([
        Parts([f"call g@(a, {second}, n, m)"], before=callee),
        Parts([f"call h@(a, {second}, n, m)"], before=callee + between)])


def limits(chance: random.Random, _: bool) -> Parts:
    """The variable's value after the loop still fits."""
    kind = chance.choice(["4", "4", "8"])
    rises = chance.random() < 0.7
    row = "far-l+1" if rises else "l-far+1"
    loops = nest([f"a({row},j) = a({row},j)/2 + b(j,j)"], "lj")
    loops.heads[0] = ("l", "do l = near, far" + ", -1" * (not rises))
    return Parts([f"far = {'' if rises else '-'}(huge(far) - 1 - k)",
                  f"near = far {'-' if rises else '+'} n",
                  *loops.lines(chance)], [f"integer({kind}) l, far, near"])


def recursion(chance: random.Random, _: bool) -> Parts:
    directive = chance.choice(["interchange(j,i)", "interchange(j,i)",
                               "distribute", "unroll_and_jam(2)"])
    depth = chance.choice([300, 3000])
    return Parts([f"call g@(mod(n, 4), merge({depth}, 2, n == 9))"], [], [
        "recursive subroutine g@(n, level)", "use state", "real(8) s",
        PREFIX + directive, "do i = 1, n", "s = 0", "do j = 1, n",
        "s = s + e(i,j)/4", "end do", "d(i,0) = s", "end do",
        "if (level > 0) call g@(n, level - 1)", "total = total/2 + level",
        "end"])


def math(chance: random.Random, _: bool) -> Parts:
    value = f"{element(chance, chance.choice('de'))}*0.3d0 + e(i,j)"
    call = chance.choice([f"sin({value})", f"cos({value})", f"sqrt({value})",
                          f"({value})**0.3d0", f"log(1 + {value})", value,
                          f"{value}*d(i,j)/999"])
    return Parts(nest([f"d(i,j) = abs({call})"],
                      chance.choice(["ij", "ji"])).lines(chance))


def rounding(chance: random.Random, _: bool) -> Parts:
    """Arithmetic that a compiler may fuse, hoist, fold or narrow."""
    values = ["0.1d0", "0.7d0", "c", "dble(n)", "dble(m)", "dble(j)",
              "w(iand(j,3))", "e(i,0)", "e(j,1)", "e(i,j)"]
    loops = nest([f"t = {formula(chance, values)}",
                  f"d(i,j) = {formula(chance, values + ['t'] * 6)}"],
                 chance.choice(["ij", "ji"]))
    if chance.random() < 0.2:
        loops.sibling = [f"d(i,j) = d(i,j) {chance.choice('+*')} e(i,j)"]
    return Parts(["c = e(5,5)", *loops.lines(chance)],
                 ["real(8) c", f"real({chance.choice('884')}) t",
                  "real(8), parameter :: w(0:3) = [.3d0, 1.1d0, 2.7d0, .9d0]"])


def extremes(chance: random.Random, _: bool) -> Parts:
    """MIN and MAX of NaNs, and of zeros of both signs."""
    values = ["0d0", "c", "t", "x(i,j)", "x(i+1,j)", "x(j,i)", "y(i,j)",
              "y(i,0)", "abs(y(i,j))", "x(i,j)*c", "y(i,j)*c", "z(i,j)"]

    def extreme() -> str:
        arguments = chance.sample(values, chance.choice([2, 2, 2, 3]))
        return f"{chance.choice(['min', 'max'])}({','.join(arguments)})"

    body = chance.choice([[f"z(i,j) = {extreme()}"],
                          [f"t = {extreme()}", "z(i,j) = t"],
                          [f"z(i,j) = {extreme()}", f"y(i,j) = {extreme()}"]])
    loops = nest(body, chance.choice(["ij", "ji"]))
    if chance.random() < 0.3:
        loops.body, loops.sibling = ["x(i,j) = x(i,j) * c"], body
    return Parts(
        ["c = 0 * e(5,5)", "x = merge(c/c, (mod(a,3)-1)*c, mod(a,7) < 2)",
         "y = merge(c/c, (mod(b,3)-1)*e*mod(a,2), mod(b,7) < 2)",
         "call g@(x, y, d, n, m, 1 + c)", "where (d /= d) d = 99"],
        ["real(8), save :: c, x(0:39,0:39), y(0:39,0:39)"],
        ["subroutine g@(x, y, z, n, m, c)",
         "real(8), dimension(0:39,0:39) :: x, y, z", "real(8) c, t", "t = 0",
         *loops.lines(chance), "end"])


def vectors(chance: random.Random, _: bool) -> Parts:
    def place(is_read: bool) -> str:
        column = chance.choice(["i", "i", "i-1", "i+1"]) if is_read else "i"
        return f"x({chance.choice('01k' if is_read else '0101k')},{column})"

    body = [f"{place(False)} = z(i)", f"y(i) = {place(True)}",
            f"{place(False)} = -z(i)"]
    if chance.random() < 0.3:
        body.append(f"z(i) = z(i) + {place(True)}")
        chance.shuffle(body)
    directive = chance.choice(["vectorize", "vectorize", "short_vector"])
    rows = chance.choice(["1", "last"])
    return Parts(["call g@(f, g, h, n, k, 1 + m / 99)"], [], [
        "subroutine g@(x, y, z, n, k, last)",
        f"real x(0:{rows},0:39), y(0:39), z(0:39)",
        *nest(body, "i").lines(chance, directive), "end"])


def walks(chance: random.Random, _: bool) -> Parts:
    """Subscripts that may run on into the next columns."""
    low = chance.choice([-1, 0, 1, 1])
    bounds = f"({low}:{low + 5},{low}:{low + 5})"
    declaration, start = f"integer w{bounds}", []
    if chance.random() < 0.5:
        declaration = "integer, allocatable :: w(:,:)"
        start.append(f"allocate(w{bounds})")
    start += [f"do j = {low}, {low + 5}", f"do i = {low}, {low + 5}",
              "w(i,j) = a(i+1,j+1)", "end do", "end do"]
    count = chance.choice(["4", "5", "6", "17", "mod(n, 18)", "mod(n, 6)"])
    head = f"do i = {low}, {low} + {count}"
    first, second = chance.sample(
        [f"{low}", f"{low + 1}", f"{low + 2}", f"k+{low + 1}"], 2)
    if chance.random() < 0.4:
        return Parts([*start, head, f"total = total/2 + w(i,{first})",
                      "end do"], [PREFIX + "transpose(w)", declaration])
    loops = Nest([("i", head)], [update(f"w(i,{first})", "9")], "end do",
                 PREFIX)
    chance.choice([loops.body, loops.sibling]).append(
        update(f"w(i,{second})", "99"))
    return Parts([*start, *loops.lines(chance), "a(1:6,1:6) = w"],
                 [declaration])


def program(kernels: list[str], suffix: str) -> str:
    names = re.findall(r"subroutine (f\d+)\(", "".join(kernels))
    main = EPILOGUE.splitlines()
    main[-2:-2] = [f"external {name}" for name in names]
    main += [f"if (first <= {index}) call check({name})"
             for index, name in enumerate(names)]
    return (in_form(PROLOGUE.splitlines(), suffix) + "".join(kernels) +
            in_form([*main, "end"], suffix))


def kind(make: Callable[[random.Random, bool], Parts], gfortran: str = "",
         flang: str | None = "", levels: tuple[str, ...] = MOSTLY_QUICK,
         other_builds: tuple[str, ...] = ()) -> Kind:
    def kernel(chance: random.Random, number: int, suffix: str) -> str:
        parts = make(chance, suffix == ".F")
        return in_form([line.replace("@", str(number)) for line in [
            "! kernel", *parts.before, "subroutine f@(n, m, k)", "use state",
            *parts.declarations, *parts.body, "end"]], suffix)

    compilers = {"gfortran": gfortran}
    if flang is not None:
        compilers["flang-22"] = flang
    return Kind(make.__name__, kernel, program, (".F90", ".F"), compilers,
                levels, other_builds)


def from_templates(name: str, text: str,
                   suffixes: tuple[str, ...] = (".F90", ".F90", ".F"),
                   levels: tuple[str, ...] = MOSTLY_QUICK,
                   other_builds: tuple[str, ...] = (),
                   is_threaded: bool = False,
                   counts_threads: bool = False) -> Kind:
    """A template's sections are program units, declarations and the body.

    The first or the first two may be left out.
    """
    text = text.replace("DO_IJ", "do i = 1, n\ndo j = 1, m")
    text = text.replace("END_IJ", "end do\nend do")

    def make(chance: random.Random, _: bool) -> Parts:
        found = sections(chance, text, PREFIX, r"\1 = \1/2 + (\2)/3")
        while len(found) < 3:
            found.insert(0, [])
        before, declarations, body = found
        uses = sum(line.startswith("use ") for line in declarations)
        declarations.insert(uses, "integer i, j, l, p, q, s, t")
        return Parts(body, declarations, before)

    return replace(
        kind(make, "", "", levels, other_builds), name=name, suffixes=suffixes,
        is_threaded=is_threaded, is_portable=True,
        counts_threads=counts_threads)


KINDS = [
    kind(openmp, "-fopenmp", "-fopenmp"),
    kind(sentinels, other_builds=("-fopenmp",)),
    kind(macros, other_builds=("-DOTHER",)),
    kind(flags, "-fno-automatic -fd-lines-as-code -DSHIFT", None),
    kind(modules),
    kind(common, levels=UNOPTIMIZED),
    kind(cray, "-fcray-pointer", levels=UNOPTIMIZED),
    kind(twice, "-fallow-argument-mismatch", levels=UNOPTIMIZED),
    kind(limits),
    kind(recursion, levels=("-O0", "-O2")),
    kind(math, levels=OPTIMIZED[1:]),
    kind(rounding, levels=FUSING),
    kind(extremes, levels=OPTIMIZED),
    kind(vectors, levels=OPTIMIZED[1:]),
    kind(walks, levels=UNOPTIMIZED)]

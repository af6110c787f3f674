"""Small C and C++ nests whose meaning depends on what is around them.

Each kernel is a function of `n` and `m`, which are at most 35, and of `k`,
which is 0 or 1. It works on the arrays of the prologue.
"""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from fuzz.kinds import (FUSING, MOSTLY_QUICK, OPTIMIZED, UNOPTIMIZED, Kind,
                        Nest, formula, shifted)
from fuzz.templates import sections

PROLOGUE = """\
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define PRAGMA(x) _Pragma(#x)
unsigned A[40][40], B[40][40], total;
double D[40][40], E[40][40];
float F[40][2], G[40], H[40];
"""

EPILOGUE = """\
static unsigned hash;
__attribute__((noinline)) static void add(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = hash * 33 + ((const unsigned char *)bytes)[i];
}
int main(int argc, char **argv) {
  static const int sizes[][3] = {{9, 7, 0}, {4, 4, 1}, {0, 3, 0}, {3, 0, 1},
                                 {1, 1, 0}, {35, 19, 0}, {18, 35, 1}};
  size_t count = sizeof kernels / sizeof *kernels;
  for (size_t f = argc > 1 ? atoi(argv[1]) : 0; f < count; f++) {
    hash = 0;
    for (int s = 0; s < 7; s++) {
      for (unsigned i = 0, x = 1; i < 1600; i++, x = x * 2654435761u + 1) {
        A[i / 40][i % 40] = x, B[i / 40][i % 40] = x >> 3;
        D[i / 40][i % 40] = x % 997 / 7.0, E[i / 40][i % 40] = x % 89 / 13.0;
        F[i % 40][i / 800] = x % 61, G[i % 40] = x % 53, H[i % 40] = x % 47;
      }
      total = 1;
      kernels[f](sizes[s][0], sizes[s][1], sizes[s][2]);
      add(A, sizeof A), add(B, sizeof B), add(D, sizeof D), add(E, sizeof E);
      add(F, sizeof F), add(G, sizeof G), add(H, sizeof H), add(&total, 4);
    }
    printf("%u\\n", hash);
    fflush(stdout);
  }
}
"""

# The lines before a kernel's function, and those in it. `@` is its number.
Parts = tuple[list[str], list[str]]


def element(chance: random.Random, array: str) -> str:
    return f"{array}[{shifted(chance, 'i')}][{shifted(chance, 'j')}]"


def update(target: str, source: str) -> str:
    return f"{target} = {target} * 3 + {source} + i;"


def nest(chance: random.Random, body: list[str], names: str = "ij",
         declares: bool = True) -> Nest:
    kind = chance.choice(["int ", "int ", "long "]) * declares
    return Nest([(name, f"for ({kind}{name} = 1; {name} <= {limit}; {name}++) "
                  "{") for name, limit in zip(names, "nm")],
                body, "}", "#pragma loopsmith ")


def spell_openmp(chance: random.Random, words: str) -> Parts:
    first, _, rest = words.partition(" ")
    spellings: list[Parts] = [
        ([], [f"#pragma omp {words}"]),
        ([], [f"#  pragma /* the end */ omp {words} // of a region"]),
        ([], [f"#pragma omp {first} \\", f"  {rest}"]),
        ([], [f'_Pragma("omp {words}")']),
        ([], [f"PRAGMA(omp {words})"]),
        ([f'#define SHARE@ _Pragma("omp {words}")'], ["SHARE@"]),
        ([f"#define WORDS@ {words}"], ["#pragma omp WORDS@"]),
        ([], ["#ifdef _OPENMP", f"#pragma omp {words}", "#endif"])]
    return chance.choice(spellings)


def openmp(chance: random.Random) -> Parts:
    """Iterations depend on each other only along a loop that is not shared."""
    along_rows = update("A[i][j]", f"A[i][{shifted(chance, 'j')}] + " +
                        element(chance, "B"))
    anywhere = update("A[i][j]", element(chance, "A"))
    shape = chance.choice(["for", "for", "collapse", "outer", "outer",
                           "single", "region", "simd", "inner"])
    words, body = {
        "for": ("parallel for schedule(static,1)", along_rows),
        "collapse": ("parallel for collapse(2)", update("A[i][j]", "B[j][i]")),
        "outer": ("parallel for collapse(2) schedule(static,1)", along_rows),
        "single": ("single", anywhere),
        "region": ("for schedule(static,1)", along_rows),
        "simd": ("simd", update("A[i][j]", "A[i-1][j+1]")),
        "inner": ("parallel for", update("A[i][j]", "A[i-1][j]"))}[shape]
    before, pragma = spell_openmp(chance, words)
    loops = nest(chance, [body])
    if shape == "outer":
        return before, [*pragma, "for (int once = 0; once < 1; once++)",
                        *loops.lines(chance)]
    loops.above["j" if shape in ("simd", "inner") else "i"] = pragma
    if shape in ("single", "region"):
        return before, ["#pragma omp parallel", "{", *loops.lines(chance), "}"]
    return before, loops.lines(chance)


def conditional(chance: random.Random, test: str) -> Parts:
    """A nest that has a dependence or an effect only where `test` holds."""
    def choose(then: str, otherwise: str) -> list[str]:
        return [f"#if {test}", then, "#else", otherwise, "#endif"]

    count = "total = total * 3 + i + j"
    shapes: list[tuple[list[str], str, list[str]]] = [
        (choose("#define AT@(i, j) A[i-1][j+1]", "#define AT@(i, j) B[i][j]"),
         "AT@(i, j)", []),
        (choose("#define FROM@ A", "#define FROM@ B"), "FROM@[i-1][j+1]", []),
        (choose("#define OFF@ 1", "#define OFF@ 0"), "A[i-OFF@][j+OFF@]", []),
        (choose("enum { OFF@ = 1 };", "enum { OFF@ = 0 };"),
         "A[i-OFF@][j+OFF@]", []),
        (choose(f"#define TRACE@() {count}", "#define TRACE@() (void)0"),
         "B[i][j]", ["TRACE@();"]),
        (["static unsigned g@(int i, int j) {", *choose(count + ";", ""),
          "return i + j; }"], "g@(i, j)", []),
        ([], "B[i][j]", choose(count + ";", ""))]
    before, source, extra = chance.choice(shapes)
    return before, nest(chance, [update("A[i][j]", source), *extra]).lines(
        chance)


def macros(chance: random.Random) -> Parts:
    shape = chance.random()
    if shape < 0.1:
        loops = nest(chance, [update("A[i][j]", "B[j][i]")], declares=False)
        return [], ["int i = 7, j = 7;", *loops.lines(chance), "#ifdef OTHER",
                    "total = i * 100 + j;", "#endif"]
    if shape < 0.2:
        use = chance.choice(["PROBE@", "w@[1][2]", "B[1][2]"])
        return ([*["#define PROBE@ w@[1][2]"] * (use == "PROBE@"),
                 *transposed()],
                [*fill_transposed(), "#ifdef OTHER", f"total += {use};",
                 "#endif"])
    return conditional(chance, chance.choice(
        ["defined(OTHER)"] * 4 + ["!defined(OTHER)", "__GNUC__ >= 5",
                                  "!defined(__clang__)", "defined(__AVX2__)",
                                  "defined(__OPTIMIZE__)"]))


def punned(chance: random.Random, word: str) -> Parts:
    """Stores of one type change a float that the loop reads."""
    loops = nest(chance, chance.sample(
        ["w[i] ^= 0x40;", f"G[i] = {chance.choice(['*x', 'x[i]'])} + 1;"], 2),
        "i")
    loops.has_pointers = True
    return ([f"__attribute__((noinline)) static void g@({word} *w, "
             "const float *x, int n, int m) {", *loops.lines(chance), "}"],
            [f"g@(({word} *)H, H + {chance.randint(0, 3)}, n, m);"])


def flags(chance: random.Random) -> Parts:
    shape = chance.randrange(4)
    if shape == 0:
        return punned(chance, "unsigned")
    if shape == 1:
        # The sum wraps around to j + 1.
        source = "A[i-1][j + big + big + 3 + 2 * k]"
        loops = nest(chance, [update("A[i][j]", source)], declares=False)
        return [], ["int i, j, big = INT_MAX - k;", *loops.lines(chance)]
    if shape == 2:
        return (["enum { OFF@ = (char)200 > 0 };"], nest(
            chance, [update("A[i][j]", "A[i-OFF@][j+OFF@]")]).lines(chance))
    return conditional(chance, "defined(SHIFT)")


def aliases(chance: random.Random) -> Parts:
    shape = chance.randrange(3)
    if shape == 0:
        return punned(chance, "unsigned char")
    if shape == 1:
        before, inside = punned(chance, "bits@")
        return ["typedef unsigned __attribute__((may_alias)) bits@;",
                *before], inside
    loops = nest(chance, [update(element(chance, "x"), element(chance, "y"))])
    loops.has_pointers = True
    return (["__attribute__((noinline)) static void g@(unsigned x[][40], "
             "unsigned y[][40], int n, int m) {", *loops.lines(chance), "}"],
            [f"g@(A, {chance.choice(['A', 'A + 1', 'k ? A : B'])}, n, m);"])


def row_sums(chance: random.Random, declaration: str, result: str,
             limit: str = "n") -> list[str]:
    """Turning these loops round needs a copy of the sum for each row."""
    return ["#pragma loopsmith " + chance.choice(
        ["interchange(j,i)", "interchange(j,i)", "distribute", "unroll(2)",
         "unroll_and_jam(2)"]),
        f"for (int i = 0; i < {limit}; i++) {{", declaration,
        f"for (int j = 0; j < {limit}; j++)", "s += E[j][i] * 0.25;",
        f"{result} = s;", "}"]


def types(chance: random.Random) -> Parts:
    kind = chance.choice(["auto", "auto", "decltype(+c[0])", "real", "double"])
    loops = row_sums(chance, f"{kind} s = c[i];", "c[i]")
    other = chance.choice(["float", "double", "long"])
    return chance.choice([
        (["namespace in@ { typedef double real; real *cells = D[0]; }"],
         [f"typedef {other} real;", "auto c = in@::cells;", *loops]),
        (["struct box@ { using real = double; real *c; };"],
         [f"using real = {other};", "box@ box{D[0]};",
          *[re.sub(r"\bc\[", "box.c[", line) for line in loops]]),
        (["template <class real> void g@(real *c, int n) {", *loops, "}"],
         ["g@(D[0], n);", "g@(G, n);"]),
        (["template <class T> struct box@ {", f"using real = {other};",
          "T *c;", "void run(int n) {", *loops, "}", "};"],
         ["box@<double>{D[0]}.run(n);"])])


def limits(chance: random.Random) -> Parts:
    kind, end = chance.choice([("int", "INT_MAX"), ("int", "INT_MAX"),
                               ("long", "LONG_MAX"), ("unsigned", "UINT_MAX"),
                               ("int", "INT_MIN"), ("long", "LONG_MIN")])
    loops = nest(chance, [update("A[far - i + 1][j]" if end.endswith("X")
                                 else "A[i - far + 1][j]", "B[j][j]")])
    if end.endswith("X"):
        ends = f"far = {end} - k, near = far - n"
        head = chance.choice(["i = near; i < far; i++"] * 3 +
                             ["i = far; i > near; i--"])
    else:
        ends = f"far = {end} + k, near = far + n"
        head = chance.choice(["i = near; i > far; i--",
                              "i = far; i < near; i++"])
    loops.heads[0] = ("i", f"for ({kind} {head}) {{")
    loops.body = [loops.body[0].replace("+ i;", "+ (unsigned)i;")]
    return [], [f"{kind} {ends};", *loops.lines(chance)]


def recursion(chance: random.Random) -> Parts:
    again = chance.choice(["g@", "other@", "through@"])
    return (["static void g@(int, int);",
             "static void other@(int n, int depth) { g@(n, depth); }",
             "static void (*volatile through@)(int, int) = g@;",
             "static void g@(int n, int depth) {",
             *row_sums(chance, "double s = 0;", "D[0][i]"),
             f"if (depth) {again}(n, depth - 1);",
             "total = total * 3 + depth;", "}"],
            [f"g@(n % 4, n == 9 ? {chance.choice([300, 3000])} : 2);"])


def math(chance: random.Random) -> Parts:
    value = f"{element(chance, chance.choice('DE'))} * 0.3 + E[i][j]"
    call = chance.choice([f"sin({value})", f"cos({value})", f"sqrt({value})",
                          f"pow({value}, 0.3)", f"log(1 + {value})", value,
                          f"{value} * D[i][j] * 0.001"])
    return [], nest(chance, [f"D[i][j] = fabs({call});"],
                    chance.choice(["ij", "ji"])).lines(chance)


def rounding(chance: random.Random) -> Parts:
    """Arithmetic that a compiler may fuse, hoist, fold or narrow."""
    values = ["0.1", "0.7", "c", "(double)n", "(double)m", "(double)j",
              "w[j % 4]", "E[0][i]", "E[1][j]", "E[i][j]"]
    first = (f"{chance.choice(['double', 'double', 'float'])} t = "
             f"{formula(chance, values)};")
    second = f"D[i][j] = {formula(chance, values + ['t'] * 6)};"
    loops = nest(chance, [first, second], chance.choice(["ij", "ji"]))
    if chance.random() < 0.2:
        loops.sibling = [f"D[i][j] {chance.choice('+*')}= E[i][j];"]
    return [], ["static const double w[] = {0.3, 1.1, 2.7, 0.9};",
                "double c = E[5][5];", *loops.lines(chance)]


def extremes(chance: random.Random) -> Parts:
    """`fmin` and `fmax` of zeros of both signs."""
    values = ["0.0", "c", "t", "D[i][j]", "E[i][j]", "E[i+1][j]", "E[j][i]",
              "fabs(E[i][j])", "E[i][j] * c", "E[0][i]"]
    call = (chance.choice(["fmin", "fmax"]) +
            f"({', '.join(chance.sample(values, 2))})")
    body = chance.choice([[f"D[i][j] = {call};"],
                          [f"t = {call};", "D[i][j] = t;"]])
    return [], [
        "for (int p = 0; p < 40; p++) for (int q = 0; q < 40; q++) {",
        "D[p][q] *= A[p][q] % 7 < 3 ? 0.0 : -0.0;",
        "E[p][q] *= B[p][q] % 7 < 3 ? 0.0 : -0.0; }",
        "double c = E[5][5], t = E[6][6];",
        *nest(chance, body, chance.choice(["ij", "ji"])).lines(chance)]


def vectors(chance: random.Random) -> Parts:
    def place(is_read: bool) -> str:
        row = chance.choice(["i", "i", "i", "i-1", "i+1"]) if is_read else "i"
        return f"F[{row}][{chance.choice('01k' if is_read else '0101k')}]"

    body = [f"{place(False)} = H[i];", f"G[i] = {place(True)};",
            f"{place(False)} = -H[i];"]
    body += chance.sample([f"H[i] += {place(True)};", "total += A[0][i];",
                           f"G[i] *= G[{shifted(chance, 'i')}];"],
                          chance.choice([0, 0, 1]))
    if chance.random() < 0.3:
        chance.shuffle(body)
    directive = chance.choice(["vectorize", "vectorize", "short_vector",
                               "short_vector(sse)", "no_alias"])
    if directive != "no_alias" and chance.random() < 0.7:
        return [], nest(chance, body, "i").lines(chance, directive)
    return (["__attribute__((noinline)) static void g@(float F[][2], "
             "float *G, float *H, int n, int k) {",
             *nest(chance, body, "i").lines(chance, directive), "}"],
            ["g@(F, G, k ? G + 1 : H, n, k);"])


def transposed() -> list[str]:
    return ["#pragma loopsmith transpose(w@)", "static unsigned w@[4][6];"]


def fill_transposed() -> list[str]:
    return ["for (int i = 0; i < 4; i++)", "for (int j = 0; j < 6; j++)",
            "w@[i][j] = A[i][j];"]


def walks(chance: random.Random) -> Parts:
    """Subscripts that may run on into the next rows."""
    if chance.random() < 0.4:
        limit = chance.choice(["5", "6", "7", "18", "n % 18", "n % 6"])
        use = chance.choice(["w@[0][j]", "w@[k][j]", "w@[1][j % 6]",
                             "w@[j / 6][j % 6]", "w@[k][j > 5 ? 5 : j]"])
        return transposed(), [*fill_transposed(),
                              f"for (int j = 0; j < {limit}; j++)",
                              f"total = total * 3 + {use};"]
    first, second = chance.sample(["0", "1", "2", "k", "k + 1"], 2)
    loops = nest(chance, [update(f"A[{first}][i]", "1")], "i")
    other = update(f"A[{second}][i]", "2")
    loops.sibling = [other] * (chance.random() < 0.5)
    loops.body += [other] * (not loops.sibling)
    return [], [f"n *= {chance.choice([1, 3, 3])};", *loops.lines(chance)]


def program(kernels: list[str], _: str) -> str:
    names = re.findall(r"static void (f\d+)\(", "".join(kernels))
    return (PROLOGUE + "".join(kernels) +
            "static void (*volatile kernels[])(int, int, int) = {" +
            ", ".join(names) + "};\n" + EPILOGUE)


def kind(make: Callable[[random.Random], Parts], both: str = "",
         clang: str = "", suffixes: tuple[str, ...] = (".c", ".c", ".cpp"),
         levels: tuple[str, ...] = MOSTLY_QUICK,
         other_builds: tuple[str, ...] = ()) -> Kind:
    def kernel(chance: random.Random, number: int, _: str) -> str:
        before, inside = make(chance)
        return "\n".join([
            "// kernel", *before, "static void f@(int n, int m, int k) {",
            *inside, "}", ""]).replace("@", str(number))

    return Kind(make.__name__, kernel, program, suffixes,
                {"gcc": both, "clang-22": f"{both} {clang}"}, levels,
                other_builds)


def from_templates(name: str, text: str,
                   suffixes: tuple[str, ...] = (".c", ".c", ".cpp"),
                   levels: tuple[str, ...] = MOSTLY_QUICK,
                   other_builds: tuple[str, ...] = (),
                   is_threaded: bool = False,
                   counts_threads: bool = False) -> Kind:
    """A template may have a section for the lines before the function."""
    text = text.replace("FOR_I", "for (int i = 1; i <= n; i++)")
    text = text.replace("FOR_J", "for (int j = 1; j <= m; j++)")

    def make(chance: random.Random) -> Parts:
        *before, inside = sections(chance, text, "#pragma loopsmith ",
                                   r"\1 = \1 * 3 + \2")
        return sum(before, []), inside

    return replace(
        kind(make, "", "", suffixes, levels, other_builds), name=name,
        is_threaded=is_threaded, is_portable=True,
        counts_threads=counts_threads)


KINDS = [
    kind(openmp, "-fopenmp"),
    kind(macros, other_builds=("-DOTHER",)),
    kind(flags, "-fwrapv -fno-strict-aliasing -funsigned-char -DSHIFT"),
    kind(aliases),
    kind(types, suffixes=(".cpp",)),
    kind(limits, levels=("-O0 -ftrapv", "-O0 -ftrapv", "-O2", "-O3")),
    kind(recursion, levels=("-O0", "-O2")),
    kind(math, "-fno-math-errno", "-fveclib=libmvec", levels=OPTIMIZED[1:]),
    kind(rounding, levels=FUSING),
    kind(extremes, levels=OPTIMIZED),
    kind(vectors, levels=OPTIMIZED[1:]),
    kind(walks, levels=UNOPTIMIZED)]

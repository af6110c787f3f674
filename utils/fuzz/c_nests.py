"""Random nests in C and C++.

They mix multi-dimensional, linearized and indirect subscripts, row pointers,
accessors, temporaries, sums, conditions, and unsigned, triangular and
descending loops; C++ adds vectors and range-based loops. Each runs on separate
and on overlapping arrays, with empty and one-trip loops.
"""

import random
import re

from fuzz.chains import with_directives
from fuzz.kinds import OPTIMIZED, Kind

PROLOGUE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define W 40
#define OFF 1
struct box { int n; unsigned *p, **rows; };
static inline int at(int i, int j, int ld) { return i * ld + j; }
#ifdef __cplusplus
#include <vector>
class grid {
  std::vector<unsigned> cells = std::vector<unsigned>(W * W);
  int width = W;

public:
  unsigned &operator()(int i, int j) { return cells[i * width + j]; }
};
static grid grids[2], *first = grids, *second;
static std::vector<std::vector<unsigned>> V(W, std::vector<unsigned>(W));
static std::vector<unsigned> few;
#endif
static unsigned G[W][W], H[W][W], total;
static unsigned pool[4096];
static const int pick[W] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
typedef unsigned kernel(int, int, int, unsigned *, unsigned *, struct box *);
"""

EPILOGUE = """\
int main(int argc, char **argv) {
  static const int sizes[][3] = {{5, 4, 24}, {4, 4, 4}, {0, 3, 24}, {3, 0, 24},
                                 {1, 1, 24}, {4, 6, 2}, {4, 5, 5}, {6, 3, 0}};
  static const int places[][2] = {{1000, 2000}, {0, 1}, {3, 24}, {1000, 1000},
                                  {24, 0}, {2000, 1}};
  size_t count = sizeof kernels / sizeof *kernels;
  for (size_t f = argc > 1 ? atoi(argv[1]) : 0; f < count; f++) {
    unsigned hash = 0;
    for (int s = 0; s < 8; s++)
      for (int p = 0; p < 6; p++) {
        for (unsigned i = 0; i < 4096; i++)
          pool[i] = i * 2654435761u;
        memcpy(G, pool, sizeof G);
        memcpy(H, pool + 2000, sizeof H);
        total = 1;
        unsigned *a = pool + 600;
        unsigned *rows[W];
        for (int i = 0; i < W; i++)
          rows[i] = a + places[p][1] + (p % 2 ? i : i * 7 % W) * sizes[s][2];
        struct box box = {sizes[s][1], a + places[p][1], rows};
#ifdef __cplusplus
        second = grids + p % 2;
        few.assign(pool, pool + sizes[s][0]);
#endif
        hash = hash * 31 + kernels[f](sizes[s][0], sizes[s][1], sizes[s][2], a,
                                      a + places[p][0], &box) + total;
        for (int i = 0; i < 4096; i++)
          hash = hash * 33 + pool[i];
        for (int i = 0; i < W * W; i++)
          hash = hash * 33 + G[i / W][i % W] * 3 + H[i / W][i % W];
#ifdef __cplusplus
        for (int i = 0; i < W * W; i++) {
          unsigned &x = grids[0](0, i), &y = grids[1](0, i);
          hash = hash * 33 + x * 5 + y * 3 + V[i / W][i % W];
          x = y = V[i / W][i % W] = i * 40503u;
        }
        for (unsigned each : few)
          hash = hash * 33 + each;
#endif
      }
    printf("%u\\n", hash);
    fflush(stdout);
  }
  return 0;
}
"""


class Kernel:
    """One random function. All subscripts stay inside the arrays."""

    def __init__(self, chance: random.Random, cxx: bool) -> None:
        self.chance = chance
        self.cxx = cxx
        self.lines: list[str] = []
        self.temporaries = 0
        self.totals: list[str] = []
        self.outer_counters = chance.random() < 0.4
        self.arrays = chance.sample(
            ["a", "b", "s->p", "G", "H", "s->rows"] +
            ["V", "(*first)", "(*second)"] * cxx,
            chance.choice([1, 1, 2, 2, 3, 4]))
        self.heads: list[str] = []
        # Few distinct subscripts make more of the nests legal.
        self.subscripts: dict[tuple[str, ...], str] = {}
        self.spine: list[tuple[int, str]] = []
        self.loop([], chance.randint(1, 3), True)
        self.has_sibling = chance.random() < 0.2
        if self.has_sibling:
            self.loop([], chance.randint(1, 2), False)

    def term(self, counters: list[str]) -> str:
        name = self.chance.choice(counters)
        return self.chance.choice(
            [name] * 8 + [f"{name} + 1", f"{name} - 1", f"{name} + OFF",
                          f"2 * {name}", f"8 - {name}", f"pick[{name}]", "2",
                          f"{name} + {self.chance.choice(counters)}"])

    def element(self, counters: list[str]) -> str:
        array = self.chance.choice(self.arrays)
        key = (array, *counters[-2:])
        if key in self.subscripts and self.chance.random() < 0.6:
            return self.subscripts[key]
        row, column = (f"(int)({self.term(counters)})" for _ in range(2))
        if array in ("G", "H", "V", "s->rows"):
            text = f"{array}[{row} + 9][{column} + 9]"
        elif array.startswith("("):
            text = f"{array}({row} + 9, {column} + 9)"
        else:
            text = array + self.chance.choice(
                [f"[{row} * ld + {column}]", f"[{row} * W + {column}]",
                 f"[at({row}, {column}, ld)]", f"[{column}]"])
        if set(re.findall(r"\b[ijk]\b", text)) <= set(counters[-2:]):
            self.subscripts[key] = text
        return text

    def emit(self, depth: int, text: str) -> None:
        self.lines.append("  " * (depth + 1) + text)

    def statement(self, counters: list[str]) -> None:
        depth, kind = len(counters), self.chance.random()
        target, source = self.element(counters), self.element(counters)
        last, first = counters[-1], counters[0]
        self.temporaries += 1
        name = f"t{self.temporaries}"
        if self.totals and kind > 0.3:
            total = self.totals[-1]
            self.emit(depth, f"{total} = {total} * 3 + {source};")
        elif kind < 0.07:
            self.emit(depth, f"t = {source} + 1;")
            self.emit(depth, f"{target} = {target} * 3 + t;")
        elif kind < 0.12:
            self.emit(depth, f"unsigned {name} = {source}; // kept")
            self.emit(depth, f"{target} += {name} * 5;")
        elif kind < 0.17:
            self.emit(depth, f"int {name} = (int){first} * ld + (int){last};")
            self.emit(depth, f"a[{name}] = a[{name}] * 3 + {source};")
        elif kind < 0.21:
            self.emit(depth, f"unsigned *{name} = b + (int){first} * ld;")
            self.emit(depth, f"{name}[{last}] = {name}[{last}] * 7 + 1;")
        elif kind < 0.25:
            self.emit(depth, f"if ((int){last} + 1 >= m) continue;")
        elif kind < 0.27:
            self.emit(depth, f"if ({source} % 16 == 0) " +
                      self.chance.choice(["break;", "continue;", "t = 9;"]))
        elif kind < 0.33:
            self.emit(depth, f"if ((int){last} < (int){first} + n - 3)")
            self.emit(depth + 1, f"{target} = {source} * 3 + 1;")
            self.emit(depth, f"else {source} ^= 77;")
        elif kind < 0.38:
            scalar = self.chance.choice(["t", "total"])
            self.emit(depth, f"{scalar} = {scalar} * 3 + {source};")
        elif kind < 0.40:
            self.emit(depth, f"{target} += t;")
        elif kind < 0.45:
            self.emit(depth, self.chance.choice(
                [f"t += {source};", f"{target} += {source};",
                 f"total = total + {source};", f"t *= {source} | 1;"]))
        elif kind < 0.50:
            test = self.chance.choice(
                ["n == 4", "m != 4 || ld", f"{last} == 1", "n > 3 && m < 4"])
            self.emit(depth, f"if ({test}) {target} += 5;")
            if self.chance.random() < 0.5:
                self.emit(depth, f"else if (n) {source} ^= 9;")
        elif kind < 0.55 and self.cxx:
            reference = self.chance.choice(["&", ""])
            self.emit(depth, f"for (unsigned {reference}{name} : few)")
            self.emit(depth + 1, f"{target} = {name} = {name} * 3 + {source};")
        else:
            self.emit(depth, f"{target} = {target} * 3 + {source};")

    def head(self, name: str, counters: list[str]) -> str:
        """Often like an earlier one on this variable, so that loops fuse."""
        alike = [each for each in self.heads if f"{name} = " in each]
        if alike and self.chance.random() < 0.6:
            return alike[-1]
        self.heads.append(self.new_head(name, counters))
        return self.heads[-1]

    def new_head(self, name: str, counters: list[str]) -> str:
        kind = "" if self.outer_counters else self.chance.choice(
            ["int ", "int ", "long ", "unsigned ", "size_t "])
        limit = self.chance.choice(
            ["n", "n", "m", "m", "s->n", "4", "3"] +
            [f"(int){outer}" for outer in counters[-1:]])
        if kind in ("unsigned ", "size_t "):
            limit = f"({kind}){limit}"
            return f"for ({kind}{name} = 0; {name} < {limit}; {name}++)"
        if kind and self.chance.random() < 0.08:
            return (f"for ({kind}{name}2 = ld, {name} = 0; {name} < {limit}; "
                    f"{name}++, {name}2++)")
        return f"for ({kind}{name} = " + self.chance.choice([
            f"1; {name} < {limit} - 1; {name}++)",
            f"0; {name} < {limit}; {name}++)",
            f"0; {name} < {limit}; ++{name})",
            f"1; {name} <= {limit}; {name} += 2)",
            f"{limit} - 1; {name} >= 0; {name}--)",
            f"0; {name} != {limit}; {name}++)"])

    def loop(self, counters: list[str], depth: int, on_spine: bool) -> None:
        name = "ijk"[len(counters)]
        if on_spine:
            self.spine.append((len(self.lines), name))
        self.emit(len(counters), self.head(name, counters) + " {")
        inside = counters + [name]
        sums = depth > 1 and self.chance.random() < 0.2
        if sums:
            self.emit(len(inside), self.chance.choice(
                ["t = 0;", f"unsigned sum{name} = {self.element(inside)};"]))
            total = "t" if "t = 0" in self.lines[-1] else f"sum{name}"
            self.totals.append(total)
        parts = ["loop"] if depth > 1 else ["statement"]
        parts += self.chance.choices(
            ["statement"] * 3 + ["other"] * (depth > 1),
            k=self.chance.choice([0, 0, 1, 1, 2]))
        self.chance.shuffle(parts)
        for part in parts:
            if part == "statement":
                self.statement(inside)
            else:
                self.loop(inside, depth - 1, on_spine and part == "loop")
        if sums:
            self.emit(len(inside), f"{self.element(inside)} += {total};")
            self.totals.pop()
        self.emit(len(counters), "}")

    def text(self, number: int) -> str:
        lines = with_directives(self.chance, self.lines, self.spine,
                                "#pragma loopsmith ", self.has_sibling)
        whole = self.chance.random() < 0.08
        result = self.chance.choice(
            ["0", "0", "t"] + ["i * 100 + j * 10 + k"] * self.outer_counters)
        return "\n".join([
            "// kernel",
            *["#pragma loopsmith specialize(n=4)"] * whole,
            f"static unsigned f{number}(int n, int m, int ld, unsigned *a, "
            "unsigned *b, struct box *s) {",
            "  unsigned t = 2;",
            *["  int i = 7, j = 7, k = 7;"] * self.outer_counters,
            *lines, f"  return {result};", "}", ""])


def program(kernels: list[str], _: str) -> str:
    names = ", ".join(re.findall(r"static unsigned (f\d+)", "".join(kernels)))
    return (PROLOGUE + "".join(kernels) +
            f"static kernel *kernels[] = {{{names}}};\n" + EPILOGUE)


def kernel(chance: random.Random, number: int, suffix: str) -> str:
    return Kernel(chance, suffix == ".cpp").text(number)


KIND = Kind("plain", kernel, program, (".c", ".cpp"),
            {"gcc": "", "clang-22": ""}, OPTIMIZED,
            ("-O0 -fsanitize=address,undefined -fno-sanitize-recover=all",))

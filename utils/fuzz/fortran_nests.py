"""Random nests in Fortran, in free or fixed form.

They mix explicit-shape, linearized, allocatable and common arrays, pointers,
sections, temporaries, sums, conditions, and labelled, triangular and
descending loops. Some have local arrays whose layout changes. Each runs with
empty and one-trip loops too, and with pointers that overlap.
"""

import random
import re

from fuzz.chains import with_directives
from fuzz.kinds import Kind

DECLARATIONS = """\
use shared
integer n, m, ld, i, j, k, p
real(8) a(-9:30,-9:30), b(-999:999), r, t, u, h, total
type(box) s
common /work/ h(-9:30,-9:30), total"""

MODULE = """\
module shared
type box
integer n
real(8), allocatable :: v(:,:)
end type
real(8), target :: pool(-9:30,-9:70)
real(8), pointer :: x(:,:), y(:,:)
integer, parameter :: off = 1
integer :: pick(-9:30) = mod([(7*ii, ii=1,40)], 11)
end module"""

MAIN = """\
subroutine check(kernel)
DECLARATIONS
external kernel
integer(8) hash, bits(10001)
integer :: sizes(3,8) = reshape([5,4,24, 4,4,4, 0,3,24, 3,0,24, \
1,1,24, 4,6,2, 4,5,5, 6,3,0], [3,8])
allocate(s%v(-9:30,-9:30))
hash = 0
do k = 1, 8
b = [(mod(i*37, 101) / 7d0, i=1,1999)]
a = reshape(b(1-999:1600-999), [40,40])
h = a * 3 + 1
s%v(:,:) = 5 - a
s%n = sizes(2,k)
pool = reshape([a + 2, h - 7], [40,80])
x(-9:,-9:) => pool(:,-9:30)
y(-9:,-9:) => pool(:,31:70)
if (k == 2) y => x
if (k == 6) y(-9:,-9:) => pool(:,-8:31)
if (k == 8) y(-9:,-9:) => pool(:,31:-8:-1)
total = 1
call kernel(sizes(1,k), sizes(2,k), sizes(3,k), a, b, s, r)
bits = transfer([a, b, h, s%v, pool, total, r], bits)
do i = 1, size(bits)
hash = ieor(ishftc(hash, 7), bits(i))
end do
end do
print '(z16)', hash
flush(6)
end"""


def in_form(lines: list[str], fixed: bool) -> str:
    """Fixed form is cut at column 72, in the middle of whatever is there."""
    if not fixed:
        return "".join(line.replace("), [", "), &\n [") + "\n"
                       for line in lines)
    text = ""
    for line in lines:
        if line.startswith("!"):
            text += "C" + line[1:].upper() + "\n"
            continue
        label = line.partition(" ")[0] if line[0].isdigit() else ""
        code = line[len(label):].upper()
        text += f"{label:>5} " + "\n     &".join(
            code[at:at + 66] for at in range(0, len(code), 66)) + "\n"
    return text


class Kernel:
    """One random subroutine. All subscripts stay inside the arrays."""

    def __init__(self, chance: random.Random, fixed: bool) -> None:
        self.chance = chance
        self.fixed = fixed
        self.lines: list[str] = []
        self.spine: list[tuple[int, str]] = []
        self.labels = 0
        self.heads: dict[str, str] = {}
        self.elements: dict[tuple[str, ...], str] = {}
        self.layout = chance.choice(
            [""] * 12 + ["transpose(w)", "interleave(w,z)"])
        self.arrays = chance.sample(["a", "b", "h", "s%v"],
                                    chance.choice([1, 2, 2, 3, 4]))
        if self.layout or chance.random() < 0.2:
            self.arrays[:2] = ["w", "z"] if self.layout else ["x", "y"]
        self.loop([], chance.randint(1, 3), True)
        self.has_sibling = chance.random() < 0.2
        if self.has_sibling:
            self.loop([], chance.randint(1, 2), False)

    def term(self, counters: list[str]) -> str:
        name = self.chance.choice(counters)
        return self.chance.choice(
            [name] * 9 + [f"{name}+1", f"{name}-1", f"{name}+off", "2",
                          f"2*{name}", f"8-{name}", f"pick({name})",
                          f"{name}+{counters[0]}"])

    def element(self, counters: list[str]) -> str:
        array = self.chance.choice(self.arrays)
        key = (array, *counters)
        if key not in self.elements or self.chance.random() < 0.4:
            row, column = self.term(counters), self.term(counters)
            self.elements[key] = (f"b({row} + ld*({column}))" if array == "b"
                                  else f"{array}({row},{column})")
        return self.elements[key]

    def statement(self, counters: list[str], skip: str) -> list[str]:
        target, source = self.element(counters), self.element(counters)
        last, first = counters[-1], counters[0]
        update = f"{target} = {target}*0.5d0 + {source}"
        return self.chance.choice([[update]] * 14 + [
            [f"t = {source} + 1", f"{target} = {target}/3 + t  ! kept"],
            [f"p = {last} + {first}*ld", f"b(p) = b(p)/3 + {source}"],
            [f"if ({last} + 1 >= m) {skip}"],
            [f"if ({source} > 9) " + self.chance.choice([skip, "exit"])],
            [f"if ({last} < {first} + n - 3) then", update,
             "else if (n == 4) then", f"{source} = 7", "else",
             f"{target} = {last}", "end if"],
            [f"if ({last} == 1 .or. m /= 4) {update}"],
            [f"select case ({last})", "case (1)", update, "case default",
             "t = 3", "end select"],
            [f"u = u/3 + {source}"], [f"total = total + {source}"],
            [f"{target} = {target} + t"],
            [f"h(1:m,{last}) = h(1:m,{last})/3 + a(2:m+1,{first})"]])

    def head(self, name: str, counters: list[str]) -> str:
        limit = self.chance.choice(
            ["n", "n", "m", "m", "s%n", "4", "3"] + counters[-1:])
        if name not in self.heads or self.chance.random() < 0.4:
            self.heads[name] = f"{name} = " + self.chance.choice(
                [f"1, {limit}"] * 4 + [
                    f"0, {limit} - 1", f"2, {limit} - 1", f"1, {limit}, 2",
                    f"{limit}, 1, -1", f"1, min({limit}, m + 1)"])
        return self.heads[name]

    def loop(self, counters: list[str], depth: int, on_spine: bool) -> None:
        name = "ijk"[len(counters)]
        inside = counters + [name]
        indent = "  " * len(counters)
        self.labels += 10
        label = self.labels if self.chance.random() < 0.4 else None
        if on_spine:
            self.spine.append((len(self.lines), name))
        self.lines.append(f"{indent}do {label or ''} " +
                          self.head(name, counters))
        sums = depth > 1 and self.chance.random() < 0.2
        self.lines += [indent + "  u = 0"] * sums
        parts = ["loop"] if depth > 1 else ["statement"]
        parts += self.chance.choices(
            ["statement"] * 3 + ["other"] * (depth > 1),
            k=self.chance.choice([0, 0, 1, 1, 2]))
        self.chance.shuffle(parts)
        for part in parts:
            if part != "statement":
                self.loop(inside, depth - 1, on_spine and part == "loop")
                continue
            self.lines += [
                f"{indent}  {line}" for line in self.statement(
                    inside, f"go to {label}" if label else "cycle")]
        self.lines += [f"{indent}  {self.element(inside)} = u"] * sums
        self.lines.append(f"{label} continue" if label else indent + "end do")

    def text(self, number: int) -> str:
        lines = with_directives(self.chance, self.lines, self.spine,
                                "!$loopsmith ", self.has_sibling,
                                "x" in self.arrays)
        local = []
        if self.layout:
            local = ["!$loopsmith " + self.layout,
                     "real(8) w(-9:30,-9:31), z(-9:30,-9:31)"]
            lines = ["do p = -9, 30", "w(:,p) = a(:,p)", "z(:,p) = h(:,p)",
                     "end do", *self.chance.choice([lines, self.lines]),
                     "do p = -9, 30", "a(:,p) = w(:,p) + 3*z(:,p)", "end do"]
        if self.chance.random() < 0.1:
            lines += ["!$loopsmith " + self.chance.choice(
                ["unroll(2)", "tile(2,3)", "interchange"]), self.chance.choice(
                ["s%v(1:n,0:m) = a(2:n+1,1:m+1) + abs(s%v(1:n,0:m))",
                 "a(1:n,1:m) = a(0:n-1,1:m) + 1", "h = h/3 + s%v"])]
        if self.fixed:
            lines = [line.partition("  ! ")[0] for line in lines]
        whole = self.chance.random() < 0.08
        return in_form([
            "! kernel", f"subroutine f{number}(n, m, ld, a, b, s, r)",
            *["!$loopsmith specialize(n=4)"] * whole,
            *DECLARATIONS.splitlines(), *local,
            "t = 2; u = 3; i = 7; j = 7; k = 7",
            *lines,
            "r = " + self.chance.choice(["0", "0", "t + u", "i*100+j*10+k"]),
            "end"], self.fixed)


def program(kernels: list[str], suffix: str) -> str:
    fixed = suffix == ".f"
    numbers = re.findall(r"(?i)subroutine f(\d+)", "".join(kernels))
    main = MAIN.replace("DECLARATIONS", DECLARATIONS)
    return (in_form(MODULE.splitlines(), fixed) + "".join(kernels) +
            in_form([*main.splitlines(),
                     *[f"external f{each}" for each in numbers],
                     "character(9) word", "call get_command_argument(1, word)",
                     "read(word, '(i9)') k",
                     *[f"if (k <= {index}) call check(f{each})"
                       for index, each in enumerate(numbers)],
                     "end"], fixed))


def kernel(chance: random.Random, number: int, suffix: str) -> str:
    return Kernel(chance, suffix == ".f").text(number)


KIND = Kind("plain", kernel, program, (".f90", ".f"),
            {"gfortran": "-fcheck=bounds,do", "flang-22": ""},
            ("-O0", "-O2 -ffp-contract=off"))

"""Random chains of transformations for a nest, in any language."""

import random
import re


def directives(chance: random.Random, names: list[str], text: str,
               fuses: bool, has_pointers: bool) -> list[str]:
    """Mostly ones that fit the loop's shape, so that legality decides.

    `names` are the variables of the loop and of those inside it, and `text` is
    its first two lines.
    """
    kinds = ["distribute", "specialize", "unroll(2)", "strip_mine(3)",
             "full_unroll"] + ["fuse"] * 6 * fuses
    kinds += ["no_alias"] * has_pointers
    if chance.random() < 0.25:
        kinds = ["lanes(2)", "lanes(3)", "unswitch", "filter", "hoist"] + (
            ["time_tile(2)", "wavefront(2)", "scalarize", "outline"]
            if len(names) > 1 else
            ["if_convert", "split", "affine_index", "contract"])
        return [chance.choice(kinds)]
    if len(names) > 1:
        kinds += ["unroll_and_jam(2)", "unroll_and_jam(3)", "tile(2,3)",
                  "tile_inner(2)"] + ["interchange"] * 4
    else:
        kinds += ["vectorize", "short_vector(sse)"] * 2
        kinds += [f"prefetch({array},2)"
                  for array in re.findall(r"\n *([a-zA-Z>-]+)[\[(]", text)]
    kind = chance.choice(kinds)
    if chance.random() < 0.03:
        kind = chance.choice(["fuse", "loop_count(avg=4)"])
    conditions = [
        each for each in ("n=4", "m={4,3}", "n<5", "s->n=4", "n=0", "ld=24")
        if re.search(r"[ )]" + re.split("[=<]", each)[0] + r"\b", text)]
    special = f"specialize({chance.choice(conditions or ['n=4'])})"
    if kind == "interchange":
        order = names
        while order == names:
            order = chance.sample(names, len(names))
        return [f"interchange({','.join(order)})"]
    if kind.startswith("unroll_and_jam") and chance.random() < 0.4:
        return [f"unroll_and_jam({chance.choice([4, 5])})", "roll"]
    if kind == "distribute" and chance.random() < 0.2:
        return ["min_trips(4)", kind]
    if kind == "full_unroll" and conditions:
        return [special, kind]
    return [special if kind == "specialize" else kind]


def with_directives(chance: random.Random, nest: list[str],
                    spine: list[tuple[int, str]], prefix: str,
                    has_sibling: bool, has_pointers: bool = True) -> list[str]:
    """`spine` has the line and variable of loops that are in one another."""
    lines = list(nest)
    levels = range(len(spine))
    weights = [3] + [1] * (len(levels) - 1)
    count = chance.choice([1, 1, 1, 1, 2, 2, 3])
    for level in sorted(chance.choices(levels, weights, k=count),
                        reverse=True):
        line = spine[level][0]
        lines[line:line] = [prefix + each for each in directives(
            chance, [name for _, name in spine[level:]],
            "\n".join(nest[line:line + 2]), has_sibling and level == 0,
            has_pointers)]
    return lines

"""C and C++ nests whose legality turns on a detail of their data flow.

fuzz.templates explains the notation.
"""

from fuzz.c_kinds import from_templates
from fuzz.kinds import MOSTLY_QUICK, OPTIMIZED

INDIRECT = """\
// Whether an index repeats differs between the runs.
int at[40];
for (int p = 0; p < 40; p++)
  at[p] = `p|39 - p|p * 7 % 40|p / 2|k ? p : p % 5|p == n ? 1 : p|p - (p > 2)`;
? ij distribute
FOR_I {
  ? j distribute vectorize
  FOR_J {
    A[`1>at[i]|i|at[i]|i`][`1>j|at[j]|at[j]|j`] <- `i + 2 * j|A[at[i]][~j]`;
    `|B[i][j] <- A[i][at[j]];`
  }
}
==
static void g@(unsigned *x, const unsigned *y, const int *at, int n) {
  ? i vectorize distribute no_alias fuse
  FOR_I { x[`at[i]|i`] <- y[`at[i]|i|at[i-1]`]; B[1][i] <- x[`i|at[i]`]; }
  FOR_I B[2][i] <- x[at[i]];
}
--
int at[40];
for (int p = 0; p < 40; p++)
  at[p] = `p|p * 7 % 37|p / 2|k ? p : 3|p + (p < n)`;
g@(A[0], `A[0]|A[0] + 1|B[0]`, at, n);
==
// The index array changes after a guard could have looked at it.
int at[40];
for (int p = 0; p < 40; p++) at[p] = p;
for (int step = 0; step < 2; step++) {
  ? ij distribute
  FOR_I {
    ? j vectorize distribute
    FOR_J { A[at[i]][at[j]] <- i + 2 * j; `||at[j+1] = j;|at[i+1] = i;` }
  }
  `|at[2] = 1;`
}
==
// A guard may read only the indices that the loop reads.
int *at = n && m ? (int *)malloc((n + 1) * sizeof *at) : NULL;
for (int p = 0; at && p <= n; p++) at[p] = `p|p % 3`;
? ij
FOR_I FOR_J `|if (i < n)` A[at[i]][j] <- A[at[i]][~j] + i;
free(at);
==
// Rows of a sparse matrix, which may overlap.
int start[40];
for (int p = 0; p < 40; p++) start[p] = p `|/ 2|% 7`;
? ij unroll(2) distribute
FOR_I for (int j = start[i]; j < start[i+1] + `0|0|1`; j++)
  A[0][`i|j`] <- B[0][j] + i;
==
// One index array picks from another, and the arrays may overlap anywhere.
static void g@(unsigned *x, const unsigned *y, const int *at, const int *to,
               int n, int m) {
  ? ij distribute
  FOR_I {
    int s = at[`i|i|n - i|2 * i - i`];
    ? j vectorize distribute
    FOR_J { x[`j|j|to[j]`] <- y[`to[s]|s|to[j] - s + 39|at[j] + i`]; total++; }
  }
}
--
int at[40], to[40];
for (int p = 0; p < 40; p++)
  at[p] = `p|p * 7 % 37|39 - p`, to[p] = `p|p / 2|p * 3 % 40|39 - p`;
g@(A[1], `A[0]|A[0] + 30|A[1]|A[1] + 9|B[0]`, at, to, n, m);
==
// The loop may write its own index array under another name.
static void g@(int *x, const int *at, const unsigned *y, int n) {
  ? i vectorize distribute distribute
  FOR_I { x[`at[i]|i + 1`] = y[i] % 40; A[0][at[i]] <- i; }
}
--
int at[40], other[40];
for (int p = 0; p < 40; p++) at[p] = `p|p + (p < 39)`;
g@(`at|other`, at, B[0], n);
==
? i vectorize distribute
FOR_I { A[i / `(m + 1)|(k + 1)`][i % (m + 1)] <- i; `|B[0][i] <- i;` }
"""

SCRATCH = """\
`1>unsigned w[40];|static unsigned w[40];|unsigned *w = B[39];`
for (int p = 0; p < 40; p++) w[p] = p;
? ij distribute unroll_and_jam(2) unroll_and_jam(3)
FOR_I {
  ? j fuse fuse
  for (int j = `1|1|0|2`; j <= `m|m|m + 1|m - 1|i`; j += `1|1|1|2`)
    `|||if (B[i][j] % 3)` w[j] = B[i][j] + `i|i|w[j]`;
  FOR_J A[i][j] <- w[~j];
}
total = `0|0|w[1]|w[m]`;
==
unsigned w[3] = {1, 2, 3};
? ij distribute
FOR_I FOR_J {
  w[0] = B[i][j], w[`1|1|k`] = j;
  `|w[2] = i;|for (int p = 1; p < 3; p++) w[p] = w[p-1] * 5;`
  A[i][j] <- w[0] + w[1] + w[`0|2|j % 3`];
  `||w[2] = j;`
}
total = `0|0|w[2]`;
==
// Whether the scalar is read later depends on the path.
unsigned t = 1, *p = `&total|&total|&t`;
for (int step = 0; step < 2; step++) {
  `||A[0][0] <- t;`
  ? ij distribute
  FOR_I FOR_J {
    `1>|if (B[i][j] % 3)|if (B[i][j] % 3)` t = B[i][j]; `1>||else t = j;`
    `A[i][j] <- t;|A[i][j] <- t;|if (B[i][j] % 3) A[i][j] <- t;`
  }
  `|t = 0;|if (k) t = 0;`
  B[0][0] <- `1|t|*p`;
}
==
// A loop variable that is read later, also after a loop of no iterations.
int i = 50, j = 60;
? ij distribute unroll(2) strip_mine(3) fuse
for (i = 1; i <= n; i += `1>1|1|2`)
  for (j = `1|1|i`; j <= m; j += `1|1|3`) { A[i][j] <- j; B[i][j] <- i; }
`|for (i = 1; i <= n; i++) B[i][0] <- j;`
total = `i|j|i * 100 + j`;
"""

REDUCTIONS = """\
unsigned top = `0|A[0][0]`; int where = 0;
? ij distribute
FOR_I FOR_J {
  unsigned x = A[i][j] % `1000|16`;
  `1>if (x > top) top = x;|top = x < top ? top : x;|if (x >= top) top = x;`
  `|||if (x == top) where = i * 40 + j;|B[i][j] = top;|top -= top > 3;`
}
total = top * 2000 + where;
==
// These look like an extreme, and are not one.
unsigned top = 9, low = 900;
? ij distribute
FOR_I FOR_J {
  unsigned x = A[i][j] % 1000;
  if (x > top) top = `x|x|x + 9|x / 2|B[i][j] % 1000`;
  `|if (x < low) low = x;|else if (x < low) low = x;|if (j < top) top = j;`
}
total = top * 1000 + low;
==
// The first of two equal zeros stays, and a NaN is never greater.
for (int p = 0; p < 40; p++) for (int q = 0; q < 40; q++)
  E[p][q] = B[p][q] % 5 ? -E[p][q] - 1 : A[p][q] % 3 ? 0.0 : `-0.0|0.0|NAN`;
double top = -99;
? ij
FOR_I FOR_J
  `if (E[i][j] > top) top = E[i][j]|top = top > E[i][j] ? top : E[i][j]`;
D[0][0] = top == top ? top : 7;
==
? ij distribute
FOR_I FOR_J {
  if (B[i][j] > A[0][`1>j|0|i`]) A[0][`1>j|0|i`] = B[i][j];
  `||B[i][j] <- A[0][1];`
}
"""

DISTANCES = """\
? ij unroll_and_jam(2) unroll_and_jam(3) unroll_and_jam(4) tile(`2|3|4`,3)
for (int i = 5; i <= n; i += `1|1|1|2`)
  FOR_J A[i][j] <- A[i-`1|2|3|4|5|(3 + k)`][j+`1|1|2|0|-1`];
==
? i vectorize short_vector short_vector(sse) unroll(4)
for (int i = 17; i <= n + 4; i++)
  A[0][i] <- A[0][i-`1|3|4|7|8|15|16|17|(4 - k)|(8 - k)`];
==
// Different columns of one array.
? i distribute distribute fuse
FOR_I { A[i][`1|k|2 * k`] <- A[~i][`0|2|m`]; A[~i][`2|k + 1|m`] <- i; }
FOR_I B[i][0] <- A[i+1][`1|2|3|m`];
==
? ij
for (int i = 1; i <= n / 2; i++) for (int j = 1; j <= m / 2; j++)
  A[2 * i][2 * j] <- A[2 * i - `1|2`][2 * j + `1|2|-2`];
"""

STALE = """\
// The first loop changes a limit of the second, or the second of the first.
int last = n, *alias = `&last|&last|&m`;
? i fuse fuse fuse
for (int i = 1; i <= last; i++) {
  A[0][i] <- i;
  `1>||if (i == 3) last = n - 1;|if (i == 3) *alias = 2;`
}
for (int i = 1; i <= last; i++) {
  B[0][i] <- A[0][i];
  `1>if (i == 2) last = 3;|if (i == 2) *alias = 3;||`
}
==
// An integer that looks constant is changed through a pointer.
static int *kept@;
static void bump@(void) { *kept@ = 1; }
--
int off = 0, other = 0, *p = `&off|&other|k ? &off : &other`;
kept@ = p;
`1>*p = 1;|bump@();|||`
? ij distribute specialize(off=0)
FOR_I FOR_J {
  `1>|||*p = j % 2;|bump@();`
  A[i][j] <- A[i-off][j+off];
}
==
// A subscript's definition goes stale before its use.
int base = 0, *p = `&base|&base|&k`;
? ij distribute
FOR_I FOR_J {
  base = j;
  int column = base;
  `|*p += 1;|base++;`
  A[i][column] <- A[i-1][base];
}
==
static void g@(int *x, const int *last, int m) {
  ? ij distribute unroll(2) no_alias
  for (int i = 1; i <= *last; i++) FOR_J { A[i][j] <- j; x[j] = 3; }
}
--
int w[40] = {n, n, n};
g@(w, w + `0|1|2`, m);
"""

KINDS = [
    from_templates("indirect", INDIRECT, levels=MOSTLY_QUICK[3:]),
    from_templates("scratch", SCRATCH),
    from_templates("reductions", REDUCTIONS),
    from_templates("distances", DISTANCES, levels=OPTIMIZED),
    from_templates("stale", STALE)]

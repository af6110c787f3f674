"""C and C++ loops under, around and inside OpenMP constructs.

No template has a race. fuzz.templates explains the notation.
"""

from fuzz.c_kinds import from_templates
from fuzz.kinds import OPTIMIZED

WORKSHARING = """\
unsigned t = 5; int i, j;
? ij distribute unroll(2)
#pragma omp parallel for private(t, j) `|if(n > 4)|num_threads(2)` \\
  schedule(`static|static,1|dynamic`) `|default(none) shared(A, B, n, m)`
for (i = 1; i <= n; i++) {
  ? j distribute
  for (j = 1; j <= m; j++) {
    t = B[~i][~j] + A[i][~j];
    A[i][j] <- t;
  }
}
==
// Each row needs its own sum, and each thread its own new variables.
unsigned s;
#pragma omp parallel `|default(none) shared(A, B, n, m, s)`
{
  ? ij distribute
  #pragma omp for private(s) `|nowait`
  FOR_I {
    s = `0|A[i][0]`;
    FOR_J s <- B[j][i];
    A[i][0] = s;
  }
}
==
// A barrier orders what fusion would leave to different threads.
#pragma omp parallel
{
  ? ij fuse fuse fuse
  #pragma omp for schedule(static) `1>nowait||`
  FOR_I FOR_J A[i][j] <- `i|B[i][~j]`;
  #pragma omp for schedule(`1>static|static|static,1`)
  FOR_I FOR_J B[i][j] <- A[`1>i|~i|i-1`][~j];
}
==
// Without a barrier, both loops must give a row to the same thread.
#pragma omp parallel
{
  ? ij unroll(2) strip_mine(3) distribute
  #pragma omp for schedule(`1>static|static,1|static,2`) `nowait|nowait|`
  FOR_I FOR_J { A[i][j] <- j; D[i][j] += 1; }
  ? ij unroll(3) strip_mine(2)
  #pragma omp for schedule(`1>static|static,1|static,2`) `nowait|`
  FOR_I FOR_J B[i][j] <- A[i][~j];
}
==
// Two parallel loops, whose clauses differ.
unsigned t = 3, s = 0;
? i fuse fuse fuse
#pragma omp parallel for \\
  `1>|reduction(+:s)|` `1>private|private|lastprivate`(t)
for (int i = 0; i <= n; i++) { t = B[0][i]; A[1][i+1] <- t; `1>|s += t;|` }
#pragma omp parallel for `|firstprivate(t)|firstprivate(s)`
for (int i = 0; i <= n; i++) A[2][i] <- A[1][i+`1|1|0|2`] + `1>1|s|t`;
==
// An orphaned loop, whose arrays may be one.
static void g@(unsigned x[][40], unsigned y[][40], int n, int m) {
  ? ij distribute no_alias specialize(m=4)
  #pragma omp for `|schedule(static,1)`
  FOR_I {
    ? j distribute no_alias
    FOR_J { x[i][j] <- y[i][~j]; `|y[i][~j] <- j;` }
  }
}
--
`#pragma omp parallel|#pragma omp parallel|`
g@(A, `A|B|k ? A : B`, n, m);
==
? ijl interchange(j,i,l) interchange(i,l,j) unroll(2)
#pragma omp parallel for collapse(`1>2|2|3`) `|schedule(static,1)`
FOR_I
  ? jl unroll(2)
  FOR_J
    for (int l = 0; l < `1>3|3|1`; l++)
      A[i][j] <- B[~j][i + l] + l;
==
unsigned s = total, top = 0;
? ij distribute unroll(2)
#pragma omp parallel for reduction(`1>+|^`:s) reduction(`2>max|min`:top) \\
  `|collapse(2)` `|default(none)` shared(A, B, n, m)
FOR_I FOR_J {
  s `1>+|^`= A[i][j] * j;
  if (B[i][j] `2>>|<` top) top = B[i][j];
  `|A[i][j] <- 1;`
}
total = s * 3 + top;
==
// The reduction is complete only after the barrier.
unsigned s = 0;
#pragma omp parallel
{
  ? ij fuse fuse
  #pragma omp for reduction(+:s)
  FOR_I FOR_J s += A[i][j];
  #pragma omp for
  FOR_I FOR_J B[i][j] <- `s|A[i][j]`;
}
total = s;
==
unsigned t = 1, c = B[3][3]; int i, j;
n++, m++;
? ij distribute unroll(2) unroll(3) strip_mine(4)
#pragma omp parallel for firstprivate(c) lastprivate(t, i, j) `|collapse(2)`
for (i = 1; i <= n; i++)
  for (j = 1; j <= m; j++) { t = B[i][j] + c; A[i][j] <- t; B[i][j] += 1; }
total = `t|t|i * 100 + j|0`;
==
// A serial loop around a shared one.
`1>#pragma omp parallel|`
{
  ? ij distribute unroll(2)
  FOR_I {
    ? j distribute unroll(2)
    #pragma omp `1>for|parallel for`
    FOR_J { A[i][j] <- A[i-1][~j]; B[i][j] <- A[i][j]; }
  }
}
==
// Every thread runs all of this nest, on a row of its own.
#pragma omp parallel for `|default(none) shared(A, B, n, m)`
for (int row = 0; row < 5; row++) {
  unsigned s;
  ? ij distribute
  FOR_I {
    s = row;
    FOR_J s <- B[j][i];
    A[row][i] <- s;
  }
}
==
? ij distribute unroll(2)
#pragma omp parallel for `1>||ordered`
FOR_I {
  FOR_J A[i][j] <- B[j][i];
  #pragma omp `1>atomic|critical|ordered`
  total `1>+=|+=|= total * 3 +` A[i][1];
}
==
// One thread changes what a guard would test.
int last = m;
#pragma omp parallel
{
  ? ij specialize(last=4) specialize(last<5) distribute
  FOR_I {
    #pragma omp for
    for (int j = 1; j <= last; j++) A[i][j] <- B[i][j];
    #pragma omp single
    `last = i % 7|B[i+1][1] <- A[i][2]`;
  }
}
"""

PER_THREAD = """\
// A thread's copy carries a value from one of its iterations to the next.
unsigned t = 7;
? ij unroll(2) strip_mine(3) distribute
#pragma omp parallel for firstprivate(t) schedule(static,`1|2`)
FOR_I FOR_J { `t <- j|t = i + j`; A[i][j] <- t; B[i][j] += 1; }
==
// The variable keeps its value with OpenMP, and is overwritten without it.
unsigned t = 7; int i = 50, j = 50;
? ij distribute unroll(2)
#pragma omp parallel for private(t, j)
for (i = 1; i <= n; i++)
  for (j = 1; j <= m; j++) { t = B[i][j]; A[i][j] <- t; B[i][j] += 1; }
total = `t|i|j|0`;
==
#ifdef _OPENMP
#include <omp.h>
#define THREAD@ omp_get_thread_num()
#else
#define THREAD@ 0
#endif
--
#pragma omp parallel
{
  int me = THREAD@;
  ? ij unroll(2) specialize(me=0) specialize(me<2)
  #pragma omp for schedule(static,1)
  FOR_I for (int j = 1; j <= m + `0|me`; j++) A[i][j] <- `me|THREAD@|1`;
}
==
static unsigned own@;
#pragma omp threadprivate(own@)
--
own@ = 1;
? ij distribute unroll(2)
#pragma omp parallel for copyin(own@) schedule(static,1)
FOR_I FOR_J { `own@ <- j|own@ = i + j`; A[i][j] <- own@; B[i][j] += 1; }
"""

HINTS = """\
// The promise holds for the loop on j, and for no other.
? ij
FOR_I
  #pragma `omp simd|GCC ivdep|ivdep|omp simd simdlen(4)`
  FOR_J `A[j][i+1] <- A[j][i-k]|A[i][j] <- A[i-1][j+k]|A[j][i] <- B[j][i]`;
==
// The promise does not cover the loop that is fused in.
? i fuse fuse fuse
`#pragma omp simd|#pragma GCC ivdep|#pragma omp parallel for simd`
FOR_I A[0][i] <- B[0][i];
FOR_I B[1][i+1] <- `B[1][i-k]|A[0][i]|A[0][i-k]`;
==
// Unrolling leaves fewer iterations between two that depend on each other.
int far = `1>4|8` + k;
? i unroll(2) unroll(4) distribute
#pragma omp simd safelen(`1>4|8`)
for (int i = 9; i <= n; i++) { A[0][i] <- A[0][i-far]; B[0][i] <- i; }
==
unsigned s = 0, t = 0; int p = 2;
? i distribute unroll(2) strip_mine(5)
#pragma omp simd reduction(+:s) `private|lastprivate`(t) linear(p:`1>1|2`)
FOR_I { t = B[0][i] * 3; s += t; A[p / 40][p % 40] <- t; p += `1>1|2`; }
total = s + `p|0`;
==
? ij distribute
#pragma omp `simd collapse(2)|parallel for simd collapse(2)|simd`
FOR_I FOR_J { A[i][j] <- B[j][i]; D[i][j] += 1; }
"""

KINDS = [
    from_templates("worksharing", WORKSHARING, is_threaded=True),
    from_templates("per_thread", PER_THREAD, is_threaded=True,
                   counts_threads=True),
    from_templates("hints", HINTS, levels=OPTIMIZED[1:], is_threaded=True)]

"""C and C++ loops with calls, unusual control and C++ types.

fuzz.templates explains the notation.
"""

from fuzz.c_kinds import from_templates

CALLS = """\
static void g@(unsigned *to, const unsigned *from) { to[0] <- *from; }
--
? ij inline distribute
FOR_I FOR_J { g@(&A[i][j], &`A|A|B`[~i][~j]); `|B[~i][j] <- i;` }
==
// The callee works on a part of a row.
static void g@(unsigned *to, const unsigned *from, int count) {
  for (int p = 0; p `<|<|<=` count; p++) to[p] <- from[p];
}
--
? ij inline
FOR_I for (int j = 0; j < m / 2; j++)
  g@(A[i] + 2 * j + 1, &`A|B`[~i][2 * j + `1|1|0|2`], `1|2|2|3`);
==
static unsigned leaf@(int i, int j) {
  `||total <- j;|total += j;|B[0][0] = j;`
  return `B[i][j]|A[i][j]|A[i-1][j+1]|A[i-1][j]|total`;
}
static unsigned g@(int i, int j) { return leaf@(`i, j|i, j|j, i`) + 1; }
--
? ij inline distribute
FOR_I FOR_J { unsigned t = g@(i, j); A[i][j] <- t; `|B[i][j] <- total;` }
==
// A scalar that is passed by its address is set, or only sometimes.
static void g@(unsigned *t, unsigned x) {
  `|if (x % 3)` *t = `x|x|*t * 3 + x`;
}
--
unsigned t = 1;
? ij inline distribute
FOR_I FOR_J { g@(&t, B[i][j]); A[i][j] <- t; }
total = `0|0|t`;
==
static unsigned g@(unsigned x) {
  `static|static const|` unsigned seed = 5;
  return x + `seed|seed|seed * x`;
}
static unsigned h@(unsigned x) { static unsigned seed; return seed += x; }
--
? ij inline
FOR_I FOR_J A[i][j] <- `g|g|h`@(B[i][j]);
==
// Inlining must not repeat an argument, capture a name or lose a conversion.
static unsigned g@(`unsigned|unsigned char` x, int j) {
  unsigned i = x * x;
  `|if (x % 2) return j;|j++;`
  return i + x + j;
}
--
unsigned t = 0;
? ij inline inline inline
FOR_I FOR_J { A[i][j] <- g@(`B[i][j]|B[i][j]++|t++|i`, `i|j`); }
==
// The callee changes a limit, or a subscript.
static int last@, shift@;
static void g@(int i) { `|last@ -= i == 2;|shift@ = i % 2;|total += i;` }
--
last@ = m, shift@ = 0;
? ij distribute inline
FOR_I for (int j = 1; j <= last@; j++) { A[i][j] <- A[i-1][j+shift@]; g@(j); }
==
? i fuse fuse distribute
FOR_I memcpy(A[i], B[i], `m|40` * sizeof **A);
FOR_I `memset(B[~i], i, 8)|B[i][0] <- A[~i][1]`;
"""

CONTROL = """\
? ij distribute unroll(2)
FOR_I {
  `|if (B[i][0] % 4 == 0) continue;`
  ? j distribute
  FOR_J {
    `|B[i][j] <- 1;`
    if (`B[i][j] % 3 == 0|A[~i][~j] % 3 == 0|j > i`) `continue|continue|break`;
    A[i][j] <- `j|A[~i][~j]`;
  }
}
==
? i fuse fuse unroll(2)
FOR_I { if (B[0][i] % 5 == 0) `continue|continue|break`; A[0][i] <- i; }
FOR_I { `|if (A[0][i] % 2) continue;` B[0][~i] <- A[0][i]; }
==
int i = 1, j = 1;
? ij distribute unroll(2)
while (i <= n) {
  `j = 1;|j = 1;|j = 1;|`
  ? j unroll(2) distribute
  while (j <= m) {
    `1>||j++;|`
    A[i][j] <- `A|B`[~i][~j];
    `1>j++;|j += 2;||j += 1 + B[i][j] % 2;`
  }
  ++i;
}
total = `0|0|i * 100 + j`;
==
int i = `1>n|n|1`;
? i unroll(2) distribute strip_mine(3)
`1>while (i-- > 0)|while (--i > 0)|do` {
  A[0][i+1] <- A[0][i+`0|1|2`];
  B[0][i] <- A[0][i+1];
} `1>||while (++i < n);`
total = `0|i`;
==
// A second induction variable.
unsigned *flat = (unsigned *)malloc(sizeof A); int p = 40;
memcpy(flat, A, sizeof A);
? ij distribute unroll(2)
FOR_I {
  `||p = 40 * i;|p += 2;`
  ? j distribute unroll(2)
  FOR_J {
    flat[p] <- `B[i][j]|flat[p-1]|flat[p-m]`;
    `p++;|p++;|if (B[i][j] % 2) p++;`
    `|B[i][j] <- p;`
  }
}
total = `0|p`;
memcpy(A, flat, sizeof A), free(flat);
==
? i distribute unroll(2) fuse
for (int i = 1, q = n; i <= `n|q`; i++, q--) {
  A[0][i] <- `A|B`[0][q];
  B[1][q] <- A[0][`i|q`];
}
FOR_I B[2][i] <- A[0][i];
==
unsigned *from = `A[0]|A[0] + 1|A[0] + 2|B[0]`, *p;
? p distribute unroll(2) no_alias strip_mine(3)
for (p = A[0] + 1; p `<|!=|<=` A[0] + 1 + n; `1>p++|p++, from++`) {
  p[0] <- `1>*from++|*from`;
  `|p[0] ^= 5;|p[1] ^= 5;`
}
total = `0|p - A[0]|*from`;
==
? pq
for (unsigned (*p)[40] = A + 1; p <= A + n; p++)
  for (unsigned *q = `1>*p|B[0]` + 1; q <= `1>*p|B[0]` + m; q++)
    q[0] <- `q[-1]|q[1]|p[-1][3]|p[0][0]`;
==
? i distribute unroll(2) fuse
for (int i = 0; i < n * m; i++) {
  A[i / m + 1][i % `m|m|4`] <- A[i / m + `0|1|1`][i % m + `0|0|1`];
  B[i / m][i % m] <- A[i / m + 1][`i|i|(i + 1)` % m];
}
for (int i = 0; i < n * m; i++) B[i / m][`i|(i + 1)` % m] <- i;
==
// Division rounds towards zero, and a remainder may be negative.
? ij distribute
FOR_I FOR_J {
  A[`i|i / 2|i % 2|(i - 3) / 2 + 2`][`j|j|j / 2|(j - 4) % 3 + 2`] <- i + 2 * j;
  `|B[i][j] <- A[i][j % m + 1];|B[i][j] <- A[(i + 1) % 2][j];`
}
==
unsigned *p = A[1], *q = `A[0] + 39|B[0]`;
`int|unsigned|size_t` left = n;
? i unroll(2) unroll(3) vectorize
while (left--`| > 0`) { *p <- *q; p++; q++; `||total += left;` }
total += `0|0|left`;
"""

PREPROCESSED = """\
#define AT@(x, i, j) x[`(i)][(j)|i][j|j][i`]
#define MIX@(to, from) `1>do {||` to <- from; `1>} while (0)||`
--
? ij distribute unroll(2)
FOR_I FOR_J { MIX@(AT@(A, i, j), AT@(`A|B`, ~i, ~j)); B[i][j] += 1; }
==
// The text of an argument is pasted in, so i + 1 does not replace i.
#define TWICE@(x) `(2 * (x))|2 * x|((x) + (x))`
#define MOST@(x, y) ((x) > (y) ? (x) : (y))
--
unsigned t = 0;
? ij unroll(2) unroll(3)
FOR_I {
  ? j unroll(2)
  FOR_J A[i][j] <- `TWICE@(i) + TWICE@(j)|MOST@(B[i][j], j)|MOST@(t++, 9u)`;
}
==
#define EACH@(v, last) for (int v = 1; v <= (last); v++)
#define BOTH@ EACH@(i, n) { EACH@(j, m) {
#define END@ } }
--
? ij distribute
`1>BOTH@|EACH@(i, n) EACH@(j, m) {`
A[i][j] <- `A|B`[~i][~j];
B[i][j] <- 1;
`1>END@|}`
==
? ij distribute unroll(2)
FOR_I FOR_J {
  A[i][j] <- j;
#if`def|ndef` OTHER
  `B[i][j] <- A[i][j]|B[i][j] <- A[i-1][j+1]|total <- j|if (j == i) break`;
#else
  `B[i][j] <- 2|B[i][j] <- A[i][j+1]|`;
#endif
}
==
? ij distribute
FOR_I
#ifdef OTHER
  for (int j = `1|2|i`; j <= m; j++)
#else
  FOR_J
#endif
    A[i][j] += B[i][j]
#if `0|1|defined(OTHER)`
      + A[~i][~j]
#endif
      ;
"""

LITERALS = """\
typedef struct { unsigned x, y; } pair@;
static pair@ add@(pair@ p, pair@ q) { return (pair@){p.x + q.y, p.y * 3}; }
--
pair@ t = {1, 2};
? ij distribute inline
FOR_I FOR_J {
  t = add@((pair@){A[~i][~j], `j|j|t.x`}, (pair@){.y = B[i][j]});
  A[i][j] <- t.x + t.y;
}
total = `0|0|t.y`;
==
? ij distribute
FOR_I FOR_J {
  unsigned *p = (unsigned[]){B[i][j], `A[i][j]|A[~i][~j]`, 3};
  p[j % 3] += i;
  A[i][j] <- p[0] + p[1] + (int[]){1, 5}[i % 2];
}
==
// An array of structures, and a structure of arrays.
static struct { unsigned x, y[2]; } cells@[40];
struct rows@ { unsigned *x, *y; };
--
struct rows@ r = {A[0], `A[1]|A[0]|A[0] + 1`};
? i distribute distribute no_alias
FOR_I {
  cells@[i].`x|y[0]|y[k]` <- r.x[i];
  r.y[i] <- cells@[~i].`x|y[0]|y[1]`;
  `|cells@[i+1] = cells@[i];`
}
"""

VALUES = """\
struct pair@ {
  unsigned x, y;
  pair@(unsigned x = 0, unsigned y = 0) : x(x), y(y) {}
  `|~pair@() {}|~pair@() {}|~pair@() { total <- x; }`
  pair@ &operator+=(const pair@ &o) { x <- o.y; y += o.x; return *this; }
};
inline pair@ operator*(const pair@ &p, unsigned c) {
  `|||total <- c;`
  return pair@(p.x * c, p.y + c);
}
--
static pair@ *z = new pair@[1600];
for (int p = 0; p < 1600; p++) z[p].x = A[p / 40][p % 40], z[p].y = p;
pair@ t;
? ij distribute inline
FOR_I FOR_J {
  `pair@ t =|t =|t +=` z[(~i) * 40 + ~j] * j;
  z[i * 40 + j] += t;
}
for (int p = 0; p < 1600; p++) A[p / 40][p % 40] = z[p].x * 5 + z[p].y;
==
// The accessor hides which element it gives.
struct view@ {
  unsigned (*rows)[40];
  mutable unsigned uses;
  unsigned &operator()(int i, int j) const {
    `|||uses <- j;`
    return rows[`i][j|i][j|j][i|i / 2][j`];
  }
};
--
view@ x{A, 0}, y{`A|B|A + 1`, 0};
? ij distribute inline
FOR_I FOR_J { unsigned t = y(~i, ~j); x(i, j) += t * 3; }
total = x.uses + y.uses;
==
#include <vector>
--
std::vector<unsigned> u(A[0], A[0] + n + 2), v(B[0], B[0] + n + 2);
auto from = `u|v`.begin() + `0|1|2`;
? p distribute unroll(2) strip_mine(3)
for (auto p = u.begin() + 1; p `!=|<` u.end() - 1; ++p, ++from) {
  p[0] <- *from;
  `|from[0] ^= 5;|total <- *p;`
}
memcpy(A, u.data(), 4 * u.size()), memcpy(B, v.data(), 4 * v.size());
==
#include <vector>
--
std::vector<unsigned> u(A[0], A[0] + n + 1);
? i distribute unroll(2) fuse
for (size_t i = 0; i < u.size(); i++) {
  u[i] <- u[`i|0|u.size() - 1`];
  `||if (u[i] % 4 == 0 && u.size() < 39) u.push_back(i);`
}
for (size_t i = 0; i < u.size(); i++) B[0][i] <- u[`i|i|u.size() - 1 - i`];
==
unsigned t = 1;
auto mix = [`1>&|=|=`](unsigned x) `1>||mutable` {
  return `1>t +=|t +|t +=` x;
};
? ij inline distribute
FOR_I FOR_J {
  `const unsigned &|unsigned ` old = A[~i][~j];
  A[i][j] <- mix(B[i][j]);
  B[i][j] <- old;
}
"""

KINDS = [
    from_templates("calls", CALLS),
    from_templates("control", CONTROL),
    from_templates("preprocessed", PREPROCESSED, other_builds=("-DOTHER",)),
    from_templates("literals", LITERALS, suffixes=(".c",)),
    from_templates("values", VALUES, suffixes=(".cpp",))]

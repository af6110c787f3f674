"""Fortran nests whose legality turns on a detail of their data flow.

fuzz.templates explains the notation.
"""

from fuzz.fortran_kinds import from_templates
from fuzz.kinds import MOSTLY_QUICK, OPTIMIZED

INDIRECT = """\
! Whether an index repeats differs between the runs.
integer at(0:39)
--
do p = 0, 39
  at(p) = `p|39 - p|mod(p * 7, 40)|p / 2|p / (1 + k)|merge(1, p, p == n)`
end do
? ij distribute
do i = 1, n
  ? j distribute vectorize
  do j = 1, m
    a(`1>at(i),j|i,at(j)|at(i),at(j)|i,j`) <- `b(i,j)|a(at(i),~j)`
    `|b(i,j) <- a(i,at(j))`
  end do
end do
==
subroutine g@(x, y, at, n)
integer x(0:39), y(0:39), at(0:`39|n`)
? i vectorize distribute fuse
do i = 1, n
  x(`at(i)|at(i)|i`) <- `y(at(i))|y(i)|x(at(i-1))`
  `|y(i) <- x(i)|y(i) <- x(at(i))`
end do
do i = 1, n
  y(i) <- x(at(i))
end do
end
--
--
call g@(a, b, [(`p|mod(p * 7, 37)|p / 2|p / (1 + k)`, p = 0, 39)], n)
==
! The index array changes after a guard could have looked at it.
integer at(0:39)
--
at = [(p, p = 0, 39)]
do l = 1, 2
  ? ij distribute
  do i = 1, n
    ? j vectorize distribute
    do j = 1, m
      a(at(i),at(j)) <- b(i,j)
      `||at(j+1) = j|at(i+1) = i`
    end do
  end do
  `|at(2) = 1`
end do
==
! A vector subscript on the right is read before anything is written.
integer at(39)
--
at = [(`p|40 - p|mod(p * 7, 40)`, p = 1, 39)]
? - unroll(2) vectorize
a(`1:n|at(1:n)`,1:m) = `a|b`(`at(1:n)|1:n`,1:m) + 1
==
? ij distribute
DO_IJ
  a(`i|i/2|mod(i,2)|(i-3)/2+2`,`j|j/2|mod(j-4,3)+2|modulo(j-4,3)`) <- b(i,j)
  `|b(i,j) <- a(i,mod(j,m)+1)|b(i,j) <- a(mod(i+1,2),j)`
END_IJ
"""

SCRATCH = """\
`integer w(0:39)|integer, save :: w(0:39)|integer w(0:m+39)`
--
w = 3
? ij distribute unroll_and_jam(2) unroll_and_jam(3)
do i = 1, n
  ? j fuse fuse
  do j = `1|1|0|2`, `m|m|m + 1|m - 1|i``|||, 2`
    `|||if (mod(b(i,j), 3) > 0) `w(j) = b(i,j) + `i|i|w(j)/2`
  end do
  do j = 1, m
    a(i,j) <- w(~j)
  end do
end do
total = `0|0|w(1)|w(m)`
==
integer w(3)
--
w = 5
? ij distribute
DO_IJ
  w(`:|:|1:2|1:2+k|1:3:2`) = b(i,j)
  `|w(2) = j|where (w > 99999) w = i`
  a(i,j) <- `sum(w)|w(1)|w(mod(j,3)+1)`
  `||w(3) = a(i,j)`
END_IJ
total = `0|0|w(3)`
==
! The scratch array is read by the caller, or by the next call.
subroutine g@(x, n, m)
use state
integer x(2), y(2), z(2), v(2)
common /kept@/ y
save z
data z /1, 2/
total <- `1>0|0|y(1)|z(1)|0`
? ij distribute
DO_IJ
  `1>x|y|y|z|v`(1) = b(i,j)
  a(i,j) <- `1>x|y|y|z|v`(1)
  `|if (i + j > n) y(1) = a(i,j)`
END_IJ
end
--
integer x(2), y(2)
common /kept@/ y
--
x = 0; y = 0
call g@(x, n, m)
call g@(x, m, n)
b(0,0) = `0|x(1)|y(1)`
==
! Whether the scalar is read later depends on the path.
t = 1
do l = 1, 2
  `||a(0,0) <- t`
  ? ij distribute
  DO_IJ
    `||if (mod(b(i,j), 3) > 0) `t = b(i,j)
    `||if (mod(b(i,j), 3) > 0) `a(i,j) <- t
  END_IJ
  `|t = 0|if (k > 0) t = 0`
  b(0,0) <- `1|t`
end do
==
! A loop variable that is read later, also after a loop of no iterations.
i = 50; j = 60
? ij distribute unroll(2) strip_mine(3)
do i = `1, n|1, n|1, n, 2|n, 1, -1`
  do j = `1, m|1, m|i, m|1, m, 3`
    a(i,j) <- j
    b(i,j) <- i
  end do
end do
total = `i|j|i * 100 + j`
"""

REDUCTIONS = """\
t = 9; p = 0
? ij distribute
DO_IJ
  s = mod(a(i,j), `1000|16`)
  `t = max(t, s)|t = max(s, j, t)|if (s > t) t = s|t = min(t, s)`
  `|||if (s == t) p = i * 40 + j|b(i,j) = t|t = min(t, 900 - j)`
END_IJ
total = t * 2000 + p
==
! These look like an extreme, and are not one.
t = 9
? ij distribute
DO_IJ
  s = mod(a(i,j), 1000)
  `t = max(t - 1, s)|t = max(t, s) + 1|if (s > t) t = s / 2|t = max(t, s - t)`
END_IJ
total = t
==
real(8) x
--
x = 3
? ij distribute
DO_IJ
  `x = max(x, e(i,j))|x = min(x, d(i,j), e(i,j))|if (e(i,j) < x) x = e(i,j)`
  `||d(i,j) = x|a(0,j) = max(a(0,j), b(i,j))`
END_IJ
d(0,0) = x
"""

DISTANCES = """\
? ij unroll_and_jam(2) unroll_and_jam(3) unroll_and_jam(4) tile(`2|3|4`,3)
do i = 5, n`|||, 2`
  do j = 1, m
    a(i,j) <- a(i-`1|2|3|4|5|(3+k)`,j`+1|+1|+2||-1`)
  end do
end do
==
? i vectorize short_vector short_vector(sse) unroll(4)
do i = 17, n + 4
  a(i,0) <- a(i-`1|3|4|7|8|15|16|17|(4-k)|(8-k)`,0)
end do
==
! Different columns of one array.
? i distribute distribute fuse
do i = 1, n
  a(i,`1|k|2*k`) <- a(~i,`0|2|m`)
  a(~i,`2|k+1|m`) <- i
end do
do i = 1, n
  b(i,0) <- a(i+1,`1|2|3|m`)
end do
==
! A third array is equivalenced to one of a block, and may reach the other.
integer x(0:39,0:19), y(0:39,0:19), z(0:39,0:`1>19|19|39`)
common /work/ x, y
equivalence (z, `1>x|y|x`)
--
? ij
do i = 1, n
  do j = 1, m / 2
    y(i,j) <- `x|z|z`(i-1,j+1)
    `1>||y(i,j) <- z(i-1,j+21)`
  end do
end do
"""

STALE = """\
! The limits of a loop are fixed when it starts.
q = n
? i fuse fuse fuse
do i = 1, q
  a(i,0) <- i
  `1>|q = n - 1|if (i == 3) q = 2|`
end do
do i = 1, q
  b(i,0) <- a(i,0)
  `1>|||q = 3`
end do
==
q = m
? ij distribute unroll(2) strip_mine(3)
do i = 1, `n|q`
  ? j unroll(2) distribute
  do j = 1, q
    a(i,j) <- j
    `b(i,j) <- i|q = mod(j, 7)|q = 3`
  end do
end do
==
! An integer that looks constant is changed through another name.
integer, target :: off, other
integer, pointer :: to
--
off = 0; other = 0
to => `off|off|other`
`1>to = 1||`
? ij distribute specialize(off=0)
DO_IJ
  `1>|to = mod(j, 2)|`
  a(i,j) <- a(i-off,j+off)
END_IJ
==
integer off, same(2)
equivalence (off, same(`1|2`))
--
same = 0; off = 0
associate (named => off)
`1>same(1) = 1|named = 1||`
? ij distribute specialize(off=0)
DO_IJ
  `1>||same(1) = mod(j, 2)|named = mod(j, 2)`
  a(i,j) <- a(i-off,j+off)
END_IJ
end associate
==
! The definition of a subscript goes stale before its use.
subroutine bump@(l)
l = l + `0|1`
end
--
--
? ij distribute inline
DO_IJ
  p = j
  q = p
  `|p = p + 1|call bump@(p)`
  a(i,q) <- a(i-1,p)
END_IJ
"""

KINDS = [
    from_templates("indirect", INDIRECT, levels=MOSTLY_QUICK[3:]),
    from_templates("scratch", SCRATCH),
    from_templates("reductions", REDUCTIONS),
    from_templates("distances", DISTANCES, levels=OPTIMIZED),
    from_templates("stale", STALE)]

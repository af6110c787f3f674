"""Fortran loops with calls, constructs, array operations and components.

fuzz.templates explains the notation.
"""

from dataclasses import replace

from fuzz.fortran_kinds import from_templates

CALLS = """\
! A scalar argument is set, or only sometimes.
subroutine g@(x, y)
integer x, y
`||if (mod(y, 3) > 0) `x = `y|y|x/2 + y`
end
--
--
t = 1
? ij inline distribute
DO_IJ
  call g@(t, `a|b`(~i,~j))
  a(i,j) <- t
END_IJ
total = `0|0|t`
==
! An element stands for the elements that follow it.
subroutine g@(x, y, l)
integer x(`l|*`), y(`l|*`)
do i = 1, l
  x(i) <- y(`i|l+1-i`)
end do
end
--
--
? ij inline
do i = 1, n, 2
  do j = 1, m
    call g@(a(i,j), `b(i,j)|a(i,j-1)|a(i+1,j-1)|a(i-1,j+1)`, `1|2|2|3`)
  end do
end do
==
! The callee sees another shape, which may reach into the next column.
subroutine g@(x, j)
integer x(`20,2|20,2|20,3|21,2`)
x(1,1) <- x(size(x,1),size(x,2)) + j
end
--
--
? j fuse fuse distribute
do j = 1, m
  call g@(a(0,j), j)
  `|b(0,j) <- a(0,j+1)`
end do
do j = 1, m
  a(`19|1|39|0`,j) <- j
end do
==
module in@
contains
subroutine g@(x, y)
integer, intent(inout) :: x(`:|0:`)
integer, intent(in) :: y(:)
x(1) <- y(size(y)) + sum(y)/4
end subroutine
end module
--
use in@
--
? ij inline
DO_IJ
  call g@(`a(i:i+1,j)|a(i+1:i:-1,j)`, `b(i,j:j+2)|a(i:i,j-1)|a(i:i+2,j-1)`)
END_IJ
==
! The effect is on a module or a COMMON block, two calls down.
subroutine leaf@(i, j, l)
use state
integer w(0:39,0:39)
common /work/ w
l = `b(i,j)|a(i,j)|a(i-1,j+1)|w(i-1,j+1)|w(i,j)|total`
`||total <- l|w(i,j) <- l|w(0,0) = j`
end
subroutine g@(i, j, l)
call leaf@(`i, j|i, j|j, i`, l)
end
--
integer x(0:39,0:39)
common /work/ x
--
? ij inline distribute
DO_IJ
  call g@(i, j, t)
  `a|x`(i,j) <- t
END_IJ
==
! A local variable that has an initial value is saved.
function next@(l)
`1>integer seed|integer :: seed = 5|integer, save :: seed = 5`
`1>seed = 5||`
seed = mod(seed * 21 + l, 1009)
next@ = seed
end
--
--
? ij inline
DO_IJ
  t = next@(j)
  a(i,j) <- t
END_IJ
==
! A statement function reads its host, and converts its result.
integer at
`integer|real(8)` half
at(p, q) = `b(p,q)|a(p,q)|a(p-1,q+1)|a(p-1,j+1)|a(i,q) + t`
half(i) = i / 2d0 + j
--
t = 0
? ij inline distribute unroll(2)
DO_IJ
  a(i,j) <- at(`i|i+1`, j) + int(half(`j|i+1`) * 12)
  `|t = b(i,j)`
END_IJ
==
module in@
use state
contains
`1>elemental|elemental|impure elemental` integer function g@(x, y)
integer, intent(in) :: x, y
g@ = x/2 + `y|y|total|b(2,2)`/3
`1>||total <- x`
end function
end module
--
use in@
--
? ij inline distribute
DO_IJ
  a(i,j) = g@(a(~i,~j), j)
  `|b(i,j) = g@(b(i,j), i)`
END_IJ
? - inline unroll(2)
d(1:n,1:m) = g@(a(1:n,1:m), `1|b(2:n+1,1:m)`)
==
! An internal procedure changes the variables of its host.
t = 0; q = 0
? ij inline distribute
DO_IJ
  call inner(`j|j+1|(t)`)
  a(i,j) <- t + a(i-q,j+q)
END_IJ
contains
subroutine inner(l)
integer`|, value` :: l
`t = b(i,j) + l|t = 7; t = t + l|t <- b(i,j)|q = mod(j, 2)`
`|if (mod(l, 2) == 0) return`
b(i,j) <- l
end subroutine
==
! A copy of the callee must not capture a name or repeat an argument.
module in@
integer`|, private` :: scale = 3
contains
integer function g@(i, `x|j`)
integer i, `x, j|j, x|x, j`
integer n
n = `i + 1|i*scale|mod(i, 7)`
g@ = n + i/2
end function
subroutine h@(x, y)
integer x(`2|:|*`), y, t
t = x(2)/2
x(1) <- t + y
`|y = y/2`
end subroutine
end module
--
use in@
--
t = 5
? ij inline inline inline inline
DO_IJ
  a(i,j) <- g@(`j|b(i,j)|t + i`, i) + `1|g@(t, j)`
  call h@(`a(i:i+1,j)|b(i:i+1,j+1)`, `t|b(j,0)`)
END_IJ
total = t
"""

CONSTRUCTS = """\
associate (x => `a|b`, y => `a|a|b`, last => `m|(m)`)
? ij distribute
do i = 1, n
  do j = 1, last
    x(i,j) <- y(~i,~j)
    `|b(i,j) <- 1`
  end do
end do
end associate
==
! The name of a section counts from 1.
associate (x => `a(1:,1:)|a(0:,1:)|a(2:,0:)|a(:,:)|a(39:1:-1,1:)|b(2:,:)`)
? ij
DO_IJ
  a(i,j) <- x(i,j)
END_IJ
end associate
==
! The name of an expression keeps its value, and that of a variable does not.
? ij distribute unroll(2)
DO_IJ
  p = j
  associate (x => `a(i,p)|(a(i,p))|a(~i,~j)|a(i,j) + 1`)
    `|p = j + 1`
    a(i,j) <- j
    b(i,p) <- x
  end associate
END_IJ
==
t = 1
? ij distribute unroll(2)
DO_IJ
  block
    integer `t|t|u|t, p`
    integer v(2)
    t = `1>b(i,j)|a(~i,~j)`
    v = [t, j]
    a(i,j) <- v(1) + v(2)
  end block
  b(i,j) <- t
END_IJ
total = t
==
? ij distribute unroll(2)
rows: do i = 1, n
  `||if (mod(b(i,0), 4) == 0) cycle`
  ? j distribute
  do j = 1, m
    `|b(i,j) <- 1`
    if (`mod(b(i,j), 5) == 0|mod(a(~i,~j), 3) == 0|j > i`) `1>cycle|cycle|exit`
    `|||if (mod(b(i,j), 9) == 1) cycle rows|if (b(i,j) < 9999) exit rows`
    a(i,j) <- `j|a(~i,~j)`
  end do
  `|b(i,0) <- 1`
end do rows
==
? i fuse fuse unroll(2)
do i = 1, n
  if (mod(b(i,0), 5) == 0) `cycle|cycle|exit`
  a(i,0) <- i
end do
do i = 1, n
  part: block
    `|if (mod(a(i,0), 2) == 0) exit part|if (mod(a(i,0), 2) == 0) cycle`
    b(~i,0) <- a(i,0)
  end block part
  b(i,1) <- i
end do
==
i = 1; p = 0
? i distribute unroll(2) strip_mine(3)
do while (i <= n)
  a(i,0) <- a(`~i|p`,0)
  `|p = p + 1|if (mod(b(i,1), 2) == 0) p = p + 1`
  b(p,0) <- a(i,0)
  i = i + `1|1|2|1 + mod(b(i,2), 2)`
end do
total = `0|i|p`
==
! The direction of a sweep is known only at run time.
p = `1 - 2*k|1 - 2*k|k + 1|2 - 4*k`
q = 1 - 2*mod(n, 2)
? ij distribute unroll(2)
do i = merge(1, n, p > 0), merge(n, 1, p > 0), p
  ? j vectorize unroll(3)
  do j = merge(1, m, q > 0), merge(m, 1, q > 0), q
    a(i,j) <- `a(~i,~j)|a(i,j-q)|a(i+1,j-q)|b(i,j)`
    `|b(i,j) <- a(~i,j)`
  end do
end do
total = `0|0|0|i`
==
i = 1
p = 0
? i unroll(2) distribute vectorize
do while (i `<=|<` n)
  `|p = p + 1`
  a(i,1) <- a(`~i|p`,1)
  `|b(p,1) <- i|if (mod(b(i,2), 7) == 0) exit`
  i = i + `1|1|2`
  `|||if (mod(b(i,2), 5) == 0) exit`
end do
total = `0|i|p`
"""

ARRAYS = """\
! The mask is computed before any assignment.
? - fuse unroll(2) distribute
where (mod(`a(1:n,1:m)|b(1:n,1:m)|a(0:n-1,1:m)|a(1:n,2:m+1)`, 3) == 0)
  a(1:n,1:m) <- `b(1:n,1:m)|a(0:n-1,1:m)|7`
  `|b(1:n,1:m) <- a(1:n,1:m)|b(1:n,1:m) <- a(2:n+1,1:m)`
`1>|elsewhere|elsewhere (mod(a(1:n,1:m), 2) == 0)|elsewhere`
  `1>|a(1:n,1:m) = 5|b(1:n,1:m) = 6|b(1:n,1:m) = a(1:n,2:m+1)`
end where
==
! The mask keeps a division from zero.
? j distribute unroll_and_jam(2) interchange
do j = 1, m
  ? - unroll(2) vectorize
  where (mod(b(1:n,j), 3) > 0) a(1:n,j) = a(1:n,~j) / mod(b(1:n,j), 3)
  b(1:n,j) <- `a(1:n,j)|a(2:n+1,j)|maxval(a(0:n,j))`
end do
==
! FORALL reads everything before it writes.
? ij unroll(2)
forall (i=1:n, j=1:m`||, a(~i,j) > 333333|, i /= j`) a(i,j) = `b|a`(~i,~j)
==
? i distribute unroll(2) fuse
forall (i = 1:n)
  a(i,1) <- `b(i,1)|a(~i,1)|a(n+1-i,1)`
  b(i,1) <- a(~i,1)
end forall
forall (i = 1:n) b(i,2) = b(~i,1)
==
? j interchange distribute unroll_and_jam(2) unroll(2)
do j = 1, m
  t = `sum|maxval|minval`(a(0:n,~j)`||, mask=b(0:n,j) >= b(0,j)`) / 64
  a(`0|1|39`,j) <- t
end do
==
? j interchange distribute unroll_and_jam(2)
do j = 1, m
  ? - unroll(2) vectorize
  a(1:n,j) <- `sum(a(1:n,j))/64|sum(b(:,j))/64|a(1,j)|count(a(:,~j) > 5000)`
end do
==
? ij distribute
DO_IJ
  t = dot_product(mod(`a|b`(i,0:`1>3|j|m`), 9), mod(b(0:`1>3|j|m`,j), 9))
  a(i,j) <- t
END_IJ
==
! A sum of reals keeps its order, and an empty extreme its value.
? j interchange unroll_and_jam(2) distribute
do j = 1, m
  d(0,j) = `sum(e(1:n,j))|sum(e(j,n:1:-1))|sum(e(1:n,1:2))|product(e(1:n,j))`
  b(0,j) = `maxval(a(1:n,j))/999|minval(a(1:n,j))/999|maxloc(a(0:n,j)/99999,1)`
end do
==
a = mod(a, 50); b = mod(b, 50)
? - unroll(2) interchange
a(1:n,1:m) = matmul(`b(1:n,1:3)|a(1:n,1:3)|a(1:n,37:39)`, `a|b`(1:3,1:m))
==
a = mod(a, 5000)
? - unroll(2) interchange
a(1:n,`0|1|39`) = `sum(a(1:n,1:m), 2)|sum(a(1:m,1:n), dim=1)`
? - unroll(2) interchange
b(1:n,0) = matmul(`a|b`(1:n,0:2)/99, k + [1, 2, 3])
==
? - unroll(2) fuse
a(1:n,1:m) = `1>transpose|cshift`(`a|b`(`1>1:m,1:n)|1:n,1:m), 1`)
b(1:n,1:m) = `spread(a(1:n,1), 2, m)|merge(a(1:n,1:m), 0, b(:n-1,1:m) > 99999)`
==
? - unroll(2) vectorize unroll(3)
`a(1:n,1) = sum(b(1:n,2:m+1)/64, 2)
|a(1:m,1) = sum(b(1:n,2:m+1)/64, dim=1, mask=b(1:n,1:m) > 9999)
|a(1:n,1) = count(b(1:n,1:m) > 99999, 2) + a(1:n,2)
|a(1:n,1) = maxval(a(1:n,1:m), dim=2)/2
|total = sum(b(1:n,1:m)/4096, mask=a(1:n,2:m+1) > 499999)
|total = count(a(1:n,1:m) > b(2:n+1,1:m))
|d(1:n,1) = sum(e(1:n,1:m), 2)`
"""

EMPTY = """\
! LBOUND and UBOUND of an empty dimension are 1 and 0, whatever was declared.
subroutine g@(x, y, first, last, m)
integer first, last, x(first:last,0:m), y(0:39,0:39)
? - unroll(2) fuse
x(`:last|first:|:|:last-1|first+1:`,:) = 7
? - unroll(2)
y(first:last,0:m) = x(`:last|first:|:`,:) + 1
end
--
--
call g@(a, b, `1>0|3|5`, `n - 1|n|2`, m)
==
integer, allocatable :: x(:,:)
--
p = `-2|0|1|4`
allocate(x(p:p+n-`1|1|3`,m))
x = 1
? - unroll(2) vectorize
x(`:p+n-3|p:|p+1:|:`,:) = 7
total = sum(x) + size(x)
"""

COMPONENTS = """\
type box
  integer, pointer :: x(:,:), y(:,:)
end type
type(box) u
integer, target :: z(0:39,0:39), v(0:39,0:39)
--
z = a; v = b
u%x(0:,0:) => z
u%y(0:,0:) => `v|z|z(1:,:)|z(:,1:)|z(39:0:-1,:)`
? ij distribute no_alias
DO_IJ
  `u%x|z`(i,j) <- u%y(~i,~j)
  `|u%y(i,j) <- j`
END_IJ
a = z; b = v
==
! Sections of pointer components may overlap, though their names differ.
type box
  integer, pointer :: x(:,:), y(:,:)
end type
type(box) u(2)
integer, target :: z(0:39,0:39), v(0:39,0:39)
--
z = a; v = b
u(1)%x => z; u(2)%x => `v|z|z(0:,1:)`; u(1)%y => `v|z|z(0:,1:)`
`1>|? j interchange distribute unroll_and_jam(2)`
`1>|do j = 1, m`
? - unroll(2) vectorize
u(1)%x(2:n+1,`1>1:m|j`) = `u(1)%y|u(2)%x|u(k+1)%x`(1:n,`1>1:m|j`) + 1
`1>|end do`
a = z; b = v
==
type tile
  integer, allocatable :: x(:,:), y(:,:)
  integer last
end type
type(tile) u(2)
--
do l = 1, 2
  u(l)%x = a; u(l)%y = b; u(l)%last = m
end do
? ij distribute
do i = 1, n
  do j = 1, u(1)%last
    u(1)%x(i,j) <- u(`1|2|k+1`)%`x|x|y`(~i,~j)
    `||u(k+1)%last = 3|u(2)%y(i,j) <- i`
  end do
end do
a = u(1)%x; b = u(2)%y
==
! A pointer moves, or an assignment allocates anew, inside the nest.
integer, pointer :: x(:)
integer, allocatable :: y(:)
integer, target :: z(0:39,0:39)
--
z = a; x => z(1:,0); y = b(1:m,0)
? ij distribute unroll(2)
do i = 1, n
  `|x => z(1:,i)|x => z(2:,i-1)|x => z(i,1:)|y = b(1:i,i)`
  do j = 1, `m|size(y)`
    z(j,i) <- x(j)
  end do
end do
a = z
==
type cell
  integer x, y(2)
end type
type(cell) u(0:39)
--
u%x = a(:,0); u%y(1) = a(:,1); u%y(2) = a(:,2)
? i distribute distribute
do i = 1, n
  u(i)%`x|y(1)|y(k+1)` <- b(i,0)
  b(i,1) <- u(~i)%`x|y(1)|y(2)`
  `|u(i+1) = u(i)`
end do
a(:,0) = u%x; a(:,1) = u%y(1); a(:,2) = u%y(2)
"""

PREPROCESSED = """\
#define BOTH@(l,r) do j = 1+l, m-r ; do i = 1+l, n-r
#define END@ end do ; end do
--
--
? ji distribute unroll(2)
BOTH@(`0|1`,`0|1|k`)
  a(i,j) <- `a|b`(~i,~j)
  `|b(i,j) <- i`
END@
==
#define EACH@(v,last) do v = 1, last
#define TWICE@(x) `(2*(x))|2*x`
--
--
? ij unroll(2) fuse
EACH@(i,n)
  ? j unroll(2)
  EACH@(j,m)
    a(i,j) <- a(~i,~j) + 9*TWICE@(i) + 9*TWICE@(j)
  end do
end do
EACH@(i,n)
  b(i,1) <- a(~i,1)
end do
==
#ifdef OTHER
#define BOTH@ do i = 1, n ; do j = `1, m|i, m|m, 1, -1`
#else
#define BOTH@ do i = 1, n ; do j = 1, m
#endif
--
--
? ij
BOTH@
  a(i,j) <- a(i-1,j-`0|1`)
END_IJ
==
? ij distribute unroll(2)
DO_IJ
  a(i,j) <- j
#if`def|ndef` OTHER
  `b(i,j) <- a(i,j)|b(i,j) <- a(i-1,j+1)|total <- a(i,j)|if (i == j) exit`
#else
  `b(i,j) <- 2|b(i,j) <- a(i,j+1)|`
#endif
END_IJ
"""

KINDS = [
    from_templates("calls", CALLS),
    from_templates("constructs", CONSTRUCTS),
    from_templates("arrays", ARRAYS),
    # Flang itself takes those two values for the bounds that are left out.
    replace(from_templates("empty", EMPTY),
            compilers={"gfortran": "-fcheck=bounds"}),
    from_templates("components", COMPONENTS),
    from_templates("preprocessed", PREPROCESSED, suffixes=(".F90",),
                   other_builds=("-DOTHER",))]

"""Fortran loops under, around and inside OpenMP constructs.

No template has a race. fuzz.templates explains the notation.
"""

from fuzz.fortran_kinds import from_templates
from fuzz.kinds import OPTIMIZED

WORKSHARING = """\
? ij distribute unroll(2)
!$omp parallel do private(t) `|if(n > 4)|num_threads(2)` &
!$omp& `|default(none)` shared(a, b, n, m) `|schedule(static,1)`
do i = 1, n
  ? j distribute
  do j = 1, m
    t = b(~i,~j) + a(i,~j)
    a(i,j) <- t
  end do
end do
`|!$omp end parallel do`
==
! Each row needs its own sum, and each thread its own new variables.
!$omp parallel `1>private(s)|` `|default(none)` shared(a, b, n, m`1>|, s`)
? ij distribute
!$omp do `1>|private(s)`
do i = 1, n
  s = `0|a(i,0)`
  do j = 1, m
    s <- b(i,j)
  end do
  a(i,0) = s
end do
`|!$omp end do|!$omp end do nowait`
!$omp end parallel
==
! A barrier orders what fusion would leave to different threads.
!$omp parallel
? ij fuse fuse fuse
!$omp do schedule(static)
do i = 1, n
  do j = 1, m
    a(i,j) <- `i|b(i,~j)`
  end do
end do
!$omp end do `1>nowait||`
!$omp do schedule(`1>static|static|static,1`)
do i = 1, n
  do j = 1, m
    b(i,j) <- a(`1>i|~i|i-1`,~j)
  end do
end do
!$omp end parallel
==
! Without a barrier, both loops must give a row to the same thread.
!$omp parallel
? ij unroll(2) strip_mine(3) distribute
!$omp do schedule(`1>static|static,1|static,2`)
do i = 1, n
  do j = 1, m
    a(i,j) <- j
    d(i,j) = d(i,j) + 1
  end do
end do
!$omp end do `nowait|nowait|`
? ij unroll(3) strip_mine(2)
!$omp do schedule(`1>static|static,1|static,2`)
do i = 1, n
  do j = 1, m
    b(i,j) <- a(i,~j)
  end do
end do
!$omp end do `nowait|`
!$omp end parallel
==
! An orphaned loop. A saved variable is shared, and a local one is not.
subroutine g@(x, y, n, m)
integer x(0:39,0:39), y(0:39,0:39)
integer`1>|, save` :: s
? ij distribute specialize(m=4)
!$omp do `1>|private(s)` `|schedule(static,1)`
do i = 1, n
  s = i
  ? j distribute
  do j = 1, m
    s <- y(i,~j)
    x(i,j) <- x(i,~j) + `s|1`
  end do
  y(i,0) = s
end do
end
--
--
`2>!$omp parallel|!$omp parallel|`
call g@(a, b, n, m)
`2>!$omp end parallel|!$omp end parallel|`
==
? ijl interchange(j,i,l) interchange(i,l,j) unroll(2)
!$omp parallel do collapse(`1>2|2|3`) `|schedule(static,1)`
do i = 1, n
  ? jl unroll(2)
  do j = 1, m
    do l = 1, `1>3|3|1`
      a(i,j) <- b(~j,i+l) + l
    end do
  end do
end do
==
s = total; t = 5000
? ij distribute unroll(2)
!$omp parallel do reduction(+:s) reduction(`2>max|min`:t) &
!$omp& `|default(none)` shared(a, b, n, m) `|collapse(2)`
do i = 1, n
  do j = 1, m
    s = s + mod(a(i,j), 100) * j
    t = `2>max|min`(t, b(i,j))
    `|a(i,j) <- 1`
  end do
end do
total = s + t
==
! The reduction is complete only after the barrier.
s = 0
!$omp parallel
? i fuse fuse fuse
!$omp do reduction(+:s)
do i = 1, n
  s = s + a(i,1)
end do
!$omp do
do i = 1, n
  b(i,1) <- `s|a(i,1)|a(i+1,1)`
end do
!$omp end parallel
total = s
==
q = b(3,3)
? ij distribute unroll(2) unroll(3) strip_mine(4)
!$omp parallel do firstprivate(q) lastprivate(t, i, j)
do i = 0, n
  do j = 0, m
    t = b(i,j) + q
    a(i,j) <- t
    b(i,j) <- 1
  end do
end do
total = `t|t|i * 100 + j|0`
==
! A serial loop around a shared one.
`1>!$omp parallel|`
? ij distribute unroll(2)
do i = 1, n
  ? j distribute unroll(2)
  !$omp `1>do|parallel do`
  do j = 1, m
    a(i,j) <- a(i-1,~j)
    b(i,j) <- a(i,j)
  end do
end do
`1>!$omp end parallel|`
==
! Every thread runs all of this nest, with a scratch array of its own.
integer w(0:39)
--
!$omp parallel do private(w, s) `|default(none)` shared(a, b, n, m)
do l = 0, 4
  ? ij distribute
  do i = 1, n
    s = l
    ? j fuse fuse
    do j = 1, m
      w(j) = b(i,j) + l
    end do
    do j = 1, m
      s <- w(`j|j|m+1-j`)
    end do
    a(i,l) <- s
  end do
end do
==
? ij distribute unroll(2)
!$omp parallel do `1>||ordered`
do i = 1, n
  do j = 1, m
    a(i,j) <- b(j,i)
  end do
  !$omp `1>atomic|critical|ordered`
  total = total`1>||/2` + a(i,1)
  `1>|!$omp end critical|!$omp end ordered`
end do
==
!$omp parallel`1> workshare|`
`1>|!$omp workshare`
? - fuse unroll(2)
a(1:n,1:m) <- `b(1:n,1:m)|b(2:n+1,1:m)|a(0:n-1,1:m)`
`b(1:n,1:m) <- a(1:n,2:m+1)|b(1:n,1:m) <- a(1:n,1:m)|total = maxval(a)`
`1>|!$omp end workshare`
!$omp end parallel`1> workshare|`
==
! One thread changes what a guard would test.
q = m
!$omp parallel
? ij specialize(q=4) specialize(q<5) distribute
do i = 1, n
  !$omp do
  do j = 1, q
    a(i,j) <- b(i,j)
  end do
  !$omp single
  `q = mod(i, 7)|b(i+1,1) <- a(i,2)`
  !$omp end single
end do
!$omp end parallel
"""

PER_THREAD = """\
! The copy of a thread carries a value from one iteration to the next.
t = 7
? ij unroll(2) strip_mine(3) distribute
!$omp parallel do firstprivate(t) schedule(static,`1|2`)
do i = 1, n
  do j = 1, m
    `t <- b(i,j)|t = b(i,j)`
    a(i,j) <- t
    d(i,j) = d(i,j) + 1
  end do
end do
==
! The variable keeps its value with OpenMP, and is overwritten without it.
t = 7; i = 50; j = 50
? ij distribute unroll(2)
!$omp parallel do private(t)
do i = 1, n
  do j = 1, m
    t = b(i,j)
    a(i,j) <- t
    b(i,j) <- 1
  end do
end do
total = `t|i|j|0`
==
!$ integer, external :: omp_get_thread_num
--
!$omp parallel private(p)
p = 0
!$ p = omp_get_thread_num()
? ij unroll(2) specialize(p=0) specialize(p<2)
!$omp do schedule(static,1)
do i = 1, n
  do j = 1, m + `0|p`
    a(i,j) <- 9 * `p|j`
  end do
end do
!$omp end parallel
==
integer own
common /own@/ own
!$omp threadprivate(/own@/)
--
own = 1
? ij distribute unroll(2)
!$omp parallel do copyin(/own@/) schedule(static,1)
do i = 1, n
  do j = 1, m
    `own <- b(i,j)|own = b(i,j)`
    a(i,j) <- own
    d(i,j) = d(i,j) + 1
  end do
end do
"""

HINTS = """\
! The promise holds for the loop on j, and for no other.
? ij
do i = 1, n
  `!$omp simd|!GCC$ ivdep|!DIR$ IVDEP|!$acc loop independent`
  do j = 1, m
    `a(i+1,j) <- a(i-k,j)|a(j,i) <- a(j+k,i-1)|a(i,j) <- b(i,j)`
  end do
end do
==
! The promise does not cover the loop that is fused in.
? i fuse fuse fuse
`!$omp simd|!GCC$ ivdep|!DIR$ IVDEP|!$omp parallel do simd`
do i = 1, n
  a(i,0) <- b(i,0)
end do
do i = 1, n
  b(i+1,1) <- `b(i-k,1)|a(i,0)|a(i-k,0)`
end do
==
! Unrolling leaves fewer iterations between two that depend on each other.
q = `1>4|8` + k
? i unroll(2) unroll(4) distribute
!$omp simd safelen(`1>4|8`)
do i = 9, n
  a(i,0) <- a(i-q,0)
  b(i,0) <- i
end do
==
s = 0
? i distribute unroll(2) strip_mine(5)
!$omp simd reduction(+:s) `1>private|lastprivate`(t)
do i = 0, n
  t = b(i,0) * 3
  s = s + t
  a(i,0) <- t
end do
`|!$omp end simd`
total = s + `1>0|t`
"""

KINDS = [
    from_templates("worksharing", WORKSHARING, is_threaded=True),
    from_templates("per_thread", PER_THREAD, is_threaded=True,
                   counts_threads=True),
    from_templates("hints", HINTS, levels=OPTIMIZED[1:], is_threaded=True)]

subroutine rescale(y, x, n)
  implicit none
  integer, intent(in) :: n
  real(8), intent(inout) :: y(n)
  real(8), intent(in) :: x(n)
  integer :: i
  do i = 1, n
    y(i) = 0.5d0 * y(i) + x(i)
  end do
end subroutine

subroutine collatz(start, steps)
  implicit none
  integer(8), intent(in) :: start
  integer, intent(out) :: steps
  integer(8) :: value
  value = start
  steps = 0
  do while (value /= 1)
    if (mod(value, 2_8) == 1) then
      value = 3 * value + 1
    else
      value = value / 2
    end if
    steps = steps + 1
  end do
end subroutine

subroutine accumulate(x, n, limit, sums, added)
  implicit none
  integer, intent(in) :: n
  real(8), intent(in) :: x(n), limit
  real(8), intent(out) :: sums(n)
  integer, intent(out) :: added
  real(8) :: total
  integer :: i
  total = 0
  do i = 1, n
    total = total + x(i)
    sums(i) = total
    if (total > limit) exit
  end do
  added = min(i, n)
end subroutine

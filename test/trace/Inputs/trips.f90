! As trips.c. The kernels are compiled apart, so that they are not inlined.
program trips
  implicit none
  integer, parameter :: max_length = 1024, rounds = 40000
  character(10), parameter :: names(3) = &
    [character(10) :: 'rescale', 'collatz', 'accumulate']
  integer(8) :: instances(3) = 0, least(3) = huge(1), most(3) = 0, total(3) = 0
  integer(8) :: checksum = 0
  real(8) :: x(max_length), y(max_length)
  integer :: i, round, n, steps

  x = [(1 + mod(i, 7), i = 1, max_length)]
  !$omp parallel do private(y, n, i, steps) reduction(+:checksum)
  do round = 1, rounds
    y = 0
    n = 128 * (1 + mod(round, 8))
    do i = 1, 4
      call rescale(y, x, n)
      call note(1, n)
    end do
    checksum = checksum + int(y(1 + mod(round, 128)), 8)
    call collatz(round + 1_8, steps)
    call note(2, steps)
    call accumulate(x, n, real(mod(round, 3000), 8), y, steps)
    call note(3, steps)
  end do
  do i = 1, 3
    print '(a, 1x, a, 4(1x, i0))', 'trips', trim(names(i)), instances(i), &
      least(i), most(i), total(i)
  end do
  print '(a, 1x, i0)', 'checksum', checksum

contains

  subroutine note(kernel, count)
    integer, intent(in) :: kernel, count
    !$omp critical
    instances(kernel) = instances(kernel) + 1
    least(kernel) = min(least(kernel), int(count, 8))
    most(kernel) = max(most(kernel), int(count, 8))
    total(kernel) = total(kernel) + count
    !$omp end critical
  end subroutine
end program

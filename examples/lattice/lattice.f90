! A two-dimensional lattice-Boltzmann flow (D2Q9) in a periodic box.
!
! The distributions have the direction as their last subscript and the loops run
! over y innermost, so each cell touches 18 distant cache lines. plan.yaml puts
! the direction first and turns the loops round.
!
! Usage: lattice [CELLS-PER-SIDE [STEPS]]
module flow
  implicit none
  private
  public :: start, step, report

  integer, parameter :: dp = kind(1d0)
  integer, parameter :: cx(0:8) = [0, 1, 0, -1, 0, 1, -1, -1, 1]
  integer, parameter :: cy(0:8) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real(dp), parameter :: weight(0:8) = [16, 4, 4, 4, 4, 1, 1, 1, 1] / 36.0_dp
  real(dp), parameter :: omega = 1.6_dp

  integer :: n
  real(dp), allocatable :: f(:,:,:)
  real(dp), allocatable :: g(:,:,:)

contains

  subroutine start(cells)
    integer, intent(in) :: cells
    integer :: x, y, q

    n = cells
    allocate(f(n, n, 0:8))
    allocate(g(0:n+1, 0:n+1, 0:8))
    do y = 1, n
      do x = 1, n
        do q = 0, 8
          f(x, y, q) = weight(q) * (1 + 0.01_dp * cx(q) * mod(x * y, 7))
        end do
      end do
    end do
  end subroutine

  subroutine collide
    integer :: x, y, q
    real(dp) :: rho, ux, uy, cu

    do x = 1, n
      do y = 1, n
        rho = 0
        ux = 0
        uy = 0
        do q = 0, 8
          rho = rho + f(x, y, q)
          ux = ux + cx(q) * f(x, y, q)
          uy = uy + cy(q) * f(x, y, q)
        end do
        ux = ux / rho
        uy = uy / rho
        do q = 0, 8
          cu = 3 * (cx(q) * ux + cy(q) * uy)
          g(x, y, q) = (1 - omega) * f(x, y, q) + omega * weight(q) * rho * &
                       (1 + cu + cu * cu / 2 - 1.5_dp * (ux * ux + uy * uy))
        end do
      end do
    end do
  end subroutine

  subroutine wrap
    integer :: i

    do i = 1, n
      g(0, i, :) = g(n, i, :)
      g(n+1, i, :) = g(1, i, :)
    end do
    do i = 0, n + 1
      g(i, 0, :) = g(i, n, :)
      g(i, n+1, :) = g(i, 1, :)
    end do
  end subroutine

  subroutine stream
    integer :: x, y, q

    do x = 1, n
      do y = 1, n
        do q = 0, 8
          f(x, y, q) = g(x - cx(q), y - cy(q), q)
        end do
      end do
    end do
  end subroutine

  subroutine step
    call collide
    call wrap
    call stream
  end subroutine

  subroutine report
    integer :: y

    do y = 1, n, max(n / 8, 1)
      print '(i6, 2es25.17)', y, sum(f(:, y, 1)), sum(f(:, y, 5))
    end do
  end subroutine
end module

program lattice
  use flow
  implicit none
  integer :: sizes(2) = [512, 30], i
  character(16) :: word

  do i = 1, min(command_argument_count(), 2)
    call get_command_argument(i, word)
    read(word, *) sizes(i)
  end do
  call start(sizes(1))
  do i = 1, sizes(2)
    call step
  end do
  call report
end program

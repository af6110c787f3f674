! Rank 1 is late for each exchange. BINDING is the way to reach MPI.
program exchange
#if BINDING == 8
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
#elif BINDING == 9
  use mpi
  implicit none
  integer :: requests(2)
#else
  implicit none
  include 'mpif.h'
  integer :: requests(2)
#endif
  integer :: rank, error, round
  double precision :: mine(100), theirs(100), start

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  mine = rank + 1
  do round = 1, 10
    start = MPI_Wtime()
    do while (MPI_Wtime() < start + 0.05 * rank)
    end do
    call MPI_Irecv(theirs, 100, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(mine, 100, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  call MPI_Allreduce(MPI_IN_PLACE, theirs, 100, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  if (rank == 0) print '(a, f4.1)', 'sum', theirs(100)
  call MPI_Finalize(error)
end program

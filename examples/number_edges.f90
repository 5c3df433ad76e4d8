! Numbers the edges of a mesh of quadrilaterals that is spread over the ranks, and finds its
! boundary. An edge is a wide key: its two nodes, the lower one first.
!
!   mpirun -n 4 number_edges CELLS_A_SIDE
program number_edges
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64
  use mpi_f08
  use roost
  implicit none

  type(roost_context) :: context
  type(roost_table) :: numbering, uses
  integer(int64), allocatable :: edges(:, :), ids(:)
  integer(int32), allocatable :: cells_at_edge(:)
  integer(int64) :: n, distinct, on_boundary, highest_id
  integer :: rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  edges = edges_of_own_cells(cells_a_side())
  n = size(edges, 2, int64)
  allocate (ids(n), cells_at_edge(n))
  call check(roost_context_create(MPI_COMM_WORLD, context=context))

  ! Cells that share an edge get the same id for it, whichever ranks they are on.
  call check(roost_table_create(context, &
    roost_table_options(key_size=16, value_size=8, value_type=ROOST_I64), numbering))
  call check(roost_number(numbering, n, edges, ids))
  call check(roost_size(numbering, distinct))

  ! A sum without values counts. An edge of one cell only is on the boundary.
  call check(roost_table_create(context, &
    roost_table_options(key_size=8, value_size=4, value_type=ROOST_I32), uses))
  call check(roost_accumulate(uses, ROOST_SUM, n, ids))
  call check(roost_find(uses, n, ids, cells_at_edge))

  call MPI_Reduce(count(cells_at_edge == 1, kind=int64), on_boundary, 1, MPI_INTEGER8, MPI_SUM, &
                  0, MPI_COMM_WORLD)
  call MPI_Reduce(maxval(ids), highest_id, 1, MPI_INTEGER8, MPI_MAX, 0, MPI_COMM_WORLD)
  if (rank == 0) print "(a, i0)", "edges: ", distinct, "highest id: ", highest_id, &
    "boundary edges: ", on_boundary

  call check(roost_table_destroy(uses))
  call check(roost_table_destroy(numbering))
  call check(roost_context_destroy(context))
  call MPI_Finalize()

contains

  ! Every rank has the same message, so all can end in good order.
  subroutine finish(message, exit_status)
    character(*), intent(in) :: message
    integer, intent(in) :: exit_status
    if (rank == 0) write (error_unit, "(a)") message
    call MPI_Finalize()
    stop exit_status, quiet=.true.
  end subroutine

  subroutine check(status)
    integer, intent(in) :: status
    if (status == ROOST_OK) return
    if (status == ROOST_ERR_FATAL) error stop roost_last_error()
    call finish(roost_last_error(), merge(77, 1, status == ROOST_ERR_UNAVAILABLE))
  end subroutine

  integer(int64) function cells_a_side()
    character(20) :: argument
    integer :: failure
    cells_a_side = 0
    call get_command_argument(1, argument)
    read (argument, *, iostat=failure) cells_a_side
    if (failure /= 0 .or. cells_a_side < 1) call finish("usage: number_edges CELLS_A_SIDE", 2)
  end function

  ! A square grid, whose cells are dealt out in blocks.
  function edges_of_own_cells(side) result(pairs)
    integer(int64), intent(in) :: side
    integer(int64), allocatable :: pairs(:, :)
    integer(int64) :: first, cells, i, low, high
    first = side**2 * rank / ranks
    cells = side**2 * (rank + 1) / ranks - first
    allocate (pairs(2, 4 * cells))
    do i = 0, cells - 1
      low = first + i + (first + i) / side
      high = low + side + 1
      pairs(:, 4 * i + 1:4 * i + 4) = &
        reshape([low, low + 1, high, high + 1, low, high, low + 1, high + 1], [2, 4])
    end do
  end function

end program

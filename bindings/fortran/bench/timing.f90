! Times roost_find from Fortran against the same call from C, on arrays in the back end's memory.
!
!   fortran_timing [KEYS]
program timing
  use support
  implicit none

  integer, parameter :: rounds = 25, calls_a_round = 20
  integer(c_int64_t) :: n = 10**6, i
  type(roost_context) :: context
  type(roost_table) :: table
  type(c_ptr) :: keys, values, outcome
  real(c_double) :: from_fortran = huge(1d0), from_c = huge(1d0), times(3)
  character(20) :: argument
  integer :: round

  call start(context)
  call get_command_argument(1, argument)
  if (argument /= "") read (argument, *) n
  keys = backend_copy(context, [(i + rank * n, i=1, n)])
  values = backend_memory(context, 8 * n)
  outcome = backend_memory(context, n)
  table = table_of_integers(context)
  call ok(roost_insert(table, n, roost_at(keys), roost_at(keys)))

  do round = 1, rounds
    times(1) = MPI_Wtime()
    do i = 1, calls_a_round
      if (roost_find(table, n, roost_at(keys), roost_at(values), roost_at(outcome)) /= ROOST_OK) &
        call expect(.false., "find")
    end do
    times(2) = MPI_Wtime()
    call ok(find_from_c(calls_a_round, table, n, keys, values, outcome))
    times(3) = MPI_Wtime()
    from_fortran = min(from_fortran, (times(2) - times(1)) * 1d6 / calls_a_round)
    from_c = min(from_c, (times(3) - times(2)) * 1d6 / calls_a_round)
  end do

  if (rank == 0) print "(2a, i0, 2(a, f0.1), a, f5.2)", roost_context_device(context), &
    ": best find of ", n, " keys: C ", from_c, " us, Fortran ", from_fortran, " us, ratio", &
    from_fortran / from_c
  call ok(roost_table_destroy(table))
  call ok(roost_context_destroy(context))
  call MPI_Finalize()
end program

! What the tests and the timing share.
module support
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use mpi_f08
  use roost
  implicit none

  integer :: rank, ranks

  interface
    type(c_ptr) function backend_memory(context, bytes) bind(c)
      import
      type(roost_context), value :: context
      integer(c_int64_t), value :: bytes
    end function

    subroutine copy_bytes(context, to, from, bytes) bind(c)
      import
      type(roost_context), value :: context
      type(*) :: to(*), from(*)
      integer(c_int64_t), value :: bytes
    end subroutine

    integer(c_int) function find_from_c(times, table, n, keys, values, outcome) bind(c)
      import
      integer(c_int), value :: times
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(c_ptr), value :: keys, values, outcome
    end function
  end interface

contains

  subroutine expect(holds, claim)
    logical, intent(in) :: holds
    character(*), intent(in) :: claim
    if (holds) return
    write (error_unit, "(4a)") "failed: ", claim, "; the last message was: ", roost_last_error()
    call MPI_Abort(MPI_COMM_WORLD, 1)
  end subroutine

  subroutine ok(status)
    integer(c_int), intent(in) :: status
    call expect(status == ROOST_OK, roost_status_string(status))
  end subroutine

  ! Ends the program as skipped if the back end cannot be had.
  subroutine start(context)
    type(roost_context), intent(out) :: context
    integer(c_int) :: status
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    status = roost_context_create(MPI_COMM_WORLD, context=context)
    if (status == ROOST_ERR_UNAVAILABLE) then
      if (rank == 0) print "(2a)", "skipped: ", roost_last_error()
      call MPI_Finalize()
      stop 77
    end if
    call ok(status)
  end subroutine

  type(c_ptr) function backend_copy(context, numbers)
    type(roost_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: numbers(:)
    integer(c_int64_t) :: bytes
    bytes = 8 * size(numbers, kind=c_int64_t)
    backend_copy = backend_memory(context, bytes)
    call copy_bytes(context, roost_at(backend_copy), numbers, bytes)
  end function

  type(roost_table) function table_of_integers(context)
    type(roost_context), intent(in) :: context
    type(roost_table_options) :: options
    options = roost_table_options(key_size=8, value_size=8, value_type=ROOST_I64)
    call ok(roost_table_create(context, options, table_of_integers))
  end function

end module

! Makes every call of the module.
!
!   fortran_tests PATH        where a table may be saved
program test_calls
  use support
  implicit none

  integer, parameter :: long = c_int64_t
  type(roost_context) :: context
  integer(long) :: keys(3) ! no other rank has these

  call start(context)
  keys = [1, 2, 3] + 10 * rank
  call types_know_their_sizes()
  call an_integer_communicator_serves()
  call writes_and_outcomes()
  call addresses_stand_for_arrays()
  call columns_are_wide_keys_and_vector_values()
  call many_values_a_key()
  call export_and_room()
  call a_saved_table_loads()
  call failures_reach_every_rank()
  call ok(roost_context_destroy(context))
  call expect(.not. c_associated(context%handle), "destroy clears the handle")
  if (rank == 0) print "(a)", "passed"
  call MPI_Finalize()

contains

  subroutine types_know_their_sizes()
    type(roost_context_options) :: context_options
    type(roost_table_options) :: table_options
    type(roost_stats) :: stats
    type(roost_file_info) :: info
    call expect(context_options%size == c_sizeof(context_options), "context options")
    call expect(table_options%size == c_sizeof(table_options), "table options")
    call expect(stats%size == c_sizeof(stats), "stats")
    call expect(info%size == c_sizeof(info), "file info")
  end subroutine

  subroutine an_integer_communicator_serves()
    use mpi, only: self => MPI_COMM_SELF
    type(roost_context) :: alone
    type(roost_context_options) :: options
    integer(long) :: positions(1)
    options%backend = ROOST_BACKEND_HOST
    options%transport = ROOST_TRANSPORT_MPI_HOST
    call ok(roost_context_create(self, options, alone))
    call expect(roost_backend_string(roost_context_backend(alone)) == "host", "back end")
    call expect(roost_transport_string(roost_context_transport(alone)) == "mpi-host", "transport")
    call expect(index(roost_context_device(alone), "CPU") == 1, "device")
    call expect(len(roost_context_fallback(alone)) == 0, "no fallback")
    call ok(roost_context_set_stream(alone, c_null_ptr))
    call ok(roost_context_set_timeout(alone, 60d0))
    call ok(roost_index_of(alone, 8, 3_long, keys, 1_long, keys(3:), positions))
    call expect(positions(1) == 2, "the context holds one rank")
    call expect(roost_context_abandon(alone, "enough") == ROOST_ERR_FATAL, "abandon")
    call ok(roost_context_destroy(alone))
  end subroutine

  subroutine writes_and_outcomes()
    type(roost_table) :: table
    integer(long) :: values(3), entries
    integer(c_int8_t) :: outcome(3)
    table = table_of_integers(context)
    call ok(roost_insert(table, 1_long, keys, [1_long]))
    call ok(roost_assign(table, 2_long, keys, [5_long, 6_long], outcome))
    call expect(all(outcome(:2) == [ROOST_PRESENT, ROOST_ABSENT]), "assign")
    call ok(roost_accumulate(table, ROOST_SUM, 2_long, keys))
    call ok(roost_accumulate(table, ROOST_MAX, 2_long, keys, [9_long, 0_long]))
    values = 3
    call ok(roost_find_or_insert(table, 3_long, keys, values))
    call expect(all(values == [9, 7, 3]), "find_or_insert")
    call ok(roost_find(table, 2_long, keys(1:3:2), values(3:1:-2)))
    call expect(all(values == [3, 7, 9]), "sections with strides")
    call ok(roost_erase(table, 1_long, keys))
    call ok(roost_find(table, 2_long, keys, outcome=outcome))
    call expect(all(outcome(:2) == [ROOST_ABSENT, ROOST_PRESENT]), "membership")
    call ok(roost_size(table, entries))
    call expect(entries == 2 * ranks, "size")
    call ok(roost_clear(table))
    call ok(roost_number(table, 2_long, [-7_long, -7_long], values, outcome))
    call expect(all(values(:2) == 0), "number")
    call ok(roost_table_destroy(table))
  end subroutine

  subroutine addresses_stand_for_arrays()
    type(roost_table) :: table
    type(c_ptr) :: keys_at, answers_at
    integer(long) :: answers(3)
    integer(c_int32_t) :: owners(3), expected(3)
    keys_at = backend_copy(context, keys)
    answers_at = backend_memory(context, 24_long)
    table = table_of_integers(context)
    call ok(roost_insert(table, 3_long, roost_at(keys_at), -keys))
    call ok(roost_find(table, 3_long, roost_at(keys_at), roost_at(answers_at), &
                       roost_at(c_null_ptr)))
    call copy_bytes(context, answers, roost_at(answers_at), 24_long)
    call expect(all(answers == -keys), "find at addresses")
    call ok(roost_index_of(context, 8, 3_long, roost_at(keys_at), 3_long, keys, &
                           roost_int64_at(answers_at)))
    call copy_bytes(context, answers, roost_at(answers_at), 24_long)
    call expect(all(answers == [0, 1, 2] + 3 * rank), "positions at an address")
    call ok(roost_owner(table, 3_long, keys, expected))
    call ok(roost_owner(table, 3_long, roost_at(keys_at), roost_int32_at(answers_at)))
    call copy_bytes(context, owners, roost_at(answers_at), 12_long)
    call expect(all(owners == expected), "owners at an address")
    call ok(roost_table_destroy(table))
  end subroutine

  subroutine columns_are_wide_keys_and_vector_values()
    type(roost_table) :: table
    type(roost_table_options) :: options
    real(c_double), target :: missing(2) = [7, 8]
    real(c_double) :: values(2, 2)
    integer(c_int32_t) :: cells(3, 2) = reshape([1, 2, 3, 1, 2, 4], [3, 2])
    options = roost_table_options(key_size=12, value_size=16, value_type=ROOST_F64)
    options%missing_value = c_loc(missing)
    call ok(roost_table_create(context, options, table))
    call ok(roost_accumulate(table, ROOST_SUM, 1_long, cells, [1d0, 2d0]))
    call ok(roost_find(table, 2_long, cells, values))
    call expect(all(nint([values]) == [ranks, 2 * ranks, 7, 8]), "vector values")
    call ok(roost_table_destroy(table))
  end subroutine

  subroutine many_values_a_key()
    type(roost_table) :: table
    type(roost_table_options) :: options
    integer(long) :: counts(2), offsets(3)
    integer(c_int32_t) :: values(3)
    options = roost_table_options(key_size=8, value_size=4, multi=1, ordered=1)
    call ok(roost_table_create(context, options, table))
    call ok(roost_insert(table, 3_long, keys([1, 2, 1]), [4, 5, 6]))
    call ok(roost_count(table, 2_long, keys, counts))
    call expect(all(counts == [2, 1]), "count")
    call ok(roost_find_all(table, 2_long, keys, offsets, 0_long))
    call ok(roost_find_all(table, 2_long, keys, offsets, offsets(3), values))
    call expect(all(offsets == [0, 2, 3]) .and. all(values == [4, 6, 5]), "find_all")
    call ok(roost_table_destroy(table))
  end subroutine

  subroutine export_and_room()
    type(roost_table) :: table
    type(roost_stats) :: stats
    integer(long) :: owned(3 * ranks), values(3 * ranks), n, cursor, roomy
    table = table_of_integers(context)
    call ok(roost_insert(table, 3_long, keys, -keys))
    call ok(roost_reserve(table, 100000_long))
    call ok(roost_table_stats(table, stats))
    roomy = stats%slots
    call ok(roost_shrink(table))
    call ok(roost_table_stats(table, stats))
    call expect(stats%slots < roomy, "reserve and shrink")
    call ok(roost_export(table, room=size(owned, kind=long), keys=owned, values=values, n=n))
    call expect(n == stats%entries .and. all(values(:n) == -owned(:n)), "export")
    cursor = 0
    call ok(roost_export(table, cursor, 1_long, owned, n=n))
    call expect(n == min(stats%entries, 1_long), "export with a cursor")
    call ok(roost_table_destroy(table))
  end subroutine

  subroutine a_saved_table_loads()
    type(roost_table) :: table
    type(roost_table_options) :: options
    type(roost_file_info) :: info
    integer(long) :: values(3)
    character(4096) :: path
    call get_command_argument(1, path)
    table = table_of_integers(context)
    call ok(roost_insert(table, 3_long, keys, -keys))
    call ok(roost_table_set_label(table, "negatives  "))
    call ok(roost_save(table, path))
    call ok(roost_table_destroy(table))
    call ok(roost_inspect(path, info))
    call expect(roost_file_label(info) == "negatives", "the file's label")
    call expect(info%entries == 3 * ranks .and. info%value_type == ROOST_I64, "inspect")
    call ok(roost_load(context, path, roost_table_options(memory_limit=2**30), table))
    call ok(roost_table_get_options(table, options))
    call expect(options%key_size == 8 .and. options%memory_limit == 2**30, "options")
    call expect(len(roost_table_label(table)) == len("negatives"), "the table's label")
    call ok(roost_find(table, 3_long, keys, values))
    call expect(all(values == -keys), "loaded values")
    call ok(roost_table_destroy(table))
    call expect(roost_load(context, trim(path) // ".absent", table=table) == ROOST_ERR_FILE, "load")
  end subroutine

  subroutine failures_reach_every_rank()
    type(roost_table) :: table
    type(roost_view) :: view
    integer(c_int) :: status
    table = table_of_integers(context)
    if (rank == 0) status = roost_refuse(context, "no input")
    if (rank /= 0) status = roost_clear(table)
    call expect(status == ROOST_ERR_ARGUMENT, "refuse")
    call expect(roost_last_error() == "rank 0: no input", "the reason")
    status = roost_view_open(table, 8_long, view)
    if (roost_context_backend(context) == ROOST_BACKEND_CUDA) then
      call expect(status == ROOST_OK .and. c_associated(view%state), "a view opens")
      call ok(roost_view_close(table))
    else
      call expect(index(roost_last_error(), "host back end") > 0, "the host has no views")
      call expect(roost_view_close(table) == ROOST_ERR_ARGUMENT, "nor closes any")
    end if
    call ok(roost_table_destroy(table))
  end subroutine

end program

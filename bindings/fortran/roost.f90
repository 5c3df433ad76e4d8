! Roost for Fortran 2018. The calls, their arguments and their rules are those of roost.h, with:
! - an optional argument wherever C takes a null pointer;
! - Fortran strings, whose trailing blanks do not count;
! - options that start out as the defaults.
! Ranks, ids, offsets and positions count from 0, as in C.
module roost
  use, intrinsic :: iso_c_binding
  use mpi_f08, only: MPI_Comm
  implicit none
  private

  integer(c_int), parameter, public :: ROOST_OK = 0, ROOST_ERR_ARGUMENT = 1, &
    ROOST_ERR_MEMORY = 2, ROOST_ERR_FILE = 3, ROOST_ERR_UNAVAILABLE = 4, ROOST_ERR_FATAL = 5, &
    ROOST_ERR_ROOM = 6
  integer(c_int), parameter, public :: ROOST_BACKEND_AUTO = 0, ROOST_BACKEND_CUDA = 1, &
    ROOST_BACKEND_HOST = 2
  integer(c_int), parameter, public :: ROOST_TRANSPORT_AUTO = 0, ROOST_TRANSPORT_NCCL = 1, &
    ROOST_TRANSPORT_MPI_DEVICE = 2, ROOST_TRANSPORT_MPI_HOST = 3
  integer(c_int), parameter, public :: ROOST_BYTES = 0, ROOST_I32 = 1, ROOST_U32 = 2, &
    ROOST_I64 = 3, ROOST_U64 = 4, ROOST_F32 = 5, ROOST_F64 = 6
  integer(c_int), parameter, public :: ROOST_SUM = 0, ROOST_MIN = 1, ROOST_MAX = 2, &
    ROOST_OR = 3, ROOST_AND = 4
  integer(c_int8_t), parameter, public :: ROOST_ABSENT = 0, ROOST_PRESENT = 1, ROOST_SKIPPED = 2
  integer, parameter, public :: ROOST_LABEL_SIZE = 256

  ! A type of one pointer is passed as that pointer is, and a table cannot pass for a context.
  type, bind(c), public :: roost_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: roost_table
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c), public :: roost_view
    type(c_ptr) :: state = c_null_ptr
  end type

  ! A type's definition cannot ask for its own size, so the sizes are written out, and tested.
  type, bind(c), public :: roost_context_options
    integer(c_size_t) :: size = 56
    integer(c_int) :: backend = ROOST_BACKEND_AUTO, transport = ROOST_TRANSPORT_AUTO
    integer(c_int64_t) :: scratch_limit = 0
    real(c_double) :: timeout = 0
    type(c_funptr) :: allocate = c_null_funptr, release = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
  end type

  type, bind(c), public :: roost_table_options
    integer(c_size_t) :: size = 72
    integer(c_int) :: key_size = 0, value_size = 0, value_type = ROOST_BYTES
    integer(c_int) :: multi = 0, ordered = 0
    type(c_ptr) :: missing_value = c_null_ptr
    integer(c_int64_t) :: capacity = 0
    real(c_double) :: max_load = 0
    integer(c_int64_t) :: memory_limit = 0, max_values = 0
  end type

  type, bind(c), public :: roost_stats
    integer(c_size_t) :: size = 56
    integer(c_int64_t) :: entries = 0, slots = 0, table_bytes = 0, scratch_bytes = 0
    integer(c_int64_t) :: bytes_sent = 0, growths = 0
  end type

  type, bind(c), public :: roost_file_info
    integer(c_size_t) :: size = 312
    integer(c_int) :: format_version = 0, key_size = 0, value_size = 0, value_type = ROOST_BYTES
    integer(c_int) :: multi = 0, ordered = 0
    integer(c_int64_t) :: max_values = 0, next_id = 0, entries = 0
    character(kind=c_char) :: label(ROOST_LABEL_SIZE) = c_null_char
  end type

  public :: roost_context_create, roost_context_set_stream, roost_context_set_timeout, &
    roost_context_backend, roost_context_transport, roost_context_destroy, roost_table_create, &
    roost_table_get_options, roost_table_destroy, roost_insert, roost_assign, roost_accumulate, &
    roost_find_or_insert, roost_find, roost_erase, roost_count, roost_find_all, roost_number, &
    roost_index_of, roost_reserve, roost_shrink, roost_clear, roost_size, roost_owner, &
    roost_export, roost_table_stats, roost_view_close, roost_at, roost_int32_at, roost_int64_at, &
    roost_view_open, roost_refuse, roost_context_abandon, roost_table_set_label, roost_save, &
    roost_load, roost_inspect, roost_version, roost_last_error, roost_status_string, &
    roost_backend_string, roost_transport_string, roost_context_device, roost_context_fallback, &
    roost_table_label, roost_file_label

  ! For the communicators of mpi_f08, and the integers of mpi and mpif.h.
  interface roost_context_create
    module procedure create_from_type, create_from_integer
  end interface

  ! These go straight to C. Keys and values are arrays of any type and rank.
  interface
    integer(c_int) function roost_context_set_stream(context, cuda_stream) bind(c)
      import
      type(roost_context), value :: context
      type(c_ptr), value :: cuda_stream
    end function

    integer(c_int) function roost_context_set_timeout(context, seconds) bind(c)
      import
      type(roost_context), value :: context
      real(c_double), value :: seconds
    end function

    integer(c_int) function roost_context_backend(context) bind(c)
      import
      type(roost_context), value :: context
    end function

    integer(c_int) function roost_context_transport(context) bind(c)
      import
      type(roost_context), value :: context
    end function

    integer(c_int) function roost_context_destroy(context) bind(c)
      import
      type(roost_context), intent(inout) :: context
    end function

    integer(c_int) function roost_table_create(context, options, table) bind(c)
      import
      type(roost_context), value :: context
      type(roost_table_options), intent(in) :: options
      type(roost_table), intent(out) :: table
    end function

    integer(c_int) function roost_table_get_options(table, options) bind(c)
      import
      type(roost_table), value :: table
      type(roost_table_options), intent(out) :: options
    end function

    integer(c_int) function roost_table_destroy(table) bind(c)
      import
      type(roost_table), intent(inout) :: table
    end function

    integer(c_int) function roost_insert(table, n, keys, values, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      type(*), intent(in), optional :: values(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_assign(table, n, keys, values, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      type(*), intent(in), optional :: values(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_accumulate(table, op, n, keys, values, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int), value :: op
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      type(*), intent(in), optional :: values(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_find_or_insert(table, n, keys, values, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      type(*), optional :: values(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_find(table, n, keys, values, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      type(*), optional :: values(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_erase(table, n, keys, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_count(table, n, keys, counts) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      integer(c_int64_t), intent(out) :: counts(*)
    end function

    integer(c_int) function roost_find_all(table, n, keys, offsets, room, values) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n, room
      type(*), intent(in) :: keys(*)
      integer(c_int64_t), intent(out) :: offsets(*)
      type(*), optional :: values(*)
    end function

    integer(c_int) function roost_number(table, n, keys, ids, outcome) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      integer(c_int64_t), intent(out) :: ids(*)
      integer(c_int8_t), intent(out), optional :: outcome(*)
    end function

    integer(c_int) function roost_index_of(context, key_size, n_references, references, n, &
        queries, positions) bind(c)
      import
      type(roost_context), value :: context
      integer(c_int), value :: key_size
      integer(c_int64_t), value :: n_references, n
      type(*), intent(in) :: references(*), queries(*)
      integer(c_int64_t), intent(out) :: positions(*)
    end function

    integer(c_int) function roost_reserve(table, capacity) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: capacity
    end function

    integer(c_int) function roost_shrink(table) bind(c)
      import
      type(roost_table), value :: table
    end function

    integer(c_int) function roost_clear(table) bind(c)
      import
      type(roost_table), value :: table
    end function

    integer(c_int) function roost_size(table, entries) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), intent(out) :: entries
    end function

    integer(c_int) function roost_owner(table, n, keys, ranks) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      integer(c_int32_t), intent(out) :: ranks(*)
    end function

    integer(c_int) function roost_export(table, cursor, room, keys, values, n) bind(c)
      import
      type(roost_table), value :: table
      integer(c_int64_t), intent(inout), optional :: cursor
      integer(c_int64_t), value :: room
      type(*), optional :: keys(*), values(*)
      integer(c_int64_t), intent(out) :: n
    end function

    integer(c_int) function roost_table_stats(table, stats) bind(c)
      import
      type(roost_table), value :: table
      type(roost_stats), intent(out) :: stats
    end function

    integer(c_int) function roost_view_close(table) bind(c)
      import
      type(roost_table), value :: table
    end function
  end interface

  ! These are reached through the procedures below.
  interface
    type(c_ptr) function c_version() bind(c, name="roost_version")
      import
    end function

    type(c_ptr) function c_last_error() bind(c, name="roost_last_error")
      import
    end function

    type(c_ptr) function c_status_string(status) bind(c, name="roost_status_string")
      import
      integer(c_int), value :: status
    end function

    type(c_ptr) function c_backend_string(choice) bind(c, name="roost_backend_string")
      import
      integer(c_int), value :: choice
    end function

    type(c_ptr) function c_transport_string(choice) bind(c, name="roost_transport_string")
      import
      integer(c_int), value :: choice
    end function

    integer(c_int) function c_context_create_f(comm, options, context) &
        bind(c, name="roost_context_create_f")
      import
      integer(c_int), value :: comm
      type(roost_context_options), intent(in), optional :: options
      type(roost_context), intent(out) :: context
    end function

    type(c_ptr) function c_context_device(context) bind(c, name="roost_context_device")
      import
      type(roost_context), value :: context
    end function

    type(c_ptr) function c_context_fallback(context) bind(c, name="roost_context_fallback")
      import
      type(roost_context), value :: context
    end function

    integer(c_int) function c_refuse(context, reason) bind(c, name="roost_refuse")
      import
      type(roost_context), value :: context
      character(kind=c_char), intent(in) :: reason(*)
    end function

    integer(c_int) function c_context_abandon(context, reason) bind(c, name="roost_context_abandon")
      import
      type(roost_context), value :: context
      character(kind=c_char), intent(in) :: reason(*)
    end function

    integer(c_int) function c_table_set_label(table, label) bind(c, name="roost_table_set_label")
      import
      type(roost_table), value :: table
      character(kind=c_char), intent(in) :: label(*)
    end function

    type(c_ptr) function c_table_label(table) bind(c, name="roost_table_label")
      import
      type(roost_table), value :: table
    end function

    integer(c_int) function c_view_open_release(table, room, view, release) &
        bind(c, name="roost_view_open_release")
      import
      type(roost_table), value :: table
      integer(c_int64_t), value :: room
      type(roost_view), intent(out) :: view
      integer(c_int), value :: release
    end function

    integer(c_int) function c_save(table, path) bind(c, name="roost_save")
      import
      type(roost_table), value :: table
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_load(context, path, limits, table) bind(c, name="roost_load")
      import
      type(roost_context), value :: context
      character(kind=c_char), intent(in) :: path(*)
      type(roost_table_options), intent(in), optional :: limits
      type(roost_table), intent(out) :: table
    end function

    integer(c_int) function c_inspect(path, info) bind(c, name="roost_inspect")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(roost_file_info), intent(out) :: info
    end function

    integer(c_size_t) function c_strlen(string) bind(c, name="strlen")
      import
      type(c_ptr), value :: string
    end function
  end interface

contains

  ! ---- Addresses ----
  ! Each makes an address, such as one on the GPU, into an array argument; a null one is absent.
  ! Only C looks behind it, so the extent does not matter.

  function roost_at(address) result(array)
    type(c_ptr), intent(in) :: address
    integer(c_int8_t), pointer, contiguous :: array(:)
    array => null()
    if (c_associated(address)) call c_f_pointer(address, array, [1])
  end function

  function roost_int32_at(address) result(array)
    type(c_ptr), intent(in) :: address
    integer(c_int32_t), pointer, contiguous :: array(:)
    array => null()
    if (c_associated(address)) call c_f_pointer(address, array, [1])
  end function

  function roost_int64_at(address) result(array)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), pointer, contiguous :: array(:)
    array => null()
    if (c_associated(address)) call c_f_pointer(address, array, [1])
  end function

  ! ---- Contexts and views ----

  integer(c_int) function create_from_integer(comm, options, context)
    integer, intent(in) :: comm
    type(roost_context_options), intent(in), optional :: options
    type(roost_context), intent(out) :: context
    create_from_integer = c_context_create_f(int(comm, c_int), options, context)
  end function

  integer(c_int) function create_from_type(comm, options, context)
    type(MPI_Comm), intent(in) :: comm
    type(roost_context_options), intent(in), optional :: options
    type(roost_context), intent(out) :: context
    create_from_type = create_from_integer(comm%MPI_VAL, options, context)
  end function

  ! The view is for kernels that were compiled with the library's own release.
  integer(c_int) function roost_view_open(table, room, view)
    type(roost_table), intent(in) :: table
    integer(c_int64_t), intent(in) :: room
    type(roost_view), intent(out) :: view
    character(:), allocatable :: version
    integer(c_int) :: parts(3)
    version = roost_version()
    version(index(version, "."):index(version, ".")) = " "
    version(index(version, "."):index(version, ".")) = " "
    read (version, *) parts
    roost_view_open = c_view_open_release(table, room, view, sum(parts * [10000, 100, 1]))
  end function

  ! ---- Calls that take text ----

  function to_c(text) result(string)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: string
    string = trim(text) // c_null_char
  end function

  integer(c_int) function roost_refuse(context, reason)
    type(roost_context), intent(in) :: context
    character(*), intent(in) :: reason
    roost_refuse = c_refuse(context, to_c(reason))
  end function

  integer(c_int) function roost_context_abandon(context, reason)
    type(roost_context), intent(in) :: context
    character(*), intent(in) :: reason
    roost_context_abandon = c_context_abandon(context, to_c(reason))
  end function

  integer(c_int) function roost_table_set_label(table, label)
    type(roost_table), intent(in) :: table
    character(*), intent(in) :: label
    roost_table_set_label = c_table_set_label(table, to_c(label))
  end function

  integer(c_int) function roost_save(table, path)
    type(roost_table), intent(in) :: table
    character(*), intent(in) :: path
    roost_save = c_save(table, to_c(path))
  end function

  integer(c_int) function roost_load(context, path, limits, table)
    type(roost_context), intent(in) :: context
    character(*), intent(in) :: path
    type(roost_table_options), intent(in), optional :: limits
    type(roost_table), intent(out) :: table
    roost_load = c_load(context, to_c(path), limits, table)
  end function

  integer(c_int) function roost_inspect(path, info)
    character(*), intent(in) :: path
    type(roost_file_info), intent(out) :: info
    roost_inspect = c_inspect(to_c(path), info)
  end function

  ! ---- Calls that give text ----

  function from_c(string) result(text)
    type(c_ptr), intent(in) :: string
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(string, letters, [c_strlen(string)])
    allocate (character(size(letters)) :: text)
    text(:) = transfer(letters, text)
  end function

  function roost_version() result(text)
    character(:), allocatable :: text
    text = from_c(c_version())
  end function

  function roost_last_error() result(text)
    character(:), allocatable :: text
    text = from_c(c_last_error())
  end function

  function roost_status_string(status) result(text)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: text
    text = from_c(c_status_string(status))
  end function

  function roost_backend_string(choice) result(text)
    integer(c_int), intent(in) :: choice
    character(:), allocatable :: text
    text = from_c(c_backend_string(choice))
  end function

  function roost_transport_string(choice) result(text)
    integer(c_int), intent(in) :: choice
    character(:), allocatable :: text
    text = from_c(c_transport_string(choice))
  end function

  function roost_context_device(context) result(text)
    type(roost_context), intent(in) :: context
    character(:), allocatable :: text
    text = from_c(c_context_device(context))
  end function

  function roost_context_fallback(context) result(text)
    type(roost_context), intent(in) :: context
    character(:), allocatable :: text
    text = from_c(c_context_fallback(context))
  end function

  function roost_table_label(table) result(text)
    type(roost_table), intent(in) :: table
    character(:), allocatable :: text
    text = from_c(c_table_label(table))
  end function

  function roost_file_label(info) result(text)
    type(roost_file_info), intent(in), target :: info
    character(:), allocatable :: text
    text = from_c(c_loc(info%label))
  end function

end module

/* Living inside another program, beside its communicators and for as long as it runs. */

#include "harness/allocator.h"
#include "harness/mirror.h"

TEST(twenty_tables_share_one_context) {
  enum { TABLES = 20, KEYS = 200 };
  mirror tables[TABLES];
  for (int i = 0; i < TABLES; i++)
    tables[i] = mirror_create(tight_context(), width_options(i % WIDTHS));
  for (int i = 0; i < TABLES; i++) mirror_range(&tables[i], INSERT, i, KEYS);

  int64_t accounted = stats_of(tables[0].table).scratch_bytes;
  for (int i = 0; i < TABLES; i++) accounted += stats_of(tables[i].table).table_bytes;
  CHECK_EQUAL(tight_allocator.held, accounted);

  /* Not in the order of their making. */
  for (int i = 0; i < TABLES; i++) {
    mirror *m = &tables[i * 7 % TABLES];
    mirror_check_entries(m);
    mirror_destroy(m);
  }
}

TEST(tables_come_and_go_without_a_leak) {
  const int64_t cycles = by_scale(rig.cuda ? 300 : 2000, 6, 6);
  for (int64_t cycle = 0; cycle < cycles && !case_failed(); cycle++) {
    roost_table_options options = width_options((int)(cycle % WIDTHS));
    options.capacity = 1000;
    roost_table *table = nullptr;
    refuse_on_culprit(&tight_allocator, 0, false);
    CHECK_STATUS(roost_table_create(tight_context(), &options, &table), ROOST_ERR_MEMORY);
    stop_refusing(&tight_allocator);

    table = new_table(tight_context(), options);
    CHECK_OK(run_batch(table, (batch){INSERT, .n = 1, .keys = &cycle, .values = &cycle}));
    const int64_t scratch_bytes = stats_of(table).scratch_bytes;
    CHECK_OK(roost_table_destroy(&table));
    CHECK(table == nullptr);
    CHECK_EQUAL(tight_allocator.held, scratch_bytes);
  }
}

/* MPI copies an attribute to each duplicate of a communicator, and deletes it with that. */
static int count_duplicate(MPI_Comm, [[maybe_unused]] int key, void *count, void *value, void *copy,
                           int *keep) {
  ++*(int *)count;
  *(void **)copy = value;
  *keep = 1;
  return MPI_SUCCESS;
}

static int count_freed(MPI_Comm, [[maybe_unused]] int key, [[maybe_unused]] void *value,
                       void *count) {
  --*(int *)count;
  return MPI_SUCCESS;
}

TEST(contexts_come_and_go_without_a_leak) {
  static int duplicates;
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(count_duplicate, count_freed, &key, &duplicates);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, nullptr);
  for (int64_t cycle = 0; cycle < by_scale(rig.cuda ? 2 : 1000, 1, 1) && !case_failed(); cycle++) {
    counting_allocator allocator = {};
    roost_context_options options = counted_options(&allocator);
    roost_context *context = nullptr;
    options.timeout = is_culprit() ? -1 : 0;
    CHECK_STATUS(roost_context_create(MPI_COMM_WORLD, &options, &context), ROOST_ERR_ARGUMENT);
    options.timeout = 0;

    context = new_context(&options);
    const int of_the_context = duplicates;
    CHECK(of_the_context > 0);
    roost_table *table = new_table(context, width_options(0));
    CHECK_EQUAL(duplicates, of_the_context);
    CHECK_OK(roost_table_destroy(&table));
    CHECK_OK(roost_context_destroy(&context));
    CHECK(context == nullptr);
    CHECK_EQUAL(duplicates, 0);
    CHECK_EQUAL(allocator.held, 0);
  }
  MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
  MPI_Comm_free_keyval(&key);
}

TEST(a_context_keeps_to_its_own_communicator) {
  if (skip_lone_rank()) return;
  if (skip_if(rig.scale != SCALE_FULL, "needs further contexts; runs at --scale full")) return;
  MPI_Comm half = MPI_COMM_NULL;
  int members = 0;
  MPI_Comm_split(MPI_COMM_WORLD, rig.rank % 2, -rig.rank, &half);
  MPI_Comm_size(half, &members);
  roost_context *context = nullptr;
  CHECK_OK(roost_context_create(half, nullptr, &context));
  MPI_Comm_free(&half);

  /* The halves make different numbers of calls. */
  const int calls = 1 + (rig.rank % 2);
  roost_table *table = new_table(context, width_options(0));
  const uint64_t key = 7;
  int64_t count = 0;
  for (int i = 0; i < calls; i++) {
    CHECK_OK(run_batch(table, (batch){ACCUMULATE, ROOST_SUM, 1, .keys = &key}));
  }
  CHECK_OK(run_batch(table, (batch){FIND, .n = 1, .keys = &key, .answers = &count}));
  CHECK_EQUAL(count, calls * members);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

TEST(an_open_receive_of_the_program_catches_nothing) {
  char message[64];
  int arrived = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(message, sizeof message, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
            &request);
  mirror m = mirror_create(default_context(), width_options(0));
  mirror_range(&m, FIND_OR_INSERT, 0, 100);
  mirror_destroy(&m);
  MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
  if (CHECK(!arrived)) MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* As the destructor of a global object would. */
STAGED_TEST(destroy_works_after_mpi_finalize, STAGE_LAST) {
  roost_context *context = new_context(nullptr);
  roost_table *table = new_table(context, width_options(0));
  MPI_Finalize();
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
  CHECK(table == nullptr && context == nullptr);
}

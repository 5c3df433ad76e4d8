/* What the library says about itself, its contexts and its tables. */
#include <stdio.h>
#include <string.h>

#include "harness/inputs.h"
#include "harness/mirror.h"

TEST(the_version_is_that_of_the_header) {
  char version[32];
  snprintf(version, sizeof version, "%d.%d.%d", ROOST_VERSION_MAJOR, ROOST_VERSION_MINOR,
           ROOST_VERSION_PATCH);
  CHECK(strcmp(roost_version(), version) == 0);
}

TEST(each_status_has_a_name_of_its_own) {
  for (roost_status a = ROOST_OK; a <= ROOST_ERR_ROOM + 1; a++) {
    for (roost_status b = ROOST_OK; b < a; b++) {
      CHECK(strcmp(roost_status_string(a), roost_status_string(b)) != 0);
    }
  }
}

TEST(options_come_back_with_defaults_and_a_copy_of_the_missing_value) {
  int64_t missing = -7;
  roost_table_options given = table_options(4, 8, ROOST_I64);
  given.ordered = 1;
  given.missing_value = &missing;
  given.memory_limit = 1 << 30;
  roost_table *table = new_table(default_context(), given);
  missing = 0;

  const roost_table_options got = options_of(table);
  CHECK(got.key_size == 4 && got.value_size == 8 && got.value_type == ROOST_I64 && got.ordered);
  CHECK_EQUAL(got.memory_limit, given.memory_limit);
  CHECK(got.max_load == 0.85);
  CHECK(got.missing_value && memcmp(got.missing_value, &(int64_t){-7}, sizeof missing) == 0);
  int64_t answer = 0;
  CHECK_OK(run_batch(table, (batch){FIND, .n = 1, .keys = "key", .answers = &answer}));
  CHECK_EQUAL(answer, -7);
  CHECK_OK(roost_table_destroy(&table));
}

TEST(a_label_is_kept_unless_it_is_too_long_or_disputed) {
  char label[ROOST_LABEL_SIZE + 1] = {};
  roost_table *table = new_table(default_context(), width_options(0));
  CHECK(strcmp(roost_table_label(table), "") == 0);
  memset(label, 'a', ROOST_LABEL_SIZE);
  CHECK_AGREED(roost_table_set_label(table, label), ROOST_ERR_ARGUMENT, ANY_RANK);
  label[ROOST_LABEL_SIZE - 1] = '\0';
  CHECK_OK(roost_table_set_label(table, label));
  if (rig.ranks > 1) {
    CHECK_AGREED(roost_table_set_label(table, is_culprit() ? "one" : "other"), ROOST_ERR_ARGUMENT,
                 ANY_RANK);
  }
  CHECK(strcmp(roost_table_label(table), label) == 0);
  CHECK_OK(roost_table_destroy(&table));
}

TEST(a_key_has_one_owner_in_all_tables_and_on_both_back_ends) {
  enum { KEYS = 1000 };
  roost_context_options on_host = ROOST_CONTEXT_OPTIONS_INIT;
  on_host.backend = ROOST_BACKEND_HOST;
  on_host.transport = ROOST_TRANSPORT_MPI_HOST;
  roost_context *host = nullptr;
  CHECK_OK(roost_context_create(MPI_COMM_WORLD, &on_host, &host));
  CHECK_EQUAL(roost_context_backend(host), ROOST_BACKEND_HOST);
  for (int key_size = 4; key_size <= 8; key_size += 4) {
    roost_table *set = new_table(host, table_options(key_size, 0, ROOST_BYTES));
    roost_table *map = new_table(default_context(), table_options(key_size, 8, ROOST_F64));
    const void *keys = key_range(key_size, 0, KEYS);
    int32_t in_set[KEYS] = {};
    int32_t in_map[KEYS] = {};
    CHECK_OK(roost_owner(set, KEYS, keys, in_set));
    MPI_Bcast(in_set, KEYS, MPI_INT32_T, 0, MPI_COMM_WORLD);
    CHECK_OK(run_owner(map, KEYS, keys, in_map));
    CHECK(memcmp(in_set, in_map, sizeof in_set) == 0);
    CHECK_OK(roost_table_destroy(&set));
    CHECK_OK(roost_table_destroy(&map));
  }
  CHECK_OK(roost_context_destroy(&host));
}

TEST(only_the_payload_for_other_ranks_is_sent) {
  enum { KEYS = 1000 };
  mirror m = mirror_create(default_context(), width_options(0));
  const void *keys = keys_owned_by(m.table, 0, KEYS);
  CHECK_OK(mirror_batch(&m, (batch){INSERT, .n = KEYS, .keys = keys, .values = keys}));
  CHECK_EQUAL(stats_of(m.table).bytes_sent, rig.rank == 0 ? 0 : KEYS * 16);
  CHECK_EQUAL(stats_of(m.table).entries, rig.rank == 0 ? KEYS : 0);
  mirror_destroy(&m);
}

TEST(the_host_back_end_has_no_nccl) {
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.backend = ROOST_BACKEND_HOST;
  options.transport = ROOST_TRANSPORT_NCCL;
  roost_context *context = nullptr;
  CHECK_AGREED(roost_context_create(MPI_COMM_WORLD, &options, &context), ROOST_ERR_UNAVAILABLE,
               ANY_RANK);
  CHECK(context == nullptr);
}

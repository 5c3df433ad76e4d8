#include "loads.h"

#include "harness/arrays.h"
#include "harness/gpu.h"

bool at_full_size() { return rig.cuda && rig.scale != SCALE_TINY; }

int64_t sized(int64_t full, int64_t small) { return at_full_size() ? full : small; }

static int64_t ask_device(bool for_free) {
  size_t bytes[2] = {0, 0};
#if ROOST_WITH_CUDA
  if (rig.cuda) CHECK_CUDA(cudaMemGetInfo(&bytes[true], &bytes[false]));
#endif
  return (int64_t)bytes[for_free];
}

int64_t device_bytes() { return ask_device(false); }

int64_t free_device_bytes() { return ask_device(true); }

bool skip_without_room(int64_t bytes) {
  return skip_if(at_full_size() && sum_over_ranks(free_device_bytes() < bytes) > 0,
                 "the GPU has too little free memory");
}

roost_table_options load_options(int key_size, int value_size, int64_t capacity) {
  roost_table_options options =
      table_options(key_size, value_size, value_size % 8 ? ROOST_U32 : ROOST_U64);
  options.capacity = capacity;
  return options;
}

static void *new_array(int64_t room, int size) {
  return size ? allocate_poisoned(backend_memory(), (size_t)(room * size)) : nullptr;
}

load open_load(roost_context *context, roost_table_options options, int64_t room) {
  load l = {.arrays = {options.key_size, options.value_size, new_array(room, options.key_size),
                       new_array(room, options.value_size), new_array(room, 1)},
            .room = room};
  l.table = new_table(context, options);
  return l;
}

void close_load(load *l) {
  release_memory(backend_memory(), l->arrays.keys);
  release_memory(backend_memory(), l->arrays.values);
  release_memory(backend_memory(), l->arrays.outcome);
  CHECK_OK(roost_clear(l->table));
  CHECK_EQUAL(size_of(l->table), 0);
  CHECK_OK(roost_shrink(l->table));
  CHECK_OK(roost_table_destroy(&l->table));
}

uint64_t do_work(work w) {
#if ROOST_WITH_CUDA
  if (rig.cuda) {
    uint64_t sum = 0;
    CHECK_CUDA((cudaError_t)work_on_gpu(&w, &sum));
    return sum;
  }
#endif
  return work_on_host(&w);
}

int64_t outcomes_equal_to(const load *l, int64_t n, int outcome) {
  return (int64_t)do_work((work){COUNT_OUTCOMES, numbers(0, n), l->arrays, .outcome = outcome});
}

roost_status call_series(load *l, batch_call call, series mine, bool with_outcome) {
  const arrays *a = &l->arrays;
  if (!CHECK_AT_MOST(mine.n, l->room)) mine.n = 0;
  if (call == FIND) mine.offset = ~mine.offset;
  do_work((work){MAKE_INPUTS, mine, .arrays = *a});
  const double start = MPI_Wtime();
  const roost_status status =
      call_in_place(l->table, (batch){call, ROOST_SUM, .n = mine.n}, a->keys, a->values,
                    with_outcome ? a->outcome : nullptr);
  l->seconds += MPI_Wtime() - start;
  return status;
}

void check_call(load *l, batch_call call, series mine, int outcome, series stored) {
  if (!CHECK_OK(call_series(l, call, mine, outcome != NO_OUTCOME))) return;
  if (outcome != NO_OUTCOME) CHECK_EQUAL(outcomes_equal_to(l, mine.n, outcome), mine.n);
  if (!gives_answers(call) || l->arrays.value_size == 0) return;
  mine.factor = stored.factor;
  mine.offset = stored.offset;
  const int64_t wrong_values = (int64_t)do_work((work){WRONG_VALUES, mine, .arrays = l->arrays});
  CHECK_EQUAL(wrong_values, 0);
}

series share_of(load *l, series all) {
  const int share = (rig.rank + l->turn++) % rig.ranks;
  const int64_t start = share_start(all.n, share);
  const int64_t n = share_start(all.n, share + 1) - start;
  return (series){all.first + start, n, n, all.factor, all.offset};
}

void check_calls(load *l, batch_call call, series all, int outcome) {
  const series stored = call == FIND && outcome == ROOST_ABSENT ? (series){} : all;
  const int64_t longest = l->room * rig.ranks;
  for (int64_t done = 0; done < all.n && !case_failed(); done += longest) {
    series part = all;
    part.first += done;
    part.n = all.n - done < longest ? all.n - done : longest;
    check_call(l, call, share_of(l, part), outcome, stored);
  }
}

void check_export(load *l, series all) {
  uint64_t difference = do_work((work){DIGEST_SERIES, share_of(l, all), .arrays = l->arrays});
  int64_t exported = 0;
  for (int64_t cursor = 0, n = 1; n > 0; exported += n) {
    if (!CHECK_OK(roost_export(l->table, &cursor, l->room, l->arrays.keys, l->arrays.values, &n)))
      break;
    difference -= do_work((work){DIGEST_ARRAYS, numbers(0, n), .arrays = l->arrays});
  }
  MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK_THAT(difference == 0, "the exported entries are not the expected ones");
  CHECK_EQUAL(sum_over_ranks(exported), all.n);
  CHECK_EQUAL(size_of(l->table), all.n);
}

/* Saving and loading: round trips, damaged files, failing disks, and files of earlier releases. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/calls.h"
#include "harness/disk.h"
#include "harness/folder.h"

/* From docs/file-format.md. */
enum { AT_VERSION = 8, AT_KEY_SIZE = 16, AT_FLAGS = 28, AT_ENTRIES = 48, HEADER_BYTES = 4424 };

/* ---- Sample tables. The files in tests/saved hold them, so they must never change. ---- */

typedef struct {
  const char *label;
  int key_size, value_size;
  roost_type value_type;
  int ordered;
} sample;

static const sample samples[] = {{"4-0", 4, 0, ROOST_BYTES, 0},   {"8-0", 8, 0, ROOST_BYTES, 1},
                                 {"4-4", 4, 4, ROOST_F32, 1},     {"4-8", 4, 8, ROOST_F64, 0},
                                 {"8-4", 8, 4, ROOST_U32, 0},     {"8-8", 8, 8, ROOST_I64, 1},
                                 {"12-0", 12, 0, ROOST_BYTES, 0}, {"20-24", 20, 24, ROOST_F64, 1}};
static const sample *const typical = &samples[5];
static const char missing_value[24] = "missing!";
enum { SAVED_ENTRIES = 101, KEY_FACTOR = 0x3779b1, VALUE_FACTOR = 0x5bd1e995 };

static uint32_t *sample_words(int size, uint32_t factor, int64_t first, int64_t n) {
  const int words = size / 4;
  uint32_t *array = case_memory(n * words, sizeof *array);
  for (int64_t i = 0; i < n * words; i++) array[i] = (uint32_t)(first * words + i) * factor;
  return words ? array : nullptr;
}

/* Rank 0 brings all the entries, so any context that includes it will do. */
static roost_table *sample_table(roost_context *context, const sample *s, int64_t entries) {
  roost_table_options options = table_options(s->key_size, s->value_size, s->value_type);
  options.ordered = s->ordered;
  options.missing_value = s->value_size ? missing_value : nullptr;
  roost_table *table = new_table(context, options);
  const int64_t n = rig.rank == 0 ? entries : 0;
  CHECK_OK(roost_table_set_label(table, s->label));
  CHECK_OK(roost_insert(table, n, sample_words(s->key_size, KEY_FACTOR, 0, n),
                        sample_words(s->value_size, VALUE_FACTOR, 0, n), nullptr));
  return table;
}

static void save_sample(roost_context *context, const sample *s, int64_t n, const char *path) {
  roost_table *table = sample_table(context, s, n);
  CHECK_OK(roost_save(table, path));
  CHECK_OK(roost_table_destroy(&table));
}

static void check_sample(roost_table *table, const sample *s, int64_t n) {
  const roost_table_options options = options_of(table);
  CHECK(options.key_size == s->key_size && options.value_size == s->value_size);
  CHECK(options.value_type == s->value_type && options.ordered == s->ordered);
  CHECK(strcmp(roost_table_label(table), s->label) == 0);
  CHECK_EQUAL(size_of(table), n);
  /* One key more, to see the missing value. */
  const size_t size = (size_t)s->value_size;
  char *values = size ? case_memory(n + 1, size) : nullptr;
  uint8_t *outcome = case_memory(n + 1, 1);
  CHECK_OK(
      roost_find(table, n + 1, sample_words(s->key_size, KEY_FACTOR, 0, n + 1), values, outcome));
  CHECK_EQUAL(count_outcomes(outcome, n, ROOST_PRESENT), n);
  if (!values) return;
  CHECK(memcmp(values, sample_words(s->value_size, VALUE_FACTOR, 0, n), (size_t)n * size) == 0);
  CHECK(memcmp(element(values, n, s->value_size), missing_value, size) == 0);
}

static void check_loads(roost_context *context, const char *path, const sample *s, int64_t n) {
  roost_table *table = nullptr;
  if (CHECK_OK(roost_load(context, path, nullptr, &table))) check_sample(table, s, n);
  CHECK_OK(roost_table_destroy(&table));
}

/* ---- Files ---- */

typedef struct {
  unsigned char bytes[HEADER_BYTES + 16 * SAVED_ENTRIES + 8];
  int64_t length;
} file_image;

static file_image saved_image(const char *path) {
  save_sample(default_context(), typical, SAVED_ENTRIES, path);
  file_image image = {};
  const int file = open(path, O_RDONLY);
  image.length = read(file, image.bytes, sizeof image.bytes);
  CHECK(close(file) == 0);
  return image;
}

static void write_image(const char *path, const file_image *image) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rig.rank == 0) {
    const int file = creat(path, 0600);
    CHECK_EQUAL(write(file, image->bytes, (size_t)image->length), image->length);
    CHECK(close(file) == 0);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void set_field(file_image *image, int offset, int bytes, uint64_t number) {
  for (int i = 0; i < bytes; i++) image->bytes[offset + i] = (unsigned char)(number >> 8 * i);
}

/* Written from the manual, apart from the library's code. */
static uint64_t documented_checksum(const file_image *image, int64_t from, int64_t to) {
  uint64_t sum = 0;
  for (int64_t offset = from; offset < to; offset += 8) {
    uint64_t x = (uint64_t)offset * 0x9e3779b97f4a7c15U;
    for (int i = 0; i < 8; i++) x += (uint64_t)image->bytes[offset + i] << 8 * i;
    const uint64_t factors[] = {0xff51afd7ed558ccdU, 0xc4ceb9fe1a85ec53U, 1};
    for (int step = 0; step < 3; step++) x = (x ^ x >> 33) * factors[step];
    sum += x;
  }
  return sum;
}

/* Changes 8 bytes and makes both checksums right again. */
static file_image forged(file_image image, int offset, uint64_t number) {
  set_field(&image, offset, 8, number);
  set_field(&image, AT_ENTRIES + 8, 8, documented_checksum(&image, HEADER_BYTES, image.length));
  set_field(&image, HEADER_BYTES - 8, 8, documented_checksum(&image, 0, HEADER_BYTES - 8));
  return image;
}

static void check_load_fails(const char *path, roost_status expected, const char *cause) {
  roost_table *table = nullptr;
  CHECK_FAILS(roost_load(default_context(), path, nullptr, &table), expected, ANY_RANK, cause);
  CHECK(!table);
}

static void check_refused(const char *path, file_image image, const char *cause) {
  write_image(path, &image);
  check_load_fails(path, ROOST_ERR_FILE, cause);
}

/* ---- Cases ---- */

TEST(every_width_comes_back_under_any_scratch_limit) {
  const char *path = open_folder();
  const int64_t sizes[] = {0, 1, by_scale(30001, 9001, 5001)};
  roost_context *contexts[] = {default_context(), tight_context()};
  for (int s = 0; s < COUNT_OF(samples); s++) {
    for (int i = 0; i < COUNT_OF(sizes); i++) {
      describe("sample %s, %" PRId64 " entries", samples[s].label, sizes[i]);
      save_sample(contexts[s % 2], &samples[s], sizes[i], path);
      check_loads(contexts[1 - s % 2], path, &samples[s], sizes[i]);
    }
  }
  close_folder(1);
}

TEST(loads_on_other_rank_counts_and_on_the_host) {
  const char *path = open_folder();
  const int64_t n = 9001;
  for (int ranks = 1; ranks <= rig.ranks; ranks++) {
    describe("%d ranks", ranks);
    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rig.rank < ranks ? 0 : MPI_UNDEFINED, rig.rank, &some);
    roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
    options.backend = ROOST_BACKEND_HOST;
    options.transport = ROOST_TRANSPORT_MPI_HOST;
    options.scratch_limit = TIGHT_SCRATCH;
    roost_context *fewer = nullptr;
    save_sample(default_context(), typical, n, path);
    if (some != MPI_COMM_NULL && CHECK_OK(roost_context_create(some, &options, &fewer))) {
      check_loads(fewer, path, typical, n);
      save_sample(fewer, typical, n + 1, path);
      CHECK_OK(roost_context_destroy(&fewer));
      MPI_Comm_free(&some);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    check_loads(default_context(), path, typical, n + 1);
  }
  close_folder(1);
}

TEST(load_takes_only_the_limits_from_its_caller) {
  const char *path = open_folder();
  const int64_t n = (int64_t)50000 * rig.ranks;
  save_sample(default_context(), typical, n, path);
  roost_table_options limits = table_options(4, 4, ROOST_F32);
  limits.capacity = 2 * n;
  limits.max_load = 0.5;
  limits.memory_limit = 1 << 30;
  roost_table *table = nullptr;
  if (CHECK_OK(roost_load(default_context(), path, &limits, &table))) {
    check_sample(table, typical, n);
    CHECK(options_of(table).max_load == 0.5 && options_of(table).memory_limit == 1 << 30);
    CHECK(sum_over_ranks(stats_of(table).slots) >= 4 * n);
    CHECK_OK(roost_table_destroy(&table));
  }
  limits.capacity = 0;
  limits.memory_limit = 1 << 19;
  CHECK_AGREED(roost_load(default_context(), path, &limits, &table), ROOST_ERR_MEMORY, ANY_RANK);
  limits.max_load = 2;
  CHECK_AGREED(roost_load(default_context(), path, &limits, &table), ROOST_ERR_ARGUMENT, ANY_RANK);
  CHECK(!table);
  close_folder(1);
}

TEST(inspect_describes_a_file) {
  const char *path = open_folder();
  save_sample(default_context(), &samples[2], 7, path);
  roost_file_info info = ROOST_FILE_INFO_INIT;
  CHECK_OK(roost_inspect(path, &info));
  CHECK(info.format_version == 1 && info.entries == 7 && strcmp(info.label, "4-4") == 0);
  CHECK(info.key_size == 4 && info.value_size == 4 && info.value_type == ROOST_F32);
  CHECK(info.ordered && !info.multi);
  CHECK_STATUS(roost_inspect(in_folder("absent"), &info), ROOST_ERR_FILE);
  CHECK_STATUS(roost_inspect(nullptr, &info), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_inspect(path, nullptr), ROOST_ERR_ARGUMENT);
  info.size = 0;
  CHECK_STATUS(roost_inspect(path, &info), ROOST_ERR_ARGUMENT);
  close_folder(1);
}

TEST(a_change_to_any_byte_is_refused) {
  const char *path = open_folder();
  const file_image whole = saved_image(path);
  const int64_t step = rig.ranks == 1 && !rig.cuda ? 1 : by_scale(97, 401, 401);
  for (int64_t at = whole.length - 1; at >= 0 && !case_failed(); at -= step) {
    describe("byte %" PRId64, at);
    file_image image = whole;
    image.bytes[at] ^= (unsigned char)(1U << at % 7);
    check_refused(path, image, at < AT_VERSION ? "not a Roost table" : "damaged");
  }
  close_folder(1);
}

TEST(cut_extended_and_rearranged_files_are_refused) {
  const char *path = open_folder();
  const file_image whole = saved_image(path);
  file_image image = whole;
  const int64_t cuts[] = {3, 12, HEADER_BYTES - 1, HEADER_BYTES, whole.length - 1};
  for (int i = 0; i < COUNT_OF(cuts); i++) {
    image.length = cuts[i];
    check_refused(path, image, "truncated");
  }
  image.length = 0;
  check_refused(path, image, "empty");
  image.length = whole.length + 1;
  check_refused(path, image, "bytes follow");
  image.length = whole.length;
  memcpy(image.bytes + whole.length - 128, whole.bytes + whole.length - 64, 64);
  memcpy(image.bytes + whole.length - 64, whole.bytes + whole.length - 128, 64);
  check_refused(path, image, "checksum");
  check_load_fails(in_folder("absent"), ROOST_ERR_FILE, strerror(ENOENT));
  check_load_fails(folder, ROOST_ERR_FILE, "not a regular file");
  close_folder(1);
}

TEST(right_checksums_do_not_excuse_a_wrong_file) {
  const char *path = open_folder();
  const file_image whole = saved_image(path);
  CHECK(memcmp(forged(whole, AT_ENTRIES, SAVED_ENTRIES).bytes, whole.bytes, HEADER_BYTES) == 0);
  check_refused(path, forged(whole, AT_VERSION, 0xfffffffd00000002U), "newer format");
  check_refused(path, forged(whole, AT_ENTRIES, (1ULL << 60) + SAVED_ENTRIES), "truncated");
  check_refused(path, forged(whole, AT_ENTRIES, UINT64_MAX), "no possible table");
  check_refused(path, forged(whole, AT_KEY_SIZE, 0), "no possible table");
  check_refused(path, forged(whole, AT_KEY_SIZE, 8 + (1ULL << 62)), "no possible table");
  check_refused(path, forged(whole, AT_FLAGS, 4), "no possible table");
  check_refused(path, forged(forged(whole, HEADER_BYTES, 5), HEADER_BYTES + 8, 5), "twice");
  /* 12-byte values cannot be a vector of 8-byte integers. */
  check_refused(path, forged(whole, AT_KEY_SIZE, 4 + (12ULL << 32)), "cannot create");
  close_folder(1);
}

TEST(a_failed_save_leaves_the_earlier_file) {
  const char *path = open_folder();
  save_sample(default_context(), typical, SAVED_ENTRIES, path);
  roost_table *table = sample_table(tight_context(), typical, 9001);
  const size_t share = (size_t)stats_of(table).entries * 16;

  disk.filling = is_culprit();
  disk.room = share - 1;
  CHECK_FAILS(roost_save(table, path), ROOST_ERR_FILE, culprit(), strerror(ENOSPC));
  disk.filling = rig.rank == 0;
  disk.room = share + HEADER_BYTES - 1;
  CHECK_FAILS(roost_save(table, path), ROOST_ERR_FILE, 0, strerror(ENOSPC));
  disk.filling = false;
  disk.sync_fails = is_culprit();
  CHECK_FAILS(roost_save(table, path), ROOST_ERR_FILE, culprit(), strerror(EIO));
  disk.sync_fails = false;

  /* Writing past this limit would end the process with SIGXFSZ. */
  struct rlimit usual;
  CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  if (is_culprit()) CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){65536, usual.rlim_max}));
  const roost_status limited = roost_save(table, path);
  CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
  CHECK_FAILS(limited, ROOST_ERR_FILE, culprit(), "ulimit -f");

  CHECK_FAILS(roost_save(table, in_folder("absent/table")), ROOST_ERR_FILE, 0, strerror(ENOENT));
  CHECK_FAILS(roost_save(table, folder), ROOST_ERR_FILE, 0, "not a regular file");
  check_loads(default_context(), path, typical, SAVED_ENTRIES);

  disk.filling = true;
  disk.room = share + HEADER_BYTES;
  CHECK_OK(roost_save(table, path));
  disk.filling = false;
  check_loads(default_context(), path, typical, 9001);
  CHECK_OK(roost_table_destroy(&table));
  close_folder(1);
}

/* One fault strikes before the new file has its name, and the other once it has. */
static void check_status_tells_file(disk_faults before, disk_faults after) {
  const char *path = open_folder();
  save_sample(default_context(), typical, 1, path);
  roost_table *table = sample_table(default_context(), typical, 2);
  disk = before;
  CHECK_FAILS(roost_save(table, path), ROOST_ERR_FILE, 0, strerror(EIO));
  check_loads(default_context(), path, typical, 1);
  disk = after;
  CHECK_OK(roost_save(table, path));
  disk = (disk_faults){};
  check_loads(default_context(), path, typical, 2);
  CHECK_OK(roost_table_destroy(&table));
  close_folder(1);
}

TEST(the_status_tells_which_file_is_in_place_when_the_folder_cannot_be_synced) {
  check_status_tells_file((disk_faults){.failing_folder_sync = 1},
                          (disk_faults){.failing_folder_sync = 2});
}

TEST(the_status_tells_which_file_is_in_place_when_the_rename_reports_a_failure) {
  check_status_tells_file((disk_faults){.rename = RENAME_FAILS},
                          (disk_faults){.rename = RENAME_SEEMS_TO_FAIL});
}

STAGED_TEST(a_disk_that_stalls_past_the_timeout_leaves_the_earlier_file, STAGE_LATE) {
  if (skip_if(rig.ranks == 1 || rig.cuda, "needs two ranks that start quickly")) return;
  const char *path = open_folder();
  save_sample(default_context(), typical, 1, path);
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.timeout = 1.5;
  roost_context *context = new_context(&options);
  roost_table *table = sample_table(context, typical, 2);
  disk.sync_seconds = rig.rank == 1 ? 3 : 0;
  CHECK_STATUS(roost_save(table, path), ROOST_ERR_FATAL);
  disk.sync_seconds = 0;
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
  check_loads(default_context(), path, typical, 1);
  close_folder(1);
}

TEST(saving_again_follows_a_link_and_keeps_a_file_private) {
  const char *path = open_folder();
  save_sample(default_context(), typical, 1, path);
  if (rig.rank == 0) CHECK(chmod(path, 0600) == 0 && symlink("table", in_folder("link")) == 0);
  MPI_Barrier(MPI_COMM_WORLD);
  save_sample(default_context(), typical, 2, in_folder("link"));
  check_loads(default_context(), path, typical, 2);
  struct stat facts;
  CHECK(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
  close_folder(2);
}

TEST(a_missing_argument_on_one_rank_is_refused_on_all) {
  const char *path = open_folder();
  roost_table *table = sample_table(default_context(), typical, 1);
  CHECK_AGREED(roost_save(table, is_culprit() ? nullptr : path), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_save(table, ""), ROOST_ERR_ARGUMENT, 0);
  CHECK_STATUS(roost_save(nullptr, path), ROOST_ERR_ARGUMENT);
  CHECK_OK(roost_save(table, path));
  CHECK_OK(roost_table_destroy(&table));
  check_load_fails(is_culprit() ? nullptr : path, ROOST_ERR_ARGUMENT, "path");
  CHECK_AGREED(roost_load(default_context(), path, nullptr, is_culprit() ? nullptr : &table),
               ROOST_ERR_ARGUMENT, culprit());
  CHECK_STATUS(roost_load(nullptr, path, nullptr, &table), ROOST_ERR_ARGUMENT);
  close_folder(1);
}

TEST(ranks_that_mean_different_files_are_refused) {
  if (skip_lone_rank()) return;
  const char *path = open_folder();
  const char *differing = rig.rank == 1 ? in_folder("other") : path;
  roost_table *table = sample_table(default_context(), typical, 1);
  CHECK_AGREED(roost_save(table, differing), ROOST_ERR_ARGUMENT, ANY_RANK);
  check_load_fails(differing, ROOST_ERR_ARGUMENT, "the path");
  int64_t size = 0;
  CHECK_AGREED(rig.rank == 1 ? roost_size(table, &size) : roost_save(table, path),
               ROOST_ERR_ARGUMENT, ANY_RANK);

  /* One name in two working directories stands for disks that are local to their nodes. */
  if (rig.rank == 0) CHECK(mkdir(in_folder(folder), 0700) == 0);
  const char *second = in_folder(path);
  save_sample(default_context(), typical, 2, path);
  save_sample(default_context(), typical, 3, second);
  if (rig.rank == 1) CHECK(chdir(folder) == 0);
  CHECK_FAILS(roost_save(table, path), ROOST_ERR_FILE, 1, "share");
  check_load_fails(path, ROOST_ERR_FILE, "same file");
  if (rig.rank == 1) CHECK(chdir("..") == 0 && remove(second) == 0);
  CHECK_OK(roost_table_destroy(&table));
  close_folder(2);
}

/* The program may have moved with the repository, so look upwards from it first. */
static const char *saved_sample_path(const sample *s) {
  char place[PATH_MAX] = {};
  CHECK(readlink("/proc/self/exe", place, sizeof place - 1) > 0);
  char *path = case_memory(2, PATH_MAX);
  for (char *slash; (slash = strrchr(place, '/'));) {
    *slash = '\0';
    snprintf(path, (size_t)2 * PATH_MAX, "%s/tests/saved/format1-%s.roost", place, s->label);
    if (access(path, R_OK) == 0) return path;
  }
  snprintf(place, sizeof place, "%s", __FILE__);
  *strrchr(place, '/') = '\0';
  snprintf(path, (size_t)2 * PATH_MAX, "%s/saved/format1-%s.roost", place, s->label);
  return path;
}

TEST(files_of_format_1_still_load) {
  for (const sample *s = samples; s < samples + COUNT_OF(samples); s++) {
    describe("sample %s", s->label);
    check_loads(default_context(), saved_sample_path(s), s, SAVED_ENTRIES);
  }
}

/* The file's table is 12+4 bytes, ordered, and keeps 4 values a key at most. Key k was offered the
   values 10 k, 10 k + 1 and so on, k % 7 of them. */
TEST(a_multi_table_of_format_1_still_loads) {
  enum { KEYS = 30, MAX_VALUES = 4 };
  roost_table *table = nullptr;
  const char *path = saved_sample_path(&(sample){.label = "multi-12-4"});
  if (!CHECK_OK(roost_load(default_context(), path, nullptr, &table))) return;
  const roost_table_options options = options_of(table);
  CHECK(options.multi && options.ordered && options.max_values == MAX_VALUES);
  int64_t offsets[KEYS + 1] = {};
  uint32_t values[KEYS * MAX_VALUES] = {};
  CHECK_OK(roost_find_all(table, KEYS, sample_words(12, KEY_FACTOR, 0, KEYS), offsets,
                          COUNT_OF(values), values));
  for (int k = 0; k < KEYS; k++) {
    if (!CHECK_EQUAL(offsets[k + 1] - offsets[k], k % 7 < MAX_VALUES ? k % 7 : MAX_VALUES)) break;
    for (int64_t at = offsets[k]; at < offsets[k + 1]; at++) {
      CHECK_EQUAL(values[at], 10 * k + at - offsets[k]);
    }
  }
  CHECK_EQUAL(size_of(table), offsets[KEYS]);
  CHECK_OK(roost_table_destroy(&table));
}

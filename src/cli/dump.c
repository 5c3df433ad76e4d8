/* roost dump: prints every entry, in the order of the keys unless told otherwise. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands.h"
#include "job.h"
#include "output.h"
#include "session.h"

/* The most text that one rank makes at a time. */
enum { CHUNK_TEXT_SIZE = 16 << 20 };

/* An entry here is a key with its value right after it. In a multi table its number in the export
   follows, which keeps a key's values in their order through the sorts. */
typedef struct {
  const session *session;
  output *out;
  size_t key_size, value_size, entry_size;
  int64_t chunk; /* entries that each buffer holds */
  char *keys, *values, *entries, *text;
  int64_t exported; /* by this rank */
  int64_t written, total;
} dumper;

static bool create_dumper(dumper *d, const session *s, output *out) {
  *d = (dumper){.session = s,
                .out = out,
                .key_size = tuple_size(&s->schema.key),
                .value_size = tuple_size(&s->schema.value)};
  d->entry_size = d->key_size + d->value_size + (s->schema.multi ? sizeof d->exported : 0);
  size_t line_size = schema_line_size(&s->schema);
  size_t chunk = CHUNK_TEXT_SIZE / line_size;
  if (chunk < (size_t)job_ranks()) chunk = (size_t)job_ranks();
  d->chunk = (int64_t)chunk;
  d->keys = malloc(chunk * d->entry_size);
  d->values = d->keys && d->value_size ? d->keys + chunk * d->key_size : nullptr;
  d->entries = malloc(chunk * d->entry_size);
  d->text = malloc(chunk * line_size);
  return job_has_memory(d->keys && d->entries && d->text) &&
         job_call(roost_size(s->table, &d->total));
}

static void destroy_dumper(dumper *d) {
  free(d->keys);
  free(d->entries);
  free(d->text);
}

/* Local. Puts the next chunk of this rank's entries at `entry`. */
static roost_status export_chunk(dumper *d, int64_t *cursor, char *entry, int64_t *n) {
  roost_status status = roost_export(d->session->table, cursor, d->chunk, d->keys, d->values, n);
  for (size_t i = 0; status == ROOST_OK && i < (size_t)*n; i++, entry += d->entry_size) {
    memcpy(entry, d->keys + i * d->key_size, d->key_size);
    if (d->values) memcpy(entry + d->key_size, d->values + i * d->value_size, d->value_size);
    if (d->session->schema.multi)
      memcpy(entry + d->key_size + d->value_size, &d->exported, sizeof d->exported);
    d->exported++;
  }
  return status;
}

/* Writes the first n of d->entries of each rank. */
static bool write_entries(dumper *d, int64_t n) {
  const schema *s = &d->session->schema;
  char *out = d->text;
  for (const char *entry = d->entries; entry < d->entries + (size_t)n * d->entry_size;
       entry += d->entry_size) {
    out = tuple_print(tuple_print(out, &s->key, entry), &s->value, entry + d->key_size);
    out[-1] = '\n';
  }
  d->written += job_sum(n);
  progress_update("writing", d->written, d->total);
  return output_write(d->out, d->text, (size_t)(out - d->text));
}

static bool dump_unsorted(dumper *d) {
  for (int64_t cursor = 0, n = 0; d->written < d->total;)
    if (!job_local_call(export_chunk(d, &cursor, d->entries, &n)) || !write_entries(d, n))
      return false;
  return true;
}

/* ---- In order: each rank sorts its own entries, and rank 0 merges a chunk at a time ---- */

static const schema *sorted; /* qsort passes no context */

static int compare_keys(const void *a, const void *b) { return tuple_compare(&sorted->key, a, b); }

static int64_t export_number(const char *entry) {
  int64_t place = 0;
  memcpy(&place, entry + tuple_size(&sorted->key) + tuple_size(&sorted->value), sizeof place);
  return place;
}

static int compare_entries(const void *a, const void *b) {
  int order = compare_keys(a, b);
  if (order != 0 || !sorted->multi) return order;
  return (export_number(a) > export_number(b)) - (export_number(a) < export_number(b));
}

/* MPI's reduction to the lower of two keys. Its signature is fixed. */
// NOLINTNEXTLINE(readability-non-const-parameter)
static void keep_lower_key(void *key, void *lowest, [[maybe_unused]] int *count, MPI_Datatype *) {
  if (compare_keys(key, lowest) < 0) memcpy(lowest, key, tuple_size(&sorted->key));
}

static void append_entries(const char *bytes, size_t size, void *user) {
  char **end = user;
  memcpy(*end, bytes, size);
  *end += size;
}

/* How many of a rank's next entries no rank's later ones can come before. */
static int64_t count_ready(const dumper *d, const char *next, int64_t left, MPI_Datatype key_type,
                           MPI_Op lower_key) {
  int64_t share = d->chunk / job_ranks();
  int64_t offered = left < share ? left : share;
  uint64_t bound[MAX_KEY_FIELDS];
  memset(bound, 0xff, sizeof bound);
  for (int i = 0; i < sorted->key.count; i++)
    if (sorted->key.type[i] == ROOST_I64) bound[i] = INT64_MAX;
  if (offered < left) memcpy(bound, next + (size_t)(offered - 1) * d->entry_size, d->key_size);
  MPI_Allreduce(MPI_IN_PLACE, bound, 1, key_type, lower_key, MPI_COMM_WORLD);
  while (offered > 0 && compare_keys(next + (size_t)(offered - 1) * d->entry_size, bound) > 0)
    offered--;
  return offered;
}

static bool merge_shards(dumper *d, const char *next, int64_t left) {
  MPI_Datatype key_type;
  MPI_Op lower_key;
  MPI_Type_contiguous((int)d->key_size, MPI_BYTE, &key_type);
  MPI_Type_commit(&key_type);
  MPI_Op_create(keep_lower_key, 1, &lower_key);
  bool ok = true;
  while (ok && d->written < d->total) {
    int64_t ready = count_ready(d, next, left, key_type, lower_key);
    char *end = d->entries;
    job_collect(next, (size_t)ready * d->entry_size, append_entries, (void *)&end);
    next += (size_t)ready * d->entry_size;
    left -= ready;
    size_t merged = (size_t)(end - d->entries) / d->entry_size;
    if (job_ranks() > 1) qsort(d->entries, merged, d->entry_size, compare_entries);
    ok = write_entries(d, (int64_t)merged);
  }
  MPI_Op_free(&lower_key);
  MPI_Type_free(&key_type);
  return ok;
}

static bool dump_sorted(dumper *d) {
  roost_stats stats = ROOST_STATS_INIT;
  roost_status status = roost_table_stats(d->session->table, &stats);
  char *shard = malloc((size_t)(stats.entries + 1) * d->entry_size);
  int64_t held = 0;
  for (int64_t cursor = 0, n = 0; shard && status == ROOST_OK && held < stats.entries; held += n)
    status = export_chunk(d, &cursor, shard + (size_t)held * d->entry_size, &n);
  bool ok = job_has_memory(shard != nullptr) && job_local_call(status);
  if (ok) {
    progress_step("sorting");
    sorted = &d->session->schema;
    qsort(shard, (size_t)held, d->entry_size, compare_entries);
    ok = merge_shards(d, shard, held);
  }
  free(shard);
  return ok;
}

bool run_dump(const options *o) {
  session s = {};
  output out;
  dumper d = {};
  bool ok = output_open(&out, o) && session_open(&s, o->table) && create_dumper(&d, &s, &out) &&
            (o->unsorted ? dump_unsorted(&d) : dump_sorted(&d));
  ok = output_close(&out, ok);
  if (ok) {
    job_say("dumped %" PRId64 " %s%s", d.total, entry_noun(&s.schema), plural(d.total));
    session_say_conditions(&s);
  }
  destroy_dumper(&d);
  session_close(&s);
  return ok;
}

/* Roost: a hash table spread over a cluster's GPUs.
 *
 * Rules for every call:
 * - It is collective unless marked local: every rank of the context calls it, in the same order.
 *   Each rank passes its own n, which may be 0 with null arrays, and picks its own optional
 *   outputs. Results return to the caller, in the order of its keys.
 * - It blocks. Work is ordered after what is on the context's stream; on return the outputs are
 *   complete and the inputs free. No other stream is waited for. One thread at a time may use a
 *   context.
 * - Arrays are contiguous and do not overlap. Keys and values need 4-byte alignment; counts and
 *   offsets need that of their type. With the CUDA back end each array may be device, managed,
 *   pinned or plain host memory.
 * - Every bit pattern is a legal key and a legal value. Keys are equal when their bytes are.
 * - Every rank gets the same status and message, except from a local call, a null handle or
 *   ROOST_ERR_FATAL.
 * - The library never aborts or prints, and leaves the current CUDA device as it found it.
 */
#ifndef ROOST_H
#define ROOST_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#define ROOST_VERSION_MAJOR 0
#define ROOST_VERSION_MINOR 1
#define ROOST_VERSION_PATCH 0
enum {
  ROOST_VERSION_NUMBER =
      ROOST_VERSION_MAJOR * 10000 + ROOST_VERSION_MINOR * 100 + ROOST_VERSION_PATCH
};

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Statuses ---- */

typedef enum {
  ROOST_OK,
  /* A bad argument on some rank, or ranks that disagree. Nothing was changed or written. */
  ROOST_ERR_ARGUMENT,
  /* An allocation failed or memory_limit was reached. Earlier keys are all there and the table
     works. Each input was applied whole or not at all; outcome says which. */
  ROOST_ERR_MEMORY,
  /* A file is missing, damaged, too new or unwritable. The table and earlier file are unchanged. */
  ROOST_ERR_FILE,
  /* The back end or transport asked for cannot be had. Nothing was created. */
  ROOST_ERR_UNAVAILABLE,
  /* CUDA, NCCL or MPI failed, or a wait passed the timeout. Only the destroy calls remain, and
     they are then local. */
  ROOST_ERR_FATAL,
  /* An output array is too short on some rank. Sizes were written, values were not. */
  ROOST_ERR_ROOM
} roost_status;

/* Local. The library's version, as "major.minor.patch". */
const char *roost_version(void);
/* Local. A short name for a status. */
const char *roost_status_string(roost_status status);
/* Local. The message of this thread's last failure. It names the rank at fault: "rank 3: ...". */
const char *roost_last_error(void);

/* ---- Contexts ---- */

/* Owns a duplicate of the communicator, the device, the NCCL communicator and the scratch memory.
   Its tables share them. */
typedef struct roost_context roost_context;

/* AUTO follows ROOST_BACKEND (cuda, host) if that is set. Otherwise it is CUDA when every rank sees
   a GPU, host when none does, and an error when only some do. */
typedef enum { ROOST_BACKEND_AUTO, ROOST_BACKEND_CUDA, ROOST_BACKEND_HOST } roost_backend;

/* AUTO follows ROOST_TRANSPORT (nccl, mpi-device, mpi-host) if that is set. Otherwise it is the
   first of these that works on every rank, passing over NCCL when ranks share a GPU. */
typedef enum {
  ROOST_TRANSPORT_AUTO,
  ROOST_TRANSPORT_NCCL,
  ROOST_TRANSPORT_MPI_DEVICE, /* CUDA-aware MPI */
  ROOST_TRANSPORT_MPI_HOST    /* MPI through host memory; the only one for the host back end */
} roost_transport;

/* Local. The names that ROOST_BACKEND and ROOST_TRANSPORT take. */
const char *roost_backend_string(roost_backend choice);
const char *roost_transport_string(roost_transport choice);

/* Start from ROOST_CONTEXT_OPTIONS_INIT. Zero means the default. */
typedef struct {
  size_t size;
  roost_backend backend;
  roost_transport transport;
  /* Bytes a rank, at least 64 KiB. A batch that needs more goes in rounds. The default is an eighth
     of the GPU, or 64 MiB on the host. */
  int64_t scratch_limit;
  /* Seconds for any one wait on other ranks; none by default. */
  double timeout;
  /* Table and scratch memory: device memory with the CUDA back end. Give both or neither. allocate
     returns 256-byte aligned memory, or null on failure. */
  void *(*allocate)(size_t bytes, void *stream, void *user);
  void (*release)(void *memory, size_t bytes, void *stream, void *user);
  void *user;
} roost_context_options;

/* Options may be null. The GPU is the one that the program has started using, or else the local
   rank modulo the visible devices. */
roost_status roost_context_create(MPI_Comm comm, const roost_context_options *options,
                                  roost_context **context);
/* The same for a Fortran handle of the communicator, as other languages can give one. */
roost_status roost_context_create_f(MPI_Fint comm, const roost_context_options *options,
                                    roost_context **context);
/* Local. Replaces the timeout of the options on this rank; 0 means none. */
roost_status roost_context_set_timeout(roost_context *context, double seconds);
/* Local. Later calls are ordered after the work on this cudaStream_t, at first the default one. */
roost_status roost_context_set_stream(roost_context *context, void *cuda_stream);
/* Local. What the context runs on; never AUTO. */
roost_backend roost_context_backend(const roost_context *context);
roost_transport roost_context_transport(const roost_context *context);
/* Local. This rank's processor in words, such as "GPU 0, NVIDIA H100 80GB HBM3" or "CPU". */
const char *roost_context_device(const roost_context *context);
/* Local. Why a faster back end or transport was passed over; empty if none was. */
const char *roost_context_fallback(const roost_context *context);
/* Refused while the context has tables. Clears the handle, and accepts a null one. */
roost_status roost_context_destroy(roost_context **context);

/* For a rank that cannot make its next collective call on the context or one of its tables. This
   stands in for that call, which fails on every rank with ROOST_ERR_ARGUMENT and the reason. */
roost_status roost_refuse(roost_context *context, const char *reason);
/* Local. Gives the context up: the present or next call of every rank fails with ROOST_ERR_FATAL
   and the reason. Returns that status too. */
roost_status roost_context_abandon(roost_context *context, const char *reason);

/* ---- Tables ---- */

typedef struct roost_table roost_table;

/* A value is a vector of one of these. ROOST_BYTES cannot be accumulated. */
typedef enum {
  ROOST_BYTES,
  ROOST_I32,
  ROOST_U32,
  ROOST_I64,
  ROOST_U64,
  ROOST_F32,
  ROOST_F64
} roost_type;

/* Start from ROOST_TABLE_OPTIONS_INIT. Zero means the default. All ranks pass the same. */
typedef struct {
  size_t size;
  int key_size;   /* bytes: a multiple of 4, from 4 to 64 */
  int value_size; /* bytes: a multiple of 4, up to 4096; 0 makes a set */
  roost_type value_type;
  /* Keeps every value that is inserted under a key; see "Many values a key". Not for sets. */
  int multi;
  /* Makes every result, bit for bit, that of a plain loop over rank 0's batch, then rank 1's, and
     so on. Without it, any one of a call's equal keys may come first. */
  int ordered;
  /* Host memory, copied: what find writes for an absent key. Null means zeros. */
  const void *missing_value;
  /* Distinct keys over all ranks that fit without growing, unless they crowd onto a few ranks. */
  int64_t capacity;
  /* Grow beyond this share of the slots: up to 0.95, and 0.85 by default. */
  double max_load;
  /* Bytes a rank that the table may hold, also while it is rebuilt; none by default. */
  int64_t memory_limit;
  /* Multi only: a key's values beyond this many get ROOST_SKIPPED, and the call succeeds. */
  int64_t max_values;
} roost_table_options;

roost_status roost_table_create(roost_context *context, const roost_table_options *options,
                                roost_table **table);
/* Local. Fills in the defaults; missing_value then belongs to the table. */
roost_status roost_table_get_options(const roost_table *t, roost_table_options *options);
/* Clears the handle, and accepts a null one. */
roost_status roost_table_destroy(roost_table **table);

/* A label is text that says what a table holds. It is saved and loaded with the table. */
enum { ROOST_LABEL_SIZE = 256 }; /* bytes, the final zero included */
/* All ranks pass the same text. */
roost_status roost_table_set_label(roost_table *t, const char *label);
/* Local. Empty unless set. */
const char *roost_table_label(const roost_table *t);

/* ---- Batches ---- */

/* The optional outcome array gets one byte a key: whether the key was there just before this input
   took effect, or that the input was not applied. Of a call's equal keys, exactly one sees
   ROOST_ABSENT when the key is new, and exactly one sees ROOST_PRESENT when it is erased. */
enum { ROOST_ABSENT, ROOST_PRESENT, ROOST_SKIPPED };

typedef enum { ROOST_SUM, ROOST_MIN, ROOST_MAX, ROOST_OR, ROOST_AND } roost_op;

/* Stores the keys that are absent; a stored value is kept. */
roost_status roost_insert(roost_table *t, int64_t n, const void *keys, const void *values,
                          uint8_t *outcome);
/* Stores the keys; a stored value is replaced, whole. */
roost_status roost_assign(roost_table *t, int64_t n, const void *keys, const void *values,
                          uint8_t *outcome);
/* Folds each value into the stored one, element by element; an absent key takes it as it is. Null
   values with ROOST_SUM are all ones. Integer sums wrap. Floating-point MIN and MAX pass over a NaN
   and put -0 below +0. OR and AND are for integers. */
roost_status roost_accumulate(roost_table *t, roost_op op, int64_t n, const void *keys,
                              const void *values, uint8_t *outcome);
/* Inserts, and replaces each offered value with the one that is then stored. */
roost_status roost_find_or_insert(roost_table *t, int64_t n, const void *keys, void *values,
                                  uint8_t *outcome);
/* An absent key gets the table's missing value. Null values ask for membership only. */
roost_status roost_find(roost_table *t, int64_t n, const void *keys, void *values,
                        uint8_t *outcome);
roost_status roost_erase(roost_table *t, int64_t n, const void *keys, uint8_t *outcome);

/* ---- Many values a key ---- */

/* In a multi table roost_insert appends, roost_find gives one of a key's values (the first, with
   ordered), and roost_erase removes them all. The other writes are refused. An entry is one value:
   roost_size counts values, and roost_export gives a key's values in a row, with the key repeated.
   The two calls here also work on other tables, where a stored key counts 1. */

/* Gives the number of each key's values: 0 for an absent key. */
roost_status roost_count(roost_table *t, int64_t n, const void *keys, int64_t *counts);
/* Key i gets values[offsets[i]] up to values[offsets[i + 1]]. room and the n + 1 offsets count
   values, from 0. Null values, or a set, give the offsets alone. If room is too small on any rank,
   all get their offsets and ROOST_ERR_ROOM, and all must call again. */
roost_status roost_find_all(roost_table *t, int64_t n, const void *keys, int64_t *offsets,
                            int64_t room, void *values);

/* ---- Numbering ---- */

/* Gives each key its id, in a table of one ROOST_I64 a key. A stored key gives its value. Each new
   key takes the next id from the table's counter, which starts at 0, leaves no gaps, is saved with
   the table, and is reset only by roost_clear. A skipped input gives -1. */
roost_status roost_number(roost_table *t, int64_t n, const void *keys, int64_t *ids,
                          uint8_t *outcome);
/* Lays the references of all ranks end to end, in rank order, and gives the first position of each
   query among them, or -1. All ranks pass the same key_size. The call holds a table with room for
   all the references while it runs, in scratch memory if that takes at most a quarter of
   scratch_limit. After ROOST_ERR_MEMORY the positions mean nothing. */
roost_status roost_index_of(roost_context *context, int key_size, int64_t n_references,
                            const void *references, int64_t n, const void *queries,
                            int64_t *positions);

/* ---- Whole tables ---- */

/* Makes room for this many distinct keys over all ranks. Never shrinks. */
roost_status roost_reserve(roost_table *t, int64_t capacity);
/* Gives back the memory that the entries do not need, and the context's scratch memory. */
roost_status roost_shrink(roost_table *t);
/* Erases every key, and keeps the room. */
roost_status roost_clear(roost_table *t);
/* Counts the entries of all ranks. */
roost_status roost_size(roost_table *t, int64_t *entries);
/* Local. A key's owner depends only on its bytes, the rank count and the release. */
roost_status roost_owner(roost_table *t, int64_t n, const void *keys, int32_t *ranks);
/* Local. Gives the entries that this rank owns, in any order; keys or values may be null. With a
   cursor (0 at first) each call gives at most the next room entries, until *n is 0; the cursor is
   refused once the table has changed. Without one the call gives all, or ROOST_ERR_ROOM and *n. */
roost_status roost_export(roost_table *t, int64_t *cursor, int64_t room, void *keys, void *values,
                          int64_t *n);

/* One rank's figures. Start from ROOST_STATS_INIT. */
typedef struct {
  size_t size;
  int64_t entries, slots;
  int64_t table_bytes;   /* held by this table */
  int64_t scratch_bytes; /* held by its context */
  int64_t bytes_sent;    /* keys, values and answers of this table that left the rank */
  int64_t growths;
} roost_stats;
/* Local. */
roost_status roost_table_stats(const roost_table *t, roost_stats *stats);

/* ---- Views: a table in your own kernels, which use roost_device.cuh. CUDA back end only ---- */

/* Passed to kernels by value. */
typedef struct {
  void *state;
} roost_view;

/* What roost_view_open calls. Kernels compile in the table's layout, which may differ between
   releases, so it refuses any ROOST_VERSION_NUMBER but the library's own. */
roost_status roost_view_open_release(roost_table *t, int64_t room, roost_view *view, int release);
/* Local. Opens this rank's view, with a queue for room entries, which counts towards neither
   memory_limit nor scratch_limit. While any rank has a view open, calls that change the table are
   refused on all. Destroying the table drops the view and its queue. */
static inline roost_status roost_view_open(roost_table *t, int64_t room, roost_view *view) {
  return roost_view_open_release(t, room, view, ROOST_VERSION_NUMBER);
}
/* Inserts what the ranks have queued, in any order, as roost_insert would. Ranks without a view
   call it too. The kernels must have ended, or be on the context's stream. After ROOST_ERR_MEMORY
   every view is still open, with the entries that were not applied; addresses of values must be
   found anew, and close may be called again. */
roost_status roost_view_close(roost_table *t);

/* ---- Saved tables ---- */

/* Writes the table to one checksummed file, on a file system that all ranks share. All pass the
   same path. The file takes that name only once it is whole and synced, so an earlier one survives
   a failure or a killed job. */
roost_status roost_save(roost_table *t, const char *path);
/* Creates a table from a file saved on any number of ranks and either back end. It has the saved
   label and options, except that capacity, max_load and memory_limit come from limits, whose other
   fields are ignored; null means the defaults. After a failure *table is null. */
roost_status roost_load(roost_context *context, const char *path, const roost_table_options *limits,
                        roost_table **table);

/* What a file holds. Start from ROOST_FILE_INFO_INIT. */
typedef struct {
  size_t size;
  int format_version;
  int key_size, value_size;
  roost_type value_type;
  int multi, ordered;
  int64_t max_values;
  int64_t next_id; /* of a table that numbers its keys; otherwise 0 */
  int64_t entries;
  char label[ROOST_LABEL_SIZE];
} roost_file_info;
/* Local, and needs neither a context nor MPI_Init. Checks the header and the file's length, but
   does not read the entries. */
roost_status roost_inspect(const char *path, roost_file_info *info);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

/* Every field is spelled out, so that C and C++ both take these without a warning. */
#define ROOST_CONTEXT_OPTIONS_INIT \
  {sizeof(roost_context_options), ROOST_BACKEND_AUTO, ROOST_TRANSPORT_AUTO, 0, 0, NULL, NULL, NULL}
#define ROOST_TABLE_OPTIONS_INIT \
  {sizeof(roost_table_options), 0, 0, ROOST_BYTES, 0, 0, NULL, 0, 0, 0, 0}
#define ROOST_STATS_INIT {sizeof(roost_stats), 0, 0, 0, 0, 0, 0}
#define ROOST_FILE_INFO_INIT {sizeof(roost_file_info), 0, 0, 0, ROOST_BYTES, 0, 0, 0, 0, 0, ""}

#endif

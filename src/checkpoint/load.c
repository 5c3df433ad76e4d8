/* roost_load and roost_inspect. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checks.h"
#include "piece.h"
#include "table.h"

/* Reading and summing a piece takes longer than a GPU's insert, so several are read at once. */
enum { PIECES = 8 };

typedef struct {
  roost_context *context;
  roost_table_options limits;
  open_file file;
  file_header header;
  file_piece pieces[PIECES];
  int64_t room;    /* of a piece, on every rank */
  int64_t stretch; /* entries that a rank reads at most */
  roost_table *table;
} loading;

static roost_status refuse(open_file file, const char *cause) {
  return fail(ROOST_ERR_FILE, "%.300s %s", file.name, cause);
}

/* O_NONBLOCK keeps a named pipe from hanging the call, and does nothing to a regular file. */
static open_file open_to_read(const char *path) {
  return (open_file){open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), FROM_FILE, path};
}

static void close_after_reading(open_file file) {
  if (file.descriptor >= 0) close(file.descriptor);
}

/* Follows open_to_read at once, and reports its failure too. */
static roost_status read_header(open_file file, file_header *header) {
  struct stat facts;
  if (file.descriptor < 0 || fstat(file.descriptor, &facts) != 0) {
    return file_failure("open", file.name);
  }
  if (!S_ISREG(facts.st_mode)) return refuse(file, "is not a regular file");
  unsigned char bytes[HEADER_BYTES];
  roost_status status = move_bytes(file, bytes, least(facts.st_size, HEADER_BYTES), 0);
  if (status != ROOST_OK) return status;
  const char *refusal = decode_header(bytes, facts.st_size, header);
  return refusal ? refuse(file, refusal) : ROOST_OK;
}

roost_status roost_inspect(const char *path, roost_file_info *info) {
  roost_status status = check_path(path);
  if (status != ROOST_OK) return status;
  file_header header;
  open_file file = open_to_read(path);
  status = read_header(file, &header);
  close_after_reading(file);
  if (status != ROOST_OK) return status;
  return write_sized(info, &header.info, sizeof header.info, "ROOST_FILE_INFO_INIT");
}

/* Keeps the three options that are the caller's to choose, and checks them. */
static roost_status read_limits(const roost_table_options *given, roost_table_options *limits) {
  roost_table_options all = ROOST_TABLE_OPTIONS_INIT;
  roost_status status =
      given ? read_sized(given, &all, sizeof all, "ROOST_TABLE_OPTIONS_INIT") : ROOST_OK;
  if (status != ROOST_OK) return status;
  const roost_table_options of_a_set = {.size = sizeof of_a_set,
                                        .key_size = 4,
                                        .capacity = all.capacity,
                                        .max_load = all.max_load,
                                        .memory_limit = all.memory_limit};
  return read_table_options(&of_a_set, limits);
}

/* Collective. Leaves every rank with the same header, and the same room. */
static roost_status open_everywhere(loading *load, const char *path) {
  roost_context *context = load->context;
  load->file = open_to_read(path);
  roost_status status = read_header(load->file, &load->header);
  if (status == ROOST_OK) {
    status = allocate_pieces(context, load->file, &load->header.info, load->pieces, PIECES);
  }
  int64_t fingerprint = (int64_t)load->header.fingerprint;
  totals shared = {.sum = context->rank == 0 ? fingerprint : 0, .most = -load->pieces[0].room};
  status = agree(context, status, &shared);
  if (status != ROOST_OK) return status;
  load->room = -shared.most;
  if (shared.sum != fingerprint) status = refuse(load->file, "is not the same file as on rank 0");
  return agree(context, status, nullptr);
}

/* Collective. */
static roost_status create_table(loading *load) {
  const roost_file_info *info = &load->header.info;
  roost_table_options options = load->limits;
  options.key_size = info->key_size;
  options.value_size = info->value_size;
  options.value_type = info->value_type;
  options.multi = info->multi;
  options.ordered = info->ordered;
  options.missing_value = load->header.missing_value;
  options.max_values = info->max_values;
  /* The entries of a multi table are values, and say little about its keys. */
  if (!info->multi) options.capacity = most(options.capacity, info->entries);

  roost_table_options checked;
  roost_status status = read_table_options(&options, &checked);
  if (status != ROOST_OK) {
    status = fail(ROOST_ERR_FILE, "%.300s holds a table that Roost %s cannot create: %s",
                  load->file.name, roost_version(), roost_last_error());
  }
  status = agree(load->context, status, nullptr);
  if (status == ROOST_OK) status = roost_table_create(load->context, &options, &load->table);
  if (status != ROOST_OK) return status;
  load->table->options.capacity = load->limits.capacity;
  load->table->next_id = info->next_id;
  memcpy(load->table->label, info->label, sizeof info->label);
  return ROOST_OK;
}

/* A file lists one owner's entries after another's, so a rank that reads one stretch gets mostly
   its own keys, and all owners work at once. The values of an ordered multi table must arrive in
   the file's order; there the ranks take consecutive pieces in turn. */
static void start_turn(loading *load, int64_t turn) {
  const roost_file_info *info = &load->header.info;
  int rank = load->context->rank;
  int64_t first = (turn * load->context->ranks + rank) * load->room;
  int64_t end = info->entries;
  if (!info->multi || !info->ordered) {
    first = rank * load->stretch + turn * load->room;
    end = least(end, (rank + 1) * load->stretch);
  }
  start_piece(&load->pieces[turn % PIECES], first, most(0, least(load->room, end - first)));
}

/* Collective. The first pieces are read while the table is made. */
static roost_status fill_table(loading *load) {
  load->stretch = divide_up(load->header.info.entries, load->context->ranks);
  for (int turn = 0; turn < PIECES; turn++) start_turn(load, turn);
  roost_status status = create_table(load);
  for (int64_t turn = 0; turn * load->room < load->stretch && status == ROOST_OK; turn++) {
    file_piece *piece = &load->pieces[turn % PIECES];
    status = agree(load->context, finish_piece(piece), nullptr);
    if (status != ROOST_OK) break;
    status = roost_insert(load->table, piece->n, piece->columns[KEY_COLUMN],
                          piece->columns[VALUE_COLUMN], nullptr);
    if (status == ROOST_OK) start_turn(load, turn + PIECES);
  }
  return status;
}

/* Collective. */
static roost_status check_entries(loading *load, uint64_t checksum) {
  totals checksums = {.sum = (int64_t)checksum};
  int64_t entries = 0;
  roost_status status = agree(load->context, ROOST_OK, &checksums);
  if (status == ROOST_OK) status = roost_size(load->table, &entries);
  if (status != ROOST_OK) return status;
  if ((uint64_t)checksums.sum != load->header.data_checksum) {
    status = refuse(load->file, "is damaged: its entries do not match their checksum");
  } else if (entries != load->header.info.entries) {
    status = refuse(load->file, "is damaged: it holds a key twice");
  }
  return agree(load->context, status, nullptr);
}

roost_status roost_load(roost_context *context, const char *path, const roost_table_options *limits,
                        roost_table **table) {
  if (table) *table = nullptr;
  if (!context) return null_context();
  loading load = {.context = context};
  roost_status status =
      table ? check_path(path) : fail(ROOST_ERR_ARGUMENT, "the place for the table is null");
  if (status == ROOST_OK) status = read_limits(limits, &load.limits);
  const int64_t sizes[] = {load.limits.capacity, load.limits.memory_limit};
  call_identity call = {"roost_load", 0, hash_bytes(sizes, sizeof sizes, hash_text(path)),
                        "the path or the limits"};
  status = call_begin(context, call, status, nullptr);
  if (status != ROOST_OK || !table) return call_end(context, status);

  status = open_everywhere(&load, path);
  if (status == ROOST_OK) status = fill_table(&load);
  uint64_t checksum = release_pieces(load.pieces, PIECES);
  if (status == ROOST_OK) status = check_entries(&load, checksum);
  close_after_reading(load.file);
  /* Destroying is local once the context is known to be broken. */
  if (status == ROOST_ERR_FATAL) break_context(context);
  if (status == ROOST_OK) {
    *table = load.table;
  } else {
    roost_table_destroy(&load.table);
  }
  return call_end(context, status);
}

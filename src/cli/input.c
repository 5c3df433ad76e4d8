#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(int fd, int64_t offset, int64_t size, char *buffer, problem *p) {
  for (int64_t done = 0; done < size;) {
    ssize_t got = pread(fd, buffer + done, (size_t)(size - done), offset + done);
    if (got == 0) return problem_note(p, 0, "the file shrank while it was being read");
    if (got < 0 && errno != EINTR) return problem_note(p, 0, "%s", strerror(errno));
    if (got > 0) done += got;
  }
  return true;
}

static int open_regular(const char *path, int64_t *size, problem *p) {
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a named pipe would block */
  struct stat status;
  if (fd < 0 || fstat(fd, &status) != 0) {
    problem_note(p, 0, "%s", strerror(errno));
  } else if (S_ISDIR(status.st_mode)) {
    problem_note(p, 0, "%s", strerror(EISDIR));
  } else if (!S_ISREG(status.st_mode)) {
    problem_note(p, 0, "not a regular file; each rank reads its own part, so save it to one first");
  } else {
    *size = status.st_size;
    return fd;
  }
  if (fd >= 0) close(fd);
  return -1;
}

static bool inspect_head(char *head, int64_t size, const text_options *options, int key_column,
                         input *in, problem *p) {
  in->is_npy = npy_has_magic(head, (size_t)size);
  if (in->is_npy) return npy_read_head(head, (size_t)size, in->size, &in->npy, p);
  head[size] = '\n';
  return text_read_head((span){head, head + size}, size == in->size, options, key_column, &in->text,
                        p);
}

bool input_inspect(const char *path, const text_options *options, int key_column, input *in,
                   problem *p) {
  int fd = open_regular(path, &in->size, p);
  if (fd < 0) return false;
  int64_t size = in->size < TEXT_HEAD_SIZE ? in->size : TEXT_HEAD_SIZE;
  char *head = malloc((size_t)size + 1);
  bool ok =
      head ? read_at(fd, 0, size, head, p) && inspect_head(head, size, options, key_column, in, p)
           : problem_note(p, 0, "out of host memory");
  free(head);
  close(fd);
  return ok;
}

int input_open(const char *path, const input *in, problem *p) {
  int64_t size = 0;
  int fd = open_regular(path, &size, p);
  if (fd < 0 || size == in->size) return fd;
  problem_note(p, 0,
               "the file had %" PRId64 " bytes and now has %" PRId64
               "; it must not change, and every rank must see the same one",
               in->size, size);
  close(fd);
  return -1;
}

int input_columns(const input *in) {
  if (in->is_npy) return in->npy.rows ? in->npy.columns : 0;
  return in->text.columns;
}

int64_t input_units(const input *in) {
  return in->is_npy ? in->npy.rows : in->size - in->text.data_offset;
}

int64_t input_unit_size(const input *in) {
  return in->is_npy ? (int64_t)in->npy.columns * in->npy.item_size : 1;
}

/* Text needs the byte before the block, the overhang and a line end. The overhang also holds one
   row of the widest array. */
size_t input_buffer_size(int64_t block_size) { return (size_t)block_size + TEXT_OVERHANG + 2; }

static void read_text(const input *in, int fd, int64_t first, int64_t count, char *buffer,
                      rows *r) {
  int before = first > 0; /* tells whether the block begins with a line */
  int64_t offset = in->text.data_offset + first - before;
  int64_t size = before + count + TEXT_OVERHANG;
  if (size > in->size - offset) size = in->size - offset;
  if (!read_at(fd, offset, size, buffer, &r->problem)) return;
  buffer[size] = '\n';
  const char *stop = buffer + before + count;
  text_read_rows((span){before ? text_next_line(buffer, stop) : buffer, stop}, &in->text, r);
}

static void read_npy(const npy_format *format, int fd, int64_t first, int64_t count, char *buffer,
                     rows *r) {
  const selection *s = r->selection;
  int64_t item = format->item_size;
  int64_t row = format->columns * item;
  if (selection_last_column(s) > format->columns) {
    problem_note(&r->problem, 0, "column %d is missing: the array ends after column %d",
                 selection_last_column(s), format->columns);
    return;
  }
  r->count = r->lines = count;
  if (!format->column_major &&
      !read_at(fd, format->data_offset + first * row, count * row, buffer, &r->problem))
    return;
  for (int field = 0; field < selection_fields(s); field++) {
    int64_t column = s->column[field] - 1;
    int64_t offset = format->data_offset + (column * format->rows + first) * item;
    if (!format->column_major)
      npy_read_field(buffer + column * item, (size_t)row, format, field, r);
    else if (read_at(fd, offset, count * item, buffer, &r->problem))
      npy_read_field(buffer, (size_t)item, format, field, r);
  }
}

void input_read(const input *in, int fd, int64_t first, int64_t count, char *buffer, rows *r) {
  if (in->is_npy)
    read_npy(&in->npy, fd, first, count, buffer, r);
  else
    read_text(in, fd, first, count, buffer, r);
}

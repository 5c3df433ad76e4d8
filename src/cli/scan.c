#include "scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "job.h"
#include "progress.h"

typedef struct {
  char text[PROBLEM_SIZE];
} place_name;

static place_name name_of(const scan *s, int64_t place) {
  const char *path = s->paths[place_input(place)];
  place_name name;
  if (place_line(place) == 0)
    snprintf(name.text, sizeof name.text, "%s", path);
  else if (s->inputs[place_input(place)].is_npy)
    snprintf(name.text, sizeof name.text, "%s: row %" PRId64, path, place_line(place));
  else
    snprintf(name.text, sizeof name.text, "%s:%" PRId64, path, place_line(place));
  return name;
}

/* Gives a problem the name of its input, and its place in all of them for a line. */
static problem placed(const scan *s, const problem *p, int input_index, int64_t lines_above) {
  problem result = {};
  if (!p->found) return result;
  int64_t place = place_of(input_index, p->line ? lines_above + p->line : 0);
  problem_note(&result, place, "%s: %s", name_of(s, place).text, p->cause);
  return result;
}

static void note_clash(const scan *s, problem *p) {
  clash c = census_first_clash(&s->census);
  if (c.place == NEVER) return;
  char subject[32] = "the value";
  if (c.column) snprintf(subject, sizeof subject, "column %d", c.column);
  problem_note(p, c.place, "%s: %s has %s here and %s at %s: %s", name_of(s, c.place).text, subject,
               c.here, c.earlier, name_of(s, c.earlier_place).text, c.why);
}

bool scan_open(scan *s, const options *o) {
  *s = (scan){.paths = o->inputs, .block_size = o->block_size, .current = -1, .fd = -1};
  s->inputs = calloc((size_t)o->input_count, sizeof *s->inputs);
  if (!job_has_memory(s->inputs != nullptr)) return false;
  s->input_count = o->input_count;

  /* The ranks share the inputs. The others leave an input zeroed, so OR spreads it. */
  int key_column = o->key.count ? o->key.column[0] : 1;
  problem first = {};
  for (int i = job_rank(); i < s->input_count && !first.found; i += job_ranks()) {
    problem p = {};
    input_inspect(s->paths[i], &o->text, key_column, &s->inputs[i], &p);
    first = placed(s, &p, i, 0);
  }
  if (!job_agree(&first)) return false;
  MPI_Allreduce(MPI_IN_PLACE, s->inputs, s->input_count * (int)sizeof *s->inputs, MPI_BYTE, MPI_BOR,
                MPI_COMM_WORLD);
  for (int i = 0; i < s->input_count; i++)
    s->total_bytes += input_units(&s->inputs[i]) * input_unit_size(&s->inputs[i]);
  return true;
}

int scan_columns(const scan *s) {
  int most = 0;
  for (int i = 0; i < s->input_count; i++)
    if (input_columns(&s->inputs[i]) > most) most = input_columns(&s->inputs[i]);
  return most;
}

bool scan_select(scan *s, const column_list *key, const column_list *value, bool values_alike) {
  s->selection = (selection){.keys = key->count, .values = value->count};
  memcpy(s->selection.column, key->column, (size_t)key->count * sizeof(int));
  memcpy(s->selection.column + key->count, value->column, (size_t)value->count * sizeof(int));
  census_start(&s->census, &s->selection, values_alike);
  s->buffer = malloc(input_buffer_size(s->block_size));
  return job_has_memory(rows_create(&s->block, &s->selection, s->block_size) && s->buffer);
}

static void close_input(scan *s) {
  if (s->fd >= 0) close(s->fd);
  s->fd = -1;
}

/* Moves on to an input that has data left. False if there is none. */
static bool find_data(scan *s) {
  while (s->current < 0 || s->next_unit == input_units(&s->inputs[s->current])) {
    close_input(s);
    if (s->current + 1 == s->input_count) return false;
    const input *in = &s->inputs[++s->current];
    s->next_unit = 0;
    s->lines_done = in->is_npy ? 0 : in->text.lines_above;
    census_next_input(&s->census);
  }
  return true;
}

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static void read_own_block(scan *s) {
  const input *in = &s->inputs[s->current];
  int64_t left = input_units(in) - s->next_unit;
  int64_t unit_size = input_unit_size(in);
  /* The last round is shared evenly too. */
  int64_t each = smaller((left + job_ranks() - 1) / job_ranks(), s->block_size / unit_size);
  if (each == 0) each = 1;
  int64_t dealt = smaller(left, each * job_ranks());
  int64_t before = each * job_rank();

  rows_clear(&s->block);
  if (before < dealt) {
    if (s->fd < 0) s->fd = input_open(s->paths[s->current], in, &s->block.problem);
    if (s->fd >= 0)
      input_read(in, s->fd, s->next_unit + before, smaller(each, dealt - before), s->buffer,
                 &s->block);
  }
  s->next_unit += dealt;
  s->bytes_done += dealt * unit_size;
}

bool scan_next(scan *s, const char *activity) {
  if (!find_data(s)) return false;
  read_own_block(s);

  /* A block that stops at a problem has counted that line, so all later ones still come after. */
  int64_t lines_to_end = 0;
  int64_t totals[] = {s->block.lines, s->block.count};
  MPI_Scan(&s->block.lines, &lines_to_end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  int64_t lines_above = s->lines_done + lines_to_end - s->block.lines;
  s->lines_done += totals[0];
  s->total_rows += totals[1];
  census_add(&s->census, &s->block, place_of(s->current, lines_above));
  if (s->block.comments && !s->comments)
    s->first_comment_place = place_of(s->current, lines_above + s->block.first_comment_line);
  s->comments += s->block.comments;

  problem first = placed(s, &s->block.problem, s->current, lines_above);
  /* Only the rank whose block has the line reports a clash, so that ties fall the same way. */
  problem clashing = {};
  note_clash(s, &clashing);
  int64_t line = place_line(clashing.line) - lines_above;
  if (clashing.found && line > 0 && line <= s->block.lines)
    problem_note(&first, clashing.line, "%s", clashing.cause);
  s->failed = !job_agree(&first);
  if (!s->failed) progress_update(activity, s->bytes_done, s->total_bytes);
  return !s->failed;
}

void scan_rewind(scan *s) {
  close_input(s);
  s->current = -1;
  s->total_rows = s->bytes_done = s->comments = 0;
}

/* A row whose first cell is a name such as "#1", or a spreadsheet's "####", looks like one. */
static void say_comments(const scan *s) {
  int64_t count = job_sum(s->comments);
  int64_t first = s->comments ? s->first_comment_place : NEVER;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
  if (count > 0)
    job_say("passed over %" PRId64 " comment line%s among the rows, %sat %s", count, plural(count),
            count > 1 ? "the first " : "", name_of(s, first).text);
}

void scan_say_passed_over(const scan *s) {
  for (int i = 0; i < s->input_count; i++) {
    const text_format *text = &s->inputs[i].text;
    if (text->headings == 1)
      job_say("%s: passed over line %" PRId64 " as a title or header: \"%s\"", s->paths[i],
              text->last_heading_line, text->last_heading.text);
    if (text->headings > 1)
      job_say("%s: passed over lines %" PRId64 " to %" PRId64
              " as title and header, ending with \"%s\"",
              s->paths[i], text->first_heading_line, text->last_heading_line,
              text->last_heading.text);
    if (input_columns(&s->inputs[i]) == 0) job_say("%s: has no rows", s->paths[i]);
  }
  say_comments(s);
}

void scan_close(scan *s) {
  close_input(s);
  rows_destroy(&s->block);
  free(s->buffer);
  free(s->inputs);
}

#include "forecast.h"

#include "job.h"

/* New keys may end at any row, so a forecast is trusted for one step and so many bytes a rank. */
enum { LONGEST_STEP = 4, MOST_BYTES = 256 << 20 };

/* Keeps evictions rare, and the steps from being short if the forecast is low. */
static const double headroom = 1.2;

bool forecast_make_room(forecast *f, const session *s, const scan *in) {
  if (s->schema.multi) return true; /* its size counts values, and its room keys */
  forecast last = *f;
  if (!job_call(roost_size(s->table, &f->entries))) return false;
  f->rows = in->total_rows;
  f->last_round = f->rows - last.rows;
  int64_t needed = f->entries + f->last_round;
  size_t entry_size = tuple_size(&s->schema.key) + tuple_size(&s->schema.value);
  double most = (double)MOST_BYTES * job_ranks() / (double)entry_size;
  if (needed <= f->reserved || (double)needed * headroom > most) return true;

  double new_share = (double)(f->entries - last.entries) / fmax(1, (double)last.last_round);
  double rows_left = (double)f->rows * ((double)in->total_bytes / (double)in->bytes_done - 1);
  double room = fmin(((double)needed + new_share * rows_left) * headroom, most);
  /* Counting the steps back from the end makes the last and dearest one land there. */
  while (room / LONGEST_STEP > (double)needed * headroom) room /= LONGEST_STEP;
  f->reserved = (int64_t)room;
  /* The keys that do come may still fit. */
  roost_status status = roost_reserve(s->table, f->reserved);
  return status == ROOST_ERR_MEMORY || job_call(status);
}

#include "watch.h"

#include "context.h"

static watch_log seen;
static backend_ops real_backend, watched_backend;
static transport_ops real_transport, watched_transport;

static roost_status enter(backend *self) {
  return seen.refuses_stream ? ROOST_ERR_ARGUMENT : real_backend.enter(self);
}

static bool reaches(backend *self, const void *array, int row_size) {
  return !seen.reaches_nothing && real_backend.reaches(self, array, row_size);
}

static void run(backend *self, step_id step, const void *arguments, int64_t n) {
  seen.has_work = true;
  real_backend.run(self, step, arguments, n);
}

/* A GPU leaves out the places that nobody wants, where the host writes them all the same. */
static void partition_rows(backend *self, const partition *piece) {
  real_backend.partition(self, piece);
  if (!piece->wants_places) {
    real_backend.fill(self, piece->places, 0, (size_t)piece->n * sizeof *piece->places);
  }
}

static roost_status wait_for_work(backend *self) {
  seen.has_work = false;
  seen.waits++;
  return real_backend.wait(self);
}

static void abandon(roost_context *context) {
  seen.abandons++;
  seen.abandons_unannounced += !context->broken;
  real_transport.abandon(context);
}

watch_log *watch(roost_context *context) {
  watched_backend = real_backend = *context->backend->ops;
  watched_backend.enter = enter;
  watched_backend.reaches = reaches;
  watched_backend.run = run;
  watched_backend.partition = partition_rows;
  watched_backend.wait = wait_for_work;
  context->backend->ops = &watched_backend;
  watched_transport = real_transport = *context->transport.ops;
  watched_transport.abandon = abandon;
  context->transport.ops = &watched_transport;
  seen = (watch_log){};
  return &seen;
}

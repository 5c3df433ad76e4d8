#include "timeline.h"

#include "route/route.h"

#if ROOST_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

enum { MOST_SPANS = 200, MOST_MARKS = 1 + 2 * MOST_SPANS };

static const char *const stage_names[] = {"split", "records", "table", "replies", "restore"};

/* Span i lies between marks 2 i + 1 and 2 i + 2. Mark 0 is the call's start. */
static struct {
  route_observer observer;
  const bench_run *run;
  struct {
    route_stage stage;
    int64_t number;
    bool open;
  } spans[MOST_SPANS];
  int count;
  double ms[MOST_MARKS];
} timeline;

static bool is_exchange(route_stage stage) {
  return stage == STAGE_RECORDS || stage == STAGE_REPLIES;
}

#if ROOST_WITH_CUDA
static cudaEvent_t events[MOST_MARKS];
static cudaStream_t idle_stream; /* stands for the host, where MPI's exchanges begin and end */

static void require_cuda(cudaError_t result) {
  if (result != cudaSuccess) require(timeline.run, cudaGetErrorString(result));
}

static void create_events() {
  require_cuda(cudaStreamCreateWithFlags(&idle_stream, cudaStreamNonBlocking));
  for (int i = 0; i < MOST_MARKS; i++) require_cuda(cudaEventCreate(&events[i]));
}

static void record_event(int mark, bool on_wire) {
  const roost_context *context = timeline.run->context;
  cudaStream_t wire = context->transport.stream ? context->transport.stream : idle_stream;
  require_cuda(cudaEventRecord(events[mark], on_wire ? wire : context->backend->stream));
}

static void read_events() {
  require_cuda(cudaDeviceSynchronize());
  for (int i = 0; i <= 2 * timeline.count; i++) {
    float ms = 0;
    require_cuda(cudaEventElapsedTime(&ms, events[0], events[i]));
    timeline.ms[i] = ms;
  }
  for (int i = 0; i < MOST_MARKS; i++) require_cuda(cudaEventDestroy(events[i]));
  require_cuda(cudaStreamDestroy(idle_stream));
}
#else
static void create_events() {}
static void record_event([[maybe_unused]] int mark, [[maybe_unused]] bool on_wire) {}
static void read_events() {}
#endif

static void set_mark(int mark, bool on_wire) {
  timeline.ms[mark] = 1e3 * MPI_Wtime();
  if (on_gpu(timeline.run)) record_event(mark, on_wire);
}

static void note(route_observer *, route_stage stage, int64_t number, bool begins) {
  if (begins && timeline.count < MOST_SPANS) {
    timeline.spans[timeline.count].stage = stage;
    timeline.spans[timeline.count].number = number;
    timeline.spans[timeline.count].open = true;
    set_mark(2 * timeline.count++ + 1, is_exchange(stage));
  }
  for (int i = timeline.count - 1; !begins && i >= 0; i--) {
    if (timeline.spans[i].stage != stage || !timeline.spans[i].open) continue;
    timeline.spans[i].open = false;
    set_mark(2 * i + 2, is_exchange(stage));
  }
}

void start_timeline(const bench_run *run) {
  if (run->rank != 0) return;
  timeline.observer.note = note;
  timeline.run = run;
  timeline.count = 0;
  if (on_gpu(run)) create_events();
  set_mark(0, false);
  run->context->observer = &timeline.observer;
}

static double begin_of(int span) { return timeline.ms[2 * span + 1] - timeline.ms[0]; }
static double end_of(int span) { return timeline.ms[2 * span + 2] - timeline.ms[0]; }

/* For how long a span ran beside those of the other kind, exchange or work. */
static double overlap_of(int span) {
  double overlap = 0;
  for (int i = 0; i < timeline.count; i++) {
    if (is_exchange(timeline.spans[i].stage) == is_exchange(timeline.spans[span].stage)) continue;
    overlap += fmax(0, fmin(end_of(i), end_of(span)) - fmax(begin_of(i), begin_of(span)));
  }
  return overlap;
}

void tell_timeline(const bench_run *run, const char *line_name) {
  if (run->rank != 0) return;
  run->context->observer = nullptr;
  if (on_gpu(run)) read_events();
  if (timeline.count == 0) return;
  tell(run, "%-18s%10s%10s%14s", line_name, "from ms", "to ms", "overlapped ms");
  for (int i = 0; i < timeline.count; i++) {
    tell(run, "  %-8s%3d     %10.3f%10.3f%14.3f", stage_names[timeline.spans[i].stage],
         (int)timeline.spans[i].number, begin_of(i), end_of(i), overlap_of(i));
  }
}

#include "report.h"

#include <inttypes.h>
#include <stdio.h>

static void tell_conditions(const bench_run *run) {
  const bench_options *options = &run->options;
  const char *device = roost_context_device(run->context);
  if (run->ranks == 1) {
    tell(run, "1 rank on %s", device);
  } else {
    tell(run, "%d ranks over %s, the first on %s", run->ranks,
         roost_transport_string(roost_context_transport(run->context)), device);
  }
  const char *fallback = roost_context_fallback(run->context);
  if (*fallback) tell(run, "%s", fallback);
  if (on_gpu(run) && run->sharers > 1) {
    tell(run, "%d ranks take turns on one GPU: these times are not multi-GPU speed", run->sharers);
  }
  tell(run, "%" PRId64 " %s keys a rank, load %g, %s arrays%s%s, median of %" PRId64, run->keys,
       shape_names[options->shape], options->load, memory_names[options->memory],
       options->ordered ? ", ordered" : "", options->outcome ? ", with outcomes" : "",
       options->repeats);
}

void report_heading(const bench_run *run) {
  if (run->rank != 0) return;
  tell_conditions(run);
  if (run->options.csv) {
    puts(
        "line,key_size,value_size,ranks,keys,load,shape,memory,ordered,outcome,hit_ratio,"
        "per_call,rate,unit,ms_per_call,target,table_bytes,scratch_bytes,sweep,point,sent");
  } else {
    printf("%-19s%7s%12s%10s%5s%11s%9s%7s%11s%13s\n", "line", "bytes", "a call", "rate", "",
           "ms a call", "target", "", "table MiB", "scratch MiB");
  }
}

/* The figures that both formats show. */
typedef struct {
  int64_t per_call;
  double rate, ms_per_call;
  const char *unit;
  double sent; /* as a share of the payload, or 0 */
} row_figures;

static void print_csv(const bench_run *run, const measurement *row, row_figures figures) {
  const bench_options *options = &run->options;
  printf("%s,%d,%d,%d,%" PRId64 ",%g,%s,%s,%d,%d,%g,", row->name, run->key_size, row->value_size,
         run->ranks, run->keys, options->load, shape_names[options->shape],
         memory_names[options->memory], options->ordered, options->outcome, options->hit_ratio);
  printf("%" PRId64 ",%.5g,%s,%.5g,", figures.per_call, figures.rate, figures.unit,
         figures.ms_per_call);
  if (row->target > 0) printf("%.4g", row->target);
  printf(",%" PRId64 ",%" PRId64 ",%s,%s,", row->table_bytes, row->scratch_bytes, run->sweep,
         run->point);
  if (figures.sent > 0) printf("%.4g", figures.sent);
  putchar('\n');
}

static void print_columns(const bench_run *run, const measurement *row, row_figures figures) {
  const double mib = 1 << 20;
  char sizes[32];
  snprintf(sizes, sizeof sizes, "%d+%d", run->key_size, row->value_size);
  printf("%-19s%7s%12" PRId64 "%10.*f %-4s%11.4f", row->name, sizes, figures.per_call,
         figures.rate < 1 ? 4 : 2, figures.rate, figures.unit, figures.ms_per_call);
  if (row->target > 0) {
    printf("%9.3g%6.0f%%", row->target, 100 * figures.rate / row->target);
  } else {
    printf("%9s%7s", "-", "");
  }
  printf("%11.1f%13.1f", (double)row->table_bytes / mib, (double)row->scratch_bytes / mib);
  if (figures.sent > 0) printf("  sent %.1f%% of the payload", 100 * figures.sent);
  if (*run->sweep) printf("  %s %s", run->sweep, run->point);
  putchar('\n');
}

void report_row(const bench_run *run, const measurement *row) {
  if (run->rank != 0) return;
  row_figures figures = {.per_call = row->amount / row->calls,
                         .rate = rate_of(run, row),
                         .ms_per_call = row->seconds / row->calls * 1e3,
                         .unit = row->in_bytes ? "GB/s" : "G/s"};
  /* Each rank owns an even share of each one's keys, and the rows of the others must travel. */
  double payload = (double)(row->bytes_in + row->bytes_out) * (run->ranks - 1);
  if (payload > 0) figures.sent = (double)row->bytes_sent / payload;
  (run->options.csv ? print_csv : print_columns)(run, row, figures);
  fflush(stdout);
}

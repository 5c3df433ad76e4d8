/* roost info: what each rank runs on, or what a saved table holds. */
#include <inttypes.h>
#include <stdio.h>

#include "bench/exchange.h"
#include "commands.h"
#include "job.h"
#include "output.h"
#include "session.h"

static bool describe_ranks(const roost_context *context, output *out) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int host_length = 0;
  MPI_Get_processor_name(host, &host_length);
  const char *fallback = roost_context_fallback(context);
  char text[4096] = "";
  if (job_rank() == 0)
    snprintf(text, sizeof text,
             "version:   %s\nranks:     %d\nback end:  %s\ntransport: %s\nfallback:  %.2000s\n",
             roost_version(), job_ranks(), roost_backend_string(roost_context_backend(context)),
             roost_transport_string(roost_context_transport(context)),
             *fallback ? fallback : "none");
  size_t length = strlen(text);
  snprintf(text + length, sizeof text - length, "rank %d:    %s, %s\n", job_rank(), host,
           roost_context_device(context));
  return output_write(out, text, strlen(text));
}

static bool describe_exchange(roost_context *context, output *out) {
  exchange_figures figures;
  if (!try_exchange(context, &figures)) return false;
  char text[256] = "exchange:  none on one rank; data checked\n";
  if (job_ranks() > 1)
    snprintf(text, sizeof text,
             "exchange:  %.3g GB/s out of each rank (%.1f MB in %.3g ms); data checked\n",
             figures.bytes / figures.seconds / 1e9, figures.bytes / 1e6, figures.seconds * 1e3);
  size_t length = strlen(text);
  if (figures.gpu_sharers > 1)
    snprintf(text + length, sizeof text - length,
             "note:      %d ranks take turns on one GPU, so this is not multi-GPU speed\n",
             figures.gpu_sharers);
  return output_write(out, text, job_rank() == 0 ? strlen(text) : 0);
}

static bool describe_machine(const options *o) {
  session s = {};
  output out;
  bool ok = output_open(&out, o) && session_open(&s, nullptr) && describe_ranks(s.context, &out) &&
            describe_exchange(s.context, &out);
  session_close(&s);
  return output_close(&out, ok);
}

static void print_columns(const char *heading, const tuple *t) {
  printf("%-11s", heading);
  if (t->count == 0) printf("none (a set)");
  for (int i = 0, run = 0; i < t->count; i += run) {
    for (run = 1; i + run < t->count && t->type[i + run] == t->type[i];) run++;
    printf("%s%s", i ? ", " : "", type_name(t->type[i]));
    if (run > 1) printf(" x %d", run);
  }
  printf("\n");
}

static bool describe_table(const char *path) {
  roost_file_info file;
  if (!inspect_table(path, &file)) return false;
  if (job_rank() != 0) return true;
  roost_table_options table = {
      .key_size = file.key_size, .value_size = file.value_size, .value_type = file.value_type};
  schema s;
  schema_from_label(file.label, &table, &s);
  printf("format:    %d\nentries:   %" PRId64 "\n", file.format_version, file.entries);
  print_columns("key:", &s.key);
  print_columns("value:", &s.value);
  if (file.multi) printf("multi:     yes; the entries are values\n");
  if (file.max_values)
    printf("at most:   %" PRId64 " value%s a key\n", file.max_values, plural(file.max_values));
  if (file.ordered) printf("ordered:   yes\n");
  if (file.next_id) printf("next id:   %" PRId64 "\n", file.next_id);
  if (s.key_sign_unknown && *file.label) printf("label:     %s\n", file.label);
  return true;
}

bool run_info(const options *o) {
  return o->table ? describe_table(o->table) : describe_machine(o);
}

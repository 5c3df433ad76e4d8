#include "session.h"

#include "job.h"

bool session_open(session *s, const char *table_path) {
  *s = (session){.started = MPI_Wtime()};
  if (!job_call(roost_context_create(MPI_COMM_WORLD, nullptr, &s->context))) return false;
  if (!table_path) return true;
  if (!job_call(roost_load(s->context, table_path, nullptr, &s->table))) return false;
  schema_of_table(s->table, &s->schema);
  return true;
}

void session_say_conditions(const session *s) {
  job_say("%.2f s on %d rank%s, back end %s, transport %s", MPI_Wtime() - s->started, job_ranks(),
          plural(job_ranks()), roost_backend_string(roost_context_backend(s->context)),
          roost_transport_string(roost_context_transport(s->context)));
  const char *fallback = roost_context_fallback(s->context);
  if (*fallback) job_say("fallback: %s", fallback);
}

void session_close(session *s) {
  roost_table_destroy(&s->table);
  roost_context_destroy(&s->context);
}

bool inspect_table(const char *path, roost_file_info *file) {
  *file = (roost_file_info)ROOST_FILE_INFO_INIT;
  return job_local_call(job_rank() == 0 ? roost_inspect(path, file) : ROOST_OK);
}

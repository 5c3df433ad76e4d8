/* What a context holds. */
#ifndef ROOST_CONTEXT_H
#define ROOST_CONTEXT_H

#include "agree.h"
#include "backend.h"
#include "status.h"
#include "transport/transport.h"

struct roost_context {
  MPI_Comm comm;
  int rank, ranks;
  double timeout;
  agreement agreement;
  int open_calls; /* public calls may nest */
  /* Set for good by ROOST_ERR_FATAL. */
  bool broken;
  char breakage[MESSAGE_SIZE];

  backend *backend;
  transport transport;
  char fallback[MESSAGE_SIZE];
  struct peers *peers;             /* the route's arrays with an element for each rank */
  struct route_observer *observer; /* or null */

  int64_t tables, tables_made;
};

/* Chooses and starts the back end and the transport. Collective; the status is agreed. */
roost_status choose_backend(roost_context *context, roost_backend wanted);
roost_status choose_transport(roost_context *context, roost_transport wanted);
/* Lets the environment decide what the options leave on AUTO. */
roost_status read_environment(roost_context_options *options);

#endif

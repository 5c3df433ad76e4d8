/* The seam between the route and the wire. */
#ifndef ROOST_TRANSPORT_H
#define ROOST_TRANSPORT_H

#include "roost.h"

/* A timetable's words have their own, because records may be in flight meanwhile. */
enum { TAG_BREAKAGE, TAG_RECORDS, TAG_WORDS };

/* MPI counts in int. */
enum { LONGEST_MESSAGE = 1 << 30 };

/* Both ends list the messages between them in the same order, with the same sizes, never 0. */
typedef struct {
  int peer;
  bool outgoing;
  char *data; /* in the back end's memory */
  int64_t bytes;
} transfer;

typedef struct {
  roost_transport id;
  /* Collective. ROOST_ERR_UNAVAILABLE, agreed, if it cannot be had. close follows a failure too. */
  roost_status (*open)(roost_context *context);
  /* Local. Makes sure that an exchange of this many bytes in all will not need memory. Optional. */
  roost_status (*prepare)(roost_context *context, int64_t bytes);
  /* Starts an exchange beside the back end's later work. Its earlier work must be done. The list
     lasts until finish, and there is one exchange at a time. */
  roost_status (*start)(roost_context *context, const transfer *messages, int count);
  /* Returns when all messages have left, and the back end's next work will see those that came. */
  roost_status (*finish)(roost_context *context);
  /* Gives up the transport, and any exchange that has not finished well. Only this and close may
     follow. */
  void (*abandon)(roost_context *context);
  /* Collective unless the context is cut off. */
  void (*close)(roost_context *context);
} transport_ops;

typedef struct {
  const transport_ops *ops;
  void *state;
  void *stream; /* on which its exchanges run, if on any */
  bool ranks_share_gpu;
  bool abandoned; /* an exchange failed, and MPI may still touch its memory */
} transport;

/* The bytes of one exchange. No memory holds as much, but it bounds the messages. */
constexpr int64_t LONGEST_EXCHANGE = (int64_t)1 << 40;

/* Keys and values, to and from each rank, and cut where they are too long. */
static inline size_t most_messages(int ranks) {
  return 4 * (size_t)ranks + LONGEST_EXCHANGE / LONGEST_MESSAGE;
}

extern const transport_ops nccl_transport, mpi_device_transport, mpi_staged_transport,
    mpi_host_transport;

#endif

/* Roost from your own kernels. It needs C++17, and no relocatable device code.
 *
 *   roost_view view;
 *   roost_view_open(table, room, &view);
 *   kernel<<<blocks, threads, 0, stream>>>(view, ...);
 *   roost_view_close(table);
 *
 * Launch on the context's GPU: a program that calls cudaSetDevice before roost_context_create has
 * chosen that itself. roost.h describes opening and closing. Between them any single thread may
 * call the functions below; a warp need not call them together. A key or a value is given by its
 * address, in any kind of memory that the thread can read, and needs 4-byte alignment.
 */
#ifndef ROOST_DEVICE_CUH
#define ROOST_DEVICE_CUH

/* The private headers need these, and must not be the first to include them. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "roost.h"

/* The library's own hashes and lookup. Nothing in here is for users, or stays between releases. */
namespace roost_private {
#include "roost/core/view.h"
}

/* The rank that owns the key, as roost_owner gives it. */
static __device__ inline int roost_view_owner(roost_view view, const void *key) {
  return roost_private::view_owner(static_cast<roost_private::view_state *>(view.state), key);
}

/* The address of the key's value, to read or to update atomically until roost_view_close. Null if
   the key is absent, only queued, or another rank's. The value is aligned for its value_type. In a
   set the address only tells that the key is there. In a multi table it is that of the value which
   roost_find gives. */
static __device__ inline void *roost_view_find(roost_view view, const void *key) {
  return roost_private::view_find(static_cast<roost_private::view_state *>(view.state), key);
}

/* Queues an entry of any rank for roost_view_close. False, and nothing is queued, once `room`
   entries wait. A set ignores the value. */
static __device__ inline bool roost_view_insert(roost_view view, const void *key,
                                                const void *value) {
  return roost_private::view_enqueue(static_cast<roost_private::view_state *>(view.state), key,
                                     value);
}

#endif

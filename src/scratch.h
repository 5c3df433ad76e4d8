/* A context's working memory: a block for each layer of a call, kept between calls, and together
 * never above the limit. A layer's work goes in pieces that fit its block. */
#ifndef ROOST_SCRATCH_H
#define ROOST_SCRATCH_H

#include "roost.h"

typedef struct backend backend;

/* From the outside in. A layer leaves half of what is free to those inside it. */
typedef enum {
  SCRATCH_TABLE, /* for a table that lasts one call */
  SCRATCH_CALL,
  SCRATCH_ROUTE,
  SCRATCH_GROUPS,
  SCRATCH_KEYS,
  SCRATCH_COMBINED,
  SCRATCH_SHARD,
  SCRATCH_LAYERS
} scratch_layer;

typedef struct {
  int64_t limit;
  bool mpi_maps_route; /* MPI moves the route's block from GPU to GPU */
  int64_t lent;        /* bytes of SCRATCH_TABLE */
  struct {
    char *base;
    int64_t bytes;
    bool claimed, frozen;
  } blocks[SCRATCH_LAYERS];
} scratch;

/* Cuts arrays from a block. With a null base it only adds up their sizes. */
typedef struct {
  char *base;
  int64_t used;
} carver;

static inline char *carve(carver *block, int64_t n, int64_t size) {
  char *array = block->base ? block->base + block->used : nullptr;
  block->used += (n * size + 127) / 128 * 128;
  return array;
}

/* Carves the arrays for a piece of n items, and keeps them in its plan. */
typedef void scratch_planner(void *plan, carver *block, int64_t n);

/* Lowers *n until the piece fits, then has the planner carve the layer's block. */
roost_status scratch_claim(backend *owner, scratch_layer layer, scratch_planner *planner,
                           void *plan, int64_t *n);
/* For work that can do without: claims the block for all n items, or leaves it unclaimed. */
bool scratch_claim_whole(backend *owner, scratch_layer layer, scratch_planner *planner, void *plan,
                         int64_t n);
/* The n that a claim would get now, memory permitting. */
int64_t scratch_fit(const backend *owner, scratch_layer layer, scratch_planner *planner, void *plan,
                    int64_t n);
void scratch_unclaim(backend *owner, scratch_layer layer);
/* While a layer is frozen, its pieces are cut to fit the block that it has. */
void scratch_freeze(backend *owner, scratch_layer layer, bool frozen);
/* Getting memory from a GPU takes longer than filling it. So tables take theirs from SCRATCH_TABLE
   while that is claimed, which this does if so many bytes leave enough to the other layers. */
void scratch_offer(backend *owner, int64_t bytes);
/* Null if there is no such offer, or it is used up. */
char *scratch_lend(backend *owner, int64_t bytes);
bool scratch_has_lent(const backend *owner, const char *memory);
/* Frees the blocks that are not claimed. */
void scratch_trim(backend *owner);
int64_t scratch_bytes(const backend *owner);

#endif

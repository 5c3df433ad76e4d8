#include "scratch.h"

#include "backend.h"
#include "status.h"

/* Pieces are indexed with 32 bits, and some need several such places an item. */
static const int64_t longest_piece = 1 << 30;

enum { TABLE_ALIGNMENT = 256 }; /* as from an allocator */

int64_t scratch_bytes(const backend *owner) {
  int64_t bytes = 0;
  for (int i = 0; i < SCRATCH_LAYERS; i++) bytes += owner->scratch.blocks[i].bytes;
  return bytes;
}

static int64_t scratch_allowance(const backend *owner, scratch_layer layer) {
  if (owner->scratch.blocks[layer].frozen) return owner->scratch.blocks[layer].bytes;
  int64_t unclaimed = owner->scratch.limit;
  for (int i = 0; i < SCRATCH_LAYERS; i++) {
    if (owner->scratch.blocks[i].claimed) unclaimed -= owner->scratch.blocks[i].bytes;
  }
  return layer == SCRATCH_SHARD ? unclaimed : unclaimed / 2;
}

static void free_block(backend *owner, int layer) {
  scratch *memory = &owner->scratch;
  backend_release(owner, memory->blocks[layer].base, (size_t)memory->blocks[layer].bytes);
  memory->blocks[layer].base = nullptr;
  memory->blocks[layer].bytes = 0;
}

void scratch_trim(backend *owner) {
  for (int i = 0; i < SCRATCH_LAYERS; i++) {
    if (!owner->scratch.blocks[i].claimed) free_block(owner, i);
  }
}

static bool provide_block(backend *owner, scratch_layer layer, int64_t bytes, int64_t allowance) {
  scratch *memory = &owner->scratch;
  if (bytes <= memory->blocks[layer].bytes && memory->blocks[layer].bytes <= allowance) return true;
  free_block(owner, layer);
  /* A little to spare, so that batches of slowly rising length do not allocate each time. */
  bytes = least(bytes + bytes / 16, allowance);
  if (scratch_bytes(owner) + bytes > memory->limit) scratch_trim(owner);
  bool for_mpi = layer == SCRATCH_ROUTE && memory->mpi_maps_route && !owner->allocate;
  memory->blocks[layer].base = for_mpi ? owner->ops->allocate_for_mpi(owner, (size_t)bytes)
                                       : backend_allocate(owner, (size_t)bytes);
  if (!memory->blocks[layer].base) return false;
  memory->blocks[layer].bytes = bytes;
  return true;
}

/* Shortens the piece to fit, if it can, and returns the bytes that it needs. */
static int64_t fit_piece(scratch_planner *planner, void *plan, int64_t *n, int64_t allowance) {
  for (*n = least(*n, longest_piece);;) {
    carver sizes = {nullptr, 0};
    planner(plan, &sizes, *n);
    if (sizes.used <= allowance || *n <= 1) return sizes.used;
    *n = most(1, (int64_t)((double)*n * 0.98 * (double)allowance / (double)sizes.used));
  }
}

int64_t scratch_fit(const backend *owner, scratch_layer layer, scratch_planner *planner, void *plan,
                    int64_t n) {
  fit_piece(planner, plan, &n, scratch_allowance(owner, layer));
  return n;
}

roost_status scratch_claim(backend *owner, scratch_layer layer, scratch_planner *planner,
                           void *plan, int64_t *n) {
  for (int64_t allowance = scratch_allowance(owner, layer);;) {
    int64_t bytes = fit_piece(planner, plan, n, allowance);
    if (bytes == 0) return ROOST_OK;
    if (bytes > allowance) {
      return fail(ROOST_ERR_MEMORY, "one key needs %s of scratch memory, scratch_limit leaves %s",
                  bytes_text((double)bytes).text, bytes_text((double)allowance).text);
    }
    if (provide_block(owner, layer, bytes, allowance)) break;
    if (bytes < LARGE_ALLOCATION) {
      return fail(ROOST_ERR_MEMORY, "could not allocate %s of scratch memory",
                  bytes_text((double)bytes).text);
    }
    scratch_trim(owner);
    allowance = bytes / 2;
  }
  owner->scratch.blocks[layer].claimed = true;
  planner(plan, &(carver){owner->scratch.blocks[layer].base, 0}, *n);
  return ROOST_OK;
}

bool scratch_claim_whole(backend *owner, scratch_layer layer, scratch_planner *planner, void *plan,
                         int64_t n) {
  int64_t granted = n;
  if (owner->scratch.blocks[layer].claimed || scratch_fit(owner, layer, planner, plan, n) < n ||
      scratch_claim(owner, layer, planner, plan, &granted) != ROOST_OK) {
    return false;
  }
  if (granted < n) scratch_unclaim(owner, layer);
  return granted == n;
}

static void plan_bytes(void *plan, carver *block, int64_t n) { carve(block, n, *(int64_t *)plan); }

void scratch_offer(backend *owner, int64_t bytes) {
  owner->scratch.lent = 0;
  if (bytes <= owner->scratch.limit / 4)
    scratch_claim_whole(owner, SCRATCH_TABLE, plan_bytes, &bytes, 1);
}

char *scratch_lend(backend *owner, int64_t bytes) {
  scratch *memory = &owner->scratch;
  int64_t first = divide_up(memory->lent, TABLE_ALIGNMENT) * TABLE_ALIGNMENT;
  if (!memory->blocks[SCRATCH_TABLE].claimed ||
      bytes > memory->blocks[SCRATCH_TABLE].bytes - first) {
    return nullptr;
  }
  memory->lent = first + bytes;
  return memory->blocks[SCRATCH_TABLE].base + first;
}

bool scratch_has_lent(const backend *owner, const char *memory) {
  const scratch *lender = &owner->scratch;
  return (uintptr_t)memory - (uintptr_t)lender->blocks[SCRATCH_TABLE].base <
         (uintptr_t)lender->blocks[SCRATCH_TABLE].bytes;
}

void scratch_freeze(backend *owner, scratch_layer layer, bool frozen) {
  owner->scratch.blocks[layer].frozen = frozen;
}

void scratch_unclaim(backend *owner, scratch_layer layer) {
  owner->scratch.blocks[layer].claimed = false;
}

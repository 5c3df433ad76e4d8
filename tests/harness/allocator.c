#include "allocator.h"

#include "arrays.h"

counting_allocator tight_allocator;

static void *counted_allocate(size_t bytes, [[maybe_unused]] void *stream, void *user) {
  counting_allocator *allocator = user;
  allocator->requests++;
  if (allocator->refuse_from && allocator->requests >= allocator->refuse_from) {
    allocator->refusals++;
    if (allocator->only_once) stop_refusing(allocator);
    return nullptr;
  }
  allocator->held += (int64_t)bytes;
  if (allocator->held > allocator->peak) allocator->peak = allocator->held;
  return allocate_poisoned(backend_memory(), bytes);
}

static void counted_release(void *memory, size_t bytes, [[maybe_unused]] void *stream, void *user) {
  counting_allocator *allocator = user;
  allocator->held -= (int64_t)bytes;
  release_memory(backend_memory(), memory);
}

roost_context_options counted_options(counting_allocator *allocator) {
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.allocate = counted_allocate;
  options.release = counted_release;
  options.user = allocator;
  return options;
}

void refuse_after(counting_allocator *allocator, int64_t granted) {
  allocator->refuse_from = allocator->requests + granted + 1;
  allocator->refusals = 0;
  allocator->only_once = false;
}

void refuse_on_culprit(counting_allocator *allocator, int64_t granted, bool only_once) {
  refuse_after(allocator, granted);
  allocator->only_once = only_once;
  if (!is_culprit()) stop_refusing(allocator);
}

void stop_refusing(counting_allocator *allocator) { allocator->refuse_from = 0; }

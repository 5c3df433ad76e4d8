#include "checks.h"

#include "status.h"

/* Far beyond any array, and small enough that counts of all ranks add up. */
static const int64_t longest_batch = (int64_t)1 << 42;

roost_status check_alignment(const char *name, const void *array) {
  if ((uintptr_t)array % 4 == 0) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "%s is at %p, which is not aligned to 4 bytes", name, array);
}

roost_status check_array(const char *name, const void *array, int64_t n) {
  if (n < 0 || n > longest_batch) {
    return fail(ROOST_ERR_ARGUMENT, "n is %lld; it must lie between 0 and 2^42", (long long)n);
  }
  if (n == 0) return ROOST_OK;
  if (array) return check_alignment(name, array);
  return fail(ROOST_ERR_ARGUMENT, "%s is null, but n is %lld", name, (long long)n);
}

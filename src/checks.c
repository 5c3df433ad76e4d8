#include "checks.h"

#include <string.h>

#include "status.h"

enum { LARGEST_STRUCT = 4096 };

roost_status check_alignment(const char *name, const void *array) {
  if ((uintptr_t)array % 4 == 0) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "%s is at %p, which is not aligned to 4 bytes", name, array);
}

roost_status check_array(const char *name, const void *array, int64_t n) {
  if (n < 0 || n > LONGEST_BATCH) {
    return fail(ROOST_ERR_ARGUMENT, "n is %lld; it must lie between 0 and 2^42", (long long)n);
  }
  if (n == 0) return ROOST_OK;
  if (array) return check_alignment(name, array);
  return fail(ROOST_ERR_ARGUMENT, "%s is null, but n is %lld", name, (long long)n);
}

static roost_status check_size(const void *given, const char *macro, size_t *size) {
  memcpy(size, given, sizeof *size);
  if (*size > sizeof *size && *size <= LARGEST_STRUCT && *size % sizeof *size == 0) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "the struct's size field is %zu; start from %s", *size, macro);
}

roost_status read_sized(const void *given, void *known, size_t known_size, const char *macro) {
  size_t size = 0;
  roost_status status = check_size(given, macro, &size);
  if (status != ROOST_OK) return status;
  for (size_t i = known_size; i < size; i++) {
    if (((const char *)given)[i] != 0) {
      return fail(ROOST_ERR_ARGUMENT, "an option is set that Roost %s lacks", roost_version());
    }
  }
  memcpy(known, given, size < known_size ? size : known_size);
  memcpy(known, &known_size, sizeof known_size);
  return ROOST_OK;
}

roost_status write_sized(void *given, const void *known, size_t known_size, const char *macro) {
  size_t size = 0;
  if (!given) return fail(ROOST_ERR_ARGUMENT, "the struct to fill is null");
  roost_status status = check_size(given, macro, &size);
  if (status != ROOST_OK) return status;
  memcpy(given, known, size < known_size ? size : known_size);
  memcpy(given, &size, sizeof size);
  return ROOST_OK;
}

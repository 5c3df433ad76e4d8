/* Checks of the arrays and structs that a caller passes. */
#ifndef ROOST_CHECKS_H
#define ROOST_CHECKS_H

#include "roost.h"

/* Far beyond any array, and small enough that counts of all ranks add up. */
constexpr int64_t LONGEST_BATCH = (int64_t)1 << 42;

/* Refuses a length out of range, and a null array that should have rows. */
roost_status check_array(const char *name, const void *array, int64_t n);
roost_status check_alignment(const char *name, const void *array);

/* Copies a struct that begins with its size over *known, which holds the defaults. So programs
   built against an earlier header keep working, and those of a later one if they leave its fields
   zero. */
roost_status read_sized(const void *given, void *known, size_t known_size, const char *macro);
/* The reverse, for outputs. */
roost_status write_sized(void *given, const void *known, size_t known_size, const char *macro);

#endif

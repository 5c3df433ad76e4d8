/* Checks of the arrays that a caller passes. */
#ifndef ROOST_CHECKS_H
#define ROOST_CHECKS_H

#include "roost.h"

/* Refuses a length out of range, and a null array that should have rows. */
roost_status check_array(const char *name, const void *array, int64_t n);
roost_status check_alignment(const char *name, const void *array);

#endif

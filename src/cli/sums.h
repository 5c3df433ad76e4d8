/* The library's integer sums wrap. This makes sure that none of the program's has. */
#ifndef ROOST_CLI_SUMS_H
#define ROOST_CLI_SUMS_H

#include "scan.h"
#include "session.h"

/* The sum of the magnitudes of a block's integer values. */
double sums_magnitude(const rows *block, const schema *s);

/* Collective. Fails if a sum in the table has wrapped. `magnitudes` is this rank's total of
   sums_magnitude; only if all ranks' come near 2^63 are the inputs read again. */
bool sums_check(const session *s, scan *in, double magnitudes);

#endif

/* A quick look at how skewed a batch is. */
#ifndef ROOST_SAMPLE_H
#define ROOST_SAMPLE_H

#include "backend.h"

/* The share of a small sample that repeats a key of the sample, which is about the share of the
   batch that its hot keys have. It is only advice: 0 if the batch is short or scratch is lacking.
 */
double repeated_share(backend *processor, const char *keys, int key_size, int64_t n);

#endif

/* Ranges for a profiler, in the NVTX domain "roost". They nest, and time the calling thread: work
 * that a phase queues on the GPU may run later. A build without CUDA has none. */
#ifndef ROOST_TRACE_H
#define ROOST_TRACE_H

void trace_begin(const char *name);
void trace_end();

#endif

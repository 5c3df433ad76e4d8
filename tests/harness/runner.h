/* The parts of the harness that only its main program calls. */
#ifndef ROOST_TESTS_RUNNER_H
#define ROOST_TESTS_RUNNER_H

/* Forgets the last case's failures and skip, and frees its memory. */
void reset_case();
/* Null unless the case was skipped. */
const char *skip_reason();

/* Starts using this rank's GPU, if the run may need one. Works before MPI_Init. */
void start_gpu();
/* Collective. Fills in the rig; false if its back end or transport cannot be had. */
bool open_rig();
const char *backend_name();
const char *transport_name();
/* Collective. Later cases get new ones. */
void close_shared_contexts();

#endif

/* Results that pass through the mpirun of Open MPI 5. If it has read half a line of standard output
   when something arrives on standard error, it moves that half there, and the row is lost
   (github.com/openpmix/openpmix/issues/3858). So standard error waits for the results. */
#ifndef ROOST_CLI_RELAY_H
#define ROOST_CLI_RELAY_H

/* Whether this copy of standard output is relayed. Call relay_drain before closing it. */
bool relay_watch(int fd);
/* Ends the results, if they are relayed, and waits until the launcher has read them all. A later
   write fails. */
void relay_drain();

#endif

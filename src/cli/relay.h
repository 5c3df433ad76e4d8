/* Results that pass through the mpirun of Open MPI 5. If it has read half a line of standard output
   when something arrives on standard error, it moves that half there, and the row is lost
   (github.com/openpmix/openpmix/issues/3858). So standard error waits for the results. */
#ifndef ROOST_CLI_RELAY_H
#define ROOST_CLI_RELAY_H

bool is_relayed(int fd);
/* Ends standard output, and waits until the launcher has read all of it. */
void drain_relay();

#endif

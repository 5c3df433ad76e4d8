#ifndef ROOST_CLI_EXIT_STATUS_H
#define ROOST_CLI_EXIT_STATUS_H

/* Every command ends with this, EXIT_SUCCESS or EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

#endif

/* The program's commands. Each is collective, and false if it failed. */
#ifndef ROOST_CLI_COMMANDS_H
#define ROOST_CLI_COMMANDS_H

#include <roost.h>

#include "options.h"

bool run_build(const options *o);
bool run_query(const options *o);
bool run_dump(const options *o);
bool run_info(const options *o);

#endif

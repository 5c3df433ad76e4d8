/* Shows how far a long run has come. Nothing here is collective. */
#ifndef ROOST_CLI_PROGRESS_H
#define ROOST_CLI_PROGRESS_H

#include <stdint.h>

typedef enum { PROGRESS_ON_TERMINAL, PROGRESS_ALWAYS, PROGRESS_NEVER } progress_mode;

/* One rank calls this. On the others, the calls below do nothing. */
void progress_start(progress_mode mode);
/* May be called often: it shows the figures only now and then. */
void progress_update(const char *activity, int64_t done, int64_t total);
/* Names a step whose length is unknown, if the run is already showing progress. */
void progress_step(const char *activity);
/* Takes the progress line off the terminal. */
void progress_erase();
void progress_stop();

#endif

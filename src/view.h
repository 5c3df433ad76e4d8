/* What a table needs of its view. */
#ifndef ROOST_VIEW_H
#define ROOST_VIEW_H

#include "roost.h"

/* Frees the open view, if there is one, with whatever it has queued. */
void discard_view(roost_table *t);

#endif

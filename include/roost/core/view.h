/* Lets roost_device.cuh compile in the source tree. An installation has src/core's files here. */
#include "../../../src/core/view.h"

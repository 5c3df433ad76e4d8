#include "trace.h"

#if ROOST_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#include <threads.h>

static nvtxDomainHandle_t domain;

static void create_domain() { domain = nvtxDomainCreateA("roost"); }

/* Without a profiler, each of NVTX's calls only tests a null pointer. */
void trace_begin(const char *name) {
  static once_flag once = ONCE_FLAG_INIT;
  call_once(&once, create_domain);
  nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                         .message.ascii = name});
}

void trace_end() { nvtxDomainRangePop(domain); }
#else
void trace_begin([[maybe_unused]] const char *name) {}
void trace_end() {}
#endif

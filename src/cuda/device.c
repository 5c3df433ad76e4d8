/* Finding a GPU, and using it without disturbing the program's own choice. The runtime cannot say
 * whether a device is in use without starting it, so this asks the driver, which is not linked. */
#include <cuda.h>
#include <stdlib.h>
#include <threads.h>

#include "cuda_backend.h"
#include "status.h"

enum { DRIVER_VERSION = 12050, MOST_MODULES = 32 };

static struct {
  CUresult (*get_context)(CUcontext *);
  CUresult (*set_context)(CUcontext);
  CUresult (*primary_state)(CUdevice, unsigned *, int *);
  CUresult (*module_of)(CUmodule *, CUfunction);
  CUresult (*count_functions)(unsigned *, CUmodule);
  CUresult (*list_functions)(CUfunction *, unsigned, CUmodule);
  CUresult (*load_function)(CUfunction);
  bool found;
} driver;

static bool find_entry(const char *name, void *entry_point) {
  void *found = nullptr;
  cudaGetDriverEntryPointByVersion(name, &found, DRIVER_VERSION, cudaEnableDefault, nullptr);
  memcpy(entry_point, (const void *)&found, sizeof found);
  return found;
}

static void find_driver() {
  driver.found = find_entry("cuCtxGetCurrent", &driver.get_context) &&
                 find_entry("cuCtxSetCurrent", &driver.set_context) &&
                 find_entry("cuDevicePrimaryCtxGetState", &driver.primary_state) &&
                 find_entry("cuFuncGetModule", &driver.module_of) &&
                 find_entry("cuModuleGetFunctionCount", &driver.count_functions) &&
                 find_entry("cuModuleEnumerateFunctions", &driver.list_functions) &&
                 find_entry("cuFuncLoad", &driver.load_function);
}

roost_status gpu_check() {
  static once_flag once = ONCE_FLAG_INIT;
  int devices = 0;
  int version = 0;
  cudaError_t result = cudaGetDeviceCount(&devices);
  cudaDriverGetVersion(&version);
  if (version == 0) return fail(ROOST_ERR_UNAVAILABLE, "no GPU: there is no NVIDIA driver");
  if (result != cudaSuccess) {
    return fail(ROOST_ERR_UNAVAILABLE, "no GPU: %s", cudaGetErrorString(result));
  }
  call_once(&once, find_driver);
  if (driver.found) return ROOST_OK;
  return fail(ROOST_ERR_UNAVAILABLE, "no GPU: the NVIDIA driver is older than CUDA 12.5");
}

int choose_device(int local_rank) {
  CUcontext current = nullptr;
  int device = 0;
  int devices = 1;
  driver.get_context(&current);
  if (current && cudaGetDevice(&device) == cudaSuccess) return device;
  cudaGetDeviceCount(&devices);
  /* Another thread may have started one. */
  for (int i = 0; i < devices; i++) {
    unsigned flags = 0;
    int active = 0;
    device = (local_rank + i) % devices;
    if (driver.primary_state(device, &flags, &active) == CUDA_SUCCESS && active) return device;
  }
  return local_rank % devices;
}

void enter_device(cuda_backend *gpu) {
  CUcontext current = nullptr;
  driver.get_context(&current);
  gpu->callers_context = current;
  note_result(&gpu->queue, cudaSetDevice(gpu->device));
}

void leave_device(cuda_backend *gpu) { driver.set_context(gpu->callers_context); }

static const void *anchors[MOST_MODULES];
static int anchor_count;

void register_module(const void *kernel) {
  if (anchor_count < MOST_MODULES) anchors[anchor_count++] = kernel;
}

void load_kernels(gpu_queue *queue) {
  struct cudaFuncAttributes compiled = {};
  note_result(queue, cudaFuncGetAttributes(&compiled, anchors[0]));
  queue->starts_early = compiled.ptxVersion >= 90;
  for (int i = 0; i < anchor_count && queue->error == cudaSuccess; i++) {
    cudaFunction_t anchor = nullptr;
    CUmodule module = nullptr;
    unsigned count = 0;
    note_result(queue, cudaGetFuncBySymbol(&anchor, anchors[i]));
    if (!anchor || driver.module_of(&module, anchor) != CUDA_SUCCESS ||
        driver.count_functions(&count, module) != CUDA_SUCCESS) {
      continue;
    }
    CUfunction *functions = calloc(count, sizeof(CUfunction));
    if (functions && driver.list_functions(functions, count, module) == CUDA_SUCCESS) {
      for (unsigned j = 0; j < count; j++) driver.load_function(functions[j]);
    }
    free((void *)functions);
  }
}

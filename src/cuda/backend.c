/* The CUDA back end: its life, its memory, and the operations that are one launch. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda_backend.h"
#include "status.h"

static roost_status status_of(const gpu_queue *queue) {
  if (queue->error == cudaSuccess) return ROOST_OK;
  return fail(ROOST_ERR_FATAL, "CUDA failed: %s", cudaGetErrorString(queue->error));
}

static roost_status wait(backend *self) {
  gpu_queue *queue = queue_of(self);
  note_result(queue, cudaStreamSynchronize(queue->stream));
  return status_of(queue);
}

static roost_status enter(backend *self) {
  cuda_backend *gpu = (cuda_backend *)self;
  enter_device(gpu);
  gpu->queue.stream = self->stream;
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaError_t result = cudaStreamIsCapturing(self->stream, &capture);
  if (capture != cudaStreamCaptureStatusNone || result == cudaErrorStreamCaptureImplicit) {
    return fail(ROOST_ERR_ARGUMENT, "the stream is being captured, and a graph cannot hold a call");
  }
  note_result(&gpu->queue, result);
  return status_of(&gpu->queue);
}

static void leave(backend *self) {
  cuda_backend *gpu = (cuda_backend *)self;
  if (gpu->pool_has_spare && cudaStreamSynchronize(gpu->queue.stream) == cudaSuccess) {
    cudaMemPoolTrimTo(gpu->pool, 0);
  }
  gpu->pool_has_spare = false;
  leave_device(gpu);
}

/* From a stream-ordered pool, because cudaFree waits for every stream of the device. */
static void *allocate(backend *self, size_t bytes) {
  cuda_backend *gpu = (cuda_backend *)self;
  void *memory = nullptr;
  if (cudaMallocFromPoolAsync(&memory, bytes, gpu->pool, gpu->queue.stream) == cudaSuccess) {
    return memory;
  }
  cudaGetLastError();
  gpu->pool_has_spare = true;
  return nullptr;
}

/* CUDA's handles between processes, which MPI uses within a node, do not cover a pool's memory. */
static void *allocate_for_mpi(backend *self, size_t bytes) {
  cuda_backend *gpu = (cuda_backend *)self;
  if (cudaMalloc(&gpu->mapped_by_mpi, bytes) == cudaSuccess) return gpu->mapped_by_mpi;
  cudaGetLastError();
  return gpu->mapped_by_mpi = nullptr;
}

static void release(backend *self, void *memory) {
  cuda_backend *gpu = (cuda_backend *)self;
  if (memory == gpu->mapped_by_mpi) {
    note_result(&gpu->queue, cudaFree(memory));
    gpu->mapped_by_mpi = nullptr;
    return;
  }
  note_result(&gpu->queue, cudaFreeAsync(memory, gpu->queue.stream));
  gpu->pool_has_spare = true;
}

static void destroy(backend *self) {
  cuda_backend *gpu = (cuda_backend *)self;
  if (self->counts) release(self, self->counts);
  cudaStreamSynchronize(gpu->queue.stream);
  if (gpu->pool) cudaMemPoolDestroy(gpu->pool);
  if (gpu->published) cudaFreeHost(gpu->published);
  leave_device(gpu);
  free(gpu);
}

static struct cudaPointerAttributes attributes_of(backend *self, const void *array) {
  struct cudaPointerAttributes attributes = {.type = cudaMemoryTypeUnregistered};
  note_result(queue_of(self), cudaPointerGetAttributes(&attributes, array));
  return attributes;
}

static bool reaches(backend *self, const void *array, int row_size) {
  if (row_size % 8 == 0 && (uintptr_t)array % 8 != 0) return false;
  struct cudaPointerAttributes memory = attributes_of(self, array);
  return memory.type == cudaMemoryTypeManaged ||
         (memory.type == cudaMemoryTypeDevice && memory.device == ((cuda_backend *)self)->device);
}

static void copy(backend *self, void *to, const void *from, size_t bytes) {
  gpu_queue *queue = queue_of(self);
  if (bytes > 0)
    note_result(queue, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue->stream));
}

static void fill(backend *self, void *to, int byte, size_t bytes) {
  gpu_queue *queue = queue_of(self);
  enum cudaMemoryType type = attributes_of(self, to).type;
  if (type == cudaMemoryTypeDevice || type == cudaMemoryTypeManaged) {
    note_result(queue, cudaMemsetAsync(to, byte, bytes, queue->stream));
  } else if (wait(self) == ROOST_OK) {
    memset(to, byte, bytes);
  }
}

static roost_status collect(backend *self, tally *counts) {
  cuda_backend *gpu = (cuda_backend *)self;
  launch_publish(&gpu->queue, self->counts, gpu->published);
  roost_status status = wait(self);
  *counts = status == ROOST_OK ? *gpu->published : (tally){};
  return status;
}

static void run(backend *self, step_id step, const void *arguments, int64_t n) {
  launch_step(queue_of(self), step, arguments, n);
}

static void copy_rows(backend *self, const row_copy *rows) {
  launch_row_copy(queue_of(self), rows);
}

static size_t workspace_size(backend *self, int64_t n) {
  return sort_workspace_size(queue_of(self), n);
}

static void sort(backend *self, label_sort *labels) { launch_sort(queue_of(self), labels); }

static void sort_pairs(backend *self, pair_sort *pairs) { launch_pair_sort(queue_of(self), pairs); }

static void prefix_sum(backend *self, uint32_t *numbers, int64_t n, void *workspace) {
  launch_prefix_sum(queue_of(self), numbers, n, workspace);
}

static void long_prefix_sum(backend *self, int64_t *numbers, int64_t n, void *workspace) {
  launch_long_prefix_sum(queue_of(self), numbers, n, workspace);
}

static size_t partition_workspace(backend *self, int64_t n, int owners) {
  return partition_workspace_size(queue_of(self), n, owners);
}

static void partition_rows(backend *self, const partition *piece) {
  launch_partition(queue_of(self), piece);
}

static void combine(backend *self, const layout *table, const operation *op, batch inputs,
                    char *keys, char *values) {
  launch_combine(queue_of(self), table, op, inputs, keys, values, self->counts);
}

static void rebuild(backend *self, const layout *from, const layout *to, int segment_index) {
  launch_rebuild(queue_of(self), from, to, segment_index, self->counts);
}

static void export_slots(backend *self, const export_arguments *range) {
  launch_export(queue_of(self), range);
}

static const backend_ops cuda_ops = {.id = ROOST_BACKEND_CUDA,
                                     .slice_bytes = 16,
                                     .destroy = destroy,
                                     .enter = enter,
                                     .leave = leave,
                                     .allocate = allocate,
                                     .release = release,
                                     .allocate_for_mpi = allocate_for_mpi,
                                     .reaches = reaches,
                                     .copy = copy,
                                     .fill = fill,
                                     .wait = wait,
                                     .collect = collect,
                                     .run = run,
                                     .copy_rows = copy_rows,
                                     .workspace_size = workspace_size,
                                     .sort = sort,
                                     .sort_pairs = sort_pairs,
                                     .group_pairs = cuda_group_pairs,
                                     .prefix_sum = prefix_sum,
                                     .long_prefix_sum = long_prefix_sum,
                                     .partition_workspace_size = partition_workspace,
                                     .partition = partition_rows,
                                     .lookup = cuda_lookup,
                                     .combine = combine,
                                     .all_distinct = cuda_all_distinct,
                                     .plan_update = cuda_plan_update,
                                     .update = cuda_update,
                                     .rebuild = rebuild,
                                     .export_slots = export_slots};

static void read_properties(cuda_backend *gpu, gpu_id *id) {
  struct cudaDeviceProp properties = {};
  note_result(&gpu->queue, cudaGetDeviceProperties(&properties, gpu->device));
  gpu->queue.processors = properties.multiProcessorCount;
  gpu->queue.shared_bytes = (int)properties.sharedMemPerBlockOptin;
  gpu->queue.cache_bytes = properties.l2CacheSize;
  gpu->base.scratch.limit = (int64_t)(properties.totalGlobalMem / 8);
  memcpy(id, &properties.uuid, sizeof *id);
  (void)snprintf(gpu->base.device, sizeof gpu->base.device, "GPU %d, %.100s", gpu->device,
                 properties.name);
}

static void take_memory(cuda_backend *gpu) {
  gpu_queue *queue = &gpu->queue;
  struct cudaMemPoolProps pool = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = gpu->device}};
  /* Within a call, what one segment frees the next one takes. leave gives back the rest. */
  uint64_t keep_all = UINT64_MAX;
  note_result(queue, cudaMemPoolCreate(&gpu->pool, &pool));
  note_result(queue, cudaMallocHost((void **)&gpu->published, sizeof(tally)));
  if (queue->error != cudaSuccess) return;
  note_result(queue,
              cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  gpu->base.counts = allocate(&gpu->base, sizeof(tally));
  if (!gpu->base.counts) note_result(queue, cudaErrorMemoryAllocation);
  if (gpu->base.counts) fill(&gpu->base, gpu->base.counts, 0, sizeof(tally));
}

roost_status cuda_backend_create(int local_rank, gpu_id *id, backend **created) {
  cuda_backend *gpu = calloc(1, sizeof *gpu);
  if (!gpu) return out_of_host_memory();
  *created = &gpu->base;
  gpu->base.ops = &cuda_ops;
  /* A walk costs about as much as streaming one and a half keys a bucket. */
  gpu->base.pace =
      (round_pace){.shortest_round = 1 << 22, .streams_from = 0.5, .least_density = 1.5};
  gpu->device = choose_device(local_rank);
  enter_device(gpu);
  read_properties(gpu, id);
  load_kernels(&gpu->queue);
  take_memory(gpu);
  if (wait(&gpu->base) == ROOST_OK) return ROOST_OK;
  return fail(
      gpu->queue.error == cudaErrorMemoryAllocation ? ROOST_ERR_MEMORY : ROOST_ERR_UNAVAILABLE,
      "GPU %d cannot be used: %s", gpu->device, cudaGetErrorString(gpu->queue.error));
}

/* For clang-tidy alone: device functions that nvcc has built in and clang does not declare. */
#pragma clang system_header

template <class T>
__device__ T __ldca(const T *);
template <class T>
__device__ T __ldcg(const T *);
template <class T>
__device__ T __ldcs(const T *);
template <class T>
__device__ T __ldlu(const T *);
template <class T>
__device__ void __stcg(T *, T);
template <class T>
__device__ void __stcs(T *, T);
template <class T, class = char[sizeof(T) == 16 ? 1 : -1]>
__device__ T atomicCAS(T *, T, T);
template <class T, class = char[sizeof(T) == 16 ? 1 : -1]>
__device__ T atomicExch(T *, T);

// All that the kernels ask of the card. ../emulator/primitives.h gives the same names on the host.
#pragma once

#include <cuda_fp16.h>
#include <stdint.h>

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")

// A kernel takes one struct, `args`. Its registers must leave room for `blocks` on a multiprocessor.
#define KERNEL(name, Args, blocks)                                   \
  extern "C" __global__ void __launch_bounds__(kBlockThreads, blocks) \
      name(const __grid_constant__ Args args)

using Address = uint64_t;

// The read-only cache is not coherent: no launch may load what it also stores.
template <class T>
DEVICE T load(Address at) {
  return __ldg(reinterpret_cast<const T*>(at));
}

template <class T>
DEVICE void store(Address at, T value) {
  *static_cast<T*>(__cvta_global_to_generic(at)) = value;
}

// Raises a word to at least `level`. A stale look costs only a needless atomic.
DEVICE void raise_to(Address at, uint32_t level) {
  uint32_t* word = reinterpret_cast<uint32_t*>(at);
  if (__ldca(word) < level) atomicMax(word, level);
}

DEVICE uint32_t to_halves(float low, float high) {
  __half2 pair = __floats2half2_rn(low, high);
  return reinterpret_cast<uint32_t&>(pair);
}

DEVICE float2 from_halves(uint32_t pair) { return __half22float2(reinterpret_cast<__half2&>(pair)); }

// Returns the value of lane (own lane XOR mask). The whole warp must call it.
DEVICE uint32_t exchange(uint32_t value, int mask) { return __shfl_xor_sync(0xffffffffu, value, mask); }

// C (16×8, float) += A (16×16, half) · B (16×8, half). The whole warp must call it.
// Lane 4g + t holds, with k = 2t and 2t + 1 in the low and high half of each register:
//   a.x = A[g][k]   a.y = A[g+8][k]   a.z = A[g][k+8]   a.w = A[g+8][k+8]
//   b0 = B[k][g]    b1 = B[k+8][g]
//   c = C[g][2t], C[g][2t+1], C[g+8][2t], C[g+8][2t+1]
DEVICE void mma(float (&c)[4], uint4 a, uint32_t b0, uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
  // Turing multiplies eight deep, with the same layout for each half.
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(a.x), "r"(a.y), "r"(b0));
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(a.z), "r"(a.w), "r"(b1));
#endif
}

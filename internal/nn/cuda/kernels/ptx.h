// All that the kernels ask of the card. ../emulator/primitives.h gives the same names on the host.
#pragma once

#include <cuda_fp16.h>
#include <stdint.h>

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")

// A kernel takes one struct, `args`. Its registers must leave room for `blocks` on a multiprocessor.
#define KERNEL(name, Args, threads, blocks) \
  extern "C" __global__ void __launch_bounds__(threads, blocks) name(const __grid_constant__ Args args)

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

// Returns the larger of a magnitude and |value|, or NaN if either is that.
DEVICE float larger_magnitude(float magnitude, float value) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(magnitude) : "f"(fabsf(value)));
  return magnitude;
#else
  return __uint_as_float(max(__float_as_uint(magnitude), __float_as_uint(value) & 0x7fffffffu));
#endif
}

// If a finite value is above the best, it becomes that, with its number. Selecting would take the unit that
// compares, which is half as wide as the one that adds.
DEVICE void keep_if_greater(float value, float number, float& best, float& its_number) {
  asm("{ .reg .pred p; setp.gt.f32 p, %2, %0; @p add.rn.f32 %0, %2, 0f00000000; @p fma.rn.f32 %1, %2, 0f00000000, %3; }"
      : "+f"(best), "+f"(its_number) : "f"(value), "f"(number));
}

DEVICE uint32_t larger_halves(uint32_t a, uint32_t b) {
#if __CUDA_ARCH__ >= 800
  asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#else
  return to_halves(fmaxf(from_halves(a).x, from_halves(b).x), fmaxf(from_halves(a).y, from_halves(b).y));
#endif
}

// Returns another lane's value. The whole warp must call it.
template <class T>
DEVICE T from_lane(T value, int lane) {
  return __shfl_sync(0xffffffffu, value, lane);
}

// C (16×8, float) += A (16×16, half) · B (16×8, half). The whole warp must call it.
// Lane 4g + t holds, with k = 2t and 2t + 1 in the low and high half of each register:
//   a.x = A[g][k]   a.y = A[g+8][k]   a.z = A[g][k+8]   a.w = A[g+8][k+8]
//   b0 = B[k][g]    b1 = B[k+8][g]
//   c = C[g][2t], C[g][2t+1], C[g+8][2t], C[g+8][2t+1]
DEVICE void mma(float* c, uint4 a, uint32_t b0, uint32_t b1) {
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

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define HAS_WARP_GROUPS

extern __shared__ __align__(128) uint32_t shared_words[];

DEVICE void store_shared(int at, uint32_t value) { shared_words[at / 4] = value; }

// Waits for the whole block, and lets group_mma see what it has stored.
DEVICE void publish_shared() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
}

#define SUMS_8(i) "+f"(c[i]), "+f"(c[i + 1]), "+f"(c[i + 2]), "+f"(c[i + 3]), "+f"(c[i + 4]), "+f"(c[i + 5]), "+f"(c[i + 6]), "+f"(c[i + 7])
#define FACTORS "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(matrix)

// Starts C (16×N) += A (16×16) · B (16×N) in each of four consecutive warps, which must all call it.
// A, and every eight columns of C, are as for mma. B[k][n] is the half at shared byte
// b + 512·⌊n/8⌋ + 128·⌊k/8⌋ + 16·(n mod 8) + 2·(k mod 8).
template <int kSums>
DEVICE void group_mma(float (&c)[kSums], uint4 a, int b) {
  const uint32_t start = uint32_t(__cvta_generic_to_shared(shared_words)) + b;
  const uint64_t matrix = uint64_t(512 / 16) << 32 | uint32_t((128 / 16 << 16) + start / 16);
  if constexpr (kSums == 8) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9,%10,%11}, %12, 1, 1, 1, 0;"
                 : SUMS_8(0) : FACTORS);
  } else if constexpr (kSums == 16) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, "
                 "{%16,%17,%18,%19}, %20, 1, 1, 1, 0;"
                 : SUMS_8(0), SUMS_8(8) : FACTORS);
  } else if constexpr (kSums == 40) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n80k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,"
                 "%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39}, {%40,%41,%42,%43}, %44, 1, 1, 1, 0;"
                 : SUMS_8(0), SUMS_8(8), SUMS_8(16), SUMS_8(24), SUMS_8(32) : FACTORS);
  } else {
    static_assert(kSums == 32);
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
                 "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, 1, 1, 1, 0;"
                 : SUMS_8(0), SUMS_8(8), SUMS_8(16), SUMS_8(24) : FACTORS);
  }
}

// Keeps the compiler from moving any use of a register across this point.
DEVICE void pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
DEVICE void pin(uint4& v) { asm volatile("" : "+r"(v.x), "+r"(v.y), "+r"(v.z), "+r"(v.w)::"memory"); }

// These enclose a run of group_mma, during which nothing else may touch its registers.
DEVICE void begin_group() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void end_group() { asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory"); }
#endif

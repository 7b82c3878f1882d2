// The host's stand-ins for CUDA's built-ins and for ../kernels/ptx.h.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "memory.h"
#include "warp.h"

using std::max;
using std::min;
using Address = uint64_t;

struct alignas(8) uint2 { uint32_t x, y; };
struct alignas(8) float2 { float x, y; };
struct alignas(16) uint4 { uint32_t x, y, z, w; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(16) float4 { float x, y, z, w; };

struct Kernel {
  size_t argument_size;
  unsigned threads;
  void (*run)(const void* args);
};
inline std::map<std::string, Kernel> kernels;

#define DEVICE inline
#define UNROLL
#define KEEP_ROLLED
#define HAS_WARP_GROUPS
#define KERNEL(name, Args, threads, blocks)                                                                  \
  static void name(const Args& args);                                                                        \
  static const Kernel name##_entry =                                                                         \
      kernels[#name] = {sizeof(Args), threads, [](const void* a) { name(*static_cast<const Args*>(a)); }};   \
  static void name(const Args& args)

// The launch in progress on this host thread.
inline thread_local Memory* device_memory;
inline thread_local uint2 blockIdx, blockDim, gridDim;
#define threadIdx (uint2{uint32_t(32 * Warp::running->number + Warp::running->lane), 0})

inline float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }

template <class T>
T load(Address at) {
  T value{};
  Warp::running->check(at % sizeof(T) ? "misaligned load" : device_memory->read(at, &value, sizeof value));
  return value;
}

template <class T>
void store(Address at, T value) {
  Warp::running->check(at % sizeof(T) ? "misaligned store" : device_memory->write(at, &value, sizeof value));
}

inline void raise_to(Address at, uint32_t level) {
  uint32_t* word = device_memory->atomic(at);
  Warp::running->check(word ? nullptr : "bad atomic");
  *word = max(*word, level);
}

// IEEE 754 binary16, as _Float16 would give it from GCC 12 on.
inline const std::array<float, 1 << 16> half_values = [] {
  std::array<float, 1 << 16> values;
  for (int bits = 0; bits < 1 << 15; bits++) {
    const int exponent = bits >> 10, fraction = bits & 1023;
    const float finite = std::ldexp(float(fraction + (exponent ? 1024 : 0)), max(exponent, 1) - 25);
    values[bits] = exponent < 31 ? finite : fraction ? NAN : INFINITY;
    values[bits | 1 << 15] = -values[bits];
  }
  return values;
}();

inline uint32_t to_half(float value) {
  const uint32_t sign = std::signbit(value) << 15;
  if (!(std::fabs(value) < 65520)) return sign | (std::isnan(value) ? 0x7fff : 0x7c00);
  const int exponent = max(std::ilogb(value), -14);
  return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(std::fabs(value), 10 - exponent)));
}

inline uint32_t to_halves(float low, float high) { return to_half(low) | to_half(high) << 16; }
inline float2 from_halves(uint32_t pair) { return {half_values[pair & 0xffff], half_values[pair >> 16]}; }

inline float larger_magnitude(float magnitude, float value) {
  return std::isnan(magnitude) || std::isnan(value) ? NAN : max(magnitude, std::fabs(value));
}

inline void keep_if_greater(float value, float number, float& best, float& its_number) {
  if (value > best) best = value, its_number = number;
}

inline uint32_t larger_halves(uint32_t a, uint32_t b) {
  return to_halves(std::fmax(from_halves(a).x, from_halves(b).x), std::fmax(from_halves(a).y, from_halves(b).y));
}

template <class T>
struct Exchange {
  T value;
  int lane;
  T result;

  static void execute(void* const (&lanes)[32]) {
    for (void* lane : lanes) {
      Exchange& own = *static_cast<Exchange*>(lane);
      own.result = static_cast<Exchange*>(lanes[own.lane])->value;
    }
  }
};

template <class T>
T from_lane(T value, int lane) {
  Warp::running->check(lane < 0 || lane > 31 ? "no such lane" : nullptr);
  Exchange<T> operand{value, lane, {}};
  Warp::running->meet(Exchange<T>::execute, &operand);
  return operand.result;
}

// mma.m16n8k16 with the fragment layouts of NVIDIA's CUTLASS (cute/atom/mma_traits_sm80.hpp), where
// thread (t, g) = (lane mod 4, lane div 4) and value v map to an offset in a column-major matrix.
struct Product {
  float* c;
  uint32_t a[4], b[2];

  static void execute(void* const (&lanes)[32]) {
    float a[16 * 16], b[8 * 16], c[16 * 8] = {};  // M×K, N×K, M×N
    for (int lane = 0; lane < 32; lane++) {
      const Product& own = *static_cast<Product*>(lanes[lane]);
      const int t = lane % 4, g = lane / 4;
      for (int v = 0; v < 8; v++) a[32 * t + g + 16 * (v & 1) + 8 * (v >> 1 & 1) + 128 * (v >> 2)] = half(own.a, v);
      for (int v = 0; v < 4; v++) b[16 * t + g + 8 * (v & 1) + 64 * (v >> 1)] = half(own.b, v);
    }
    for (int n = 0; n < 8; n++) {
      for (int k = 0; k < 16; k++) {
        for (int m = 0; m < 16; m++) c[m + 16 * n] += a[m + 16 * k] * b[n + 8 * k];
      }
    }
    for (int lane = 0; lane < 32; lane++) {
      const int t = lane % 4, g = lane / 4;
      for (int v = 0; v < 4; v++) static_cast<Product*>(lanes[lane])->c[v] += c[32 * t + g + 16 * (v & 1) + 8 * (v >> 1)];
    }
  }
  static float half(const uint32_t* registers, int v) { return half_values[registers[v / 2] >> 16 * (v % 2) & 0xffff]; }
};

inline void mma(float* c, uint4 a, uint32_t b0, uint32_t b1) {
  Product operand{c, {a.x, a.y, a.z, a.w}, {b0, b1}};
  Warp::running->meet(Product::execute, &operand);
}

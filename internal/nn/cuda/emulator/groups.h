// The host's stand-ins for shared memory and for Hopper's warp groups.
#pragma once

#include "primitives.h"

// A block's shared memory. It starts as NaNs, and holds only what was stored before the last barrier.
struct Shared {
  std::vector<uint32_t> stored, published;

  void reset(size_t bytes) { stored.assign(bytes / 4, ~0u), published = stored; }
};
inline thread_local Shared shared;

inline void store_shared(int at, uint32_t value) {
  Warp::running->check(at % 4 || size_t(at) / 4 >= shared.stored.size() ? "bad store to shared memory" : nullptr);
  shared.stored[at / 4] = value;
}

inline void publish_shared() { Warp::running->meet(Warp::barrier, nullptr); }

// Each warp's rows of wgmma are mma with B from the layout of the PTX manual: K-major, no swizzle.
struct GroupProduct {
  float* c;
  uint4 a;
  int b, columns;

  static void execute(void* const (&lanes)[32]) {
    Warp::running->group_products++;
    for (int column = 0; column < static_cast<GroupProduct*>(lanes[0])->columns; column += 8) {
      Product products[32];
      void* operands[32];
      for (int lane = 0; lane < 32; lane++) {
        const GroupProduct& own = *static_cast<GroupProduct*>(lanes[lane]);
        const uint32_t* b = &shared.published[(own.b + 512 * (column / 8) + 16 * (lane / 4)) / 4 + lane % 4];
        products[lane] = {own.c + column / 2, {own.a.x, own.a.y, own.a.z, own.a.w}, {b[0], b[128 / 4]}};
        operands[lane] = &products[lane];
      }
      Product::execute(operands);
    }
  }
};

template <int kSums>
void group_mma(float (&c)[kSums], uint4 a, int b) {
  const size_t end = size_t(b) + 512 * (kSums / 4 - 1) + 256;
  Warp::running->check(b % 16 || end > 4 * shared.published.size() ? "bad matrix in shared memory" : nullptr);
  GroupProduct operand{c, a, b, 2 * kSums};
  Warp::running->meet(GroupProduct::execute, &operand);
}

template <class T>
void pin(T&) {}
inline void begin_group() {}
inline void end_group() {}

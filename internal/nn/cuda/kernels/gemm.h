// Matrix products on tensor cores, with pixels as rows and a slab of N output channels as columns.
//
// A warp has R matrices of 16 pixels. Its input goes from the L1 cache straight to registers: a lane's
// word of eight channels serves as its share of two products, and the weights are packed to match.
// Input r + t meets the weights of tap t in the sums of r, for KY taps.
#pragma once

#include "jobs.h"

constexpr int kFragment = 32 * 16;  // bytes of the weights of 32 input and 8 output channels

// Numbers the tiles that a warp takes. A launch stays on the card until all are done.
struct Turns {
  uint32_t tiles, number = (blockIdx.x * blockDim.x + threadIdx.x) / 32;

  // Four warps go on together, as a warp group must, so a number may lie beyond the last tile.
  DEVICE bool remain() const { return (number & ~3) < tiles; }
  DEVICE void advance() { number += gridDim.x * blockDim.x / 32; }
};

// Two lanes' words, of pixels eight rows of the matrix apart, as the A operands of two products.
DEVICE void interleave(uint4 a, uint4 b, uint4 (&operands)[2]) {
  operands[0] = {a.x, b.x, a.y, b.y}, operands[1] = {a.z, b.z, a.w, b.w};
}

// A multiplier adds one step to the sums, with the weights from a fragment on.

// Multiplies with mma, and reads the weights through the L1 cache.
struct ByWarps {
  Address weights;

  DEVICE ByWarps(Address first, int) : weights(first + 16 * lane()) {}

  template <int KY, int R, int kSums>
  DEVICE void add(float (&sums)[R][kSums], uint4 (&input)[R + KY - 1][2], int fragment) const {
    UNROLL for (int i = 0; i < KY * kSums / 4; i++) {
      const int tap = i / (kSums / 4), column = i % (kSums / 4);
      const uint4 w = load<uint4>(weights + Address(fragment) * kFragment + i * kFragment);
      UNROLL for (int r = 0; r < R; r++) mma(&sums[r][4 * column], input[r + tap][0], w.x, w.y);
      UNROLL for (int r = 0; r < R; r++) mma(&sums[r][4 * column], input[r + tap][1], w.z, w.w);
    }
  }
};

#ifdef HAS_WARP_GROUPS
// Multiplies with Hopper's wgmma, and keeps the weights in shared memory.
struct ByGroups {
  DEVICE ByGroups(Address first, int fragments) {
    constexpr int kAtOnce = 8;  // loads that wait together
    for (int next = threadIdx.x / 32 * kAtOnce; next < fragments; next += blockDim.x / 32 * kAtOnce) {
      uint4 words[kAtOnce];
      UNROLL for (int i = 0; i < kAtOnce; i++) words[i] = load<uint4>(first + min(next + i, fragments - 1) * kFragment + 16 * lane());
      UNROLL for (int i = 0; i < kAtOnce; i++) {
        const uint32_t pairs[] = {words[i].x, words[i].y, words[i].z, words[i].w};
        UNROLL for (int k = 0; k < 4; k++) store_shared(min(next + i, fragments - 1) * kFragment + 128 * k + 4 * lane(), pairs[k]);
      }
    }
    publish_shared();
  }

  template <int KY, int R, int kSums>
  DEVICE void add(float (&sums)[R][kSums], uint4 (&input)[R + KY - 1][2], int fragment) const {
    UNROLL for (auto& row : input) pin(row[0]), pin(row[1]);
    pin_all(sums);
    begin_group();
    UNROLL for (int i = 0; i < 2 * KY; i++) {
      const int tap = i / 2, product = i % 2, weights = (fragment + tap * kSums / 4) * kFragment + 256 * product;
      UNROLL for (int r = 0; r < R; r++) group_mma(sums[r], input[r + tap][product], weights);
    }
    end_group();
    pin_all(sums);
  }

  template <int R, int kSums>
  DEVICE static void pin_all(float (&sums)[R][kSums]) {
    UNROLL for (auto& row : sums) {
      UNROLL for (float& sum : row) pin(sum);
    }
  }
};
#endif

// Lane 4g + t has columns 2t and 2t + 1 of every eight; c counts them. Its pixel 2r + h lies in row r,
// 8h right of its first column.
template <int R, int kSums>
DEVICE float& sum_of(float (&sums)[R][kSums], int pixel, int c) {
  return sums[pixel / 2][4 * (c / 2) + 2 * (pixel % 2) + c % 2];
}

// What a convolution reads. A warp has 16 columns of R rows of the output. The rows lie a dilation
// apart, so that one row of input serves KY taps of the kernel.
#pragma once

#include "gemm.h"

struct Input {
  // The channels come from one plane, or from two in turn. x and y count from where output (0, 0) reads.
  Plane parts[2];
  // Each tap is four ints: the job's word that holds its plane, y offset, x offset, and group (half
  // planes) or channel (float planes). On tensor cores a step takes four taps, and else one.
  Address taps;
  Address weights;         // on tensor cores [slab][step][KY][N / 8] fragments
  int steps, first_steps;  // in all, and in the first part
  int stride_x, stride_y;
  int gap;           // between a warp's output rows
  int across, down;  // tiles of a plane
  int slabs;         // of a block
};

struct Tile {
  const Address* job;
  int x, y;  // the lane's first column, and the first row
};

// Warps that run together are neighbours along x, then along z, so that they find each other's input in the caches.
template <int R>
DEVICE Tile tile_of(const Input& in, const Jobs& jobs, uint32_t number) {
  const uint32_t rest = number / in.across, row = rest / jobs.count;
  return {jobs[rest % jobs.count], int(16 * (number % in.across)) + lane() / 4, int(row / in.gap * in.gap * R + row % in.gap)};
}

// Loads the input of one step after another, and starts again after the last.
template <int kRows>
struct Loader {
  const Input& in;
  int step = 0;
  int4 tap = tap_of(0);  // loaded a step early, as the loads of input wait for it
  uint4 left[kRows], right[kRows];

  DEVICE int4 tap_of(int step) const { return load<int4>(in.taps + 16 * (4 * step + (lane() & 3))); }

  DEVICE void fetch(const Tile& tile) {
    const Plane& src = in.parts[step >= in.first_steps];
    const Address plane = tile.job[tap.x];
    const uint32_t x = tile.x * in.stride_x + tap.z - src.x, y = tile.y * in.stride_y + tap.y - src.y;
    const uint32_t width = src.width, height = src.height, to_right = 8 * in.stride_x, to_next = in.gap * in.stride_y;
    const uint32_t row_bytes = 16 * to_next * width << src.shift;
    const Address first = plane + 16 * int64_t(src.word(int(y * width + x), tap.w)), second = first + (16 * to_right << src.shift);
    step = step + 1 < in.steps ? step + 1 : 0;
    tap = tap_of(step);

    const auto take = [&](int r, bool has_left, bool has_right) {
      left[r] = has_left ? load<uint4>(first + Address(r) * row_bytes) : uint4{};
      right[r] = has_right ? load<uint4>(second + Address(r) * row_bytes) : uint4{};
    };
    if (plane && max(x, x + to_right) < width && max(y, y + (kRows - 1) * to_next) < height) {
      UNROLL for (int r = 0; r < kRows; r++) take(r, true, true);
    } else {
      UNROLL for (int r = 0; r < kRows; r++) {
        const bool has_row = plane && y + r * to_next < height;
        take(r, has_row && x < width, has_row && x + to_right < width);
      }
    }
  }
};

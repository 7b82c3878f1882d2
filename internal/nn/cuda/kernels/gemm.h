// Convolution as an implicit matrix product on tensor cores: weights (channels × K) · input (K × pixels).
//
// A warp owns 16·M output channels of N rows of 8 pixels. Fragments go from the L1 cache straight to
// registers, 16 bytes a lane: the order of K is free, so a lane's word of eight input channels serves
// as its share of two products, and the weights are packed to match. Warps share nothing, so there
// is no shared memory and no barrier.
#pragma once

#include "plane.h"

struct Input {
  Plane src;  // the shape of all planes, with x and y counted from where output (0, 0) reads
  // Each tap is four ints: plane, y offset, x offset, and group (half planes) or channel (float planes).
  // On tensor cores a step takes four taps. A step that misses the plane follows the last.
  Address taps;
  Address weights;  // on tensor cores [slab of 64 channels][step][product][M][lane]
  int steps;
  int stride_x, stride_y;
  int row_gap;  // see Rows
  Address planes[kMaxPlanes];
};

// Counts rows in the order 0, gap, 2·gap, …, 1, 1 + gap, …. With the dilation as the gap, rows that
// follow each other read the same input rows, which then come from the cache.
struct Rows {
  int height, gap, phase, y;

  DEVICE Rows(int first, int height, int gap) : height(height), gap(gap) {
    const int run = height / gap, longer_runs = height % gap, rest = first - longer_runs * (run + 1);
    phase = rest < 0 ? first / (run + 1) : longer_runs + rest / run;
    y = phase + gap * (rest < 0 ? first % (run + 1) : rest % run);
  }
  // Returns `height` after the last row.
  DEVICE int next() {
    const int row = phase < gap ? y : height;
    y += gap;
    if (y >= height) y = ++phase;
    return row;
  }
};

DEVICE int lane() { return threadIdx.x & 31; }

// A warp's pixels: columns [x, x + 8) of the rows that Rows counts from `row`.
template <int N>
struct Tile {
  int x, row;

  DEVICE explicit Tile(int width) {
    const int warp = thread_index() >> 5, across = (width + 7) >> 3;
    x = 8 * (warp % across), row = N * (warp / across);
  }
};

// A lane's share of the operands of two products: 32 input channels deep.
template <int M, int N>
struct Step {
  uint4 weights[2][M], input[N];

  DEVICE void add_to(float (&sums)[N][M][4]) const {
    UNROLL for (int n = 0; n < N; n++) {
      UNROLL for (int m = 0; m < M; m++) mma(sums[n][m], weights[0][m], input[n].x, input[n].y);
    }
    UNROLL for (int n = 0; n < N; n++) {
      UNROLL for (int m = 0; m < M; m++) mma(sums[n][m], weights[1][m], input[n].z, input[n].w);
    }
  }
};

// Loads one step after another.
template <int M, int N>
struct Loader {
  static constexpr int kFragment = 32 * 16;  // bytes
  const Input& in;
  Address taps, weights;
  int4 tap;            // loaded a step early, as the loads of input wait for it
  int column, row[N];  // that a tap with no offset reads

  DEVICE Loader(const Input& in, int slab, int x, Rows rows)
      : in(in),
        taps(in.taps + 16 * (lane() & 3)),
        weights(in.weights + Address(slab) * in.steps * (2 * 4 * kFragment) + 16 * lane()),
        tap(load<int4>(taps)),
        column((x + (lane() >> 2)) * in.stride_x - in.src.x) {
    UNROLL for (int n = 0; n < N; n++) row[n] = rows.next() * in.stride_y - in.src.y;
  }

  DEVICE Step<M, N> next() {
    const Address plane = in.planes[tap.x];
    const int x = column + tap.z, dy = tap.y;
    const uint32_t height = plane && uint32_t(x) < uint32_t(in.src.width) ? in.src.height : 0;
    const uint32_t row_bytes = 16 * in.src.width << in.src.shift;
    const Address top = plane + 16 * int64_t(in.src.word(x, tap.w));
    tap = load<int4>(taps += 64);

    Step<M, N> step{};
    UNROLL for (int n = 0; n < N; n++) {
      const uint32_t y = row[n] + dy;
      if (y < height) step.input[n] = load<uint4>(top + Address(y) * row_bytes);
    }
    UNROLL for (int i = 0; i < 2 * M; i++) step.weights[i / M][i % M] = load<uint4>(weights + i * kFragment);
    weights += 2 * M * kFragment;
    return step;
  }
};

// Adds a slab's products to sums. Lane 4g + t has in sums[n][m][2h + e] channel 2M·g + 2m + h of the
// slab, at column x + 2t + e of the n-th row.
//
// While one warp waits for its loads, others multiply. Loading further ahead would gain nothing: ptxas
// puts all loads that outlive a turn of the loop on one scoreboard, so the next turn waits for them all.
template <int M, int N>
DEVICE void multiply(const Input& in, int slab, int x, Rows rows, float (&sums)[N][M][4]) {
  Loader<M, N> loader(in, slab, x, rows);
  int left = in.steps;
  if constexpr (M + N > 6) {
    // In this order the compiler refills each register while the last products still run.
    Step<M, N> step = loader.next();
    KEEP_ROLLED while (--left > 0) {
      step.add_to(sums);
      step = loader.next();
    }
    step.add_to(sums);
  } else {
    // Small tiles are chosen when warps are few, and have the registers to wait once for three steps.
    KEEP_ROLLED for (; left >= 3; left -= 3) {
      const Step<M, N> steps[] = {loader.next(), loader.next(), loader.next()};
      UNROLL for (const auto& step : steps) step.add_to(sums);
    }
    KEEP_ROLLED for (; left > 0; left--) loader.next().add_to(sums);
  }
}

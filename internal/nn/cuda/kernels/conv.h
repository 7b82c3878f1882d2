#pragma once

#include "epilogue.h"
#include "gemm.h"

struct ConvArgs {
  Output out;
  Input in;
};

// Computes slab blockIdx.y of the channels. A last slab that is at most half full takes a narrower product.
template <int M, int N>
DEVICE void convolve(const ConvArgs& args) {
  const Plane& dst = args.out.dst;
  const int slab = blockIdx.y;
  if constexpr (M > 1) {
    if (dst.channels - 64 * slab <= 8 * M) return convolve<M / 2, N>(args);
  }
  const Tile<N> tile(dst.width);
  if (tile.row >= dst.height) return;
  Rows rows(tile.row, dst.height, args.in.row_gap);
  float sums[N][M][4] = {};
  multiply(args.in, slab, tile.x, rows, sums);

  Result<2 * M> results[2 * N];
  UNROLL for (int n = 0; n < N; n++) {
    const int y = rows.next();
    UNROLL for (int e = 0; e < 2; e++) {
      Result<2 * M>& r = results[2 * n + e];
      r.x = tile.x + 2 * (lane() & 3) + e, r.y = y;
      UNROLL for (int c = 0; c < 2 * M; c++) r.values[c] = sums[n][c / 2][2 * (c % 2) + e];
    }
  }
  const int channel = 64 * slab + 2 * M * (lane() >> 2);
  // A float plane has too few channels to come to the wider kernels.
  M > 1 ? finish_as<false>(args.out, channel, results) : finish(args.out, channel, results);
}

// conv_CxR gives each warp up to C channels of R rows.
KERNEL(conv_64x8, ConvArgs, 2) { convolve<4, 8>(args); }
KERNEL(conv_64x4, ConvArgs, 3) { convolve<4, 4>(args); }
KERNEL(conv_64x2, ConvArgs, 2) { convolve<4, 2>(args); }
KERNEL(conv_32x8, ConvArgs, 3) { convolve<2, 8>(args); }
KERNEL(conv_32x4, ConvArgs, 3) { convolve<2, 4>(args); }
KERNEL(conv_32x2, ConvArgs, 4) { convolve<2, 2>(args); }
KERNEL(conv_16x8, ConvArgs, 4) { convolve<1, 8>(args); }
KERNEL(conv_16x4, ConvArgs, 4) { convolve<1, 4>(args); }
KERNEL(conv_16x2, ConvArgs, 4) { convolve<1, 2>(args); }

// Convolves float planes in single precision, one tap a step, with weights [slab][tap][16 channels].
// A thread has a slab of four rows of one column.
KERNEL(conv_float, ConvArgs, 4) {
  constexpr int kRows = 4;
  const Input& in = args.in;
  const Plane& dst = args.out.dst;
  const int x = thread_index() % dst.width, top = kRows * (thread_index() / dst.width);
  if (top >= dst.height) return;

  Result<8> sums[2][kRows] = {};
  Plane src = in.src;
  Address weights = in.weights + 64 * Address(blockIdx.y) * in.steps;
  for (int step = 0; step < in.steps; step++, weights += 64) {
    const int4 tap = load<int4>(in.taps + 16 * step);
    src.data = in.planes[tap.x];
    const int column = x * in.stride_x + tap.z - src.x;
    const uint32_t height = src.data && uint32_t(column) < uint32_t(src.width) ? src.height : 0;
    float values[kRows];
    UNROLL for (int r = 0; r < kRows; r++) {
      const int row = (top + r) * in.stride_y + tap.y - src.y;
      values[r] = uint32_t(row) < height ? load<float>(src.float_at(row * src.width + column, tap.w)) : 0.0f;
    }
    UNROLL for (int q = 0; q < 4; q++) {
      const float4 w = load<float4>(weights + 16 * q);
      UNROLL for (int r = 0; r < kRows; r++) {
        float* sum = &sums[q / 2][r].values[4 * (q % 2)];
        sum[0] += w.x * values[r], sum[1] += w.y * values[r], sum[2] += w.z * values[r], sum[3] += w.w * values[r];
      }
    }
  }
  UNROLL for (int group = 0; group < 2; group++) {
    UNROLL for (int r = 0; r < kRows; r++) sums[group][r].x = x, sums[group][r].y = top + r;
    finish(args.out, 16 * blockIdx.y + 8 * group, sums[group]);
  }
}

// Convolution of half planes, as a matrix product.
#pragma once

#include "epilogue.h"
#include "input.h"

struct ConvArgs {
  Output out;
  Input in;
  int64_t first;  // channel of slab 0
  Jobs jobs;      // output, residual, and each part of each z tap
};

// Stores 4·C channels from column 4·run of a slab. They are in such an order that each lane has C in a row.
template <int C, int R, int kSums>
DEVICE void finish_run(const ConvArgs& args, const Tile& tile, int first, int run, float (&sums)[R][kSums], Peak& peak) {
  Results<R, 2, C> results{tile.x, tile.y, args.in.gap, first + 4 * run + C * (lane() & 3)};
  UNROLL for (int i = 0; i < 2 * R * C; i++) results.values[i / C][i % C] = sum_of(sums, i / C, run + i % C);
  // A float plane has too few channels to come to the wider kernels.
  kSums > 8 ? results.template finish_as<false>(args.out, tile.job, peak) : results.finish(args.out, tile.job, peak);
}

// A warp's next input loads while it multiplies or stores.
template <class Multiplier, int N, int R, int KY>
DEVICE void convolve(const ConvArgs& args) {
  constexpr int kRows = R + KY - 1, kStep = KY * N / 8;
  const Input& in = args.in;
  const int fragments = in.slabs * in.steps * kStep;
  Turns turns{uint32_t(in.across * in.down * args.jobs.count)};
  Tile ahead = tile_of<R>(in, args.jobs, turns.number);
  Loader<kRows> loader{in};
  loader.fetch(ahead);
  const Multiplier multiplier(in.weights + Address(blockIdx.y) * fragments * kFragment, fragments);
  Peak peak;
  while (turns.remain()) {
    const Tile tile = ahead;
    turns.advance();
    KEEP_ROLLED for (int slab = 0, fragment = 0; slab < in.slabs; slab++) {
      float sums[R][N / 2] = {};
      KEEP_ROLLED for (int step = 0; step < in.steps; step++, fragment += kStep) {
        uint4 input[kRows][2];
        UNROLL for (int r = 0; r < kRows; r++) interleave(loader.left[r], loader.right[r], input[r]);
        if (fragment + kStep == fragments) ahead = tile_of<R>(in, args.jobs, turns.number);
        loader.fetch(ahead);
        multiplier.template add<KY>(sums, input, fragment);
      }
      const int first = args.first + N * (blockIdx.y * in.slabs + slab);
      UNROLL for (int run = 0; run + 8 <= N / 4; run += 8) finish_run<8>(args, tile, first, run, sums, peak);
      if constexpr (N % 32 != 0) finish_run<4>(args, tile, first, N / 4 - 4, sums, peak);
    }
  }
  peak.report(args.out.gauge);
}

// conv_NxR_KY gives each warp N channels of R rows. tiling.go has the same list.
KERNEL(conv_64x3_3, ConvArgs, 128, 2) { convolve<ByWarps, 64, 3, 3>(args); }
KERNEL(conv_64x2_1, ConvArgs, 128, 3) { convolve<ByWarps, 64, 2, 1>(args); }
KERNEL(conv_32x4_3, ConvArgs, 128, 2) { convolve<ByWarps, 32, 4, 3>(args); }
KERNEL(conv_32x4_1, ConvArgs, 128, 3) { convolve<ByWarps, 32, 4, 1>(args); }
KERNEL(conv_16x4_3, ConvArgs, 128, 3) { convolve<ByWarps, 16, 4, 3>(args); }
KERNEL(conv_16x4_1, ConvArgs, 128, 4) { convolve<ByWarps, 16, 4, 1>(args); }
#ifdef HAS_WARP_GROUPS
KERNEL(group_conv_80x3_4, ConvArgs, 256, 1) { convolve<ByGroups, 80, 3, 4>(args); }
KERNEL(group_conv_64x3_4, ConvArgs, 256, 1) { convolve<ByGroups, 64, 3, 4>(args); }
KERNEL(group_conv_64x4_3, ConvArgs, 256, 1) { convolve<ByGroups, 64, 4, 3>(args); }
KERNEL(group_conv_64x4_1, ConvArgs, 256, 1) { convolve<ByGroups, 64, 4, 1>(args); }
KERNEL(group_conv_32x3_3, ConvArgs, 384, 1) { convolve<ByGroups, 32, 3, 3>(args); }
KERNEL(group_conv_32x4_1, ConvArgs, 384, 1) { convolve<ByGroups, 32, 4, 1>(args); }
KERNEL(group_conv_16x8_3, ConvArgs, 256, 1) { convolve<ByGroups, 16, 8, 3>(args); }
KERNEL(group_conv_16x4_1, ConvArgs, 512, 1) { convolve<ByGroups, 16, 4, 1>(args); }
#endif

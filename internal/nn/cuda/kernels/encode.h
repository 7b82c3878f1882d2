// Nearest-centroid search. Codes are written one byte a pixel, row by row.
#pragma once

#include "epilogue.h"
#include "gemm.h"

constexpr int kMaxLinks = 2;

// A 1×1 convolution of at most 32 channels, which the search does in its registers first.
struct Link {
  Address terms, gauge;  // as in Output
};

struct EncodeArgs {
  Plane src;
  Address weights;  // of each link, and then of a 1×1 convolution whose channels are the centroids
  Address offsets;  // a float for each; the nearest has the greatest offset + product
  int count;        // of centroids; on tensor cores a multiple of 64
  int steps;        // a multiple of S
  Link links[kMaxLinks];
  int64_t link_count;
  Jobs jobs;  // codes and source
};

struct Choice {
  float score = -INFINITY, code = 0;

  // Codes must come in rising order.
  DEVICE void offer(float other_score, float other_code) { keep_if_greater(other_score, other_code, score, code); }
  // Agrees with the three other lanes that hold the same pixel.
  DEVICE void settle() {
    UNROLL for (int mask = 1; mask < 4; mask *= 2) {
      const float other_score = from_lane(score, lane() ^ mask), other_code = from_lane(code, lane() ^ mask);
      if (other_score > score || (other_score == score && other_code < code)) score = other_score, code = other_code;
    }
  }
};

template <class Multiplier, int R>
DEVICE void follow(const Link& link, const Multiplier& multiplier, int fragment, uint4 (&input)[R][2], Peak& peak) {
  const Terms<8> terms(link.terms, 8 * (lane() & 3));
  float sums[R][16] = {};
  multiplier.template add<1>(sums, input, fragment);
  uint4 words[2 * R];
  UNROLL for (int pixel = 0; pixel < 2 * R; pixel++) {
    float values[8];
    UNROLL for (int c = 0; c < 8; c++) values[c] = sum_of(sums, pixel, c);
    terms.scale(values), terms.bend(values);
    UNROLL for (float value : values) peak.note(value);
    words[pixel] = to_word(values);
  }
  UNROLL for (int r = 0; r < R; r++) interleave(words[2 * r], words[2 * r + 1], input[r]);
}

// A warp takes 16·R pixels in a row, S steps at a time; one of R and S is 1. Where those are all the
// steps, the features stay in registers for every slab. Only a single step may have links.
template <class Multiplier, int R, int S>
DEVICE void search(const EncodeArgs& args) {
  constexpr int N = 64;
  static_assert(R <= 2);
  const Plane& src = args.src;
  const int pixels = src.width * src.height, own = 8 * (lane() & 3);
  const uint32_t tiles = (pixels + 16 * R - 1) / (16 * R);
  const Multiplier multiplier(args.weights, 4 * args.link_count + args.steps * args.count / 8);
  Peak peaks[kMaxLinks];
  for (Turns turns{tiles * args.jobs.count}; turns.remain(); turns.advance()) {
    const uint32_t job = min(turns.number / tiles, uint32_t(args.jobs.count - 1));
    const int first = 16 * R * (turns.number - job * tiles) + lane() / 4;
    const Plane features = src.at(args.jobs[job][1]);
    uint4 input[R * S][2];
    const auto fetch = [&](int step) {
      uint4 words[R * S][2];
      UNROLL for (int i = 0; i < 2 * R * S; i++) {
        // What lies beyond the pixels is not stored, and what lies beyond the channels has no weight.
        const int pixel = min(first + 8 * (i % (2 * R)), pixels - 1), channel = min(32 * (step + i / (2 * R)) + own, (src.channels - 1) & ~7);
        words[i / 2][i % 2] = load<uint4>(features.half_at(pixel, channel));
      }
      UNROLL for (int i = 0; i < R * S; i++) interleave(words[i][0], words[i][1], input[i]);
    };
    if (args.steps == S) fetch(0);
    if constexpr (S == 1) {
      UNROLL for (int i = 0; i < kMaxLinks; i++) {
        if (i < args.link_count) follow(args.links[i], multiplier, 4 * i, input, peaks[i]);
      }
    }

    Choice best[2 * R];
    KEEP_ROLLED for (int slab = 0, fragment = 4 * args.link_count; slab < args.count; slab += N) {
      // The lane's codes are in the order of its channels in a convolution.
      float sums[R][N / 2];
      UNROLL for (int c = 0; c < N / 4; c += 4) {
        const float4 four = load<float4>(args.offsets + 4 * (slab + own + 32 * (c / 8) + c % 8));
        const float offsets[] = {four.x, four.y, four.z, four.w};
        UNROLL for (int i = 0; i < 8 * R; i++) sum_of(sums, i / 4, c + i % 4) = offsets[i % 4];
      }
      KEEP_ROLLED for (int step = 0; step < args.steps; step += S, fragment += S * N / 8) {
        if (args.steps > S) fetch(step);
        multiplier.template add<S>(sums, input, fragment);
      }
      UNROLL for (int pixel = 0; pixel < 2 * R; pixel++) {
        Choice in_slab{sum_of(sums, pixel, 0)};
        UNROLL for (int c = 1; c < N / 4; c++) in_slab.offer(sum_of(sums, pixel, c), 32 * (c / 8) + c % 8);
        best[pixel].offer(in_slab.score, float(slab + own) + in_slab.code);
      }
    }
    // Each of a pixel's four lanes stores another of their codes.
    const int stored = lane() & 3;
    float code = 0;
    UNROLL for (int pixel = 0; pixel < 2 * R; pixel++) {
      best[pixel].settle();
      if (pixel == stored) code = best[pixel].code;
    }
    if (stored < 2 * R && first + 8 * stored < pixels) store(args.jobs[job][0] + first + 8 * stored, uint8_t(code));
  }
  UNROLL for (int i = 0; i < kMaxLinks; i++) peaks[i].report(args.links[i].gauge);
}

// encode_64xR_S; tiling.go has the same list.
KERNEL(encode_64x2_1, EncodeArgs, 128, 3) { search<ByWarps, 2, 1>(args); }
#ifdef HAS_WARP_GROUPS
KERNEL(group_encode_64x2_1, EncodeArgs, 512, 1) { search<ByGroups, 2, 1>(args); }
KERNEL(group_encode_64x1_4, EncodeArgs, 512, 1) { search<ByGroups, 1, 4>(args); }
KERNEL(group_encode_64x1_7, EncodeArgs, 512, 1) { search<ByGroups, 1, 7>(args); }
KERNEL(group_encode_64x1_8, EncodeArgs, 384, 1) { search<ByGroups, 1, 8>(args); }
#endif

// Searches for a float plane by plain differences. The weights are the centroids, four floats each.
KERNEL(encode_float, EncodeArgs, kThreads, 4) {
  const Task task(args.jobs);
  const Plane src = args.src.at(task.job[1]);
  if (task.index >= src.width * src.height) return;
  float f[4];
  read_as<true>(src, task.index, 0, f);
  Choice best;
  for (int code = 0; code < args.count; code++) {
    const float4 c = load<float4>(args.weights + 16 * code);
    const float x = f[0] - c.x, y = f[1] - c.y, z = f[2] - c.z, w = f[3] - c.w;
    best.offer(-(x * x + y * y + z * z + w * w), code);
  }
  store(task.job[0] + task.index, uint8_t(best.code));
}

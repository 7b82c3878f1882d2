#pragma once

#include "jobs.h"

struct WindowArgs {
  Plane dst, src;
  // The same number of taps for each column, and for each row. A tap is a coordinate from the corner of
  // src and a float weight. Those that fill a list up repeat its first, and weigh nothing.
  Address columns, rows;
  int column_taps, row_taps;
  Address gauge;
  Jobs jobs;  // output, then each source and its weight
};

// Eight channels of a weighted sum.
template <bool kFloat>
struct Sum {
  float values[8] = {};

  DEVICE void take(const Plane& src, int pixel, int channel, float weight) {
    float others[8];
    read_as<kFloat>(src, pixel, channel, others);
    UNROLL for (int c = 0; c < 8; c++) values[c] += weight * others[c];
  }
  DEVICE void give(const Plane& dst, int pixel, int channel, bool, Peak& peak) const { write_as<kFloat>(dst, pixel, channel, values, peak); }
};

struct FloatMaximum {
  float values[kMaxFloats] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};

  DEVICE void take(const Plane& src, int pixel, int channel, float) {
    float others[kMaxFloats];
    read_as<true>(src, pixel, channel, others);
    UNROLL for (int c = 0; c < kMaxFloats; c++) values[c] = fmaxf(values[c], others[c]);
  }
  DEVICE void give(const Plane& dst, int pixel, int channel, bool has_taps, Peak& peak) {
    UNROLL for (float& value : values) value = has_taps ? value : 0.0f;
    write_as<true>(dst, pixel, channel, values, peak);
  }
};

// It is one of its inputs, so it needs no rounding and no gauge.
struct HalfMaximum {
  static constexpr uint32_t kLowest = 0xfc00fc00;
  uint4 word{kLowest, kLowest, kLowest, kLowest};

  DEVICE void take(const Plane& src, int pixel, int channel, float) {
    const uint4 w = load<uint4>(src.half_at(pixel, channel));
    word = {larger_halves(word.x, w.x), larger_halves(word.y, w.y), larger_halves(word.z, w.z), larger_halves(word.w, w.w)};
  }
  DEVICE void give(const Plane& dst, int pixel, int channel, bool has_taps, Peak&) const {
    store(dst.half_at(pixel, channel), has_taps ? word : uint4{});
  }
};

// Takes Z×T×T taps at a time for R rows, so that all their loads wait together.
template <class Total, int Z, int T, int R>
DEVICE void window(const WindowArgs& args) {
  const Plane& dst = args.dst;
  const Strip<R> strip(args.jobs, dst);
  if (!strip.inside(dst)) return;
  Total results[R];
  bool has_taps[R] = {};
  KEEP_ROLLED for (int j = 0; j < args.row_taps; j += T) {
    KEEP_ROLLED for (int i = 0; i < args.column_taps; i += T) {
      uint2 xs[T], ys[R][T];
      UNROLL for (int t = 0; t < T; t++) {
        xs[t] = load<uint2>(args.columns + 8 * (strip.x * args.column_taps + i + t));
        UNROLL for (int r = 0; r < R; r++) ys[r][t] = load<uint2>(args.rows + 8 * (min(strip.y + r, dst.height - 1) * args.row_taps + j + t));
      }
      UNROLL for (int r = 0; r < R; r++) has_taps[r] |= xs[0].y && ys[r][0].y && args.jobs.words > 1;
      KEEP_ROLLED for (int word = 1; word < args.jobs.words; word += 2 * Z) {
        UNROLL for (int n = 0; n < Z * R * T * T; n++) {
          const int r = n / (T * T) % R, source = word + 2 * (n / (R * T * T));
          const uint2 x = xs[n % T], y = ys[r][n / T % T];
          const float weight = __uint_as_float(strip.job[source + 1]) * __uint_as_float(y.y) * __uint_as_float(x.y);
          results[r].take(args.src.at(strip.job[source]), y.x * args.src.width + x.x, strip.channel, weight);
        }
      }
    }
  }

  Peak peak;
  UNROLL for (int r = 0; r < R; r++) {
    if (strip.y + r < dst.height) results[r].give(dst.at(strip.job[0]), (strip.y + r) * dst.width + strip.x, strip.channel, has_taps[r], peak);
  }
  peak.report(args.gauge);
}

template <int Z, int T, int R>
DEVICE void sum_window(const WindowArgs& args) {
  args.dst.is_float ? window<Sum<true>, Z, T, R>(args) : window<Sum<false>, Z, T, R>(args);
}

// sum_ZxT and max_ZxT; window.go has their rows.
KERNEL(sum_1x1, WindowArgs, kThreads, 6) { sum_window<1, 1, 4>(args); }
KERNEL(sum_3x1, WindowArgs, kThreads, 4) { sum_window<3, 1, 4>(args); }
KERNEL(sum_1x2, WindowArgs, kThreads, 6) { sum_window<1, 2, 2>(args); }
KERNEL(max_1x2, WindowArgs, kThreads, 4) { args.dst.is_float ? window<FloatMaximum, 1, 2, 4>(args) : window<HalfMaximum, 1, 2, 4>(args); }

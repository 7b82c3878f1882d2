// The end of a convolution or a pointwise op: prelu(scale · value + shift + residual), stored.
#pragma once

#include "plane.h"

struct Output {
  Plane dst, residual;
  Address terms;  // scale, shift, slope and a spare float for each channel; zeros up to a multiple of 64
  Address gauge;
};

// N channels of one pixel. x and y count from the corner of dst, and may lie beyond its far edges.
template <int N>
struct Result {
  int x, y;
  float values[N];
};

template <bool kFloat, int P, int N>
DEVICE void finish_as(const Output& out, int channel, Result<N> (&results)[P]) {
  const Plane& dst = out.dst;
  if (channel >= dst.padded_channels()) return;
  float slopes[N];
  UNROLL for (int c = 0; c < N; c++) {
    const float4 terms = load<float4>(out.terms + 16 * (channel + c));
    slopes[c] = terms.z;
    UNROLL for (auto& r : results) r.values[c] = r.values[c] * terms.x + terms.y;
  }
  if (out.residual.data) {
    // Clamped and not skipped: with no branch between them, the loads wait together.
    UNROLL for (auto& r : results) {
      const int pixel = out.residual.pixel(dst.x + min(r.x, dst.width - 1), dst.y + min(r.y, dst.height - 1));
      float residual[N];
      kFloat ? read_floats(out.residual, pixel, channel, residual) : read_halves(out.residual, pixel, channel, residual);
      UNROLL for (int c = 0; c < N; c++) r.values[c] += residual[c];
    }
  }
  Peak peak;
  UNROLL for (auto& r : results) {
    if (r.x >= dst.width || r.y >= dst.height) continue;
    UNROLL for (int c = 0; c < N; c++) r.values[c] *= r.values[c] < 0 ? slopes[c] : 1.0f;
    const int pixel = r.y * dst.width + r.x;
    kFloat ? write_floats(dst, pixel, channel, r.values) : write_halves(dst, pixel, channel, r.values, peak);
  }
  peak.report(out.gauge);
}

template <int P, int N>
DEVICE void finish(const Output& out, int channel, Result<N> (&results)[P]) {
  out.dst.is_float ? finish_as<true>(out, channel, results) : finish_as<false>(out, channel, results);
}

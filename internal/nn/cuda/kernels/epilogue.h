// The end of a convolution or a pointwise op: prelu(scale · value + shift + residual), stored.
//
// With a = (1 + slope) / 2 and u = a·x, prelu(x) = u + k·|u| for a constant k. That is one multiply-add,
// and a goes into the scale and the shift.
#pragma once

#include "plane.h"

struct Output {
  Plane dst, residual;
  Address terms;  // a·scale, a·shift, k and a for each channel; zeros up to a multiple of 32
  Address gauge;
};

template <int N>
struct Terms {
  float4 of[N];

  DEVICE Terms(Address terms, int channel) {
    UNROLL for (int c = 0; c < N; c++) of[c] = load<float4>(terms + 16 * (channel + c));
  }
  DEVICE void scale(float (&values)[N]) const {
    UNROLL for (int c = 0; c < N; c++) values[c] = values[c] * of[c].x + of[c].y;
  }
  DEVICE void bend(float (&values)[N]) const {
    UNROLL for (int c = 0; c < N; c++) values[c] += of[c].z * fabsf(values[c]);
  }
};

// A thread's results: N channels of R rows that lie a gap apart, in P columns that lie eight apart.
template <int R, int P, int N>
struct Results {
  int x, y, gap, channel;  // x and y count from the corner of dst, and may lie beyond its far edges
  float values[R * P][N];

  // Finds pixel i = P·row + column in a plane that contains dst.
  template <bool kFloat>
  struct Place {
    Address first;
    uint32_t pixel_bytes, row_bytes;

    DEVICE Place(const Results& r, const Plane& dst, const Plane& p)
        : first(p.address<kFloat>(p.pixel(dst.x + r.x, dst.y + r.y), r.channel)),
          pixel_bytes(kFloat ? 4 * p.channels : 16 << p.shift),
          row_bytes(r.gap * p.width * pixel_bytes) {}
    DEVICE Address operator[](int i) const { return first + i % P * 8 * pixel_bytes + Address(i / P) * row_bytes; }
  };

  DEVICE bool has(const Plane& dst, int i) const { return x + i % P * 8 < dst.width && y + i / P * gap < dst.height; }

  // A job's first two words are its output and its residual.
  template <bool kFloat>
  DEVICE void finish_as(const Output& out, const Address* job, Peak& peak) {
    const Plane& dst = out.dst;
    if (channel >= dst.padded_channels()) return;
    const Terms<N> terms(out.terms, channel);
    UNROLL for (auto& pixel : values) terms.scale(pixel);
    if (job[1]) {
      const Place<kFloat> place(*this, dst, out.residual.at(job[1]));
      Packed<kFloat, N> residuals[R * P] = {};
      UNROLL for (int i = 0; i < R * P; i++) {
        if (has(dst, i)) residuals[i].read(place[i], dst.channels - channel);
      }
      UNROLL for (int i = 0; i < R * P * N; i++) values[i / N][i % N] += terms.of[i % N].w * residuals[i / N][i % N];
    }
    const Place<kFloat> place(*this, dst, dst.at(job[0]));
    UNROLL for (int i = 0; i < R * P; i++) {
      terms.bend(values[i]);
      if (has(dst, i)) Packed<kFloat, N>::write(place[i], dst.channels - channel, values[i], peak);
    }
  }

  DEVICE void finish(const Output& out, const Address* job, Peak& peak) {
    out.dst.is_float ? finish_as<true>(out, job, peak) : finish_as<false>(out, job, peak);
  }
};

// Convolution of float planes, in single precision.
#pragma once

#include "conv.h"

// A step takes KY taps of neighbouring rows. The weights are [step][KY][padded channel].
template <int KY>
DEVICE void convolve_floats(const ConvArgs& args) {
  constexpr int kRows = 8, kInputs = kRows + KY - 1;
  const Input& in = args.in;
  const Plane& src = in.parts[0];
  const Strip<kRows> strip(args.jobs, args.out.dst);
  if (!strip.inside(args.out.dst)) return;

  Results<kRows, 1, 8> sums{strip.x, strip.y, 1, strip.channel, {}};
  const uint32_t width = src.width, height = src.height, row_bytes = 4 * in.stride_y * width * src.channels;
  Address weights = in.weights + 4 * strip.channel;
  KEEP_ROLLED for (int step = 0; step < in.steps; step++) {
    const int4 tap = load<int4>(in.taps + 16 * step);
    const uint32_t x = strip.x * in.stride_x + tap.z - src.x, y = strip.y * in.stride_y + tap.y - src.y;
    const Address plane = strip.job[tap.x], first = plane + 4 * int64_t(int(y * width + x) * src.channels + tap.w);
    float values[kInputs];
    if (plane && x < width && max(y, y + (kInputs - 1) * in.stride_y) < height) {
      UNROLL for (int r = 0; r < kInputs; r++) values[r] = load<float>(first + Address(r) * row_bytes);
    } else {
      UNROLL for (int r = 0; r < kInputs; r++) {
        values[r] = plane && x < width && y + r * in.stride_y < height ? load<float>(first + Address(r) * row_bytes) : 0.0f;
      }
    }
    UNROLL for (int t = 0; t < KY; t++, weights += 4 * args.out.dst.padded_channels()) {
      const float4 low = load<float4>(weights), high = load<float4>(weights + 16);
      const float w[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
      UNROLL for (int i = 0; i < 8 * kRows; i++) sums.values[i / 8][i % 8] += w[i % 8] * values[i / 8 + t];
    }
  }
  Peak peak;
  sums.finish(args.out, strip.job, peak);
  peak.report(args.out.gauge);
}

KERNEL(conv_float_1, ConvArgs, kThreads, 4) { convolve_floats<1>(args); }
KERNEL(conv_float_3, ConvArgs, kThreads, 4) { convolve_floats<3>(args); }
KERNEL(conv_float_5, ConvArgs, kThreads, 4) { convolve_floats<5>(args); }
KERNEL(conv_float_7, ConvArgs, kThreads, 4) { convolve_floats<7>(args); }

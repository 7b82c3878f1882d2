// The ops that are not linear between kinks.
#pragma once

#include "plane.h"

constexpr int kCurveReach = 16, kCurvePieces = 32, kCurveTerms = 8;  // as in nn.Curve

struct CurveArgs {
  Plane dst, src, gate;
  Address table, gauge;  // the table is an nn.Curve
};

KERNEL(curve, CurveArgs, 4) {
  const Plane& dst = args.dst;
  const Group group(dst);
  if (!group.inside(dst)) return;
  const int x = dst.x + group.pixel % dst.width, y = dst.y + group.pixel / dst.width;
  float values[8], gate[8];
  read(args.src, args.src.pixel(x, y), group.channel, values);
  if (args.gate.data) read(args.gate, args.gate.pixel(x, y), group.channel, gate);
  constexpr int kRow = 4 * kCurvePieces;
  const float2 limits = load<float2>(args.table + kRow * (kCurveTerms + 1));
  UNROLL for (int c = 0; c < 8; c++) {
    const Address piece = args.table + 4 * (int(floorf(fminf(fmaxf(values[c], -kCurveReach), kCurveReach - 1))) + kCurveReach);
    const float t = values[c] - load<float>(piece + kRow * kCurveTerms);
    float f = 0;
    UNROLL for (int k = kCurveTerms - 1; k >= 0; k--) f = f * t + load<float>(piece + kRow * k);
    f = f < limits.x ? limits.x : f > limits.y ? limits.y : f;
    values[c] = group.channel + c >= dst.channels ? 0.0f : args.gate.data ? f * gate[c] : f;
  }
  Peak peak;
  write(dst, group.pixel, group.channel, values, peak);
  peak.report(args.gauge);
}

struct SoftmaxArgs {
  Plane dst, src;
  Address gauge;
  int64_t is_log;
};

// A thread takes all channels of one pixel.
KERNEL(softmax, SoftmaxArgs, 4) {
  const Plane& dst = args.dst;
  const int pixel = thread_index();
  if (pixel >= dst.width * dst.height) return;
  const int from = args.src.pixel(dst.x + pixel % dst.width, dst.y + pixel / dst.width);
  float values[8], largest = -3.4e38f, sum = 0;
  for (int channel = 0; channel < dst.channels; channel += 8) {
    read(args.src, from, channel, values);
    UNROLL for (int c = 0; c < 8; c++) {
      if (channel + c >= dst.channels) continue;
      const float next = fmaxf(largest, values[c]);
      sum = sum * expf(largest - next) + expf(values[c] - next), largest = next;
    }
  }
  Peak peak;
  for (int channel = 0; channel < dst.channels; channel += 8) {
    read(args.src, from, channel, values);
    UNROLL for (int c = 0; c < 8; c++) {
      const float below = values[c] - largest;
      values[c] = channel + c >= dst.channels ? 0.0f : args.is_log ? below - logf(sum) : expf(below) / sum;
    }
    write(dst, pixel, channel, values, peak);
  }
  peak.report(args.gauge);
}

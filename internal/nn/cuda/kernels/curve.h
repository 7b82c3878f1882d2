// The ops that are not linear between kinks.
#pragma once

#include "jobs.h"

constexpr int kCurveReach = 16, kCurvePieces = 32, kCurveTerms = 8;  // as in nn.Curve

struct CurveArgs {
  Plane dst, src, gate;
  Address table, gauge;  // the table is an nn.Curve
  Jobs jobs;             // output, gate and source
};

// Each lane holds one piece of the curve, and hands its terms to the lanes that need them.
KERNEL(curve, CurveArgs, kThreads, 5) {
  constexpr int kRows = 4, kRow = 4 * kCurvePieces;
  const Strip<kRows> strip(args.jobs, args.dst);
  const Plane dst = args.dst.at(strip.job[0]), gates = args.gate.at(strip.job[1]), src = args.src.at(strip.job[2]);
  const int x = dst.x + strip.x, y = dst.y + strip.y, rows = strip.inside(dst) ? dst.height - strip.y : 0;
  float values[kRows][8] = {}, terms[kCurveTerms + 1];
  UNROLL for (int r = 0; r < kRows; r++) {
    if (r < rows) read(src, src.pixel(x, y + r), strip.channel, values[r]);
  }
  UNROLL for (int k = 0; k <= kCurveTerms; k++) terms[k] = load<float>(args.table + kRow * k + 4 * lane());
  const float2 limits = load<float2>(args.table + kRow * (kCurveTerms + 1));

  Peak peak;
  UNROLL for (int r = 0; r < kRows; r++) {
    float gate[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    if (gates.data && r < rows) read(gates, gates.pixel(x, y + r), strip.channel, gate);
    UNROLL for (int c = 0; c < 8; c++) {
      const int piece = int(floorf(fminf(fmaxf(values[r][c], -kCurveReach), kCurveReach - 1))) + kCurveReach;
      const float t = values[r][c] - from_lane(terms[kCurveTerms], piece);
      float f = 0;
      UNROLL for (int k = kCurveTerms - 1; k >= 0; k--) f = f * t + from_lane(terms[k], piece);
      f = f < limits.x ? limits.x : f > limits.y ? limits.y : f;
      values[r][c] = strip.channel + c < dst.channels ? f * gate[c] : 0.0f;
    }
    if (r < rows) write(dst, dst.pixel(x, y + r), strip.channel, values[r], peak);
  }
  peak.report(args.gauge);
}

struct SoftmaxArgs {
  Plane dst, src;
  Address gauge;
  int64_t is_log;
  Jobs jobs;  // output and source
};

// A thread takes all channels of one pixel.
KERNEL(softmax, SoftmaxArgs, kThreads, 4) {
  const Task task(args.jobs);
  const Plane dst = args.dst.at(task.job[0]), src = args.src.at(task.job[1]);
  const int pixel = task.index;
  if (pixel >= dst.width * dst.height) return;
  const int from = src.pixel(dst.x + pixel % dst.width, dst.y + pixel / dst.width);
  float values[8], largest = -3.4e38f, sum = 0;
  for (int channel = 0; channel < dst.channels; channel += 8) {
    read(src, from, channel, values);
    UNROLL for (int c = 0; c < 8; c++) {
      if (channel + c >= dst.channels) continue;
      const float next = fmaxf(largest, values[c]);
      sum = sum * expf(largest - next) + expf(values[c] - next), largest = next;
    }
  }
  Peak peak;
  for (int channel = 0; channel < dst.padded_channels(); channel += 8) {
    read(src, from, channel, values);
    UNROLL for (int c = 0; c < 8; c++) {
      const float below = values[c] - largest;
      values[c] = channel + c >= dst.channels ? 0.0f : args.is_log ? below - logf(sum) : expf(below) / sum;
    }
    write(dst, pixel, channel, values, peak);
  }
  peak.report(args.gauge);
}

#pragma once

#include "epilogue.h"
#include "jobs.h"

struct PointwiseArgs {
  Output out;
  Plane src;
  Jobs jobs;  // output, residual and source
};

KERNEL(pointwise, PointwiseArgs, kThreads, 6) {
  constexpr int kRows = 2;
  const Plane& dst = args.out.dst;
  const Strip<kRows> strip(args.jobs, dst);
  if (!strip.inside(dst)) return;
  Results<kRows, 1, 8> results{strip.x, strip.y, 1, strip.channel};
  UNROLL for (int r = 0; r < kRows; r++) {
    const int pixel = args.src.pixel(dst.x + strip.x, dst.y + min(strip.y + r, dst.height - 1));
    read(args.src.at(strip.job[2]), pixel, strip.channel, results.values[r]);
  }
  Peak peak;
  results.finish(args.out, strip.job, peak);
  peak.report(args.out.gauge);
}

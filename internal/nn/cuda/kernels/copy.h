// Kernels that move values, and change at most their precision.
#pragma once

#include "jobs.h"

struct PlaceArgs {
  Plane dst, src;
  Address gauge;
  int to, channels;
  int groups;  // of dst that the channels, and padding after them, touch; a thread has one of them for kPlaceRows source pixels
  int step_x, step_y;
  // Output, source, its first channel, and the offset along x and y. The phases of a shuffle thus share a launch.
  Jobs jobs;
};

constexpr int kPlaceRows = 4;

KERNEL(place, PlaceArgs, kThreads, 8) {
  const Task task(args.jobs);
  const Plane dst = args.dst.at(task.job[0]), src = args.src.at(task.job[1]);
  const uint32_t strip = uint32_t(task.index) / args.groups, column = strip % src.width, top = strip / src.width * kPlaceRows;
  const uint32_t x = (src.x + column) * args.step_x + int(task.job[3]) - dst.x;
  if (x >= uint32_t(dst.width)) return;
  int sources[kPlaceRows], targets[kPlaceRows];  // pixels; a target is negative if there is none
  UNROLL for (int r = 0; r < kPlaceRows; r++) {
    const uint32_t y = (src.y + top + r) * args.step_y + int(task.job[4]) - dst.y;
    sources[r] = (top + r) * src.width + column;
    targets[r] = top + r < uint32_t(src.height) && y < uint32_t(dst.height) ? int(y * dst.width + x) : -1;
  }

  const int first = (args.to & ~7) + 8 * (task.index - strip * args.groups);
  const int end = args.to + args.channels, back = int(task.job[2]) - args.to;
  if (!dst.is_float && (first >= end || (!src.is_float && first >= args.to && first + 8 <= end && back % 8 == 0))) {
    uint4 words[kPlaceRows] = {};
    UNROLL for (int r = 0; r < kPlaceRows; r++) {
      if (targets[r] >= 0 && first < end) words[r] = load<uint4>(src.half_at(sources[r], first + back));
    }
    UNROLL for (int r = 0; r < kPlaceRows; r++) {
      if (targets[r] >= 0) store(dst.half_at(targets[r], first), words[r]);
    }
    return;
  }
  // Whoever writes the last channel of a half plane also clears the padding.
  const int stop = min(first + 8, end == dst.channels && !dst.is_float ? dst.padded_channels() : end);
  Peak peak;
  KEEP_ROLLED for (int channel = max(first, args.to); channel < stop; channel++) {
    float values[kPlaceRows][1] = {};
    UNROLL for (int r = 0; r < kPlaceRows; r++) {
      if (targets[r] >= 0 && channel < end) read(src, sources[r], channel + back, values[r]);
    }
    UNROLL for (int r = 0; r < kPlaceRows; r++) {
      if (targets[r] >= 0) write(dst, targets[r], channel, values[r], peak);
    }
  }
  peak.report(args.gauge);
}

struct GatherArgs {
  Plane src;
  int64_t count;  // of values
  Jobs jobs;      // values, source, and the list of pixels
};

KERNEL(gather, GatherArgs, kThreads, 8) {
  const Task task(args.jobs);
  const int i = task.index, channels = args.src.channels;
  if (i >= args.count) return;
  float value[1];
  read(args.src.at(task.job[1]), load<int>(task.job[2] + 4 * Address(i / channels)), i % channels, value);
  store(task.job[0] + 4 * Address(i), value[0]);
}

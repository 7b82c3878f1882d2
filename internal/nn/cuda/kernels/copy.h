// Kernels that move values, and change at most their precision.
#pragma once

#include "plane.h"

struct PlaceArgs {
  Plane dst, src;
  Address gauge;
  int from, to, channels;
  int groups;  // of dst that the channels touch; a thread has one of them for one source pixel
  int step_x, step_y, offset_x, offset_y;
};

KERNEL(place, PlaceArgs, 4) {
  const Plane &dst = args.dst, &src = args.src;
  const int pixel = thread_index() / args.groups;
  if (pixel >= src.width * src.height) return;
  const int x = (src.x + pixel % src.width) * args.step_x + args.offset_x;
  const int y = (src.y + pixel / src.width) * args.step_y + args.offset_y;
  if (x < dst.x || x >= dst.x + dst.width || y < dst.y || y >= dst.y + dst.height) return;

  const int target = dst.pixel(x, y), first = (args.to & ~7) + 8 * (thread_index() % args.groups);
  const int end = args.to + args.channels, back = args.from - args.to;
  Peak peak;
  if (first >= args.to && first + 8 <= end && back % 8 == 0) {
    float values[8];
    read(src, pixel, first + back, values);
    write(dst, target, first, values, peak);
  } else {
    // Whoever writes the last channel also clears the padding.
    const int stop = min(first + 8, end == dst.channels ? dst.padded_channels() : end);
    KEEP_ROLLED for (int channel = max(first, args.to); channel < stop; channel++) {
      float value[1] = {};
      if (channel < end) read(src, pixel, channel + back, value);
      write(dst, target, channel, value, peak);
    }
  }
  peak.report(args.gauge);
}

struct GatherArgs {
  Plane src;
  Address pixels, values;
  int64_t count;  // of values
};

KERNEL(gather, GatherArgs, 4) {
  const int i = thread_index();
  if (i >= args.count) return;
  float value[1];
  read(args.src, load<int>(args.pixels + 4 * Address(i / args.src.channels)), i % args.src.channels, value);
  store(args.values + 4 * Address(i), value[0]);
}

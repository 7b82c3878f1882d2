#pragma once

#include "plane.h"

struct WindowArgs {
  Plane dst, src;  // src gives the shape of all planes
  // The taps of column x are entries [starts[x], starts[x+1]), and those of row y follow at
  // starts[width + y]. An entry is a tensor coordinate and a float weight.
  Address starts, entries;
  Address gauge;
  int is_max, depth;
  Address planes[kMaxPlanes];
  float weights[kMaxPlanes];
};

KERNEL(window, WindowArgs, 4) {
  const Group group(args.dst);
  if (!group.inside(args.dst)) return;
  const int column = group.pixel % args.dst.width, row = args.dst.width + group.pixel / args.dst.width;
  const int x_begin = load<int>(args.starts + 4 * column), x_end = load<int>(args.starts + 4 * column + 4);
  const int y_begin = load<int>(args.starts + 4 * row), y_end = load<int>(args.starts + 4 * row + 4);

  float result[8] = {};
  bool first = true;
  Plane src = args.src;
  KEEP_ROLLED for (int z = 0; z < args.depth; z++) {
    src.data = args.planes[z];
    KEEP_ROLLED for (int j = y_begin; j < y_end; j++) {
      const uint2 y = load<uint2>(args.entries + 8 * j);
      KEEP_ROLLED for (int i = x_begin; i < x_end; i++) {
        const uint2 x = load<uint2>(args.entries + 8 * i);
        const float weight = args.weights[z] * __uint_as_float(y.y) * __uint_as_float(x.y);
        float values[8] = {};
        if (src.data) read(src, src.pixel(int(x.x), int(y.x)), group.channel, values);
        UNROLL for (int c = 0; c < 8; c++) {
          if (!args.is_max) {
            result[c] += weight * values[c];
          } else if (first || values[c] > result[c]) {
            result[c] = values[c];
          }
        }
        first = false;
      }
    }
  }
  Peak peak;
  write(args.dst, group.pixel, group.channel, result, peak);
  peak.report(args.gauge);
}

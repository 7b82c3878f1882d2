#pragma once

#include "epilogue.h"

struct PointwiseArgs {
  Output out;
  Plane src;
};

KERNEL(pointwise, PointwiseArgs, 4) {
  const Plane& dst = args.out.dst;
  const Group group(dst);
  if (!group.inside(dst)) return;
  Result<8> result[1] = {{group.pixel % dst.width, group.pixel / dst.width}};
  read(args.src, args.src.pixel(dst.x + result->x, dst.y + result->y), group.channel, result->values);
  finish(args.out, group.channel, result);
}

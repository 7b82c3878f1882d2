// Nearest-centroid search. Codes are written one byte a pixel, row by row.
#pragma once

#include "gemm.h"

struct EncodeArgs {
  Input in;         // a 1×1 convolution whose channels are the centroids
  Address offsets;  // a float for each; the nearest has the greatest offset + product
  Address codes;
  int64_t count;  // of centroids; on tensor cores a multiple of 64
};

struct Choice {
  float score = -INFINITY;
  uint32_t code = 0;

  // Codes must come in rising order.
  DEVICE void offer(float other_score, uint32_t other_code) {
    if (other_score > score) score = other_score, code = other_code;
  }
  // Agrees with the seven other lanes that hold the same pixel.
  DEVICE void settle() {
    UNROLL for (int mask = 4; mask < 32; mask *= 2) {
      const float other_score = __uint_as_float(exchange(__float_as_uint(score), mask));
      const uint32_t other_code = exchange(code, mask);
      if (other_score > score || (other_score == score && other_code < code)) score = other_score, code = other_code;
    }
  }
};

KERNEL(encode, EncodeArgs, 3) {
  constexpr int M = 4, N = 4;
  const Plane& src = args.in.src;
  const Tile<N> tile(src.width);
  if (tile.row >= src.height) return;
  const Rows rows(tile.row, src.height, 1);

  Choice best[N][2];
  KEEP_ROLLED for (int slab = 0; 64 * slab < args.count; slab++) {
    const int first = 64 * slab + 2 * M * (lane() >> 2);
    float sums[N][M][4];
    UNROLL for (int c = 0; c < 2 * M; c++) {
      const float offset = load<float>(args.offsets + 4 * (first + c));
      UNROLL for (int n = 0; n < N; n++) sums[n][c / 2][2 * (c % 2)] = sums[n][c / 2][2 * (c % 2) + 1] = offset;
    }
    multiply(args.in, slab, tile.x, rows, sums);
    UNROLL for (int c = 0; c < 2 * M; c++) {
      UNROLL for (int n = 0; n < N; n++) {
        UNROLL for (int e = 0; e < 2; e++) best[n][e].offer(sums[n][c / 2][2 * (c % 2) + e], first + c);
      }
    }
  }
  UNROLL for (int n = 0; n < N; n++) {
    UNROLL for (int e = 0; e < 2; e++) {
      best[n][e].settle();
      const int x = tile.x + 2 * lane() + e, y = tile.row + n;
      if (lane() < 4 && x < src.width && y < src.height) store(args.codes + (y * src.width + x), uint8_t(best[n][e].code));
    }
  }
}

// Searches for a float plane by plain differences. The weights are the centroids, four floats each.
KERNEL(encode_float, EncodeArgs, 4) {
  const Plane& src = args.in.src;
  const int pixel = thread_index();
  if (pixel >= src.width * src.height) return;
  float f[4];
  read(src, pixel, 0, f);
  Choice best;
  for (int code = 0; code < args.count; code++) {
    const float4 c = load<float4>(args.in.weights + 16 * code);
    const float x = f[0] - c.x, y = f[1] - c.y, z = f[2] - c.z, w = f[3] - c.w;
    best.offer(-(x * x + y * y + z * z + w * w), code);
  }
  store(args.codes + pixel, uint8_t(best.code));
}

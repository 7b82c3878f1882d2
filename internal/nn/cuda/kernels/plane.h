// How a plane lies in memory.
//
// A float plane is [pixel][channel]. A half plane is made of 16-byte words, each a group of eight
// channels of one pixel, laid out [block of four groups][pixel][group], so that what a warp loads for
// one matrix product is contiguous. Channels that fill up the last group are zero.
#pragma once

constexpr int kBlockThreads = 128;
constexpr int kMaxPlanes = 32;  // sources of one launch

struct Plane {
  Address data;  // 0 if absent
  int x, y, width, height;
  int channels;
  int16_t is_float;
  int16_t shift;  // a block has 1 << shift words a pixel

  // Numbers the pixel at tensor coordinates (px, py).
  DEVICE int pixel(int px, int py) const { return (py - y) * width + (px - x); }
  DEVICE int word(int pixel, int group) const { return (group & ~3) * width * height + pixel * (1 << shift) + (group & 3); }
  DEVICE Address half_at(int pixel, int channel) const {
    return data + 16 * Address(uint32_t(word(pixel, channel >> 3))) + 2 * (channel & 7);
  }
  DEVICE Address float_at(int pixel, int channel) const {
    return data + 4 * Address(uint32_t(pixel * channels + channel));
  }
  DEVICE int padded_channels() const { return (channels + 7) & ~7; }
};

DEVICE int thread_index() { return blockIdx.x * kBlockThreads + threadIdx.x; }

// The eight channels of one pixel that a thread has when threads follow the words of a plane.
struct Group {
  int pixel, channel;

  DEVICE explicit Group(const Plane& p)
      : pixel(thread_index() >> p.shift), channel(32 * blockIdx.y + 8 * (thread_index() & ((1 << p.shift) - 1))) {}
  DEVICE bool inside(const Plane& p) const { return pixel < p.width * p.height && channel < p.channels; }
};

// The largest magnitude that a thread has rounded to half precision. Bits order as magnitudes do,
// with NaN above all.
struct Peak {
  uint32_t bits = 0;

  DEVICE void note(float value) { bits = max(bits, __float_as_uint(value) & 0x7fffffffu); }
  // Levels: 0 only zeros, 1 nothing above the subnormals, 2 in range, 3 overflow.
  DEVICE void report(Address gauge) const {
    constexpr uint32_t kSmallestNormal = 0x38800000, kLargest = 0x477fe000;  // 2⁻¹⁴ and 65504
    raise_to(gauge, (bits > 0) + (bits >= kSmallestNormal) + (bits > kLargest));
  }
};

// The N of the functions below is 1, 2, 4 or 8, and divides `channel`.

template <int N>
DEVICE void read_halves(const Plane& p, int pixel, int channel, float (&values)[N]) {
  const Address at = p.half_at(pixel, channel);
  if constexpr (N == 1) {
    values[0] = from_halves(load<uint16_t>(at)).x;
  } else {
    uint32_t pairs[N / 2];
    if constexpr (N == 2) {
      pairs[0] = load<uint32_t>(at);
    } else if constexpr (N == 4) {
      const uint2 w = load<uint2>(at);
      pairs[0] = w.x, pairs[1] = w.y;
    } else {
      const uint4 w = load<uint4>(at);
      pairs[0] = w.x, pairs[1] = w.y, pairs[2] = w.z, pairs[3] = w.w;
    }
    UNROLL for (int i = 0; i < N / 2; i++) {
      const float2 pair = from_halves(pairs[i]);
      values[2 * i] = pair.x, values[2 * i + 1] = pair.y;
    }
  }
}

template <int N>
DEVICE void write_halves(const Plane& p, int pixel, int channel, const float (&v)[N], Peak& peak) {
  const Address at = p.half_at(pixel, channel);
  UNROLL for (int i = 0; i < N; i++) peak.note(v[i]);
  if constexpr (N == 1) {
    store(at, uint16_t(to_halves(v[0], 0)));
  } else if constexpr (N == 2) {
    store(at, to_halves(v[0], v[1]));
  } else if constexpr (N == 4) {
    store(at, uint2{to_halves(v[0], v[1]), to_halves(v[2], v[3])});
  } else {
    store(at, uint4{to_halves(v[0], v[1]), to_halves(v[2], v[3]), to_halves(v[4], v[5]), to_halves(v[6], v[7])});
  }
}

// Channels past the last read as zero.
template <int N>
DEVICE void read_floats(const Plane& p, int pixel, int channel, float (&values)[N]) {
  UNROLL for (int i = 0; i < N; i++) {
    values[i] = channel + i < p.channels ? load<float>(p.float_at(pixel, channel + i)) : 0.0f;
  }
}

template <int N>
DEVICE void write_floats(const Plane& p, int pixel, int channel, const float (&values)[N]) {
  UNROLL for (int i = 0; i < N; i++) {
    if (channel + i < p.channels) store(p.float_at(pixel, channel + i), values[i]);
  }
}

template <int N>
DEVICE void read(const Plane& p, int pixel, int channel, float (&values)[N]) {
  p.is_float ? read_floats(p, pixel, channel, values) : read_halves(p, pixel, channel, values);
}

template <int N>
DEVICE void write(const Plane& p, int pixel, int channel, const float (&values)[N], Peak& peak) {
  p.is_float ? write_floats(p, pixel, channel, values) : write_halves(p, pixel, channel, values, peak);
}

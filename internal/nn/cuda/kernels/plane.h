// How a plane lies in memory.
//
// A float plane is [pixel][channel]. A half plane is made of 16-byte words, each a group of eight
// channels of one pixel, laid out [block of four groups][pixel][group], so that what a warp loads for
// one matrix product is contiguous. Zeros fill the channels up to a multiple of 16, unless
// there is only one group: writing half a 32-byte sector would make the card read it first.
#pragma once

constexpr int kMaxFloats = 4;  // channels of a float plane, unless it is read one channel at a time

struct Plane {
  Address data;  // 0 if absent, and in a kernel's arguments, which give the shape that all jobs share
  int x, y, width, height;
  int channels;
  int16_t is_float;
  int16_t shift;  // a block has 1 << shift words a pixel

  DEVICE Plane at(Address other) const { return {other, x, y, width, height, channels, is_float, shift}; }
  // Numbers the pixel at tensor coordinates (px, py).
  DEVICE int pixel(int px, int py) const { return (py - y) * width + (px - x); }
  DEVICE int word(int pixel, int group) const { return (group & ~3) * width * height + pixel * (1 << shift) + (group & 3); }
  DEVICE Address half_at(int pixel, int channel) const {
    return data + 16 * Address(uint32_t(word(pixel, channel >> 3))) + 2 * (channel & 7);
  }
  DEVICE Address float_at(int pixel, int channel) const {
    return data + 4 * Address(uint32_t(pixel * channels + channel));
  }
  template <bool kFloat>
  DEVICE Address address(int pixel, int channel) const {
    return kFloat ? float_at(pixel, channel) : half_at(pixel, channel);
  }
  DEVICE int padded_channels() const { return channels > 8 ? (channels + 15) & ~15 : 8; }
};

// The largest magnitude that a thread has rounded to half precision, or NaN.
struct Peak {
  float magnitude = 0;

  DEVICE void note(float value) { magnitude = larger_magnitude(magnitude, value); }
  // Levels: 0 only zeros, 1 nothing above the subnormals, 2 in range, 3 overflow.
  DEVICE void report(Address gauge) const {
    if (magnitude != 0) raise_to(gauge, magnitude < 0x1p-14f ? 1 : magnitude <= 65504 ? 2 : 3);
  }
};

DEVICE uint4 to_word(const float* v) { return {to_halves(v[0], v[1]), to_halves(v[2], v[3]), to_halves(v[4], v[5]), to_halves(v[6], v[7])}; }

// N channels of a pixel as they lie in memory. N is 1, 4 or 8, and divides the first of them.
// Only a float plane has no padding, and so needs to know how many channels are left.
template <bool kFloat, int N>
struct Packed;

template <int N>
struct Packed<false, N> {
  uint4 word;

  DEVICE void read(Address at, int) {
    if constexpr (N == 1) {
      word.x = load<uint16_t>(at);
    } else if constexpr (N == 4) {
      const uint2 low = load<uint2>(at);
      word.x = low.x, word.y = low.y;
    } else {
      word = load<uint4>(at);
    }
  }
  DEVICE float operator[](int c) const {
    const float2 pair = from_halves(c < 2 ? word.x : c < 4 ? word.y : c < 6 ? word.z : word.w);
    return c % 2 ? pair.y : pair.x;
  }
  DEVICE static void write(Address at, int, const float (&v)[N], Peak& peak) {
    UNROLL for (float value : v) peak.note(value);
    if constexpr (N == 1) {
      store(at, uint16_t(to_halves(v[0], 0)));
    } else if constexpr (N == 4) {
      store(at, uint2{to_halves(v[0], v[1]), to_halves(v[2], v[3])});
    } else {
      store(at, to_word(v));
    }
  }
};

// Channels past the last read as zero.
template <int N>
struct Packed<true, N> {
  static constexpr int kCount = N < kMaxFloats ? N : kMaxFloats;
  float values[kCount];

  DEVICE void read(Address at, int left) {
    UNROLL for (int c = 0; c < kCount; c++) values[c] = c < left ? load<float>(at + 4 * c) : 0.0f;
  }
  DEVICE float operator[](int c) const { return c < kCount ? values[c % kCount] : 0.0f; }
  DEVICE static void write(Address at, int left, const float (&v)[N], Peak&) {
    UNROLL for (int c = 0; c < kCount; c++) {
      if (c < left) store(at + 4 * c, v[c]);
    }
  }
};

template <bool kFloat, int N>
DEVICE void read_as(const Plane& p, int pixel, int channel, float (&values)[N]) {
  Packed<kFloat, N> packed;
  packed.read(p.address<kFloat>(pixel, channel), p.channels - channel);
  UNROLL for (int c = 0; c < N; c++) values[c] = packed[c];
}

template <bool kFloat, int N>
DEVICE void write_as(const Plane& p, int pixel, int channel, const float (&values)[N], Peak& peak) {
  Packed<kFloat, N>::write(p.address<kFloat>(pixel, channel), p.channels - channel, values, peak);
}

template <int N>
DEVICE void read(const Plane& p, int pixel, int channel, float (&values)[N]) {
  p.is_float ? read_as<true>(p, pixel, channel, values) : read_as<false>(p, pixel, channel, values);
}

template <int N>
DEVICE void write(const Plane& p, int pixel, int channel, const float (&values)[N], Peak& peak) {
  p.is_float ? write_as<true>(p, pixel, channel, values, peak) : write_as<false>(p, pixel, channel, values, peak);
}

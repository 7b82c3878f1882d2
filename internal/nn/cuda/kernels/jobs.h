// One launch does the same to many planes. Each is a job: a few words, mostly the planes' addresses.
#pragma once

#include "plane.h"

constexpr int kJobWords = 400;
constexpr int kThreads = 128;  // in a block, unless it multiplies matrices

struct Jobs {
  int count, words;
  Address table[kJobWords];

  DEVICE const Address* operator[](int job) const { return table + job * words; }
};

DEVICE int lane() { return threadIdx.x & 31; }

// What a thread of a block of kThreads has to do. Blocks take the jobs in turn, so that neighbouring
// slices, which read the same planes, meet in the cache.
struct Task {
  const Address* job;
  int index;  // of the thread within its job

  DEVICE explicit Task(const Jobs& jobs)
      : job(jobs[blockIdx.x % jobs.count]), index(blockIdx.x / jobs.count * kThreads + threadIdx.x) {}
};

// Eight channels in one column of kRows rows, for threads that follow the words of a plane.
template <int kRows>
struct Strip : Task {
  int x, y, channel;  // x and y count from the plane's corner

  DEVICE Strip(const Jobs& jobs, const Plane& p)
      : Task(jobs),
        x(uint32_t(index >> p.shift) % p.width),
        y(uint32_t(index >> p.shift) / p.width * kRows),
        channel(32 * blockIdx.y + 8 * (index & ((1 << p.shift) - 1))) {}
  DEVICE bool inside(const Plane& p) const { return y < p.height && channel < p.padded_channels(); }
};

// Device memory that refuses what a card would punish, or silently get wrong.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

// An address is an allocation's number << 40 plus an offset, so it is no host pointer.
class Memory {
 public:
  uint64_t alloc(size_t size) {
    allocations_.push_back({size, Block<uint8_t>(size), Block<uint32_t>(size)});
    live_++;
    return uint64_t(allocations_.size()) << kOffsetBits;
  }

  const char* free(uint64_t at) {
    Allocation* a = find(at, 1);
    if (!a || offset(at)) return "free of what is not allocated";
    *a = {0, Block<uint8_t>(0), Block<uint32_t>(0)};
    live_--;
    return nullptr;
  }

  size_t live() const { return live_; }

  // Starts a launch or a copy. Within one, a byte that is written may be touched only that once.
  void begin() { now_ += 2; }

  const char* read(uint64_t at, void* to, size_t size) {
    Allocation* a = find(at, size);
    if (!a) return "read outside any allocation";
    uint32_t* touched = a->touched.get() + offset(at);
    const uint32_t now = now_;
    int unwritten = 0, raced = 0;
    for (size_t i = 0; i < size; i++) {
      unwritten |= touched[i] == 0, raced |= touched[i] == now + 1;
      touched[i] = now;
    }
    std::memcpy(to, a->bytes.get() + offset(at), size);
    return unwritten ? "read of uninitialised memory" : raced ? "read of what the same launch wrote" : nullptr;
  }

  const char* write(uint64_t at, const void* from, size_t size) {
    Allocation* a = find(at, size);
    if (!a) return "write outside any allocation";
    uint32_t* touched = a->touched.get() + offset(at);
    for (size_t i = 0; i < size; i++) {
      if (touched[i] >= now_) return "write to what the same launch read or wrote";
      touched[i] = now_ + 1;
    }
    std::memcpy(a->bytes.get() + offset(at), from, size);
    return nullptr;
  }

  // Returns a word for atomic use, or null unless it is allocated, aligned and initialised.
  uint32_t* atomic(uint64_t at) {
    Allocation* a = find(at, 4);
    if (!a || at % 4 || !a->touched.get()[offset(at)]) return nullptr;
    return reinterpret_cast<uint32_t*>(a->bytes.get() + offset(at));
  }

 private:
  static constexpr int kOffsetBits = 40;

  // calloc, because pages that no test touches then cost nothing.
  template <class T>
  struct Block : std::unique_ptr<T, void (*)(void*)> {
    explicit Block(size_t n) : std::unique_ptr<T, void (*)(void*)>(static_cast<T*>(std::calloc(n, sizeof(T))), std::free) {}
  };
  struct Allocation {
    size_t size;
    Block<uint8_t> bytes;
    Block<uint32_t> touched;  // when each byte was last touched, plus 1 for a write; 0 for never
  };

  static uint64_t offset(uint64_t at) { return at & ((uint64_t(1) << kOffsetBits) - 1); }
  Allocation* find(uint64_t at, size_t size) {
    const uint64_t index = (at >> kOffsetBits) - 1;
    return index < allocations_.size() && offset(at) + size <= allocations_[index].size ? &allocations_[index] : nullptr;
  }

  std::vector<Allocation> allocations_;
  size_t live_ = 0;
  uint32_t now_ = 0;
};

// Fortified longjmp refuses to change stacks, which the lanes of a warp do.
#undef _FORTIFY_SOURCE

#include "card.h"

#include "primitives.h"
// The kernels take their primitives from the header above.
#include "../kernels/kernels.cu"

struct Card {
  Memory memory;
  Warp warp;
  std::vector<std::function<std::string()>> sends, work;  // each returns its error, if any
  std::string error;                                      // stays, as a fault does on a card
};

static std::string run_grid(Card& card, const Kernel& kernel, uint2 blocks, const void* args) {
  device_memory = &card.memory;
  const std::function<void()> body = [&] { kernel.run(args); };
  for (blockIdx.y = 0; blockIdx.y < blocks.y; blockIdx.y++) {
    for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++) {
      for (first_thread_of_warp = 0; first_thread_of_warp < kBlockThreads; first_thread_of_warp += 32) {
        if (const char* error = card.warp.run(body)) {
          return std::string(error) + " in thread " + std::to_string(threadIdx.x) + " of block " +
                 std::to_string(blockIdx.x) + "," + std::to_string(blockIdx.y);
        }
      }
    }
  }
  return "";
}

static std::string blame(const std::string& what, const std::string& error) {
  return error.empty() ? error : what + ": " + error;
}

Card* card_open() { return new Card; }
void card_close(Card* card) { delete card; }
uint64_t card_alloc(Card* card, size_t bytes) { return card->memory.alloc(bytes); }
const char* card_free(Card* card, uint64_t at) { return card->memory.free(at); }
size_t card_allocations(Card* card) { return card->memory.live(); }
size_t card_argument_size(const char* kernel) { return kernels.count(kernel) ? kernels.at(kernel).argument_size : 0; }

void card_send(Card* card, uint64_t to, const void* from, size_t bytes) {
  card->sends.push_back([=] { return blame("send", card->memory.write(to, from, bytes) ?: ""); });
}

void card_receive(Card* card, void* to, uint64_t from, size_t bytes) {
  card->work.push_back([=] { return blame("receive", card->memory.read(from, to, bytes) ?: ""); });
}

const char* card_launch(Card* card, const char* kernel, unsigned blocks_x, unsigned blocks_y, unsigned threads,
                        const void* args, size_t bytes) {
  if (!kernels.count(kernel)) return "no such kernel";
  if (bytes != card_argument_size(kernel) || bytes % 8 || bytes > 4096) return "the arguments have the wrong size";
  if (threads != kBlockThreads) return "the block has the wrong size";
  if (blocks_x < 1 || blocks_x > INT32_MAX / threads || blocks_y < 1 || blocks_y > 65535) return "the grid is out of range";
  const uint64_t* words = static_cast<const uint64_t*>(args);
  card->work.push_back([=, name = std::string(kernel), copy = std::vector<uint64_t>(words, words + bytes / 8)] {
    return blame(name, run_grid(*card, kernels.at(name), {blocks_x, blocks_y}, copy.data()));
  });
  return nullptr;
}

const char* card_wait(Card* card) {
  for (auto* queue : {&card->sends, &card->work}) {
    for (auto& task : *queue) {
      card->memory.begin();
      if (card->error.empty()) card->error = task();
    }
    queue->clear();
  }
  return card->error.empty() ? nullptr : card->error.c_str();
}

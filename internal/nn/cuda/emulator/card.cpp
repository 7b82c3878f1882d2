// Fortified longjmp refuses to change stacks, which the lanes of a warp do.
#undef _FORTIFY_SOURCE

#include "card.h"

#include <deque>

#include "groups.h"
// The kernels take their primitives from the header above.
#include "../kernels/kernels.cu"

using Queue = std::deque<std::function<std::string()>>;  // each task returns its error, if any

struct Card {
  Memory memory;
  std::map<int, Warp> warps;
  Queue sends, work;
  size_t done = 0;              // tasks of work
  std::map<int, size_t> marks;  // what done will be
  std::string error;            // stays, as a fault does on a card
};

static const char* run_block(Card& card, const std::function<void()>& body) {
  const int count = blockDim.x / 32;
  for (int w = 0; w < count; w++) card.warps[w].number = w, card.warps[w].group_products = 0;
  do {
    for (int w = 0; w < count; w++) {
      if (const char* error = card.warps[w].run(body)) return error;
      if (card.warps[w].waiting() != card.warps[0].waiting()) return "warps diverge at a barrier";
      if (card.warps[w].group_products != card.warps[w & ~3].group_products) return "a warp group diverges";
    }
    shared.published = shared.stored;
  } while (card.warps[0].waiting());
  return nullptr;
}

static std::string run_grid(Card& card, const Kernel& kernel, uint2 blocks, size_t shared_bytes, const void* args) {
  device_memory = &card.memory, gridDim = blocks, blockDim = {kernel.threads, 1};
  const std::function<void()> body = [&] { kernel.run(args); };
  for (blockIdx.y = 0; blockIdx.y < blocks.y; blockIdx.y++) {
    for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++) {
      shared.reset(shared_bytes);
      if (const char* error = run_block(card, body)) {
        return std::string(error) + " in thread " + std::to_string(threadIdx.x) + " of block " +
               std::to_string(blockIdx.x) + "," + std::to_string(blockIdx.y);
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
size_t card_allocations(Card* card) { return card->memory.live(); }
size_t card_argument_size(const char* kernel) { return kernels.count(kernel) ? kernels.at(kernel).argument_size : 0; }

void card_free(Card* card, uint64_t at) {
  card->work.push_back([=] { return blame("free", card->memory.free(at) ?: ""); });
}

void card_send(Card* card, uint64_t to, const void* from, size_t bytes, bool in_order) {
  (in_order ? card->work : card->sends).push_back([=] { return blame("send", card->memory.write(to, from, bytes) ?: ""); });
}

void card_receive(Card* card, void* to, uint64_t from, size_t bytes) {
  card->work.push_back([=] { return blame("receive", card->memory.read(from, to, bytes) ?: ""); });
}

const char* card_launch(Card* card, const char* kernel, unsigned blocks_x, unsigned blocks_y, unsigned threads,
                        size_t shared_bytes, const void* args, size_t bytes) {
  if (!kernels.count(kernel)) return "no such kernel";
  if (bytes != card_argument_size(kernel) || bytes % 8 || bytes > 4096) return "the arguments have the wrong size";
  if (threads != kernels.at(kernel).threads || shared_bytes > CARD_SHARED_BYTES) return "the block has the wrong size";
  if (blocks_x < 1 || blocks_x > INT32_MAX / threads || blocks_y < 1 || blocks_y > 65535) return "the grid is out of range";
  const uint64_t* words = static_cast<const uint64_t*>(args);
  card->work.push_back([=, name = std::string(kernel), copy = std::vector<uint64_t>(words, words + bytes / 8)] {
    return blame(name, run_grid(*card, kernels.at(name), {blocks_x, blocks_y}, shared_bytes, copy.data()));
  });
  return nullptr;
}

static void run_next(Card* card, Queue& queue) {
  card->memory.begin();
  if (card->error.empty()) card->error = queue.front()();
  queue.pop_front();
}

void card_mark(Card* card, int number) { card->marks[number] = card->done + card->work.size(); }

const char* card_wait(Card* card, int number) {
  while (!card->sends.empty()) run_next(card, card->sends);
  for (; card->done < card->marks[number]; card->done++) run_next(card, card->work);
  return card->error.empty() ? nullptr : card->error.c_str();
}

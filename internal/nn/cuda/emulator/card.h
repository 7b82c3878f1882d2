// The emulated card's C interface. Functions that return text return NULL, or what went wrong.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CARD_SHARED_BYTES (227 << 10)  // as an H100 has

typedef struct Card Card;

Card* card_open(void);
void card_close(Card*);
uint64_t card_alloc(Card*, size_t bytes);
size_t card_allocations(Card*);
size_t card_argument_size(const char* kernel);  // 0 if there is no such kernel

// These only queue work. card_wait does all sends first and then the rest in order up to its mark, which
// is the worst that two streams may do to a caller that reuses memory too soon.
void card_free(Card*, uint64_t at);
void card_send(Card*, uint64_t to, const void* from, size_t bytes, bool in_order);
void card_receive(Card*, void* to, uint64_t from, size_t bytes);
const char* card_launch(Card*, const char* kernel, unsigned blocks_x, unsigned blocks_y, unsigned threads,
                        size_t shared_bytes, const void* args, size_t bytes);
void card_mark(Card*, int number);
const char* card_wait(Card*, int number);

#ifdef __cplusplus
}
#endif

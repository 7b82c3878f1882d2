// The emulated card's C interface. Functions that return text return NULL, or what went wrong.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Card Card;

Card* card_open(void);
void card_close(Card*);
uint64_t card_alloc(Card*, size_t bytes);
const char* card_free(Card*, uint64_t at);
size_t card_allocations(Card*);
size_t card_argument_size(const char* kernel);  // 0 if there is no such kernel

// These only queue work. card_wait does all sends first and then the rest in order, which is the
// worst that two streams may do to a caller that reuses memory too soon.
void card_send(Card*, uint64_t to, const void* from, size_t bytes);
void card_receive(Card*, void* to, uint64_t from, size_t bytes);
const char* card_launch(Card*, const char* kernel, unsigned blocks_x, unsigned blocks_y, unsigned threads,
                        const void* args, size_t bytes);
const char* card_wait(Card*);

#ifdef __cplusplus
}
#endif

// A warp as 32 coroutines, which take turns from one warp-wide instruction to the next.
#pragma once

#include <setjmp.h>
#include <ucontext.h>

#include <cstdint>
#include <functional>

class Warp {
 public:
  // What a warp-wide instruction does with the operands of all lanes.
  using Instruction = void (*)(void* const (&operands)[32]);

  static inline thread_local Warp* running;
  int number = 0, lane = 0;
  int group_products = 0;

  // The instruction at which run returns, so that the other warps of the block can catch up.
  static void barrier(void* const (&)[32]) {}
  bool waiting() const { return instructions_[0] == barrier; }

  // Runs body in every lane, or goes on from a barrier. Returns null, or why it stopped, after which the warp is of no more use.
  const char* run(const std::function<void()>& body) {
    running = this, body_ = &body;
    do {
      for (lane = 0; lane < 32; lane++) {
        resume();
        if (error_) return error_;
        if (instructions_[lane] != instructions_[0]) return "lanes diverge at a warp-wide instruction";
      }
      if (instructions_[0]) instructions_[0](operands_);
    } while (instructions_[0] && !waiting());
    return nullptr;
  }

  // Called in a lane: waits until all lanes have come and the instruction is done.
  __attribute__((noinline)) void meet(Instruction instruction, void* operand) {
    instructions_[lane] = instruction, operands_[lane] = operand;
    if (!_setjmp(lanes_[lane].place)) _longjmp(scheduler_, 1);
  }

  // Called in a lane: stops the warp unless error is null.
  void check(const char* error) {
    if (!error) return;
    error_ = error;
    _longjmp(scheduler_, 1);
  }

 private:
  // ucontext only makes the stacks: switching with it would cost a system call each time.
  __attribute__((noinline)) void resume() {
    if (_setjmp(scheduler_)) return;
    Lane& l = lanes_[lane];
    if (l.started) _longjmp(l.place, 1);
    l.started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = l.stack, context.uc_stack.ss_size = sizeof l.stack;
    makecontext(&context, serve, 0);
    setcontext(&context);
  }

  static void serve() {
    for (Warp* warp = running;; warp->meet(nullptr, nullptr)) (*warp->body_)();
  }

  struct Lane {
    bool started = false;
    jmp_buf place;
    alignas(16) char stack[64 << 10];
  } lanes_[32];
  jmp_buf scheduler_;
  Instruction instructions_[32] = {};  // null where the lane has finished
  void* operands_[32];
  const std::function<void()>* body_;
  const char* error_ = nullptr;
};

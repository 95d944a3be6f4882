// The mock libraries compute nothing. They keep their handles' settings, and tell the test program
// of each GEMM call.
#pragma once

#include <array>
#include <cstdint>

/// The arguments of a call. All are integers or pointers, so each takes one 64-bit register or
/// stack slot, and one signature can receive them all. Only an argument's own bytes are defined.
using MockArguments = std::array<std::uint64_t, 23>;

/// The test program defines this function. Its result is the call's status.
extern "C" [[gnu::visibility("default")]] int on_mock_call(const char* symbol, int release,
                                                           const MockArguments& arguments);

/// The test program defines this function too, which each GetAttribute of cuBLASLt calls.
extern "C" [[gnu::visibility("default")]] void on_mock_attribute_read();

// clang-format off
#define MOCK_GEMM(symbol)                                                                          \
  using Slot = std::uint64_t;                                                                      \
  extern "C" int mock_##symbol(Slot a, Slot b, Slot c, Slot d, Slot e, Slot f, Slot g, Slot h,     \
      Slot i, Slot j, Slot k, Slot l, Slot m, Slot n, Slot o, Slot p, Slot q, Slot r, Slot s,      \
      Slot t, Slot u, Slot v, Slot w) asm(#symbol);                                                \
  int mock_##symbol(Slot a, Slot b, Slot c, Slot d, Slot e, Slot f, Slot g, Slot h, Slot i,        \
      Slot j, Slot k, Slot l, Slot m, Slot n, Slot o, Slot p, Slot q, Slot r, Slot s, Slot t,      \
      Slot u, Slot v, Slot w) {                                                                    \
    return on_mock_call(#symbol, MOCK_RELEASE,                                                     \
                        {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w});    \
  }
// clang-format on

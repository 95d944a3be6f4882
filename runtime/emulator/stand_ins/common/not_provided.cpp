// Every call in the toolkit's headers, as a weak symbol that says it is not provided. The calls
// that a stand-in provides replace these when it is linked.
#include "common/exports.hpp"
#include "common/messages.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): `function` is a name
#define PTXRT_WEAK(function, symbol) PTXRT_VISIBLE __attribute__((weak)) int function() asm(symbol)
#define PTXRT_SYMBOL(name)                                                         \
  PTXRT_WEAK(plain_##name, #name);                                                 \
  PTXRT_WEAK(per_thread_##name, #name "_ptsz") __attribute__((alias(#name)));      \
  PTXRT_WEAK(per_thread_copy_##name, #name "_ptds") __attribute__((alias(#name))); \
  int plain_##name() { return ptxrt::stand_in::not_provided(#name); }
// NOLINTEND(bugprone-macro-parentheses)

#include PTXRT_SYMBOLS  // NOLINT(readability-identifier-naming): CUDA's names

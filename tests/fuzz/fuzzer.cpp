// libFuzzer's entry point, built once for each reader; see scripts/fuzz.sh.
#include <cstddef>

#include "fuzz/readers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  ptxrt::test::PTXRT_FUZZ_READER({data, size});
  return 0;
}

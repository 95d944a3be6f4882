// What the assembler makes of the kernels, which needs no GPU.
#include "common/common.hpp"
#include "matmul/host/catalogue.hpp"
#include "ptxrt/inspect.hpp"

namespace ptxrt::test {
namespace {

TEST(MatmulKernels, AssembleForHopperWithoutSpillsOrRemarks) {
  const Bundle& bundle = gemm::all_variants();
  std::size_t seen = 0;
  for (const Bundle::Entry& entry : bundle.entries()) {
    if (entry.arch.number != 90) continue;
    ++seen;
    const Inspection found = inspect(bundle.image(entry));
    // A remark would say that setmaxnreg was ignored, or that the products were serialised.
    EXPECT_THAT(found.diagnostics, IsEmpty()) << entry.variant;
    for (const auto& kernel : found.kernels)
      EXPECT_EQ(kernel.resources.spill_bytes, 0) << entry.variant;
  }
  EXPECT_GT(seen, 4);
}

}  // namespace
}  // namespace ptxrt::test

// What the assembler makes of the kernels, which needs no GPU.
#include "cholesky/host/family.hpp"
#include "common/common.hpp"
#include "matmul/host/catalogue.hpp"
#include "ptxrt/inspect.hpp"

namespace ptxrt::test {
namespace {

void expect_no_spills_or_remarks_on_hopper(const Bundle& bundle) {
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
  EXPECT_GT(seen, 1);
}

TEST(MatmulKernels, AssembleForHopperWithoutSpillsOrRemarks) {
  expect_no_spills_or_remarks_on_hopper(gemm::all_variants());
}

TEST(CholeskyKernels, AssembleForHopperWithoutSpillsOrRemarks) {
  expect_no_spills_or_remarks_on_hopper(potrf::all_variants());
}

}  // namespace
}  // namespace ptxrt::test

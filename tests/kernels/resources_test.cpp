// What the assembler makes of the kernels, which needs no GPU.
#include "cholesky/src/manifest.hpp"
#include "common/common.hpp"
#include "gemm/src/manifest.hpp"
#include "ptxrt/inspect.hpp"

namespace ptxrt::test {
namespace {

constexpr Arch hopper{90};

/// The PTX that a Hopper GPU would compile for `variant`: that with the newest target up to its
/// own.
const Bundle::Entry* ptx_for_hopper(const Bundle& bundle, std::string_view variant) {
  const Bundle::Entry* best = nullptr;
  for (const Bundle::Entry& entry : bundle.entries()) {
    if (entry.variant != variant || entry.kind != ImageKind::ptx) continue;
    if (entry.arch.number > hopper.number) continue;
    if (best == nullptr || entry.arch.number > best->arch.number) best = &entry;
  }
  return best;
}

/// The largest FMA tile has 128 registers for 64 accumulators, and spills a few addresses on
/// Hopper, where fed_fma takes the large products. split_mma spills the guard's record, which only
/// wide tiles use. No other variant may spill. The registers are budgeted for CUDA 13.0, and each
/// other toolkit allocates them differently, so there only the assembler's remarks count.
std::size_t allowed_spill_bytes(std::string_view variant) {
  if (nvrtc_info().version != Version{13, 0}) return SIZE_MAX;
  if (variant == "KERNEL=split_mma REAL=float") return 48;
  return variant == "KERNEL=fma REAL=float ROWS=128 COLUMNS=128" ? 24 : 0;
}

/// One line for each remark of the assembler, and for each kernel that spills too much.
std::vector<std::string> flaws_on_hopper(const Image& image, Arch target,
                                         std::size_t allowed_bytes = 0) {
  const Inspection found = inspect(image, {.arch = target.number == hopper.number ? target : hopper,
                                           .spills = SpillTrace::none});
  std::vector<std::string> flaws;
  // A remark would say that setmaxnreg was ignored, or that the products were serialised.
  for (const Diagnostic& remark : found.diagnostics) flaws.push_back(to_string(remark));
  for (const auto& kernel : found.kernels) {
    if (kernel.resources.spill_bytes.value() > allowed_bytes)
      flaws.push_back(to_string(kernel.resources));
  }
  if (found.kernels.empty()) flaws.emplace_back("no kernel");
  return flaws;
}

void expect_no_spills_or_remarks_on_hopper(const Bundle& bundle) {
  EXPECT_GT(bundle.variants().size(), 1);
  for (const std::string_view variant : bundle.variants()) {
    const Bundle::Entry* entry = ptx_for_hopper(bundle, variant);
    ASSERT_NE(entry, nullptr) << variant;
    EXPECT_THAT(flaws_on_hopper(bundle.image(*entry), entry->arch, allowed_spill_bytes(variant)),
                IsEmpty())
        << variant;
  }
}

TEST(SpillCheck, FindsASpillInPtxForAnOlderTarget) {
  // Two blocks of 1024 threads leave each thread 32 registers, for 48 live values.
  const Source source{.text = R"(
    __global__ void __launch_bounds__(1024, 2) crowded(volatile float* x) {
      float held[48];
      _Pragma("unroll") for (int i = 0; i < 48; ++i) held[i] = x[i];
      _Pragma("unroll") for (int i = 0; i < 48; ++i) x[i] = held[47 - i];
    })"};
  const Image image = compile(source, {.arch = Arch{80}}).image;
  EXPECT_THAT(flaws_on_hopper(image, Arch{80}), ElementsAre(HasSubstr("B spilled")));
}

TEST(MatmulKernels, AssembleForHopperWithoutSpillsOrRemarks) {
  expect_no_spills_or_remarks_on_hopper(ops::gemm::all_variants());
}

TEST(CholeskyKernels, AssembleForHopperWithoutSpillsOrRemarks) {
  expect_no_spills_or_remarks_on_hopper(ops::potrf::all_variants());
}

}  // namespace
}  // namespace ptxrt::test

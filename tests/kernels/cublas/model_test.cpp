// The choice between the two libraries.
#include "model.hpp"

#include "common/common.hpp"

namespace ptxrt::test {
namespace {

cublas::Gemm dense_gemm(cublas::ElementType type, std::int64_t m, std::int64_t n, std::int64_t k,
                        std::int64_t count = 1) {
  const cublas::Matrix c{nullptr, type, m, m * n};
  return {m, n, k, count, false, {nullptr, type, m, m * k}, {nullptr, type, k, k * n}, c, c};
}

TEST(CublasModel, FavoursPtxrtWhereItWasMeasuredToBeFaster) {
  using enum cublas::ElementType;
  const cublas::Model model(Device::emulator({.arch = 90, .sm_count = 132}));
  EXPECT_TRUE(model.is_faster(dense_gemm(f32, 1024, 1024, 1024)));
  EXPECT_TRUE(model.is_faster(dense_gemm(f32, 4095, 4097, 4093)));
  EXPECT_TRUE(model.is_faster(dense_gemm(f32, 512, 512, 512, 64)));
  EXPECT_FALSE(model.is_faster(dense_gemm(f32, 4096, 4096, 8)));
  EXPECT_FALSE(model.is_faster(dense_gemm(f32, 8192, 1, 16384)));
  EXPECT_TRUE(model.is_faster(dense_gemm(f64, 8192, 8192, 8192)));
  EXPECT_FALSE(model.is_faster(dense_gemm(f64, 2048, 2048, 2048)));
}

TEST(CublasModel, CountsTheSecondPassForABias) {
  const cublas::Model model(Device::emulator({.arch = 90, .sm_count = 132}));
  cublas::Gemm gemm = dense_gemm(cublas::ElementType::f32, 8192, 8192, 96);
  EXPECT_TRUE(model.is_faster(gemm));
  gemm.bias.data = &gemm;
  EXPECT_FALSE(model.is_faster(gemm));
}

TEST(CublasModel, KnowsOnlyWholeH100sAndH200s) {
  EXPECT_TRUE(cublas::is_measured({.name = "NVIDIA H100 80GB HBM3", .sm_count = 132}));
  EXPECT_TRUE(cublas::is_measured({.name = "NVIDIA H200", .sm_count = 132}));
  EXPECT_FALSE(cublas::is_measured({.name = "NVIDIA H100 PCIe", .sm_count = 114}));
  EXPECT_FALSE(cublas::is_measured({.name = "NVIDIA H100 80GB HBM3 MIG 3g.40gb", .sm_count = 60}));
  EXPECT_FALSE(cublas::is_measured({.name = "NVIDIA H800", .sm_count = 132}));
}

}  // namespace
}  // namespace ptxrt::test

// ptxrt::kernels: matmul and Cholesky.
#pragma once

#include <cmath>
#include <ptxrt/kernels/cholesky.hpp>
#include <ptxrt/kernels/matmul.hpp>

#include "common.hpp"

static_assert(Real<float> && Real<double> && !Real<int>);

template <Real T>
void use_matmul() {
  using Values = std::vector<T>;
  const Context gpu = emulator();
  const Values a{1, 2, 3, 4, 5, 6};
  const Values b{1, 0, 0, 1, 1, 1};
  const Values product{4, 5, 10, 11};
  Values on_host(4);
  matmul(gpu, {2, 2, 3}, a, b, on_host);
  CHECK(on_host == product);

  const auto on_a = gpu.upload(a);
  const auto on_b = gpu.upload(b);
  const auto c = gpu.zeros<T>(4);
  for (const auto kernel : {MatmulKernel::fma, MatmulKernel::tiled, MatmulKernel::naive}) {
    c.fill(0);
    matmul(gpu, {2, 2, 3}, on_a, on_b, c, {kernel});
    CHECK(c.download() == product);
  }

  // The same memory, read as the transposes of a 3 x 2 and a 2 x 3 matrix.
  const MatmulShape shape{.m = 2,
                          .n = 2,
                          .k = 3,
                          .transpose_a = true,
                          .transpose_b = true,
                          .lda = 2,
                          .ldb = 3,
                          .ldc = 2};
  const MatmulOptions options{.kernel = MatmulKernel::tiled,
                              .tile = 8,
                              .jit = {.max_registers = 64},
                              .variant = {{"TILE", 8}},
                              .tuning = {},
                              .max_workspace_bytes = 1 << 20,
                              .allocate_workspace = false,
                              .max_device_bytes = 1 << 20};
  const Matmul<T> planned(gpu, shape, options);
  CHECK(planned.kernel() == MatmulKernel::tiled && has(planned.name(), "tiled"));
  CHECK(planned.selection().variant()["TILE"] == 8 && planned.report().emulated);
  const MatmulCall call{.alpha = 2,
                        .beta = -1,
                        .stream = gpu.create_stream(),
                        .workspace = gpu.allocate<std::byte>(planned.workspace_bytes() + 16)};
  planned(on_a, on_b, c, call);
  planned(a, b, on_host, {2, -1});
  CHECK(c.download() == Values{-2, 13, -6, 13} && on_host == c.download() &&
        shape != MatmulShape{});

  const Blas blas(gpu, {});
  CHECK(!blas.variants<T>().empty() && blas.tune<T>({2, 2, 3}, {.repeats = 1}).winner);
  blas.matmul({2, 2, 3}, on_a, on_b, c, {});
  CHECK(c.download() == product && blas.tuning().winners().size() == 1);
  CHECK(blas.plan<T>({2, 2, 3}).selection().selected_by() == SelectedBy::tuning);
}

TEST(Kernels, Matmul) {
  use_matmul<float>();
  use_matmul<double>();
  using enum MatmulKernel;
  CHECK(names_of({automatic, split, mma, fma, tiled, naive}) == "auto split mma fma tiled naive");
}

template <Real T>
void use_cholesky() {
  using Values = std::vector<T>;
  using enum CholeskyKernel;
  const Context gpu = emulator();
  const Values a{4, 2, 2, 10};
  const Values u{2, 1, 0, 3};
  for (const auto kernel : {blocked, per_column, single_block}) {
    Values on_host = a;
    const auto [failed_pivot, log_determinant] = cholesky(gpu, {2}, on_host, {kernel});
    CHECK(on_host == u && !failed_pivot && std::abs(log_determinant - std::log(36)) < 1e-5);
  }
  CHECK(cholesky(gpu, {2}, gpu.upload(Values{1, 2, 2, 1})).failed_pivot == 2U);

  const CholeskyShape shape{.n = 2, .lda = 2};
  const CholeskyOptions options{
      .kernel = automatic, .jit = {}, .variant = {{"KERNEL", "blocked_fma"}}, .tuning = {}};
  const Cholesky<T> factor(gpu, shape, options);
  CHECK(factor.kernel() == blocked && has(factor.name(), "blocked") && factor.report().emulated);
  CHECK(factor.selection().variant().includes({{"BAND", 0}}) && !factor.variants().empty());
  CHECK(factor.workspace_bytes() <= 65U << 20U && shape != CholeskyShape{});

  const Stream stream = gpu.create_stream();
  const auto matrix = gpu.upload(a);
  const auto b = gpu.upload(Values{6, 12});
  const CholeskySolveShape sides{.columns = 1, .ldb = 1};
  factor(matrix, stream);
  factor.solve(matrix, b, sides, stream);
  const CholeskyResult result = factor.result(matrix, stream);
  CHECK(!result.failed_pivot && result.log_determinant > 3 && matrix.download() == u);
  for (const T x : b.download()) CHECK(std::abs(x - 1) < 1e-6 && sides != CholeskySolveShape{});
  CHECK(factor.tune({.repeats = 1}).winner && factor.tuning().winners().size() == 1);
}

TEST(Kernels, Cholesky) {
  use_cholesky<float>();
  use_cholesky<double>();
  using enum CholeskyKernel;
  CHECK(names_of({automatic, blocked, per_column, single_block}) ==
        "auto blocked per-column single-block");
}

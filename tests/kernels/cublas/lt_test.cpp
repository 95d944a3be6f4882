// cublasLtMatmul.
#include "abi.hpp"
#include "preloaded.hpp"

namespace ptxrt::test {
namespace {

template <class Handle>
using Owner = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// A call whose descriptors a test can change before it runs. At first D is C.
template <class T>
class LtMatmul {
 public:
  explicit LtMatmul(const Problem<T>& problem)
      : a(layout_of(problem.a, problem.count)),
        b(layout_of(problem.b, problem.count)),
        c(layout_of(problem.c, problem.count)),
        d(c),
        c_data(problem.c.data()),
        d_data(c_data),
        problem_(problem) {
    cublasLtHandle_t handle = nullptr;
    EXPECT_EQ(cublasLtCreate(&handle), CUBLAS_STATUS_SUCCESS);
    handle_.reset(handle, cublasLtDestroy);
    cublasLtMatmulDesc_t operation = nullptr;
    cublasLtMatmulDescCreate(&operation, problem.compute, problem.type);
    operation_.reset(operation, cublasLtMatmulDescDestroy);
    set(CUBLASLT_MATMUL_DESC_TRANSA, problem.a.operation);
    set(CUBLASLT_MATMUL_DESC_TRANSB, problem.b.operation);
  }

  using Layout = Owner<cublasLtMatrixLayout_t>;

  /// With `row_major`, the same memory is described as the transposed matrix.
  static Layout layout_of(const TestMatrix<T>& matrix, int count, bool row_major = false) {
    cublasLtMatrixLayout_t made = nullptr;
    cublasLtMatrixLayoutCreate(&made, Problem<T>::type, row_major ? matrix.columns : matrix.rows,
                               row_major ? matrix.rows : matrix.columns, matrix.ld);
    Layout layout(made, cublasLtMatrixLayoutDestroy);
    set(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, row_major ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
    set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, count);
    set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.stride);
    return layout;
  }

  template <class Value>
  static void set(const Layout& layout, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
    EXPECT_EQ(cublasLtMatrixLayoutSetAttribute(layout.get(), attribute, &value, sizeof(Value)),
              CUBLAS_STATUS_SUCCESS);
  }

  template <class Value>
  void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    EXPECT_EQ(cublasLtMatmulDescSetAttribute(operation_.get(), attribute, &value, sizeof(Value)),
              CUBLAS_STATUS_SUCCESS);
  }

  void set_bias(const TestMatrix<T>& bias) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data());
    if (problem_.count > 1) set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, bias.stride);
  }

  /// Calls `function` with the arguments of cublasLtMatmul.
  template <class Function>
  auto apply(Function function) const {
    const Problem<T>& p = problem_;
    return function(handle_.get(), operation_.get(), &p.alpha, p.a.data(), a.get(), p.b.data(),
                    b.get(), &p.beta, c_data, c.get(), d_data, d.get(), nullptr, nullptr,
                    std::size_t{0}, nullptr);
  }

  [[nodiscard]] Answer run() const {
    return apply([](auto... all) { return CALL(cublasLtMatmul, all...); });
  }

  Layout a;
  Layout b;
  Layout c;
  Layout d;
  T* c_data;
  T* d_data;

 private:
  const Problem<T>& problem_;
  Owner<cublasLtHandle_t> handle_;
  Owner<cublasLtMatmulDesc_t> operation_;
};

TEST_F(Cublas, LtTakesProductsAndBatches) {
  const Problem<float> single({.transpose_a = true});
  expect_taken(LtMatmul(single).run(), single);
  const Problem<double> batch({.count = 3, .transpose_b = true});
  expect_taken(LtMatmul(batch).run(), batch);
}

TEST_F(MockCublas, LtReadsASmallCallsLayoutsAgainOnlyIfTheyChange) {
  static_assert(sizeof(cublas::LayoutBytes) <= sizeof(cublasLtMatrixLayoutOpaque_t));
  in_new_process([&] {
    const ScopedVariable mode("PTXRT_CUBLAS", std::nullopt);
    const ScopedVariable quiet("PTXRT_LOG", std::nullopt);
    const Problem<float> p;
    const LtMatmul call(p);
    const auto reads_of_a_call = [&] {
      mock_attribute_reads = 0;
      EXPECT_EQ(call.apply(cublasLtMatmul), mock_status);
      return mock_attribute_reads;
    };
    reads_of_a_call();  // The process's first call reads the settings.
    const int reads_to_count = reads_of_a_call();
    EXPECT_GT(reads_to_count, 0);
    EXPECT_EQ(reads_of_a_call(), 0);

    LtMatmul<float>::set(call.a, CUBLASLT_MATRIX_LAYOUT_COLS, std::uint64_t{1});
    EXPECT_EQ(reads_of_a_call(), reads_to_count);
    LtMatmul<float>::set(call.d, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1 << 30);
    EXPECT_GT(reads_of_a_call(), reads_to_count) << "a large call is looked at in full";
  });
}

TEST_F(Cublas, LtTakesEachOrderOfTheMatrices) {
  using Lt = LtMatmul<float>;
  for (int orders = 0; orders < 8; ++orders) {
    const bool a_by_rows = (orders & 1) != 0;
    const bool b_by_rows = (orders & 2) != 0;
    const bool d_by_rows = (orders & 4) != 0;
    const Problem<float> p({11, 20, 13, 1, a_by_rows, b_by_rows});
    const TestMatrix<float> d(p.m, p.n, 1, d_by_rows, 4);
    Lt call(p);
    call.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
    call.set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_N);
    call.a = Lt::layout_of(p.a, 1, a_by_rows);
    call.b = Lt::layout_of(p.b, 1, b_by_rows);
    call.c = call.d = Lt::layout_of(d, 1, d_by_rows);
    call.c_data = call.d_data = d.data();
    EXPECT_EQ(call.run().outcome, "taken");
    const auto expected = [&](int i, int row, int column) {
      return p.expected(i, row, column) + p.beta * (d.at(i, row, column) - p.c.at(i, row, column));
    };
    EXPECT_EQ(d.count_wrong(expected), 0) << orders;
  }
}

/// Runs a call with any of a bias and a D apart from C, and checks the result.
template <class T>
void expect_added_terms(const Sizes& sizes, bool has_bias, bool is_in_place, T beta) {
  Problem<T> p(sizes);
  p.beta = beta;
  const TestMatrix<T> bias(p.m, 1, p.count, false, 4);
  const TestMatrix<T> apart(p.m, p.n, p.count, false, 5);
  LtMatmul call(p);
  if (has_bias) call.set_bias(bias);
  if (!is_in_place) call.d_data = apart.data();
  if (!is_in_place && beta == 0) call.c_data = nullptr;
  EXPECT_EQ(call.run().outcome, "taken");
  const auto expected = [&](int i, int row, int column) {
    return p.expected(i, row, column) + (has_bias ? bias.at(i, row, 0) : 0);
  };
  EXPECT_EQ((is_in_place ? p.c : apart).count_wrong(expected), 0)
      << has_bias << is_in_place << beta;
  EXPECT_TRUE(is_in_place || p.is_untouched());
}

TEST_F(Cublas, LtAddsTheBiasAndASeparateC) {
  for (const bool has_bias : {false, true}) {
    for (const bool is_in_place : {false, true}) {
      expect_added_terms<float>({70, 37, 5}, has_bias, is_in_place, 0);
      expect_added_terms<float>({70, 37, 5, 2}, has_bias, is_in_place, 3);
      expect_added_terms<double>({9, 33, 5, 2}, has_bias, is_in_place, -1);
    }
  }
}

TEST_F(RealCublas, LtAddsTheBiasToALargeProduct) {
  expect_added_terms<float>({1500, 1100, 900, 1, true}, true, false, 2);
}

TEST_F(Cublas, LtPassesOnOtherMath) {
  for (const auto compute : {CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32F_PEDANTIC}) {
    const Problem<float> problem;
    LtMatmul call(problem);
    call.set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute);
    expect_passed_on(call.run(), problem, "TF32, pedantic");
  }
}

TEST_F(MockCublas, LtPassesOnWhatItDoesNotCompute) {
  using Lt = LtMatmul<float>;
  const Problem<float> p({20, 20, 20});
  const auto expect_reason = [&](const char* why, const std::function<void(Lt&)>& change) {
    Lt call(p);
    change(call);
    expect_passed_on(call.run(), p, why);
  };
  const auto expect_option = [&](const char* why, cublasLtMatmulDescAttributes_t name, auto value) {
    expect_reason(why, [&](Lt& call) { call.set(name, value); });
  };
  const auto expect_layout = [&](const char* why, cublasLtMatrixLayoutAttribute_t name,
                                 auto value) {
    for (const auto matrix : {&Lt::a, &Lt::b, &Lt::d})
      expect_reason(why, [&](Lt& call) { Lt::set(call.*matrix, name, value); });
  };
  expect_option("an option", CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU_BIAS);
  expect_option("an option", CUBLASLT_MATMUL_DESC_FILL_MODE, CUBLAS_FILL_MODE_LOWER);
  expect_option("an option", CUBLASLT_MATMUL_DESC_TRANSC, CUBLAS_OP_T);
  expect_option("an option", CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 8);
  for (const auto pointer :
       {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_AMAX_D_POINTER})
    expect_option("an option", pointer, p.a.data());
  expect_option("on the device", CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  expect_option("not all FP32", CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_64F);
  expect_option("invalid", CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  expect_layout("an option", CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_COL32);
  expect_layout("an option", CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, std::int64_t{64});
  expect_layout("not all FP32", CUBLASLT_MATRIX_LAYOUT_TYPE, CUDA_R_16BF);
  expect_layout("invalid", CUBLASLT_MATRIX_LAYOUT_ROWS, std::uint64_t{19});
  expect_layout("invalid", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
  expect_layout("invalid", CUBLASLT_MATRIX_LAYOUT_LD, std::int64_t{19});
  expect_reason("invalid", [](Lt& call) { call.b = nullptr; });
  expect_reason("not all FP32", [&](Lt& call) {
    call.set_bias(p.a);
    call.set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, CUDA_R_16F);
  });
}

TEST_F(MockCublas, ACallThatCublasHandsToLtIsNotTakenThere) {
  const Problem<float> p;
  const LtMatmul inner(p);
  cublasSetMathMode(handle, CUBLAS_PEDANTIC_MATH);
  mock_calls.clear();
  inside_mock = [&] { inner.apply(cublasLtMatmul); };
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, p.m, p.n, p.k, &p.alpha, p.a.data(), p.a.ld,
              p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld);
  EXPECT_EQ(mock_calls.at(1).symbol, "cublasLtMatmul");
  EXPECT_TRUE(p.is_untouched());
  expect_taken(inner.run(), p);
}

}  // namespace
}  // namespace ptxrt::test

// Fixtures for a program that calls cuBLAS with libptxrt_cublas.so preloaded.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>

#include <cstring>

#include "common/common.hpp"
#include "mock.hpp"
#include "support/shared_library.hpp"

#define TEXT_OF(symbol) #symbol

/// A function of the driver, which is opened at run time so that the tests can skip without one.
#define DRIVER(function) ::ptxrt::test::libcuda().find<decltype(function)>(TEXT_OF(function))
#define CHECK_DRIVER(function, ...) EXPECT_EQ(DRIVER(function)(__VA_ARGS__), CUDA_SUCCESS)

/// Makes a GEMM call, and returns its Answer.
#define CALL(function, ...) \
  observe(                  \
      TEXT_OF(function), [](auto... arguments) { return function(arguments...); }, __VA_ARGS__)

namespace ptxrt::test {

const support::SharedLibrary& libcuda();

/// Whether the cuBLAS under the preloaded library is the mock.
bool is_mocked();

struct MockCall {
  std::string symbol;
  int release;
  MockArguments arguments;
};

/// The calls that reached a mock on this thread, and a function that runs inside each.
extern thread_local std::vector<MockCall> mock_calls;

/// The number of attributes that this thread has read from the mock's descriptors.
extern thread_local int mock_attribute_reads;
extern thread_local std::function<void()> inside_mock;

/// What every GEMM call of a mock returns.
constexpr cublasStatus_t mock_status = CUBLAS_STATUS_LICENSE_ERROR;

struct Answer {
  cublasStatus_t status;
  std::string outcome;  ///< From the library's log, such as "taken".
};

/// An argument's bits, and the number of its bytes.
using PassedArgument = std::pair<std::uint64_t, std::size_t>;

/// Runs a call. Over the mock, it also checks that a call which was passed on arrived once with the
/// same arguments and came back with the mock's status, and that any other never arrived.
Answer observe_call(const char* symbol, const std::function<cublasStatus_t()>& call,
                    const std::vector<PassedArgument>& arguments);

template <class Function, class... Arguments>
Answer observe(const char* symbol, Function function, Arguments... arguments) {
  const auto passed = []<class T>(T argument) {
    PassedArgument bits{0, sizeof(T)};  // NOLINT(bugprone-sizeof-expression)
    if constexpr (!std::is_null_pointer_v<T>) std::memcpy(&bits.first, &argument, bits.second);
    return bits;
  };
  return observe_call(symbol, [&] { return function(arguments...); }, {passed(arguments)...});
}

/// Frees device memory when the result is destroyed.
std::shared_ptr<void> owner_of(CUdeviceptr address);

/// A copy of host memory on the device, which lives as long as the result.
std::shared_ptr<void> copy_to_device(const void* host, std::size_t bytes);

struct Sizes {
  int m = 37;
  int n = 70;
  int k = 45;
  int count = 1;
  bool transpose_a = false;
  bool transpose_b = false;
};

/// Sizes for which ptxrt splits K, and so needs a workspace.
constexpr Sizes with_workspace{.m = 16, .n = 16, .k = 2048};

/// A batch of column-major matrices of small integers, with gaps between columns and matrices.
template <class T>
class TestMatrix {
 public:
  TestMatrix(int height, int width, int count, bool transposed, unsigned seed);

  /// An element as it was at first, by its position after the transpose.
  [[nodiscard]] T at(int product, int row, int column) const;

  [[nodiscard]] T* data() const { return static_cast<T*>(device_.get()); }
  [[nodiscard]] T* const* pointers() const { return static_cast<T* const*>(pointers_.get()); }

  /// Waits for the device, and counts the elements that differ from `expected(product, row,
  /// column)` and the gaps that have changed. A large matrix is only sampled.
  [[nodiscard]] int count_wrong(const std::function<T(int, int, int)>& expected) const;

  int rows;  ///< As stored.
  int columns;
  int ld;
  long long stride;
  cublasOperation_t operation;

 private:
  std::vector<T> host_;
  std::shared_ptr<void> device_;
  std::shared_ptr<void> pointers_;
};

/// C = alpha A B + beta C, whose sums are exact in any order.
template <class T>
struct Problem : Sizes {
  explicit Problem(const Sizes& sizes = {});

  [[nodiscard]] T expected(int product, int row, int column) const;
  [[nodiscard]] bool is_solved() const;
  [[nodiscard]] bool is_untouched() const;

  static constexpr cudaDataType type = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
  static constexpr cublasComputeType_t compute =
      sizeof(T) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;

  T alpha = 2;
  T beta = -3;
  TestMatrix<T> a;
  TestMatrix<T> b;
  TestMatrix<T> c;
};

/// Has a current context and a handle, and makes the library take all that it can and log each
/// call.
class Cublas : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Makes the primary context current, and creates the handle.
  void open();

  /// cublasSgemm with the fixture's handle.
  [[nodiscard]] Answer sgemm(const Problem<float>& p) const;

  template <class T>
  static void expect_taken(const Answer& answer, const Problem<T>& problem) {
    EXPECT_EQ(answer.outcome, "taken");
    EXPECT_EQ(answer.status, CUBLAS_STATUS_SUCCESS);
    EXPECT_TRUE(problem.is_solved());
  }

  /// For a valid call, which the real cuBLAS solves and the mock leaves alone.
  template <class T>
  static void expect_passed_on(const Answer& answer, const Problem<T>& problem, const char* why) {
    EXPECT_THAT(answer.outcome, AllOf(HasSubstr("passed on"), HasSubstr(why)));
    EXPECT_TRUE(is_mocked() ? problem.is_untouched() : problem.is_solved()) << why;
  }

  CUcontext context = nullptr;
  cublasHandle_t handle = nullptr;

 private:
  ScopedVariable mode_{"PTXRT_CUBLAS", "always"};
  ScopedVariable log_{"PTXRT_LOG", "debug"};
  ScopedVariable sm_count_{"PTXRT_EMULATOR_SM_COUNT", "132"};
};

/// Tests that only one of the two runs includes.
using MockCublas = Cublas;
using RealCublas = Cublas;

}  // namespace ptxrt::test

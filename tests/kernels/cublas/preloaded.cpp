#include "preloaded.hpp"

#include <bit>
#include <random>

extern "C" int on_mock_call(const char* symbol, int release, const MockArguments& arguments) {
  using namespace ptxrt::test;
  mock_calls.push_back({symbol, release, arguments});
  if (const auto work = std::exchange(inside_mock, nullptr)) work();
  return mock_status;
}

extern "C" void on_mock_attribute_read() { ++ptxrt::test::mock_attribute_reads; }

namespace ptxrt::test {

thread_local std::vector<MockCall> mock_calls;
thread_local int mock_attribute_reads = 0;
thread_local std::function<void()> inside_mock;

const support::SharedLibrary& libcuda() {
  static const support::SharedLibrary library("libcuda.so.1");
  return library;
}

/// Of the two, only the mock lacks this function.
bool is_mocked() { return dlsym(RTLD_DEFAULT, "cublasSaxpy_v2") == nullptr; }

Answer observe_call(const char* symbol, const std::function<cublasStatus_t()>& call,
                    const std::vector<PassedArgument>& arguments) {
  mock_calls.clear();
  testing::internal::CaptureStderr();
  Answer answer{call(), ""};
  const std::string log = testing::internal::GetCapturedStderr();
  const auto line = log.rfind(std::string(symbol) + " ");
  if (line == std::string::npos) {
    ADD_FAILURE() << symbol << " was not logged; is libptxrt_cublas.so preloaded?\n" << log;
    return answer;
  }
  const auto start = log.find(": ", line) + 2;
  answer.outcome = log.substr(start, log.find('\n', start) - start);
  EXPECT_THAT(answer.outcome, Not(HasSubstr("an error"))) << log;
  if (!is_mocked()) return answer;

  EXPECT_EQ(mock_calls.size(), answer.outcome == "taken" ? 0 : 1) << symbol;
  for (const MockCall& arrived : mock_calls) {
    EXPECT_EQ(arrived.symbol, symbol);
    EXPECT_EQ(answer.status, mock_status);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      EXPECT_EQ(std::memcmp(&arrived.arguments.at(i), &arguments[i].first, arguments[i].second), 0)
          << "argument " << i << " of " << symbol;
    }
  }
  return answer;
}

std::shared_ptr<void> owner_of(CUdeviceptr address) {
  return {std::bit_cast<void*>(address),
          [](void* memory) { CHECK_DRIVER(cuMemFree, std::bit_cast<CUdeviceptr>(memory)); }};
}

std::shared_ptr<void> copy_to_device(const void* host, std::size_t bytes) {
  CUdeviceptr address = 0;
  CHECK_DRIVER(cuMemAlloc, &address, bytes);
  CHECK_DRIVER(cuMemcpyHtoD, address, host, bytes);
  CHECK_DRIVER(cuCtxSynchronize);
  return owner_of(address);
}

template <class T>
TestMatrix<T>::TestMatrix(int height, int width, int count, bool transposed, unsigned seed)
    : rows(transposed ? width : height),
      columns(transposed ? height : width),
      ld(rows + 4),
      stride(static_cast<long long>(ld) * columns + 8),
      operation(transposed ? CUBLAS_OP_T : CUBLAS_OP_N),
      host_(static_cast<std::size_t>(stride * count)) {
  std::minstd_rand random(seed);
  for (T& value : host_) value = static_cast<T>(static_cast<int>(random() % 17) - 8);
  device_ = copy_to_device(host_.data(), host_.size() * sizeof(T));
  std::vector<T*> starts;
  for (int i = 0; i < count; ++i) starts.push_back(data() + i * stride);
  pointers_ = copy_to_device(starts.data(), starts.size() * sizeof(T*));
}

template <class T>
T TestMatrix<T>::at(int product, int row, int column) const {
  if (operation != CUBLAS_OP_N) std::swap(row, column);
  return host_[product * stride + static_cast<long long>(column) * ld + row];
}

template <class T>
int TestMatrix<T>::count_wrong(const std::function<T(int, int, int)>& expected) const {
  std::vector<T> now(host_.size());
  CHECK_DRIVER(cuCtxSynchronize);
  CHECK_DRIVER(cuMemcpyDtoH, now.data(), std::bit_cast<CUdeviceptr>(data()),
               now.size() * sizeof(T));
  int wrong = 0;
  for (long long i = 0; i < std::ssize(now); i += now.size() < 100'000 ? 1 : 499) {
    auto row = static_cast<int>(i % stride % ld);
    auto column = static_cast<int>(i % stride / ld);
    const bool is_gap = row >= rows || column >= columns;
    if (operation != CUBLAS_OP_N) std::swap(row, column);
    wrong += now[i] != (is_gap ? host_[i] : expected(static_cast<int>(i / stride), row, column));
  }
  return wrong;
}

template <class T>
Problem<T>::Problem(const Sizes& sizes)
    : Sizes(sizes),
      a(m, k, count, transpose_a, 1),
      b(k, n, count, transpose_b, 2),
      c(m, n, count, false, 3) {}

template <class T>
T Problem<T>::expected(int product, int row, int column) const {
  T sum = 0;
  for (int i = 0; i < k; ++i) sum += a.at(product, row, i) * b.at(product, i, column);
  return alpha * sum + beta * c.at(product, row, column);
}

template <class T>
bool Problem<T>::is_solved() const {
  return c.count_wrong(std::bind_front(&Problem::expected, this)) == 0;
}

template <class T>
bool Problem<T>::is_untouched() const {
  return c.count_wrong(std::bind_front(&TestMatrix<T>::at, &c)) == 0;
}

template class TestMatrix<float>;
template class TestMatrix<double>;
template struct Problem<float>;
template struct Problem<double>;

void Cublas::SetUp() {
  if (!libcuda() || DRIVER(cuInit)(0) != CUDA_SUCCESS) {
    ASSERT_FALSE(is_mocked() || support::environment("PTXRT_REQUIRE_GPU")) << "there is no device";
    GTEST_SKIP() << "needs a GPU";
  }
  open();
}

void Cublas::open() {
  CHECK_DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
  CHECK_DRIVER(cuCtxSetCurrent, context);
  ASSERT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
}

void Cublas::TearDown() {
  if (handle != nullptr) cublasDestroy(handle);
}

Answer Cublas::sgemm(const Problem<float>& p) const {
  return CALL(cublasSgemm, handle, p.a.operation, p.b.operation, p.m, p.n, p.k, &p.alpha,
              p.a.data(), p.a.ld, p.b.data(), p.b.ld, &p.beta, p.c.data(), p.c.ld);
}

}  // namespace ptxrt::test

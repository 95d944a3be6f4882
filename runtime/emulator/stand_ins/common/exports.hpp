// What both stand-ins need to export a list of entry points.
#pragma once

#include <cuda.h>

#include <utility>

// Structs that cuda.h has only from CUDA 12.3 and 12.5.
struct CUgraphEdgeData_st;
struct CUctxCreateParams_st;

// PTXRT_EACH(f, A, B) is `f(A, a1), f(B, a2)`, for up to 15 types.
#define PTXRT_EACH(f, ...) __VA_OPT__(PTXRT_EACH_1(f, __VA_ARGS__))
#define PTXRT_EACH_1(f, T, ...) f(T, a1) __VA_OPT__(, PTXRT_EACH_2(f, __VA_ARGS__))
#define PTXRT_EACH_2(f, T, ...) f(T, a2) __VA_OPT__(, PTXRT_EACH_3(f, __VA_ARGS__))
#define PTXRT_EACH_3(f, T, ...) f(T, a3) __VA_OPT__(, PTXRT_EACH_4(f, __VA_ARGS__))
#define PTXRT_EACH_4(f, T, ...) f(T, a4) __VA_OPT__(, PTXRT_EACH_5(f, __VA_ARGS__))
#define PTXRT_EACH_5(f, T, ...) f(T, a5) __VA_OPT__(, PTXRT_EACH_6(f, __VA_ARGS__))
#define PTXRT_EACH_6(f, T, ...) f(T, a6) __VA_OPT__(, PTXRT_EACH_7(f, __VA_ARGS__))
#define PTXRT_EACH_7(f, T, ...) f(T, a7) __VA_OPT__(, PTXRT_EACH_8(f, __VA_ARGS__))
#define PTXRT_EACH_8(f, T, ...) f(T, a8) __VA_OPT__(, PTXRT_EACH_9(f, __VA_ARGS__))
#define PTXRT_EACH_9(f, T, ...) f(T, a9) __VA_OPT__(, PTXRT_EACH_10(f, __VA_ARGS__))
#define PTXRT_EACH_10(f, T, ...) f(T, a10) __VA_OPT__(, PTXRT_EACH_11(f, __VA_ARGS__))
#define PTXRT_EACH_11(f, T, ...) f(T, a11) __VA_OPT__(, PTXRT_EACH_12(f, __VA_ARGS__))
#define PTXRT_EACH_12(f, T, ...) f(T, a12) __VA_OPT__(, PTXRT_EACH_13(f, __VA_ARGS__))
#define PTXRT_EACH_13(f, T, ...) f(T, a13) __VA_OPT__(, PTXRT_EACH_14(f, __VA_ARGS__))
#define PTXRT_EACH_14(f, T, ...) f(T, a14) __VA_OPT__(, f(__VA_ARGS__, a15))

#define PTXRT_PARAMETER(T, name) T name
#define PTXRT_ARGUMENT(T, name) name
#define PTXRT_PARAMETERS(...) PTXRT_EACH(PTXRT_PARAMETER, __VA_ARGS__)
#define PTXRT_ARGUMENTS(...) PTXRT_EACH(PTXRT_ARGUMENT, __VA_ARGS__)

#define PTXRT_VISIBLE __attribute__((visibility("default")))

/// Defines `function`, which returns `call`, and exports it as `symbol`. A program that was
/// compiled for per-thread default streams calls `symbol` with a suffix, which is
/// `function`_per_thread.
#define PTXRT_EXPORT(Result, function, symbol, call, ...)                          \
  PTXRT_VISIBLE Result function(__VA_ARGS__) asm(symbol);                          \
  PTXRT_VISIBLE Result function##_per_thread(__VA_ARGS__) asm(symbol "_ptsz");     \
  PTXRT_VISIBLE Result function##_per_thread_copy(__VA_ARGS__) asm(symbol "_ptds") \
      __attribute__((alias(symbol "_ptsz")));                                      \
  Result function(PTXRT_PARAMETERS(__VA_ARGS__)) { return call; }                  \
  Result function##_per_thread(PTXRT_PARAMETERS(__VA_ARGS__)) {                    \
    const ::ptxrt::stand_in::PerThreadDefault scope;                               \
    return function(PTXRT_ARGUMENTS(__VA_ARGS__));                                 \
  }

namespace ptxrt::stand_in {

/// What a null stream means in the call that this thread is making.
inline constinit thread_local CUstream default_stream = nullptr;

class PerThreadDefault {
 public:
  PerThreadDefault() : before_(std::exchange(default_stream, CU_STREAM_PER_THREAD)) {}
  PerThreadDefault(const PerThreadDefault&) = delete;
  PerThreadDefault(PerThreadDefault&&) = delete;
  PerThreadDefault& operator=(const PerThreadDefault&) = delete;
  PerThreadDefault& operator=(PerThreadDefault&&) = delete;
  ~PerThreadDefault() { default_stream = before_; }

 private:
  CUstream before_;
};

}  // namespace ptxrt::stand_in

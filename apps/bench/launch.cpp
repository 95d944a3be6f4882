// The host's cost of a checked launch, with and without selection, beside a bare cuLaunchKernel of
// the same kernel.
#include <array>

#include "allocation_counter.hpp"
#include "bench.hpp"
#include "peers.hpp"
#include "ptxrt/family.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::bench {
namespace {

constexpr const char* empty_kernel = R"(.version 7.0
.target sm_50
.address_size 64
.visible .entry nothing(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y, .param .u64 z) {
  ret;
})";

// Short bursts, so that the queue never fills and only the host's work is timed.
constexpr int burst = 100;
constexpr int launch_rounds = 2001;

template <class Launch>
double time_each_ms(const Context& context, Launch launch) {
  context.synchronize();
  const support::Stopwatch stopwatch;
  for (int i = 0; i < burst; ++i) launch();
  return stopwatch.elapsed_ms() / burst;
}

}  // namespace

void launch_suite(const Report& report) {
  const Context context = gpu();
  const Function kernel = context.load(Image::from_string(empty_kernel)).function("nothing");
  const auto buffer = context.allocate<float>(1);
  const Stream stream = context.create_stream();

  int n = 1;
  float a = 2;
  std::uint64_t address = buffer.address();
  CUfunc_st* const handle = kernel.native();
  BareLaunch* const launch_kernel = bare_launch();
  const auto bare = [&] {
    const Current current(context);
    return time_each_ms(context, [&] {
      std::array<void*, 5> slots{&n, &a, &address, &address, &address};
      if (launch_kernel(handle, 1, 1, 1, 32, 1, 1, 0, stream.native(), slots.data(), nullptr) !=
          0) {
        throw Error(ErrorKind::driver, "cuLaunchKernel failed");
      }
    });
  };

  // Most threads that use only ptxrt have no current context; the bare launch always has one.
  const auto compare = [&](const char* name, const auto& launch) {
    for (const bool is_current : {true, false}) {
      std::size_t allocations = 0;
      launch();
      const auto checked = [&] {
        std::optional<Current> current;
        if (is_current) current.emplace(context);
        const std::size_t before = allocation_count();
        const double ms = time_each_ms(context, launch);
        allocations += allocation_count() - before;
        return ms;
      };
      const Medians times = interleave(launch_rounds, checked, bare);
      report({.name = name,
              .peer = "cuLaunchKernel",
              .ours_ms = times.ours_ms,
              .peer_ms = times.peer_ms,
              .labels = {{"context", is_current ? "current" : "not current"}},
              .figures = {{"allocations", static_cast<double>(allocations)}}});
    }
  };
  compare("launch", [&] {
    kernel.launch({.grid = 1, .block = 32, .stream = stream}, n, a, buffer, buffer, buffer);
  });

  const KernelFamily family(
      context, {.kernel = "nothing",
                .code = Image::from_string(empty_kernel),
                .parameters = {{"BLOCK", {32, 64, 128, 256, 512}}},
                .shape = [](const Variant& variant, const Dim3& size) {
                  return LaunchConfig{ceil_div(size.x, variant["BLOCK"]), variant["BLOCK"]};
                }});
  // Sizes take turns, so that the last answer is never the one that is wanted.
  unsigned turn = 0;
  for (unsigned size = 1; size <= 32; ++size) static_cast<void>(family.best(size));
  compare("select+launch",
          [&] { family.best(++turn % 32 + 1).launch_on(stream, n, a, buffer, buffer, buffer); });
}

}  // namespace ptxrt::bench

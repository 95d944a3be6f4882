// The wide product from host memory to host memory, by the wall clock.
#include <algorithm>
#include <cmath>

#include "bench.hpp"
#include "matrix/verify.hpp"
#include "peers.hpp"
#include "support/stopwatch.hpp"

namespace ptxrt::bench {
namespace {

std::function<double()> wall_clocked(const std::function<void()>& work) {
  return [work] {
    const support::Stopwatch clock;
    work();
    return clock.elapsed_ms();
  };
}

}  // namespace

void stream_suite(const Report& report) {
  const Context context = gpu();
  const Current current(context);
  const Cublas cublas(context.default_stream());
  const MatmulShape shape = wide_shape;
  const auto a = matrix::random_matrix<float>(shape.m, shape.k, 1);
  const auto b = matrix::random_matrix<float>(shape.k, shape.n, 2);
  const auto exact = matrix::reference_product(a, b).values;
  const Matmul<float> product(context, shape);

  // The peers' device memory is allocated beforehand, as ours is after the first call.
  const auto device_a = context.allocate<float>(a.values.size());
  const auto device_b = context.allocate<float>(b.values.size());
  const auto device_c = context.allocate<float>(exact.size());

  std::vector<float> ours(exact.size(), NAN);
  std::vector<float> theirs(exact.size(), NAN);
  const Medians pageable =
      interleave(7, wall_clocked([&] { product(a.values, b.values, ours); }), wall_clocked([&] {
                   device_a.upload(a.values);
                   device_b.upload(b.values);
                   cublas.multiply(shape, device_a.data(), device_b.data(), device_c.data());
                   device_c.download(theirs);
                 }),
                 1);
  report({"stream pageable", "copy, cuBLAS, copy", pageable.ours_ms, pageable.peer_ms,
          matrix::relative_error<float>(ours, exact),
          matrix::relative_error<float>(theirs, exact)});

  const auto pinned_b = context.allocate_pinned<float>(b.values.size());
  const auto pinned_c = context.allocate_pinned<float>(exact.size());
  std::ranges::copy(b.values, pinned_b.begin());
  const auto run_ours = [&] { product(a.values, pinned_b, pinned_c); };
  const Stream in = context.create_stream();
  const Stream out = context.create_stream();
  const Medians pinned = interleave(11, wall_clocked(run_ours), wall_clocked([&] {
                                      device_b.upload_async(pinned_b, in);
                                      device_c.download_async(pinned_c, out);
                                      context.synchronize();
                                    }));
  std::ranges::fill(pinned_c, NAN);
  run_ours();
  report({"stream pinned", "copying B in and C out at once", pinned.ours_ms, pinned.peer_ms,
          matrix::relative_error<float>(pinned_c, exact)});
}

}  // namespace ptxrt::bench

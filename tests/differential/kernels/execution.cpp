#include "differential/kernels/execution.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

namespace ptxrt::test::whole {
namespace {

std::size_t bytes_of(Type type) { return type == Type::f64 ? 8 : 4; }

std::uint64_t encode(Type type, double value) {
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(value);
  if (type == Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return static_cast<std::uint32_t>(value);
}

// No standard distribution is used, since those differ between libraries.
std::vector<std::byte> initial_bytes(const Array& array, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const std::size_t size = bytes_of(array.type);
  std::vector<std::byte> bytes(array.count * size);
  for (std::size_t i = 0; i < array.count; ++i) {
    const double fraction = static_cast<double>(engine() >> 11U) * 0x1p-53;
    const std::uint64_t bits = encode(array.type, array.low + (array.high - array.low) * fraction);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

Output to_output(const Array& array, const std::vector<std::byte>& bytes) {
  const std::size_t size = bytes_of(array.type);
  std::vector<std::uint64_t> elements(array.count);
  for (std::size_t i = 0; i < array.count; ++i) std::memcpy(&elements[i], &bytes[i * size], size);
  return {array, std::move(elements)};
}

Image compile_case(const Case& test_case, Build build) {
  // A case with an error bound keeps FMA contraction on, which gives the PTX that most users have.
  const bool fuse =
      std::ranges::any_of(test_case.arrays, [](const Array& array) { return !!array.bound; });
  return compile(Source::read(suite_dir() / "sources" / test_case.file),
                 {.arch = test_case.needs_hopper ? Arch("sm_90a") : Arch(80),
                  .debug_info = build == Build::debug,
                  .flags = {fuse ? "--fmad=true" : "--fmad=false"}})
      .image;
}

}  // namespace

std::optional<Image> ptx_of(const Case& test_case, Build build) {
  if (!test_case.is_cuda()) return Image::read(suite_dir() / "sources" / test_case.file);
  const auto folder = support::environment("PTXRT_KERNEL_PTX_DIR");
  if (!folder) return compile_case(test_case, build);

  const auto file = std::filesystem::canonical(*folder) /
                    (test_case.name() + (build == Build::debug ? ".debug.ptx" : ".ptx"));
  if (!std::filesystem::exists(file)) return std::nullopt;
  return Image::read(file);
}

std::vector<Output> outputs_of(const Case& test_case, const Image& ptx, const Context& context) {
  std::vector<Buffer<std::byte>> buffers;
  for (const Array& array : test_case.arrays)
    buffers.push_back(context.upload(initial_bytes(array, buffers.size() + 1)));

  const Module module = context.load(ptx);
  for (const Launch& launch : test_case.launches) {
    ArgumentList arguments = launch.values;
    for (const auto& buffer : buffers) arguments.add(buffer);
    module.function(launch.kernel.empty() ? test_case.name() : launch.kernel)
        .launch({.grid = launch.grid,
                 .block = launch.block,
                 .shared_bytes = launch.shared_bytes,
                 .cluster = launch.cluster,
                 .cooperative = launch.cooperative},
                arguments);
  }

  std::vector<Output> outputs;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const Array& array = test_case.arrays[i];
    if (!array.name.empty()) outputs.push_back(to_output(array, buffers[i].download()));
  }
  return outputs;
}

}  // namespace ptxrt::test::whole

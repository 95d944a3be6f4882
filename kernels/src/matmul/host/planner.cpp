#include "planner.hpp"

#include <algorithm>
#include <cmath>

#include "catalogue.hpp"
#include "host/variants.hpp"
#include "support/format.hpp"

namespace ptxrt::gemm {
namespace {

using dense::type_name;
using support::format;

bool is_textbook(MatmulKernel kernel) {
  return kernel == MatmulKernel::tiled || kernel == MatmulKernel::naive;
}

Dim3 as_problem(const Extent& extent) {
  return {std::max<Size>(extent.m, 1), std::max<Size>(extent.n, 1), std::max<Size>(extent.k, 1)};
}

/// Nothing for the kernels that have none, or if the options' variant names it.
std::optional<unsigned> tile_of(const MatmulOptions& options) {
  const auto& tile = options.tile;
  if (!tile) {
    const bool open = is_textbook(options.kernel) && !options.variant.values().contains("TILE");
    return open ? std::optional(16U) : std::nullopt;
  }
  if (!is_textbook(options.kernel)) {
    throw Error(ErrorKind::usage, format("matmul: a tile applies to tiled and naive, not to {}",
                                         to_string(options.kernel)));
  }
  if (*tile == 8 || *tile == 16 || *tile == 32) return tile;
  throw Error(ErrorKind::usage, format("matmul: the tile is {}, but must be 8, 16 or 32", *tile));
}

std::vector<Variant> allowed_variants(const Device& device, Size real_bytes,
                                      const MatmulOptions& options) {
  Variant wanted = dense::of_type(real_bytes);
  if (const auto tile = tile_of(options)) wanted.set("TILE", *tile);
  std::vector<Variant> variants;
  for (const auto text : all_variants().variants()) {
    Variant variant = Variant::parse(text);
    const Kind& kind = kind_of(variant);
    const bool asked = options.kernel == MatmulKernel::automatic ? !is_textbook(kind.kernel)
                                                                 : kind.kernel == options.kernel;
    if (!asked || !variant.includes(wanted) || (kind.needs && !device.has(*kind.needs))) continue;
    if (!dense::has_code(all_variants(), text, device)) dense::refuse_old_gpu("matmul", device);
    variants.push_back(std::move(variant));
  }
  if (variants.empty()) {
    throw Error(
        ErrorKind::unsupported,
        format("the {} kernel is for {}, but this is {} on {}", to_string(options.kernel),
               options.kernel == MatmulKernel::split ? "f32 on a Hopper GPU"
                                                     : "GPUs with tensor cores, from sm_80 on",
               type_name(real_bytes), to_string(device)));
  }
  return dense::narrowed("matmul", std::move(variants), options.variant);
}

template <class T>
Buffer<std::byte> upload_random(const Context& context, Size count) {
  const std::vector<T> values = dense::random_values<T>(count);
  return context.upload(std::as_bytes(std::span(values)));
}

}  // namespace

Planner::Planner(const Context& context, Size real_bytes, const MatmulOptions& options)
    : context_(context),
      real_bytes_(real_bytes),
      options_(options),
      allowed_(allowed_variants(context.device(), real_bytes, options)),
      family_(context, definition(), options.tuning) {}

FamilyDefinition Planner::definition() {
  return {.kernel = "matmul",
          .code = all_variants(),
          .constraint =
              [this](const Variant& variant) { return std::ranges::count(allowed_, variant) != 0; },
          .shape = [this](const Variant& variant,
                          const Dim3& problem) { return plan(variant, problem).config; },
          .cost =
              [this](const Variant& variant, const Dim3& problem) {
                // One that is far behind is not worth tuning.
                const double estimate = estimate_us(variant, problem);
                return estimate <= 5 * least_estimate_us(problem) ? estimate : INFINITY;
              },
          .jit =
              [this](const Variant& variant) {
                LoadOptions jit = options_.jit;
                // The driver refuses threads_per_block beside a target, and lets it override the
                // other bounds.
                const bool open =
                    !jit.threads_per_block && !jit.target && !jit.max_threads_per_block;
                if (open && is_textbook(options_.kernel))
                  jit.threads_per_block = static_cast<unsigned>(variant["TILE"] * variant["TILE"]);
                return jit;
              },
          .name = format("matmul {}", type_name(real_bytes_)),
          .tuning_reach = 2};
}

Plan Planner::plan(const Variant& variant, const Dim3& problem) const {
  const Extent extent{static_cast<Size>(problem.x), static_cast<Size>(problem.y),
                      static_cast<Size>(problem.z)};
  const Size inputs = (extent.m + extent.n) * extent.k * real_bytes_;
  const Size limit = std::min(inputs + inputs / 10 + (Size{64} << 20U),
                              options_.max_workspace_bytes.value_or(SIZE_MAX));
  return kind_of(variant).plan({extent, real_bytes_, limit, context_.device()}, variant);
}

double Planner::estimate_us(const Variant& variant, const Dim3& problem) const {
  const double estimate = plan(variant, problem).estimate_us;
  const bool chosen_freely =
      options_.kernel == MatmulKernel::automatic && options_.variant.values().empty();
  if (!chosen_freely || real_bytes_ != sizeof(float)) return estimate;
  const Kind& kind = kind_of(variant);
  if (static_cast<Size>(problem.z) < kind.least_k) return INFINITY;
  // On many cards three TF32 products are slower than FMAs, so there it takes a tuning to pick
  // them.
  const bool unproven = kind.kernel == MatmulKernel::mma && !context_.device().has(Feature::wgmma);
  return unproven ? 3 * estimate : estimate;
}

double Planner::least_estimate_us(const Dim3& problem) {
  const std::lock_guard lock(mutex_);
  if (least_ && least_->first == problem) return least_->second;
  double least = INFINITY;
  for (const Variant& variant : allowed_) least = std::min(least, estimate_us(variant, problem));
  least_ = {problem, least};
  return least;
}

Prepared Planner::load(const Selection& selection, const Dim3& problem) const {
  const Plan chosen = plan(selection.variant(), problem);
  const MatmulKernel kernel = kind_of(selection.variant()).kernel;
  return {selection, kernel,
          format("{} {} {}", to_string(kernel), type_name(real_bytes_), chosen.tiling),
          chosen.workspace_bytes, chosen.bind(selection.module())};
}

std::shared_ptr<const Prepared> Planner::prepare(const Extent& extent) {
  std::unique_lock lock(mutex_);
  if (const auto found = prepared_.find(extent); found != prepared_.end()) return found->second;
  lock.unlock();

  const Dim3 problem = as_problem(extent);
  if (!std::isfinite(least_estimate_us(problem))) {
    const auto& cap = options_.max_workspace_bytes;
    throw Error(ErrorKind::usage,
                format("matmul: no kernel that was asked for takes m = {}, n = {}, k = {}{}",
                       extent.m, extent.n, extent.k,
                       cap ? " with a workspace of " + support::human_bytes(*cap) : ""));
  }
  auto prepared = std::make_shared<const Prepared>(load(family_.best(problem), problem));

  constexpr Size most_remembered = 4096;
  lock.lock();
  if (prepared_.size() == most_remembered) prepared_.clear();
  prepared_.emplace(extent, prepared);
  return prepared;
}

TuneReport Planner::tune(const MatmulShape& shape, TuneOptions options) {
  const auto [stored_a, stored_b, stored_c] = stored(shape);
  if (stored_a.count() == 0 || stored_b.count() == 0)
    throw Error(ErrorKind::usage, "matmul: an empty product cannot be tuned");
  const Dim3 problem = as_problem(extent_of(shape));
  const bool single = real_bytes_ == sizeof(float);
  const auto random = single ? upload_random<float> : upload_random<double>;
  const auto a = random(context_, stored_a.reach());
  const auto b = random(context_, stored_b.reach());
  const auto c = context_.allocate<std::byte>(stored_c.reach() * real_bytes_);
  options.outputs.push_back(single ? TunedBuffer(c.as<float>()) : TunedBuffer(c.as<double>()));

  // A variant's first run is not timed, so that is when it is prepared.
  std::optional<Prepared> current;
  Buffer<std::byte> workspace;
  const auto run = [&](const Selection& selection) {
    if (!current || current->selection.variant() != selection.variant())
      current = load(selection, problem);
    if (workspace.size() < current->workspace_bytes)
      workspace = context_.allocate<std::byte>(current->workspace_bytes);
    current->enqueue({a, b, c, workspace, problem_of(shape, 1, 0), {}});
  };
  TuneReport report = family_.tune(problem, run, options);
  const std::lock_guard lock(mutex_);
  prepared_.clear();
  return report;
}

}  // namespace ptxrt::gemm

#include "family_state.hpp"
#include "support/logging.hpp"

namespace ptxrt {
namespace detail {

Selection FamilyState::resolve(const Query& query) {
  const Variant no_values;
  const Dim3& problem = query.problem;
  const Dim3 block = query.block != nullptr ? *query.block : Dim3{};
  const Sizes sizes{problem.x, problem.y, problem.z, query.block != nullptr ? 1 : 0,
                    block.x,   block.y,   block.z};
  const auto key = std::tie(sizes, (query.values != nullptr ? *query.values : no_values).values());

  std::shared_lock reading(mutex_);
  if (const auto found = selections_.find(key); found != selections_.end()) return found->second;
  const std::size_t tunings = tunings_;
  const std::string& name = variants_.definition().name;
  const auto winners = tuning_.nearest(name, variants_.context().device(), problem,
                                       variants_.definition().tuning_reach);
  reading.unlock();

  auto [index, how, reason] = choose_variant(variants_, query, winners);
  if (support::logs_at(LogLevel::debug)) {
    support::log(LogLevel::debug, "{} for {}: {}: {}", name, to_string(problem),
                 to_string(variants_.variant(index)), reason);
  }
  Selection selection = select(index, problem, how, std::move(reason));

  constexpr std::size_t max_selections = 4096;
  const std::lock_guard writing(mutex_);
  if (selections_.size() == max_selections) selections_.clear();
  if (tunings == tunings_) selections_.emplace(key, selection);
  return selection;
}

Selection FamilyState::select(std::size_t index, const Dim3& problem, SelectedBy how,
                              std::string reason) {
  LaunchConfig config = variants_.shape(index, problem);
  auto [module, function] = variants_.load(index);
  function.check(config);
  return Selection({variants_.variant(index), std::move(module), std::move(function),
                    std::move(config), how, std::move(reason)});
}

TuningResults FamilyState::tuning() const {
  const std::shared_lock lock(mutex_);
  return tuning_;
}

void FamilyState::add(TuningWinner winner) {
  const std::lock_guard lock(mutex_);
  tuning_.add(std::move(winner));
  selections_.clear();
  ++tunings_;
}

}  // namespace detail

std::string_view to_string(SelectedBy how) {
  constexpr std::array<std::string_view, 4> names{"request", "tuning", "cost", "occupancy"};
  return names.at(static_cast<std::size_t>(how));
}

KernelFamily::KernelFamily(const Context& context, FamilyDefinition definition,
                           TuningResults tuning)
    : state_(std::make_shared<detail::FamilyState>(context, std::move(definition),
                                                   std::move(tuning))) {}

std::vector<Variant> KernelFamily::variants() const {
  std::vector<Variant> all;
  for (std::size_t i = 0; i < state_->variants().size(); ++i)
    all.push_back(state_->variants().variant(i));
  return all;
}

Selection KernelFamily::best(const Dim3& problem) const { return state_->resolve({problem}); }

Selection KernelFamily::with_block(const Dim3& block, const Dim3& problem) const {
  return state_->resolve({.problem = problem, .block = &block});
}

Selection KernelFamily::with(const Variant& values, const Dim3& problem) const {
  return state_->resolve({.problem = problem, .values = &values});
}

TuningResults KernelFamily::tuning() const { return state_->tuning(); }

}  // namespace ptxrt

#include "family_state.hpp"
#include "support/logging.hpp"

namespace ptxrt {
namespace detail {
namespace {

TuningResults with_embedded(const FamilyDefinition& definition, TuningResults given) {
  const auto* bundle = std::get_if<Bundle>(&definition.code);
  if (bundle == nullptr || bundle->tuning().empty()) return given;
  auto results = TuningResults::from_json(
      bundle->tuning(), support::format("the tuning results of {}", bundle->name()));
  for (const TuningWinner& winner : given.winners()) results.add(winner);
  return results;
}

}  // namespace

FamilyState::FamilyState(const Context& context, FamilyDefinition definition, TuningResults results)
    : variants_(context, std::move(definition)),
      tuning_(std::make_shared<const TuningResults>(
          with_embedded(variants_.definition(), std::move(results)))) {}

Selection FamilyState::resolve(const Query& query) {
  const Variant no_values;
  const auto& [problem, keys] = query.problem;
  const Dim3 block = query.block != nullptr ? *query.block : Dim3{};
  const Sizes sizes{problem.x, problem.y, problem.z, query.block != nullptr ? 1 : 0,
                    block.x,   block.y,   block.z};
  const auto key = std::tie(sizes, (query.values != nullptr ? *query.values : no_values).values(),
                            keys.values());

  std::shared_lock reading(mutex_);
  if (const auto found = selections_.find(key); found != selections_.end()) return found->second;
  const auto tuning = tuning_;
  reading.unlock();

  const FamilyDefinition& definition = variants_.definition();
  Choice choice = choose_variant(variants_, query,
                                 tuning->find_nearest(definition.name, variants_.context().device(),
                                                      problem, definition.tuning_reach, keys));
  const LogLevel level =
      choice.is_doubtful && !has_warned_.exchange(true) ? LogLevel::warning : LogLevel::debug;
  if (support::logs_at(level)) {
    support::log(level, "{} for {}: {}: {}", definition.name, to_string(problem),
                 to_string(choice.variant), choice.reason);
  }
  Selection selection = select(std::move(choice), query.problem);

  constexpr std::size_t max_selections = 4096;
  const std::lock_guard writing(mutex_);
  if (selections_.size() == max_selections) selections_.clear();
  if (tuning == tuning_) selections_.emplace(key, selection);
  return selection;
}

Selection FamilyState::best(const Dim3& problem) {
  const std::uint64_t generation = generation_.load(std::memory_order_acquire);
  if (auto recent = recent_.find(problem, generation)) [[likely]]
    return *std::move(recent);
  Selection selection = resolve({{problem, {}}});
  recent_.store(problem, generation, selection);
  return selection;
}

Selection FamilyState::select(Choice choice, const Problem& problem, VariantSet::Keep keep) {
  LaunchConfig config = variants_.shape(choice.variant, problem);
  auto [module, function] = variants_.load(choice.variant, keep);
  function.check(config);
  return Selection({std::move(function), std::move(config), std::move(choice.variant),
                    std::move(module), choice.how, std::move(choice.reason)});
}

std::shared_ptr<const TuningResults> FamilyState::tuning() const {
  const std::shared_lock lock(mutex_);
  return tuning_;
}

void FamilyState::add(TuningWinner winner) {
  const std::lock_guard lock(mutex_);
  auto results = std::make_shared<TuningResults>(*tuning_);
  results->add(std::move(winner));
  tuning_ = std::move(results);
  selections_.clear();
  ++generation_;
}

void FamilyState::keep_until_idle(std::unique_ptr<LoadQueue> queue) {
  queue->close();
  const std::lock_guard lock(mutex_);
  closed_queues_.push_back(std::move(queue));
  std::erase_if(closed_queues_, [](const auto& closed) { return closed->running().empty(); });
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
  const detail::SearchSpace& space = state_->variants().space();
  if (!space.has_at_most(detail::SearchSpace::max_listed)) {
    throw Error(
        ErrorKind::usage,
        support::format("{}: the parameters have more than {} combinations, too many to list",
                        state_->variants().definition().name, detail::SearchSpace::max_listed));
  }
  std::vector<Variant> all;
  for (const detail::Point& point : space.all()) all.push_back(space.variant(point));
  return all;
}

std::optional<std::uint64_t> KernelFamily::variant_count() const {
  return state_->variants().space().size();
}

Selection KernelFamily::best(const Dim3& problem, const ProblemKeys& keys) const {
  return keys.values().empty() ? state_->best(problem) : state_->resolve({{problem, keys}});
}

Selection KernelFamily::with_block(const Dim3& block, const Dim3& problem,
                                   const ProblemKeys& keys) const {
  return state_->resolve({.problem = {problem, keys}, .block = &block});
}

Selection KernelFamily::with(const Variant& values, const Dim3& problem,
                             const ProblemKeys& keys) const {
  return state_->resolve({.problem = {problem, keys}, .values = &values});
}

TuningResults KernelFamily::tuning() const { return *state_->tuning(); }

}  // namespace ptxrt

// A release's tuning-h100.json has a winner for each variant that only a GPU can run.
#include "compatibility/releases.hpp"
#include "kernels/fake_gpu.hpp"
#include "ptxrt/kernels/cholesky.hpp"
#include "ptxrt/kernels/matmul.hpp"

namespace ptxrt::test {
namespace {

template <Real T>
Selection selection_at(const Context& gpu, const TuningWinner& winner,
                       const TuningResults& tuning) {
  const MatmulShape shape{static_cast<std::size_t>(winner.problem.x),
                          static_cast<std::size_t>(winner.problem.y),
                          static_cast<std::size_t>(winner.problem.z)};
  if (winner.family.starts_with("matmul"))
    return Matmul<T>(gpu, shape, {.tuning = tuning}).selection();
  return Cholesky<T>(gpu, {shape.m}, {.tuning = tuning}).selection();
}

TEST(Releases, EveryWinnerOfAnH100IsStillSelected) {
  const Context gpu = fake_h100();
  for (const auto& set : released_sets()) {
    const TuningResults tuning = TuningResults::read(set / "stored/tuning-h100.json");
    EXPECT_THAT(tuning.winners(), Not(IsEmpty()));
    for (const TuningWinner& winner : tuning.winners()) {
      const Selection selection = winner.family.ends_with("f32")
                                      ? selection_at<float>(gpu, winner, tuning)
                                      : selection_at<double>(gpu, winner, tuning);
      EXPECT_EQ(selection.variant(), winner.variant) << set << ": " << selection.reason();
      EXPECT_EQ(selection.selected_by(), SelectedBy::tuning) << set << ": " << winner.variant;
    }
  }
}

}  // namespace
}  // namespace ptxrt::test

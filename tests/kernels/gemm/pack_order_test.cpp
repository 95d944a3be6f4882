// The order in which the `overlapped` kernel packs its operands. A tile that it misses, or that a
// job does not ask for, would hang the kernel.
#include "gemm/src/device/split/pack_order.hpp"

#include <map>
#include <random>

#include "common/common.hpp"
#include "gemm/src/plans/last_wave.hpp"
#include "gemm/src/plans/packed_product.hpp"

namespace ptxrt::test {
namespace {

using ops::split::chunk_k;
using ops::split::packed_rows;
using ops::split::PackOrder;
using ops::split::PackWave;

struct Job {
  unsigned product;
  unsigned row;
  unsigned column;
  unsigned first_chunk;
  unsigned end_chunk;
};

/// A random batch, with a random number of SMs and of split-K slices.
class RandomLaunch {
 public:
  explicit RandomLaunch(unsigned seed) : engine_(seed) {
    for (unsigned product = 0; product < batch_.products; ++product) list_tiles(product);
    if (const unsigned slices = up_to(7); slices > 2) slice_last_wave(slices);
  }

  [[nodiscard]] PackOrder order() const {
    return {schedule_, packed_.a, packed_.b, chunks(), sms_};
  }
  [[nodiscard]] const std::vector<Job>& jobs() const { return jobs_; }
  [[nodiscard]] std::size_t tiles() const { return packed_.tiles(); }

 private:
  static constexpr unsigned group_rows = 16;

  unsigned up_to(unsigned most) { return 1 + static_cast<unsigned>(engine_() % most); }
  [[nodiscard]] unsigned chunks() const { return static_cast<unsigned>(packed_.chunks); }

  void list_tiles(unsigned product) {
    const unsigned rows = packed_.a.row_tiles;
    for (unsigned top = 0; top < rows; top += group_rows) {
      for (unsigned column = 0; column < packed_.b.row_tiles; ++column) {
        for (unsigned row = top; row < std::min(top + group_rows, rows); ++row)
          jobs_.push_back({product, row, column, 0, chunks()});
      }
    }
  }

  void slice_last_wave(unsigned slices) {
    const unsigned tiles = (schedule_.whole_tiles - 1) % sms_ + 1;
    const unsigned steps = (chunks() + slices - 1) / slices;
    schedule_.whole_tiles -= tiles;
    schedule_.slices = slices;
    schedule_.sliced_tiles = ops::Divisor(tiles);
    schedule_.slice_k = std::size_t{steps} * chunk_k;

    const std::vector<Job> last(jobs_.end() - tiles, jobs_.end());
    jobs_.resize(schedule_.whole_tiles);
    for (unsigned first = 0; first < slices * steps; first += steps) {
      for (const Job& job : last)
        jobs_.push_back(
            {job.product, job.row, job.column, first, std::min(first + steps, chunks())});
    }
  }

  std::mt19937 engine_;
  unsigned sms_ = up_to(140);
  ops::gemm::Subproblem batch_{{up_to(5000), up_to(900), up_to(1200)}, up_to(3)};
  ops::gemm::PackedProduct packed_{batch_, packed_rows, up_to(3) == 1, up_to(3) == 1};
  ops::gemm::TileSchedule schedule_ =
      ops::gemm::TileGrid{packed_rows, packed_rows, chunk_k, group_rows}.unsliced(batch_.extent,
                                                                                  batch_.products);
  std::vector<Job> jobs_;
};

/// The ticket of each tile, by whether it is A's, its panel and its chunk.
using Tickets = std::map<std::tuple<bool, unsigned, unsigned>, unsigned>;

void list_tickets(const PackOrder& order, Tickets& tickets) {
  for (unsigned number = 0, ticket = 0;; ++number) {
    const PackWave wave = order.wave(number);
    ASSERT_EQ(wave.first_ticket, ticket);
    for (; ticket < wave.end_ticket(); ++ticket) {
      const auto [in_a, panel, chunk] = wave.place(ticket);
      if (chunk >= order.chunks) continue;
      ASSERT_TRUE(tickets.try_emplace({in_a, panel, chunk}, ticket).second);
    }
    if (wave.is_last) return;
  }
}

TEST(PackOrder, HasEachTileOnceAndNoLaterThanItsJobsAskForIt) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const RandomLaunch launch(seed);
    const PackOrder order = launch.order();
    Tickets tickets;
    ASSERT_NO_FATAL_FAILURE(list_tickets(order, tickets));
    ASSERT_EQ(tickets.size(), launch.tiles());

    for (unsigned i = 0; i < launch.jobs().size(); ++i) {
      const Job& job = launch.jobs()[i];
      const PackWave wave = order.wave(i / order.wave_jobs);
      for (unsigned chunk = job.first_chunk; chunk < job.end_chunk; ++chunk) {
        for (const unsigned ticket :
             {tickets.at({true, order.a.panel(job.product, job.row), chunk}),
              tickets.at({false, order.b.panel(job.product, job.column), chunk})}) {
          ASSERT_LT(ticket, wave.end_of_step(chunk - job.first_chunk));
        }
      }
    }
  }
}

}  // namespace
}  // namespace ptxrt::test

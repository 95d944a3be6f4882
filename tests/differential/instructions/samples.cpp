#include "differential/instructions/samples.hpp"

#include <random>

#include "differential/instructions/form.hpp"

namespace ptxrt::test {
namespace {

std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

Values integer_edges(unsigned bits) {
  const std::uint64_t all = low_bits(bits);
  const std::uint64_t top = all / 2 + 1;
  const std::uint64_t half = low_bits(bits / 2);
  return {0,        1,       2,   7,       15,      16,   31,
          32,       33,      63,  64,      0x80,    0xFF, half,
          half + 1, top - 1, top, top + 1, all - 1, all,  all / 0xFF * 0x80};
}

Values float_edges(const FloatLayout& layout) {
  const std::uint64_t step = layout.smallest_normal();
  const std::uint64_t one = layout.bias() * step;
  const std::uint64_t infinity = layout.infinity();
  const std::uint64_t quiet = infinity + step / 2;
  Values edges{one + 1, one + step + step / 4, step + 1, infinity + 1, layout.sign() + quiet + 5};
  for (const std::uint64_t magnitude : {std::uint64_t{0}, std::uint64_t{1}, step - 1, step,
                                        one - step, one - 1, one, infinity - 1, infinity}) {
    edges.insert(edges.end(), {magnitude, magnitude + layout.sign()});
  }
  edges.push_back(quiet + 2);
  return edges;
}

/// Seeded random operands. It uses no standard distribution, since those differ between libraries.
class Random {
 public:
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }

  /// Random bits, often with long runs of equal bits at either end, which cause ties and carries.
  std::uint64_t pattern(unsigned bits) {
    std::uint64_t value = engine_();
    value = with_run(value, low_bits(below(bits + 1)));
    value = with_run(value, ~low_bits(below(bits + 1)));
    return value & low_bits(bits);
  }

  std::uint64_t integer(unsigned bits) {
    const std::uint64_t kind = below(8);
    if (kind < 2) return below(70);
    return kind == 2 ? (0 - below(34)) & low_bits(bits) : pattern(bits);
  }

  std::uint64_t floating(const FloatLayout& layout) {
    const std::uint64_t sign = below(2) * layout.sign();
    const std::uint64_t scale = exponent(layout.bias()) & low_bits(layout.exponent_bits);
    return sign + scale * layout.smallest_normal() + pattern(layout.fraction_bits);
  }

 private:
  std::uint64_t with_run(std::uint64_t value, std::uint64_t run) {
    const std::uint64_t kind = below(4);
    if (kind == 0) return value | run;
    return kind == 1 ? value & ~run : value;
  }

  /// A biased exponent, mostly near 1.0 or near an end of this or another type's range.
  std::uint64_t exponent(std::uint64_t bias) {
    switch (below(10)) {
      case 0:
        return below(3);
      case 1:
        return 2 * bias - below(3);
      case 2:
        return bias + (std::uint64_t{8} << below(5)) - below(2);
      case 3:
        return bias - below(28);
      case 4:
        return bias - 124 - below(28);
      case 5:
        return bias + below(66);
      case 6:
        return engine_();
      default:
        return bias - 3 + below(8);
    }
  }

  std::mt19937_64 engine_{7};
};

/// The edge values and random values of one PTX type.
class ValueSource {
 public:
  explicit ValueSource(std::string_view type)
      : float_layout_(FloatLayout::of(type)),
        packed_(type.ends_with("x2")),
        bits_(type == "pred" ? 1 : register_bits(type)),
        edges_(float_layout_ ? float_edges(*float_layout_) : integer_edges(bits_)) {
    if (bits_ == 1) edges_ = {0, 1};
  }

  [[nodiscard]] std::size_t edge_count() const { return edges_.size(); }

  [[nodiscard]] std::uint64_t edge(std::size_t index) const {
    const std::uint64_t upper = packed_ ? edges_[(index + 7) % edge_count()] : 0;
    return upper << 16U | edges_[index % edge_count()];
  }

  std::uint64_t any(Random& random) const {
    if (bits_ == 1 || random.below(8) == 0) return edge(random.below(edge_count()));
    if (!float_layout_) return random.integer(bits_);
    const std::uint64_t upper = packed_ ? random.floating(*float_layout_) : 0;
    return upper << 16U | random.floating(*float_layout_);
  }

 private:
  std::optional<FloatLayout> float_layout_;
  bool packed_;
  unsigned bits_;
  Values edges_;
};

}  // namespace

std::optional<FloatLayout> FloatLayout::of(std::string_view type) {
  if (type.starts_with("f16")) return FloatLayout{5, 10};
  if (type.starts_with("bf16")) return FloatLayout{8, 7};
  if (type == "f32") return FloatLayout{8, 23};
  if (type == "f64") return FloatLayout{11, 52};
  return std::nullopt;
}

Values sample_operands(const std::vector<std::string>& types, std::size_t count) {
  const std::vector<ValueSource> sources(types.begin(), types.end());
  std::size_t combinations = 1;
  for (const auto& source : sources) combinations *= source.edge_count();
  const bool all_fit = combinations <= count / 2;
  const std::size_t on_edges = all_fit ? combinations : count / 2;

  Random random;
  Values values(types.size() * count);
  for (std::size_t sample = 0; sample < count; ++sample) {
    std::size_t combination = all_fit ? sample : random.below(combinations);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const ValueSource& source = sources[i];
      values[i * count + sample] =
          sample < on_edges ? source.edge(combination) : source.any(random);
      combination /= source.edge_count();
    }
  }
  return values;
}

}  // namespace ptxrt::test

// Texture and surface instructions, on objects and references.
#include "arithmetic/formats.hpp"
#include "failure.hpp"
#include "instructions/access.hpp"
#include "instructions/atomic.hpp"
#include "matrix/fragment_access.hpp"
#include "sampler.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace image_family {
namespace {

/// The operand [handle, {sample, layer, coordinates}]. Unlike the PTX manual, ptxas takes the
/// sample before the layer.
struct Place {
  Slot handle = no_slot;
  Slot sample = no_slot;
  Slot layer = no_slot;
  std::vector<Slot> coordinates{};
  bool is_cube = false;
};

struct Geometry {
  std::string_view modifier;
  std::size_t coordinates;
};

constexpr auto geometries = std::to_array<Geometry>({
    {".1d", 1},
    {".2d", 2},
    {".3d", 3},
    {".cube", 3},
    {".2dms", 2},
    {".a1d", 1},
    {".a2d", 2},
    {".acube", 3},
    {".a2dms", 2},
});

Place decode_place(Decoder& d, std::size_t index, const ptx::Type& coordinate) {
  const auto* geometry =
      std::ranges::find_if(geometries, [&](const Geometry& one) { return d.take(one.modifier); });
  ptx::Operand operand = d.operand(index);
  if (operand.parts.size() == 2)
    d.unsupported("a separate sampler, which a GPU's driver refuses too");
  if (geometry == geometries.end() || operand.parts.size() != 1) d.unsupported();
  const auto parts = d.elements(std::exchange(operand.parts, {}).front());
  auto next = [&, taken = std::size_t{0}](const ptx::Type& type) mutable {
    if (taken == parts.size()) d.invalid("the geometry needs more coordinates");
    return d.source(parts[taken++], type);
  };
  const std::string_view name = geometry->modifier;
  Place place{.handle = d.address(operand, ptx::Space::generic).base,
              .is_cube = name.ends_with("cube")};
  if (name.ends_with("ms")) place.sample = next(ptx_type<std::uint32_t>());
  place.layer = name.starts_with(".a") ? next(ptx_type<std::uint32_t>()) : d.scopes().constant(0);
  while (place.coordinates.size() < geometry->coordinates)
    place.coordinates.push_back(next(coordinate));
  return place;
}

struct Fetch {
  Place place;
  bool has_float_coordinates;
  std::optional<unsigned> gathered_channel;
  bool gives_halves;
  std::vector<Slot> results{};  ///< One for each channel, or for each pair of halves.
  std::vector<Slot> offsets{};  ///< In texels. Only their low bits count: four, or six for tld4.
  Slot level = no_slot;
  std::array<std::vector<Slot>, 2> gradients{};
  Slot is_resident = no_slot;
};

/// Rounds each channel to a half, and packs pairs of them if there are two registers.
Sampler::Texel as_halves(const Sampler::Texel& texel, std::size_t registers) {
  Sampler::Texel halves{};
  const std::size_t per_register = texel.size() / registers;
  for (std::size_t i = 0; i < texel.size(); ++i) {
    const auto half = static_cast<std::uint32_t>(f16_format.rounded(from_bits<float>(texel.at(i))));
    halves.at(i / per_register) |= half << (16 * (i % per_register));
  }
  return halves;
}

Sampler::Point point_in(Warp& warp, unsigned lane, std::span<const Slot> slots) {
  Sampler::Point point{};
  std::ranges::transform(slots, point.begin(),
                         [&](Slot slot) { return from_bits<float>(warp[slot][lane]); });
  return point;
}

Sampler::Index index_in(Warp& warp, unsigned lane, std::span<const Slot> slots, std::uint8_t bits) {
  Sampler::Index index{};
  std::ranges::transform(slots, index.begin(), [&](Slot slot) {
    return IntegerFormat{bits, true}.element(warp[slot][lane], 0);
  });
  return index;
}

double level_by_gradients(const Fetch& fetch, const Sampler& sampler, Warp& warp, unsigned lane) {
  const Sampler::Point from = point_in(warp, lane, fetch.place.coordinates);
  const auto side = [&](const std::vector<Slot>& gradient) {
    Sampler::Point step = point_in(warp, lane, gradient);
    if (!fetch.place.is_cube) return step;
    std::ranges::transform(from, step, step.begin(), std::plus());
    std::ranges::transform(sampler.on_face(step), sampler.on_face(from), step.begin(),
                           std::minus());
    return step;
  };
  return sampler.level_of_detail(side(fetch.gradients[0]), side(fetch.gradients[1]));
}

Sampler::Texel fetch_texel(const Fetch& fetch, Sampler& sampler, Warp& warp, unsigned lane) {
  const Place& place = fetch.place;
  if (!fetch.has_float_coordinates) {
    const Sampler::Index index = index_in(warp, lane, place.coordinates, 32);
    return place.sample != no_slot
               ? sampler.load_sample(index, from_bits<std::uint32_t>(warp[place.sample][lane]))
               : sampler.load(index, from_bits<std::uint32_t>(warp[fetch.level][lane]));
  }
  Sampler::Point point = point_in(warp, lane, place.coordinates);
  if (place.is_cube) point = sampler.select_face(point);
  if (fetch.gathered_channel) return sampler.gather(point, *fetch.gathered_channel);
  return sampler.sample(point, fetch.gradients[0].empty()
                                   ? from_bits<float>(warp[fetch.level][lane])
                                   : level_by_gradients(fetch, sampler, warp, lane));
}

void run_fetch(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& fetch = details_of<Fetch>(in);
  for_each_lane(lanes, [&](unsigned lane) {
    Sampler sampler(warp, lane, warp[fetch.place.handle][lane],
                    from_bits<std::uint32_t>(warp[fetch.place.layer][lane]),
                    index_in(warp, lane, fetch.offsets, fetch.gathered_channel ? 6 : 4));
    Sampler::Texel texel = fetch_texel(fetch, sampler, warp, lane);
    if (fetch.gives_halves) texel = as_halves(texel, fetch.results.size());
    for (std::size_t i = 0; i < fetch.results.size(); ++i) {
      warp[fetch.results[i]][lane] = texel.at(i);
      if (sampler.origin() != defined)
        warp.shadow().set(fetch.results[i], 1U << lane, sampler.origin());
    }
    if (fetch.is_resident != no_slot) warp[fetch.is_resident][lane] = 1;
  });
}

/// A vector operand that has an element for each of a place's coordinates.
std::vector<Slot> decode_along(Decoder& d, std::size_t index, const Place& place,
                               const ptx::Type& type) {
  const auto parts = d.elements(d.operand(index));
  if (parts.size() < place.coordinates.size())
    d.invalid("the geometry needs more offsets or gradients");
  std::vector<Slot> slots;
  for (const ptx::Operand& part : std::span(parts).first(place.coordinates.size()))
    slots.push_back(d.source(part, type));
  return slots;
}

/// tex.GEOMETRY.v4.TYPE.COORDINATE d[|p], [handle, coordinates][, level | gradients][, offsets]
/// [, depth], and tld4. A depth to compare with has no effect, since CUDA's samplers do not
/// compare.
void decode_fetch(Decoder& d) {
  const auto channel =
      d.opcode() == "tld4" ? d.take_one_of({".r", ".g", ".b", ".a"}) : std::nullopt;
  const unsigned mipmap_operands = d.take_one_of({".base", ".level", ".grad"}).value_or(0);
  const ptx::Type result = d.take_type();
  const ptx::Type coordinate = d.take_type();
  const ptx::Operand& target = d.operand(0);
  const bool is_pair = target.kind == ptx::Operand::Kind::pair;
  const auto results = d.elements(is_pair ? target.parts[0] : target);
  const std::size_t registers = is_packed(result) ? 2 : 4;
  if (!d.take(registers == 2 ? ".v2" : ".v4") || results.size() != registers) d.unsupported();
  Fetch fetch{decode_place(d, 1, coordinate), coordinate.kind == ptx::Type::Kind::floating, channel,
              result.name.starts_with("f16")};
  constexpr float base_level = -32;  // As ptxas has it, so that no bias outweighs it.
  fetch.level = mipmap_operands == 1
                    ? d.source(d.operand(2), coordinate)
                    : d.scopes().constant(fetch.has_float_coordinates ? to_bits(base_level) : 0);
  for (std::size_t i = 0; i < fetch.gradients.size() && mipmap_operands == 2; ++i)
    fetch.gradients.at(i) = decode_along(d, 2 + i, fetch.place, ptx_type<float>());
  std::size_t next = 2 + mipmap_operands;
  if (next < d.operand_count() && (d.operand(next).kind == ptx::Operand::Kind::vector ||
                                   d.elements(d.operand(next)).size() > 1))
    fetch.offsets = decode_along(d, next++, fetch.place, ptx_type<std::int32_t>());
  if (d.operand_count() > next + 1) d.unsupported();
  for (const ptx::Operand& part : results) fetch.results.push_back(d.destination(part));
  if (is_pair) fetch.is_resident = d.destination(target.parts[1]);
  d.emit({.handler = run_fetch, .immediate = d.keep(std::move(fetch))});
}

enum class OutOfBounds { trap, clamp, zero };

struct SurfaceAccess {
  Place place;
  OutOfBounds out_of_bounds;
  std::size_t element_bytes;
  bool is_formatted;  ///< With .p, x counts texels instead of bytes.
  std::vector<Slot> values{};

  /// For sured: its update on an unsigned surface, and on a signed one.
  std::array<AtomicUpdate, 2> updates{};
};

TexelLayout texels_of(const SurfaceAccess& access, Warp& warp, unsigned lane) {
  const Address handle = warp[access.place.handle][lane];
  return find_texture_object(warp, lane, handle, TextureObject::Kind::surface).texels;
}

/// The bytes that a lane accesses; nothing if they are out of bounds, and that is no fault.
std::optional<MemoryAccess> locate(const SurfaceAccess& access, Warp& warp, unsigned lane,
                                   AccessKind kind) {
  const Place& place = access.place;
  const TexelLayout texels = texels_of(access, warp, lane);
  if (texels.base == 0 && access.out_of_bounds == OutOfBounds::zero) return std::nullopt;
  if (texels.base == 0)
    throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS, "the surface reference is not bound to an array");
  const std::size_t bytes = access.is_formatted && kind == AccessKind::write
                                ? texels.texel_bytes()
                                : access.element_bytes * access.values.size();
  std::array<std::int64_t, 3> at{0, 0, from_bits<std::int32_t>(warp[place.layer][lane])};
  for (std::size_t axis = 0; axis < place.coordinates.size(); ++axis)
    at.at(axis) = from_bits<std::int32_t>(warp[place.coordinates[axis]][lane]);
  if (access.is_formatted) at[0] *= static_cast<std::int64_t>(bytes);
  const std::array last{
      (std::max(texels.extent[0] * texels.texel_bytes() / bytes, std::size_t{1}) - 1) * bytes,
      texels.extent[1] - 1, texels.extent[2] - 1};
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    const std::int64_t within =
        std::clamp<std::int64_t>(at.at(axis), 0, static_cast<std::int64_t>(last.at(axis)));
    if (within != at.at(axis) && access.out_of_bounds == OutOfBounds::zero) return std::nullopt;
    if (within != at.at(axis) && access.out_of_bounds == OutOfBounds::trap) {
      throw Failure(CUDA_ERROR_ILLEGAL_ADDRESS,
                    support::format("the surface's coordinate {} is {}, but must be 0 to {}",
                                    "xyz"[axis], at.at(axis), last.at(axis)));
    }
    at.at(axis) = within;
  }
  return warp.memory().translate(ptx::Space::global, kind, texels.row(at[1], at[2]) + at[0], bytes,
                                 lane);
}

void load_surface(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& access = details_of<SurfaceAccess>(in);
  const std::size_t size = access.element_bytes;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto memory = locate(access, warp, lane, AccessKind::read);
    for (const Slot value : access.values) warp[value][lane] = 0;
    if (!memory) return;
    if (warp.sanitizer() != nullptr) warp.sanitizer()->read(warp, lane, *memory, false);
    for (std::size_t i = 0; i < access.values.size(); ++i)
      load_part(warp, {access.values[i], lane, 0, size}, *memory, i * size);
  });
}

void store_surface(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& access = details_of<SurfaceAccess>(in);
  const std::size_t size = access.element_bytes;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto memory = locate(access, warp, lane, AccessKind::write);
    for (std::size_t i = 0; i < access.values.size() && memory; ++i)
      store_part(warp, {access.values[i], lane, 0, size}, *memory, i * size);
  });
}

/// A 32-bit value in the format of a surface's channel.
std::uint64_t to_channel(std::uint64_t bits, const TexelLayout& texels) {
  if (texels.format == CU_AD_FORMAT_HALF)
    return f16_format.rounded(from_bits<float>(bits), Rounding::toward_zero);
  const IntegerFormat channel{static_cast<std::uint8_t>(8 * texels.channel_bytes()),
                              texels.is_signed()};
  return channel.clamped(IntegerFormat{32, channel.is_signed}.value_of(bits));
}

/// Channels for which the instruction has no value become 0; PTX leaves them unpredictable.
void store_formatted(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& access = details_of<SurfaceAccess>(in);
  for_each_lane(lanes, [&](unsigned lane) {
    const auto memory = locate(access, warp, lane, AccessKind::write);
    if (!memory) return;
    const TexelLayout texels = texels_of(access, warp, lane);
    std::array<std::byte, sizeof(Sampler::Texel)> texel{};
    for (std::size_t i = 0; i < std::min<std::size_t>(texels.channels, access.values.size()); ++i) {
      const std::uint64_t channel = to_channel(warp[access.values[i]][lane], texels);
      std::memcpy(&texel.at(i * texels.channel_bytes()), &channel, texels.channel_bytes());
    }
    if (Sanitizer* sanitizer = warp.sanitizer())
      sanitizer->write(warp, lane, *memory, false, texel.data());
    std::memcpy(memory->host, texel.data(), memory->size);
  });
}

void reduce_surface(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& access = details_of<SurfaceAccess>(in);
  for_each_lane(lanes, [&](unsigned lane) {
    const auto memory = locate(access, warp, lane, AccessKind::atomic);
    if (!memory) return;
    if (Sanitizer* sanitizer = warp.sanitizer()) {
      sanitizer->require_defined(warp, lane, *memory);
      sanitizer->write(warp, lane, *memory, true, nullptr);
    }
    const std::uint64_t value = warp[access.values[0]][lane];
    access.updates.at(texels_of(access, warp, lane).is_signed() ? 1 : 0)
        .apply(memory->host, value, value);
  });
  warp.note_signal();
}

/// sured's updates for SurfaceAccess. Where a sign matters, a type of bits takes the surface's.
std::array<AtomicUpdate, 2> decode_updates(Decoder& d, const ptx::Type& type) {
  const AtomicOp op = take_atomic_op(d);
  const auto update_for = [&](const ptx::Type& narrow, const ptx::Type& wide) {
    const bool keeps_type = is_integer(type) || op == AtomicOp::bit_and || op == AtomicOp::bit_or;
    return require_update(d, op, keeps_type ? type : type.size == 4 ? narrow : wide);
  };
  return {update_for(ptx_type<std::uint32_t>(), ptx_type<std::uint64_t>()),
          update_for(ptx_type<std::int32_t>(), ptx_type<std::int64_t>())};
}

/// suld.b d, [handle, coordinates], and sust or sured [handle, coordinates], values.
void decode_surface_access(Decoder& d) {
  const bool loads = d.opcode() == "suld";
  d.ignore({".ca", ".cg", ".cs", ".cv", ".wb", ".wt", ".v2", ".v4"});
  const auto out_of_bounds = d.take_one_of({".trap", ".clamp", ".zero"});
  const bool is_formatted = !loads && d.take(".p");
  if (!(is_formatted || d.take(".b")) || !out_of_bounds) d.unsupported();
  const ptx::Type type = d.take_type();
  SurfaceAccess access{decode_place(d, loads ? 1 : 0, ptx_type<std::int32_t>()),
                       static_cast<OutOfBounds>(*out_of_bounds), type.size, is_formatted};
  for (const ptx::Operand& value : d.elements(d.operand(loads ? 0 : 1)))
    access.values.push_back(loads ? d.destination(value) : d.source(value, type));
  if (type.size > 8 || !std::has_single_bit(access.values.size()) || access.place.is_cube)
    d.unsupported();
  Handler handler = loads ? load_surface : is_formatted ? store_formatted : store_surface;
  if (d.opcode() == "sured") {
    access.updates = decode_updates(d, type);
    handler = reduce_surface;
  }
  d.emit({.handler = handler, .immediate = d.keep(std::move(access))});
}

struct SizeQuery {
  TextureObject::Kind kind;
  unsigned axis;
  Slot result;
  Slot handle;
  Slot level;
};

/// What Hopper reports. Layers follow the last dimension, and a missing dimension is 0, but a
/// texture of a one-dimensional array is a plane of one row. A texture counts cubes, and a surface
/// their faces.
Sizes sizes_of(const TextureObject& object, unsigned level) {
  const TexelLayout texels = object.texels.level(level);
  const bool is_texture = object.kind == TextureObject::Kind::texture;
  Sizes sizes{};
  std::copy_n(texels.extent.begin(), texels.dimensions, sizes.begin());
  if (is_texture && !object.is_linear) sizes[1] = texels.extent[1];
  if (texels.is_layered || (texels.is_cube && !is_texture))
    sizes.at(texels.dimensions) =
        texels.extent[2] / (texels.is_cube && is_texture ? cube_faces : 1);
  return sizes;
}

void query_size(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& query = details_of<SizeQuery>(in);
  for_each_lane(lanes, [&](unsigned lane) {
    const TextureObject object =
        find_texture_object(warp, lane, warp[query.handle][lane], query.kind);
    const auto level = from_bits<std::uint32_t>(warp[query.level][lane]);
    const bool has_level = level < object.mipmap_levels;
    warp[query.result][lane] = has_level ? sizes_of(object, level).at(query.axis) : 0;
  });
}

/// txq d, [handle][, level] and suq d, [handle], for a size. The other queries read tables that
/// CUDA's driver does not make.
void decode_size_query(Decoder& d) {
  const bool takes_level = d.take(".level");
  const auto axis = d.take_one_of({".width", ".height", ".depth"});
  if (!d.take(".b32")) d.unsupported();
  if (!axis && d.modifiers().size() == 1) {
    d.unsupported(
        support::format("{}{}, which a GPU's driver refuses too", d.opcode(), d.modifiers()[0]));
  }
  if (!axis) d.unsupported();
  d.require_operands(takes_level ? 3 : 2);
  const SizeQuery query{
      .kind = d.opcode() == "txq" ? TextureObject::Kind::texture : TextureObject::Kind::surface,
      .axis = *axis,
      .result = d.destination(d.operand(0)),
      .handle = d.bracketed_address(1, ptx::Space::generic).base,
      .level =
          takes_level ? d.source(d.operand(2), ptx_type<std::int32_t>()) : d.scopes().constant(0)};
  d.emit({.handler = query_size, .immediate = d.keep(query)});
}

/// istypep p, handle. An object is of none of the types.
void decode_istypep(Decoder& d) {
  const auto type = d.take_one_of({".texref", ".samplerref", ".surfref"});
  if (!type) d.unsupported();
  d.require_operands(2);
  compute_on(d,
             {d.destination(d.operand(0)), d.source(d.operand(1), ptx_type<Address>()),
              d.scopes().constant(TextureReference::texture_tag << *type)},
             [](Address handle, Address tag) { return (handle & tag) != 0; });
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"tex", decode_fetch},
    {"tld4", decode_fetch},
    {"suld", decode_surface_access},
    {"sust", decode_surface_access},
    {"sured", decode_surface_access},
    {"txq", decode_size_query},
    {"suq", decode_size_query},
    {"istypep", decode_istypep},
});

}  // namespace
}  // namespace image_family

std::span<const Opcode> image_opcodes() { return image_family::opcodes; }

}  // namespace ptxrt::emulator

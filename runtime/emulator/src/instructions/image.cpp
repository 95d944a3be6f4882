// Texture and surface instructions, on objects. An array has one mipmap level, so a level or a
// gradient changes nothing.
#include "failure.hpp"
#include "instructions/access.hpp"
#include "matrix/fragment_access.hpp"
#include "sampler.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace image_family {
namespace {

/// The operand [handle, {layer, coordinates}].
struct Place {
  Slot handle = no_slot;
  Slot layer = no_slot;
  std::vector<Slot> coordinates{};
};

Place decode_place(Decoder& d, std::size_t index, const ptx::Type& coordinate) {
  const auto geometry = d.take_one_of({".1d", ".2d", ".3d", ".a1d", ".a2d"});
  ptx::Operand operand = d.operand(index);
  if (!geometry || operand.parts.size() != 1) d.unsupported();
  const auto parts = d.elements(operand.parts[0]);
  const std::size_t first = *geometry / 3;
  const std::size_t end = first + *geometry % 3 + 1;
  if (parts.size() < end) d.invalid("the geometry needs more coordinates");
  operand.parts.clear();
  Place place{d.address(operand, ptx::Space::generic).base,
              first != 0 ? d.source(parts[0], ptx_type<std::uint32_t>()) : d.scopes().constant(0)};
  for (std::size_t i = first; i < end; ++i)
    place.coordinates.push_back(d.source(parts[i], coordinate));
  return place;
}

struct Fetch {
  Place place;
  bool has_float_coordinates;
  std::optional<unsigned> gathered_channel;
  std::vector<Slot> results{};
};

void run_fetch(const Instruction& in, Warp& warp, LaneMask lanes) {
  const auto& fetch = details_of<Fetch>(in);
  const Place& place = fetch.place;
  for_each_lane(lanes, [&](unsigned lane) {
    Sampler sampler(warp, lane, warp[place.handle][lane],
                    from_bits<std::uint32_t>(warp[place.layer][lane]));
    Sampler::Position position{};
    for (std::size_t axis = 0; axis < place.coordinates.size(); ++axis) {
      const std::uint64_t bits = warp[place.coordinates[axis]][lane];
      position.at(axis) = fetch.has_float_coordinates
                              ? sampler.in_texels(from_bits<float>(bits), axis)
                              : from_bits<std::int32_t>(bits) + 0.5;
    }
    const Sampler::Texel texel = fetch.gathered_channel
                                     ? sampler.gather(position, *fetch.gathered_channel)
                                     : sampler.sample(position);
    for (std::size_t i = 0; i < texel.size(); ++i) {
      warp[fetch.results[i]][lane] = texel.at(i);
      if (sampler.origin() != defined)
        warp.shadow().set(fetch.results[i], 1U << lane, sampler.origin());
    }
  });
}

/// tex.GEOMETRY.v4.TYPE.COORDINATE d, [handle, coordinates][, level | gradients], and tld4.
void decode_fetch(Decoder& d) {
  const auto channel =
      d.opcode() == "tld4" ? d.take_one_of({".r", ".g", ".b", ".a"}) : std::nullopt;
  const auto mipmap_operands = d.take_one_of({".base", ".level", ".grad"});
  const ptx::Type result = d.take_type();
  const ptx::Type coordinate = d.take_type();
  const auto results = d.elements(d.operand(0));
  // An offset or a depth to compare with would be a further operand.
  if (!d.take(".v4") || result.size != 4 || results.size() != 4 ||
      d.operand_count() != 2 + mipmap_operands.value_or(0))
    d.unsupported();
  Fetch fetch{decode_place(d, 1, coordinate), coordinate.kind == ptx::Type::Kind::floating,
              channel};
  for (const ptx::Operand& part : results) fetch.results.push_back(d.destination(part));
  d.emit({.handler = run_fetch, .immediate = d.keep(std::move(fetch))});
}

enum class OutOfBounds { trap, clamp, zero };

struct SurfaceAccess {
  Place place;
  OutOfBounds out_of_bounds;
  std::size_t element_bytes;
  std::vector<Slot> values{};
};

/// The bytes that a lane accesses; nothing if they are out of bounds, and that is no fault.
std::optional<MemoryAccess> locate(const SurfaceAccess& access, Warp& warp, unsigned lane,
                                   AccessKind kind) {
  const Place& place = access.place;
  const TexelLayout texels =
      find_texture_object(warp, lane, warp[place.handle][lane], TextureObject::Kind::surface)
          .texels;
  const std::size_t bytes = access.element_bytes * access.values.size();
  std::array<std::int64_t, 3> at{0, 0, from_bits<std::int32_t>(warp[place.layer][lane])};
  for (std::size_t axis = 0; axis < place.coordinates.size(); ++axis)
    at.at(axis) = from_bits<std::int32_t>(warp[place.coordinates[axis]][lane]);
  // x counts bytes.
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

/// suld.b d, [handle, coordinates], and sust.b [handle, coordinates], values.
void decode_surface_access(Decoder& d) {
  const bool loads = d.opcode() == "suld";
  d.ignore({".ca", ".cg", ".cs", ".cv", ".wb", ".wt", ".v2", ".v4"});
  const auto out_of_bounds = d.take_one_of({".trap", ".clamp", ".zero"});
  if (!d.take(".b") || !out_of_bounds) d.unsupported();
  const ptx::Type type = d.take_type();
  SurfaceAccess access{decode_place(d, loads ? 1 : 0, ptx_type<std::int32_t>()),
                       static_cast<OutOfBounds>(*out_of_bounds), type.size};
  for (const ptx::Operand& value : d.elements(d.operand(loads ? 0 : 1)))
    access.values.push_back(loads ? d.destination(value) : d.source(value, type));
  if (type.size > 8 || !std::has_single_bit(access.values.size())) d.unsupported();
  d.emit({.handler = loads ? load_surface : store_surface, .immediate = d.keep(std::move(access))});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"tex", decode_fetch},
    {"tld4", decode_fetch},
    {"suld", decode_surface_access},
    {"sust", decode_surface_access},
});

}  // namespace
}  // namespace image_family

std::span<const Opcode> image_opcodes() { return image_family::opcodes; }

}  // namespace ptxrt::emulator

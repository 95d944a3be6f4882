#include "image/container.hpp"

#include <set>

#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "support/access.hpp"
#include "support/activity.hpp"
#include "support/format.hpp"
#include "support/parallel.hpp"

namespace ptxrt::detail {
namespace {

/// The symbols of one fatbin. Those of its PTX come first, since PTX has the parameters' types.
Container::Catalogue symbols_in(const Container& file, const Fatbin& fatbin) {
  Container::Catalogue found;
  std::set<std::string> seen;
  for (const ImageKind kind : {ImageKind::ptx, ImageKind::cubin}) {
    for (const auto& entry : fatbin.entries) {
      if (entry.image.kind != kind) continue;
      const Image image = file.extract(fatbin, entry);
      for (const Signature& kernel : image.kernels()) {
        if (seen.insert(kernel.name).second) found.kernels.push_back(kernel);
      }
      for (const GlobalVariable& variable : image.variables()) {
        if (seen.insert(variable.name).second) found.variables.push_back(variable);
      }
    }
  }
  return found;
}

}  // namespace

Container::Container(container::Bytes bytes, std::optional<std::string_view> in_memory)
    : bytes_(std::move(bytes)),
      fatbins_(container::find_fatbins(bytes_)),
      extents_{{0, bytes_.size}},
      in_memory_(in_memory) {}

Container::Container(const Container& file, std::vector<Fatbin> fatbins)
    : bytes_(file.bytes_), fatbins_(std::move(fatbins)) {
  for (const Fatbin& fatbin : fatbins_) extents_.push_back(fatbin.extent);
}

std::string_view Container::content() const {
  if (in_memory_) return *in_memory_;
  const std::lock_guard lock(mutex_);
  if (content_) return *content_;
  std::size_t size = 0;
  for (const auto& extent : extents_) size += extent.size;
  require_within_limit(bytes_.file, size);
  std::string joined;
  for (const auto& extent : extents_) joined += bytes_.read(extent.offset, extent.size);
  return content_.emplace(std::move(joined));
}

const Container::Catalogue& Container::catalogue() const {
  const std::lock_guard lock(mutex_);
  if (catalogue_) return *catalogue_;
  const support::Activity activity("reading", bytes_.file, fatbins_.size());
  std::vector<Catalogue> parts(fatbins_.size());
  support::run_jobs(parts.size(), [&](std::size_t i) {
    parts[i] = symbols_in(*this, fatbins_[i]);
    activity.advance();
  });

  Catalogue all;
  std::set<std::string> variables;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Signature& kernel : parts[i].kernels) {
      auto& homes = all.fatbins_of_kernel[kernel.name];
      if (homes.empty()) all.kernels.push_back(std::move(kernel));
      homes.push_back(i);
    }
    for (GlobalVariable& variable : parts[i].variables) {
      if (variables.insert(variable.name).second) all.variables.push_back(std::move(variable));
    }
  }
  return catalogue_.emplace(std::move(all));
}

Image Container::extract(const Fatbin& fatbin, const container::Entry& entry) const {
  const ImageEntry& listed = entry.image;
  std::string name =
      support::format("{}[{} {}]", fatbin.name, to_string(listed.arch), to_string(listed.kind));
  std::string content = container::unpack(bytes_, entry, Image::max_bytes);
  // A fatbin inside a fatbin could nest without end, so an image must be what its header says.
  const bool is_wrapped_lto_ir = entry.scrambled && listed.kind == ImageKind::lto_ir;
  if (identify(content) != listed.kind && !is_wrapped_lto_ir) {
    throw InputError(name, 0, "the image is damaged or encrypted: it is not what its header says");
  }
  return make_image(std::move(content), std::move(name));
}

const Container* container_of(const Image& image) { return Access::state(image)->container.get(); }

Image part_of(const Container& file, std::vector<Fatbin> fatbins) {
  auto state = std::make_shared<ImageState>();
  state->kind = ImageKind::fatbin;
  state->name = fatbins.size() == 1 ? fatbins.front().name : file.bytes().file;
  state->container = std::make_shared<const Container>(file, std::move(fatbins));
  return Access::make<Image>(std::move(state));
}

}  // namespace ptxrt::detail

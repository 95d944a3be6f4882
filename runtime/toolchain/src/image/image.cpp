#include <algorithm>
#include <utility>

#include "image/container.hpp"
#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/text.hpp"
#include "support/access.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/random_access_file.hpp"

namespace ptxrt {
namespace {

/// A host file larger than this is not read whole.
constexpr std::size_t max_host_bytes_in_memory = std::size_t{16} << 20U;

void read_ptx(detail::ImageState& state) {
  state.content = ptx::clean(std::move(state.content), state.name);
  const ptx::Outline& outline =
      state.outline.emplace(ptx::parse_outline(state.content, state.name));
  if (outline.target) state.target = outline.target->value;
  state.kernels = ptx::signatures(outline);
  state.has_line_info = !outline.files.empty();
  for (const auto& routine : outline.routines) {
    if (routine.is_kernel && routine.linkage == ptx::Linkage::internal)
      state.static_kernels.emplace_back(routine.name);
    if (routine.body && routine.linkage == ptx::Linkage::visible)
      state.exported.emplace_back(routine.name);
  }
  for (const auto& variable : outline.variables) {
    if (variable.linkage == ptx::Linkage::visible) state.exported.emplace_back(variable.name);
    const bool constant = variable.space == ptx::Space::constant;
    if ((constant || variable.space == ptx::Space::global) &&
        variable.linkage != ptx::Linkage::external) {
      state.variables.push_back({std::string(variable.name), variable.size(), constant});
    }
  }
  for (const auto& symbol : outline.undefined) state.undefined.emplace_back(symbol.name);
}

void read_machine_code(detail::ImageState& state) {
  Cubin cubin = read_cubin(state.content, state.name);
  state.code_bytes = cubin.size;
  state.target = cubin.arch;
  state.toolkit = cubin.toolkit;
  state.kernels = std::move(cubin.kernels);
  state.resources = std::move(cubin.resources);
  state.variables = std::move(cubin.variables);
  state.undefined = std::move(cubin.undefined);
  state.exported = std::move(cubin.exported);
  state.relocatable = cubin.relocatable;
  state.has_line_info = cubin.has_line_info;
  state.static_kernels = std::move(cubin.static_kernels);
  state.kernel_symbols = std::move(cubin.kernel_symbols);
}

void read_container(detail::ImageState& state) {
  const auto content = std::make_shared<const std::string>(std::exchange(state.content, {}));
  const auto read = [content](std::size_t offset, std::size_t count) {
    return content->substr(offset, count);
  };
  state.container = std::make_shared<const detail::Container>(
      container::Bytes{state.name, content->size(), read}, *content);
}

std::optional<Image> open_large_host_file(const std::filesystem::path& path) {
  std::error_code error;
  if (file_size(path, error) <= max_host_bytes_in_memory || error) return std::nullopt;
  const auto file = std::make_shared<const support::RandomAccessFile>(path);
  constexpr std::size_t headers_bytes = 4096;
  const ImageKind kind = identify(file->read(0, headers_bytes));
  if (!is_container(kind) || kind == ImageKind::fatbin) return std::nullopt;

  auto state = std::make_shared<detail::ImageState>();
  state->kind = kind;
  state->name = path.string();
  const auto read = [file](std::size_t offset, std::size_t count) {
    return file->read(offset, count);
  };
  state->container = std::make_shared<const detail::Container>(
      container::Bytes{state->name, file->size(), read}, std::nullopt);
  return detail::Access::make<Image>(std::move(state));
}

}  // namespace

std::string_view detail::ImageState::lowered(std::string_view wanted) const {
  const auto found = lowered_names.find(std::string(wanted));
  return found == lowered_names.end() ? wanted : found->second;
}

Image detail::with_inputs(const Image& cubin, std::span<const Image> inputs) {
  auto state = std::make_shared<ImageState>(*Access::state(cubin));
  state->link_inputs.assign(inputs.begin(), inputs.end());
  return Access::make<Image>(std::move(state));
}

Image detail::with_kernels(const Image& image, std::vector<Signature> kernels) {
  auto state = std::make_shared<ImageState>(*Access::state(image));
  // The copy's outline must point into the copy's content.
  if (state->outline) state->outline = ptx::parse_outline(state->content, state->name);
  state->kernels = std::move(kernels);
  return Access::make<Image>(std::move(state));
}

void detail::require_within_limit(const std::string& name, std::size_t bytes) {
  if (bytes <= Image::max_bytes) return;
  throw InputError(
      name, 0, "the image is larger than the limit of " + support::human_bytes(Image::max_bytes));
}

Image detail::make_image(std::string content, std::string name,
                         std::map<std::string, std::string> lowered_names) {
  require_within_limit(name, content.size());
  auto state = std::make_shared<ImageState>();
  state->kind = identify(content);
  state->name = std::move(name);
  state->content = std::move(content);
  state->lowered_names = std::move(lowered_names);
  if (state->kind == ImageKind::ptx) read_ptx(*state);
  if (is_container(state->kind)) read_container(*state);
  state->code_bytes = state->content.size();
  if (state->kind == ImageKind::cubin) read_machine_code(*state);
  return Access::make<Image>(std::move(state));
}

Image Image::read(const std::filesystem::path& path) {
  if (auto on_disk = open_large_host_file(path)) return std::move(*on_disk);
  return from_string(support::read_file(path, max_bytes), path.string());
}

Image Image::from_string(std::string content, std::string name) {
  return detail::make_image(std::move(content), std::move(name));
}

Image Image::from_bytes(std::span<const std::byte> content, std::string name) {
  const auto* first = reinterpret_cast<const char*>(content.data());
  return from_string({first, first + content.size()}, std::move(name));
}

Image Image::from_bytes(std::span<const unsigned char> content, std::string name) {
  return from_bytes(std::as_bytes(content), std::move(name));
}

void Image::write(const std::filesystem::path& path) const { support::write_file(path, content()); }

ImageKind Image::kind() const { return state_->kind; }
const std::string& Image::name() const { return state_->name; }
std::optional<Arch> Image::target() const { return state_->target; }
const std::vector<std::string>& Image::undefined() const { return state_->undefined; }
const ptx::Outline* Image::outline() const { return state_->outline ? &*state_->outline : nullptr; }

std::string_view Image::content() const {
  return state_->container ? state_->container->content() : state_->content;
}

const std::vector<Signature>& Image::kernels() const {
  return state_->container ? state_->container->catalogue().kernels : state_->kernels;
}

const std::vector<GlobalVariable>& Image::variables() const {
  return state_->container ? state_->container->catalogue().variables : state_->variables;
}

std::vector<ImageEntry> Image::entries() const {
  if (!state_->container)
    return {{kind(), target().value_or(Arch{}), isa_version(), {}, content().size()}};
  std::vector<ImageEntry> all;
  for (const auto& fatbin : state_->container->fatbins()) {
    for (const auto& entry : fatbin.entries) all.push_back(entry.image);
  }
  return all;
}

Image Image::extract(std::size_t index) const {
  if (!state_->container && index == 0) return *this;
  std::size_t first = state_->container ? 0 : 1;
  if (const auto& file = state_->container) {
    for (const auto& fatbin : file->fatbins()) {
      if (index - first < fatbin.entries.size())
        return file->extract(fatbin, fatbin.entries[index - first]);
      first += fatbin.entries.size();
    }
  }
  throw Error(ErrorKind::usage, support::format("{} has {}, so there is none at index {}", name(),
                                                support::count_of(first, "image"), index));
}

Image Image::fatbins_with(std::string_view kernel) const {
  const auto& file = state_->container;
  if (!file || file->fatbins().size() < 2) return *this;
  std::vector<detail::Fatbin> homes;
  for (const std::size_t i : file->catalogue().fatbins_of_kernel.at(this->kernel(kernel).name))
    homes.push_back(file->fatbins()[i]);
  return detail::part_of(*file, std::move(homes));
}

const std::map<std::string, std::string>& Image::lowered_names() const {
  return state_->lowered_names;
}

std::optional<Version> Image::isa_version() const {
  const ptx::Outline* ptx = outline();
  return ptx != nullptr && ptx->version ? std::optional(ptx->version->value) : std::nullopt;
}

const Signature& Image::kernel(std::string_view name) const {
  std::vector<std::string> symbols;
  for (const auto& signature : kernels()) symbols.push_back(signature.name);
  const auto& symbol = resolve_name(state_->lowered(name), symbols, state_->name, "kernel");
  return *std::ranges::find(kernels(), symbol, &Signature::name);
}

}  // namespace ptxrt

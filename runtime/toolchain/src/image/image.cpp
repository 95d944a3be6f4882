#include <algorithm>

#include "image/image_state.hpp"
#include "ptxrt/error.hpp"
#include "ptxrt/names.hpp"
#include "ptxrt/ptx/text.hpp"
#include "support/access.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace ptxrt {
namespace {

void read_ptx(detail::ImageState& state) {
  state.content = ptx::clean(std::move(state.content), state.name);
  const ptx::Outline& outline =
      state.outline.emplace(ptx::parse_outline(state.content, state.name));
  if (outline.target) state.target = outline.target->value;
  state.kernels = ptx::signatures(outline);
  for (const auto& routine : outline.routines) {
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

Image detail::make_image(std::string content, std::string name,
                         std::map<std::string, std::string> lowered_names) {
  if (content.size() > Image::max_bytes) {
    throw InputError(
        name, 0, "the image is larger than the limit of " + support::human_bytes(Image::max_bytes));
  }
  auto state = std::make_shared<ImageState>();
  state->kind = identify(content);
  state->name = std::move(name);
  state->content = std::move(content);
  state->lowered_names = std::move(lowered_names);
  if (state->kind == ImageKind::ptx) read_ptx(*state);
  if (state->kind == ImageKind::fatbin) read_fatbin(state->content, state->name);
  state->code_bytes = state->content.size();
  if (state->kind == ImageKind::cubin) read_machine_code(*state);
  return Access::make<Image>(std::move(state));
}

Image Image::read(const std::filesystem::path& path) {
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
std::string_view Image::content() const { return state_->content; }
std::optional<Arch> Image::target() const { return state_->target; }
const std::vector<Signature>& Image::kernels() const { return state_->kernels; }
const std::vector<GlobalVariable>& Image::variables() const { return state_->variables; }
const std::vector<std::string>& Image::undefined() const { return state_->undefined; }
const ptx::Outline* Image::outline() const { return state_->outline ? &*state_->outline : nullptr; }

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

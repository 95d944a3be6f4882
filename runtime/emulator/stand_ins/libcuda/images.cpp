#include "libcuda/images.hpp"

#include <cstring>

#include "common/messages.hpp"
#include "container/container.hpp"
#include "libcuda/bodies.hpp"
#include "ptxrt/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::emulator {
namespace {

using support::format;

constexpr std::size_t max_image_bytes = std::size_t{1} << 30U;

/// A linked image is this line and each PTX file, with a NUL after each, and then another NUL.
constexpr std::string_view linked_heading = "// PTX that ptxrt's emulator has linked";

/// As in the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  static constexpr std::string_view magic = "\xB1\x43\x62\x46";
  static constexpr int linked_version = 2;

  int magic_number;
  int version;
  const char* fatbin;
  const char* const* prelinked;  ///< After a device link: the fatbins of its objects, and a null.
};

void append_files(PtxFiles& files, PtxFiles more) {
  std::ranges::move(more.texts, std::back_inserter(files.texts));
}

/// The PTX of an image of a fatbin: the image itself, or what a cubin keeps.
PtxFiles ptx_of(const container::Bytes& bytes, const container::Entry& entry) {
  if (entry.image.kind == ImageKind::lto_ir) return {};
  std::string image = container::unpack(bytes, entry, max_image_bytes);
  if (entry.image.kind == ImageKind::cubin) return {container::ptx_in_cubin(image, bytes.file)};
  image.resize(std::strlen(image.c_str()));
  return {{std::move(image)}};
}

/// A fatbin's PTX for the newest architecture that the device runs. A cubin's has no line
/// information, so it comes second.
PtxFiles ptx_of(const container::Bytes& bytes, const container::Fatbin& fatbin) {
  std::vector<container::Entry> entries = fatbin.entries;
  std::ranges::sort(entries, std::greater(), [](const container::Entry& entry) {
    return std::pair(entry.image.arch, entry.image.kind == ImageKind::ptx);
  });
  for (const container::Entry& entry : entries) {
    if (!entry.image.arch.ptx_runs_on(stand_in_device().arch)) continue;
    if (PtxFiles files = ptx_of(bytes, entry); !files.texts.empty()) return files;
  }
  return {};
}

/// Whether a fatbin of a device link is NVIDIA's device runtime, which serves dynamic parallelism.
bool is_device_runtime(std::string_view image) {
  const auto bytes = container::Bytes::in_memory(image, "the program");
  for (const container::Fatbin& fatbin : container::find_fatbins(bytes)) {
    for (const container::Entry& entry : fatbin.entries) {
      if (entry.image.kind == ImageKind::ptx)
        return support::contains(ptx_of(bytes, entry).texts.front(), "__cuda_syscall_cnp");
    }
  }
  return false;
}

[[noreturn]] void refuse_fatbin(const container::Fatbin& fatbin, const std::string& name) {
  const Arch device = stand_in_device().arch;
  for (const container::Entry& entry : fatbin.entries) {
    if (entry.image.kind != ImageKind::ptx) continue;
    throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                  format("{0} has PTX for {1}, but the emulated device is {2}\n"
                         "  run it with --arch {1}, or rebuild it with nvcc -arch={2}",
                         name, to_string(entry.image.arch), to_string(device)));
  }
  throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                format("{0} has no PTX, and the emulator runs no machine code\n"
                       "  rebuild it with nvcc -arch=sm_{1}, or add -gencode "
                       "arch=compute_{1},code=compute_{1}",
                       name, device.number));
}

PtxFiles ptx_in(std::string_view image, const std::string& name, container::Section section) try {
  const ImageKind kind = identify(image);
  if (kind == ImageKind::ptx) {
    PtxFiles files;
    const std::string_view first = support::take_until(image, '\0');
    if (first != linked_heading) return {{std::string(first)}};
    while (!image.empty() && image.front() != '\0')
      files.texts.emplace_back(support::take_until(image, '\0'));
    return files;
  }
  if (!is_container(kind)) {
    PtxFiles files;
    if (kind == ImageKind::cubin) files.texts = container::ptx_in_cubin(image, name);
    if (!files.texts.empty()) return files;
    throw Failure(CUDA_ERROR_NO_BINARY_FOR_GPU,
                  format("{} has no PTX, and the emulator runs no machine code or LTO-IR\n"
                         "  load the PTX, or compile a cubin with -lineinfo, which keeps its PTX",
                         name));
  }
  const auto bytes = container::Bytes::in_memory(image, name);
  const auto fatbins = container::find_fatbins(bytes, section);
  PtxFiles files;
  for (const container::Fatbin& fatbin : fatbins) append_files(files, ptx_of(bytes, fatbin));
  if (files.texts.empty())
    refuse_fatbin(fatbins.empty() ? container::Fatbin{} : fatbins.front(), name);
  return files;
} catch (const InputError& error) {
  throw Failure(CUDA_ERROR_INVALID_IMAGE, error.what());
}

/// The bytes of an image that was passed without its size.
std::string_view bytes_at(const char* image) {
  const std::string_view start(image, strnlen(image, linked_heading.size() + 1));
  if (start.starts_with("\x7F"
                        "ELF"))
    return {image, container::cubin_size(image)};
  if (identify(start) == ImageKind::fatbin) return {image, container::fatbin_size(image)};
  if (start != linked_heading) return image;
  const char* end = image;
  while (*end != '\0') end += std::strlen(end) + 1;
  return {image, end};
}

/// The kernels of a program that nvcc has built. The program cannot do without them.
PtxFiles ptx_of_program(const FatbinWrapper& wrapper) try {
  const std::string name = "the program";
  if (wrapper.version != FatbinWrapper::linked_version)
    return ptx_to_load(bytes_at(wrapper.fatbin), name);
  PtxFiles files;
  for (const char* const* fatbin = wrapper.prelinked; *fatbin != nullptr; ++fatbin) {
    const std::string_view image = bytes_at(*fatbin);
    if (!is_device_runtime(image)) append_files(files, ptx_to_load(image, name));
  }
  return files;
} catch (const std::runtime_error& error) {
  stand_in::refuse_program(error.what());
}

}  // namespace

driver::PtxInputs PtxFiles::inputs() const {
  driver::PtxInputs inputs{.linked = texts.size() > 1};
  for (const std::string& text : texts)
    inputs.files.push_back({inputs.linked ? "a linked file" : "", text});
  return inputs;
}

std::string PtxFiles::as_linked_image() const {
  std::string image = std::string(linked_heading) + '\0';
  for (const std::string& text : texts) image.append(text).push_back('\0');
  return image + '\0';
}

PtxFiles ptx_to_load(const void* image) {
  const char* start = &deref(static_cast<const char*>(image));
  if (std::string_view(start, strnlen(start, FatbinWrapper::magic.size())) == FatbinWrapper::magic)
    return ptx_of_program(*static_cast<const FatbinWrapper*>(image));
  return ptx_to_load(bytes_at(start), "the image");
}

PtxFiles ptx_to_load(std::string_view bytes, const std::string& name) {
  return ptx_in(bytes, name, container::Section::loadable);
}

PtxFiles ptx_to_link(std::string_view bytes, const std::string& name) {
  return ptx_in(bytes, name, container::Section::relocatable);
}

std::string read_image_file(const char* path) try {
  return support::read_file(&deref(path), max_image_bytes);
} catch (const InputError& error) {
  throw Failure(CUDA_ERROR_FILE_NOT_FOUND, error.what());
}

}  // namespace ptxrt::emulator

#include "kernels/fake_gpu.hpp"

#include <algorithm>
#include <list>

#include "cholesky/src/manifest.hpp"
#include "gemm/src/manifest.hpp"
#include "ptxrt/inspect.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "runtime/fake_driver.hpp"

namespace ptxrt::test {
namespace {

/// One of the images that the library embeds.
struct EmbeddedCode {
  std::string_view bundle;
  const Bundle::Entry* entry;
  Image image;
};

struct FakeKernel {
  const EmbeddedCode* code;
  std::size_t max_threads;
  std::size_t static_shared_bytes;
  std::size_t dynamic_shared_limit;
};

struct FakeState {
  Card card{};
  Version driver{};
  std::list<EmbeddedCode> images{};
  std::list<FakeKernel> kernels{};
  CUdeviceptr next_address = 1U << 20U;
  std::size_t launches = 0;
};

FakeState& fake() {
  static FakeState state;
  return state;
}

CUresult fake_attribute(int* value, CUdevice_attribute which, CUdevice device) {
  const Card& card = fake().card;
  const CUresult result = emulator::table().device_attribute(value, which, device);
  if (which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *value = card.sm_count;
  if (which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
    *value = card.shared_bytes_per_block;
  if (which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
    *value = card.shared_bytes_per_sm;
  return result;
}

CUresult fake_name(char* name, int length, CUdevice /*device*/) {
  name[fake().card.name.copy(name, length - 1)] = '\0';
  return CUDA_SUCCESS;
}

CUresult fake_load(CUmodule* module, const void* bytes, unsigned /*count*/, CUjit_option* /*keys*/,
                   void** /*values*/) {
  auto& images = fake().images;
  if (images.empty()) {
    for (const Bundle& bundle : {ops::gemm::all_variants(), ops::potrf::all_variants()}) {
      for (const auto& entry : bundle.entries())
        images.push_back({bundle.name(), &entry, bundle.image(entry)});
    }
  }
  // The driver is not told an image's length, so the comparison must stop at the first difference.
  const auto code = std::ranges::find_if(images, [&](const EmbeddedCode& known) {
    const std::string_view content = known.image.content();
    return std::mismatch(content.begin(), content.end(), static_cast<const char*>(bytes)).first ==
           content.end();
  });
  if (code == images.end()) return CUDA_ERROR_INVALID_IMAGE;
  const Bundle::Entry& entry = *code->entry;
  const bool is_ptx = entry.kind == ImageKind::ptx;
  const Arch gpu = fake().card.arch;
  if (!(is_ptx ? entry.arch.ptx_runs_on(gpu) : entry.arch.cubin_runs_on(gpu)))
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (is_ptx && ptx::cuda_for_isa(entry.isa) > fake().driver)
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  *module = reinterpret_cast<CUmodule>(&*code);
  return CUDA_SUCCESS;
}

/// Static shared memory is the same for each target, so a variant's last image tells it. That is a
/// cubin in the usual build, which needs no assembling.
std::size_t static_shared_bytes(const EmbeddedCode& code, std::string_view symbol) {
  const Image* last = &code.image;
  for (const EmbeddedCode& other : fake().images) {
    if (other.bundle == code.bundle && other.entry->variant == code.entry->variant)
      last = &other.image;
  }
  for (const KernelInspection& kernel : inspect(*last).kernels) {
    if (kernel.signature.name == symbol) return kernel.resources.shared_bytes.value();
  }
  throw std::logic_error("the variant's images have different kernels");
}

CUresult fake_function(CUfunction* function, CUmodule module, const char* symbol) {
  const auto* code = reinterpret_cast<const EmbeddedCode*>(module);
  const std::size_t fixed = static_shared_bytes(*code, symbol);
  *function = reinterpret_cast<CUfunction>(&fake().kernels.emplace_back(FakeKernel{
      code, code->image.kernel(symbol).max_threads.value_or(1024), fixed, 49152 - fixed}));
  return CUDA_SUCCESS;
}

CUresult fake_function_attribute(int* value, CUfunction_attribute which, CUfunction function) {
  const FakeKernel& kernel = *reinterpret_cast<FakeKernel*>(function);
  std::size_t figure = 0;
  if (which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) figure = kernel.max_threads;
  if (which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) figure = kernel.static_shared_bytes;
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    figure = kernel.dynamic_shared_limit;
  *value = static_cast<int>(figure);
  return CUDA_SUCCESS;
}

CUresult fake_opt_in(CUfunction function, CUfunction_attribute /*which*/, int bytes) {
  FakeKernel& kernel = *reinterpret_cast<FakeKernel*>(function);
  if (std::cmp_greater(bytes + kernel.static_shared_bytes, fake().card.shared_bytes_per_block))
    return CUDA_ERROR_INVALID_VALUE;
  kernel.dynamic_shared_limit = bytes;
  return CUDA_SUCCESS;
}

CUresult fake_launch(const CUlaunchConfig* config, CUfunction function, void** /*arguments*/,
                     void** /*extra*/) {
  const FakeKernel& kernel = *reinterpret_cast<FakeKernel*>(function);
  const bool fits = config->gridDimX - 1 < INT32_MAX && config->gridDimY - 1 < 65535 &&
                    config->gridDimZ - 1 < 65535 &&
                    std::size_t{config->blockDimX} * config->blockDimY * config->blockDimZ <=
                        kernel.max_threads &&
                    config->sharedMemBytes <= kernel.dynamic_shared_limit;
  // Attributes came with sm_90. Code for an older target would not wait for the previous kernel.
  const bool supported = config->numAttrs == 0 || kernel.code->entry->arch.number >= 90;
  if (!fits || !supported) return CUDA_ERROR_INVALID_VALUE;
  ++fake().launches;
  return CUDA_SUCCESS;
}

}  // namespace

Context fake_gpu(const Card& card, Version driver) {
  fake().card = card;
  fake().driver = driver;
  const auto succeed = [](auto...) { return CUDA_SUCCESS; };
  driver::Table& table = new_table();
  table.get_version.function = [](int* version) {
    *version = 1000 * fake().driver.major + 10 * fake().driver.minor;
    return CUDA_SUCCESS;
  };
  table.device_attribute.function = fake_attribute;
  table.device_name.function = fake_name;
  table.device_memory.function = [](std::size_t* bytes, CUdevice) {
    *bytes = std::size_t{1} << 44U;
    return CUDA_SUCCESS;
  };
  table.allocate.function = [](CUdeviceptr* address, std::size_t bytes) {
    *address = fake().next_address;
    fake().next_address += ceil_div(bytes, 512) * 512;
    return CUDA_SUCCESS;
  };
  table.free.function = succeed;
  table.set_bytes.function = succeed;
  table.module_load.function = fake_load;
  table.module_unload.function = succeed;
  table.module_function.function = fake_function;
  table.function_attribute.function = fake_function_attribute;
  table.set_function_attribute.function = fake_opt_in;
  table.blocks_per_sm.function = [](int* count, auto...) {
    *count = 1;
    return CUDA_SUCCESS;
  };
  table.encode_tensor_map.function = succeed;
  table.launch_with.function = fake_launch;
  table.launch.function = [](CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                             CUstream stream, void** arguments, void** extra) {
    const CUlaunchConfig config{grid_x,  grid_y, grid_z, block_x, block_y,
                                block_z, shared, stream, nullptr, 0};
    return fake_launch(&config, function, arguments, extra);
  };
  return Context(device_of(table, card.arch), {Cache::none()});
}

Context fake_h100(Version driver) {
  return fake_gpu(*std::ranges::find(cards, std::string_view("H100"), &Card::name), driver);
}

std::size_t fake_launches() { return fake().launches; }

}  // namespace ptxrt::test

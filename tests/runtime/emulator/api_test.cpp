// The emulator as a driver: called through its table, with none of the runtime's checks in front.
#include <array>
#include <bit>

#include "common/common.hpp"
#include "emulator/emulator.hpp"

namespace ptxrt::test {
namespace {

class EmulatorApi : public testing::Test {
 protected:
  using Extent = std::array<unsigned, 3>;

  void SetUp() override {
    ASSERT_EQ(cu.retain_primary(&context, device), CUDA_SUCCESS);
    ASSERT_EQ(cu.push_current(context), CUDA_SUCCESS);
    ASSERT_EQ(cu.allocate(&memory, 64), CUDA_SUCCESS);
    ASSERT_EQ(cu.stream_create(&stream, 0, 0), CUDA_SUCCESS);
    ASSERT_EQ(load(ptx_file(R"(
      .global .u32 counter;
      .entry store(.param .u32 value, .param .u64 to) {
        .reg .u32 %v; .reg .u64 %p;
        ld.param.u32 %v, [value]; ld.param.u64 %p, [to]; st.global.u32 [%p], %v;
      }
      .entry bounded() .maxntid 64 { .shared .b8 tile[1024]; st.shared.u8 [tile], 0; }
      .entry fixed() .reqntid 8, 4 { ret; })")),
              CUDA_SUCCESS);
  }

  void TearDown() override {
    cu.module_unload(module);
    cu.stream_destroy(stream);
    cu.free(memory);
    cu.pop_current(nullptr);
    cu.release_primary(device);
  }

  /// Sets `module` if the load works, and `jit_log` if it does not.
  CUresult load(const std::string& image, std::size_t log_bytes = 1000) {
    std::string buffer(log_bytes, '#');
    std::array keys{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{buffer.data(), std::bit_cast<void*>(log_bytes)};
    const CUresult result = cu.module_load(&module, image.c_str(), 2, keys.data(), values.data());
    jit_log = buffer.substr(0, std::bit_cast<std::size_t>(values[1]));
    return result;
  }

  CUfunction kernel(const char* name) {
    CUfunction function = nullptr;
    EXPECT_EQ(cu.module_function(&function, module, name), CUDA_SUCCESS);
    return function;
  }

  /// Launches with the arguments that make `store` write 7 to `memory`.
  CUresult launch(CUfunction function, Extent grid = {1, 1, 1}, Extent block = {1, 1, 1},
                  unsigned shared_bytes = 0) {
    unsigned value = 7;
    std::array<void*, 2> arguments{&value, &memory};
    return cu.launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                     shared_bytes, stream, arguments.data(), nullptr);
  }

  unsigned first_word() {
    unsigned word = 0;
    EXPECT_EQ(cu.download(&word, memory, sizeof word, nullptr), CUDA_SUCCESS);
    return word;
  }

  std::string driver_log() {
    std::string log(1000, '\0');
    std::size_t size = log.size();
    EXPECT_EQ(cu.dump_logs(nullptr, log.data(), &size, 0), CUDA_SUCCESS);
    return log.substr(0, size);
  }

  /// A device that no other test shares, so that the tests here hold its only reference.
  static CUdevice own_device(Arch arch) {
    return emulator::device_for(emulator::configure(
        {.arch = arch, .driver = Version{12, 4}, .sanitize = false, .instruction_budget = 4242}));
  }

  const driver::Table& cu = emulator::table();
  CUdevice device = own_device(80);
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  std::string jit_log;
};

TEST_F(EmulatorApi, RefusesALaunchBeyondTheDevicesLimits) {
  CUfunction store = kernel("store");
  EXPECT_EQ(launch(store, {0, 1, 1}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(store, {1, 70000, 1}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(driver_log(), HasSubstr("grid.y is 70000, but must be 1 to 65535"));
  EXPECT_EQ(launch(store, {1, 1, 1}, {1, 0, 1}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(store, {1, 1, 1}, {1, 1, 65}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(store, {1, 1, 1}, {64, 32, 1}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.launch(store, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(first_word(), 0);
  EXPECT_EQ(launch(store, {1, 1, 1}, {32, 32, 1}), CUDA_SUCCESS);
  EXPECT_EQ(first_word(), 7);
}

TEST_F(EmulatorApi, HoldsALaunchToTheKernelsBounds) {
  EXPECT_EQ(launch(kernel("bounded"), {1, 1, 1}, {64, 1, 1}), CUDA_SUCCESS);
  EXPECT_EQ(launch(kernel("bounded"), {1, 1, 1}, {65, 1, 1}), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(kernel("fixed"), {1, 1, 1}, {8, 4, 1}), CUDA_SUCCESS);
  EXPECT_EQ(launch(kernel("fixed"), {1, 1, 1}, {4, 8, 1}), CUDA_ERROR_INVALID_VALUE);
  int blocks = -1;
  EXPECT_EQ(cu.blocks_per_sm(&blocks, kernel("bounded"), 65, 0), CUDA_SUCCESS);
  EXPECT_EQ(blocks, 0);
}

TEST_F(EmulatorApi, LargeSharedMemoryNeedsAnOptInWithinTheDevicesLimit) {
  CUfunction bounded = kernel("bounded");
  const auto opt_in = [&](int bytes) {
    return cu.set_function_attribute(bounded, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     bytes);
  };
  constexpr int most = 162 * 1024;  // sm_80 allows 163 KiB, and the kernel has 1 KiB of its own.
  EXPECT_EQ(launch(bounded, {1, 1, 1}, {1, 1, 1}, 47 * 1024), CUDA_SUCCESS);
  EXPECT_EQ(launch(bounded, {1, 1, 1}, {1, 1, 1}, 47 * 1024 + 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(opt_in(most + 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(opt_in(-1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(opt_in(most), CUDA_SUCCESS);
  EXPECT_EQ(launch(bounded, {1, 1, 1}, {1, 1, 1}, most), CUDA_SUCCESS);
}

TEST_F(EmulatorApi, RefusesAttributesAndFlagsThatDoNotExist) {
  int value = 0;
  CUevent event = nullptr;
  CUstream other = nullptr;
  EXPECT_EQ(cu.device_attribute(&value, CUdevice_attribute{}, device), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.device_attribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, -1),
            CUDA_ERROR_INVALID_DEVICE);
  EXPECT_EQ(cu.device_attribute(nullptr, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.set_function_attribute(kernel("store"), CU_FUNC_ATTRIBUTE_NUM_REGS, 32),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.function_attribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel("store")),
            CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(cu.init(1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.stream_create(&other, 2, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.event_create(&event, 8), CUDA_ERROR_INVALID_VALUE);

  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT;
  CUlaunchConfig config{1000, 1, 1, 1, 1, 1, 0, stream, &attribute, 1};
  EXPECT_EQ(cu.launch_with(&config, kernel("bounded"), nullptr, nullptr), CUDA_ERROR_NOT_SUPPORTED);
  attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  attribute.value.cooperative = 1;
  EXPECT_EQ(cu.launch_with(&config, kernel("bounded"), nullptr, nullptr),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attribute.value.clusterDim = {3, 1, 1};
  EXPECT_EQ(cu.launch_with(&config, kernel("bounded"), nullptr, nullptr),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
  config.numAttrs = 0;
  EXPECT_EQ(cu.launch_with(&config, kernel("bounded"), nullptr, nullptr), CUDA_SUCCESS);
}

TEST_F(EmulatorApi, RefusesHandlesThatAreDestroyedOrOfAnotherType) {
  CUfunction store = kernel("store");
  EXPECT_EQ(launch(nullptr), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(launch(std::bit_cast<CUfunction>(module)), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.event_record(std::bit_cast<CUevent>(stream), nullptr), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.graph_launch(nullptr, stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.push_current(std::bit_cast<CUcontext>(stream)), CUDA_ERROR_INVALID_CONTEXT);

  ASSERT_EQ(cu.module_unload(module), CUDA_SUCCESS);
  EXPECT_EQ(launch(store), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.module_unload(module), CUDA_ERROR_INVALID_HANDLE);

  ASSERT_EQ(cu.stream_destroy(stream), CUDA_SUCCESS);
  EXPECT_EQ(cu.stream_synchronize(stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.set_bytes(memory, 0, 1, stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.stream_destroy(stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.synchronize(), CUDA_SUCCESS) << "none of those is a fault";
}

TEST_F(EmulatorApi, KeepsContextsApart) {
  CUfunction store = kernel("store");
  const CUdevice other_device = own_device(86);
  CUcontext other = nullptr;
  ASSERT_EQ(cu.retain_primary(&other, other_device), CUDA_SUCCESS);
  ASSERT_EQ(cu.push_current(other), CUDA_SUCCESS);
  CUdevice current = -1;
  EXPECT_EQ(cu.current_device(&current), CUDA_SUCCESS);
  EXPECT_EQ(current, other_device);
  EXPECT_EQ(launch(store), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.stream_synchronize(stream), CUDA_ERROR_INVALID_HANDLE);

  EXPECT_EQ(cu.release_primary(other_device), CUDA_SUCCESS);
  EXPECT_EQ(cu.synchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(cu.release_primary(other_device), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cu.pop_current(nullptr), CUDA_SUCCESS);
}

TEST_F(EmulatorApi, FreesOnlyWhatTheMatchingCallAllocated) {
  CUdeviceptr address = 0;
  void* pinned = nullptr;
  EXPECT_EQ(cu.allocate(&address, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.free(memory + 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.free_pinned(std::bit_cast<void*>(memory)), CUDA_ERROR_INVALID_VALUE);
  ASSERT_EQ(cu.module_global(&address, nullptr, module, "counter"), CUDA_SUCCESS);
  EXPECT_EQ(cu.free(address), CUDA_ERROR_INVALID_VALUE);
  ASSERT_EQ(cu.allocate_pinned(&pinned, 8, 0), CUDA_SUCCESS);
  EXPECT_EQ(cu.free(std::bit_cast<CUdeviceptr>(pinned)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.free_pinned(pinned), CUDA_SUCCESS);
}

TEST_F(EmulatorApi, ChecksCopiesAndMemsets) {
  EXPECT_EQ(cu.upload(memory, nullptr, 4, stream), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.set_bytes(memory, 0, 65, stream), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.set_words(memory + 2, 0, 1, stream), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cu.set_words(memory, 0, (std::size_t{1} << 62U) + 1, stream), CUDA_ERROR_INVALID_VALUE);

  const std::array<std::uint8_t, 9> matrix{1, 2, 3, 4, 5, 6, 7, 8, 9};
  CUDA_MEMCPY2D submatrix{};
  submatrix.srcMemoryType = CU_MEMORYTYPE_HOST;
  submatrix.srcHost = matrix.data();
  submatrix.srcXInBytes = submatrix.srcY = 1;
  submatrix.srcPitch = 3;
  submatrix.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  submatrix.dstDevice = memory;
  submatrix.WidthInBytes = submatrix.Height = 2;
  submatrix.dstPitch = 1;
  EXPECT_EQ(cu.copy_2d(&submatrix, stream), CUDA_ERROR_INVALID_VALUE);
  submatrix.dstPitch = 2;
  EXPECT_EQ(cu.copy_2d(&submatrix, stream), CUDA_SUCCESS);
  EXPECT_EQ(first_word(), 0x09080605);
}

TEST_F(EmulatorApi, ABadModuleGivesTheDriversCodeAndAnErrorLog) {
  EXPECT_EQ(load(ptx_file(".entry k() { frobnicate; }")), CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(jit_log, HasSubstr("line 4; error   : Not a name of any known instruction"));
  EXPECT_EQ(load(".version 8.5\n.target sm_80\n"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_THAT(jit_log, HasSubstr("line 1; error   : the file is PTX 8.5"));
  EXPECT_EQ(load(".version 8.0\n.target sm_90\n"), CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(jit_log, HasSubstr("line 2; error   : the file targets sm_90"));
  EXPECT_EQ(load("\x50\xED\x55\xBA"), CUDA_ERROR_NO_BINARY_FOR_GPU);
  EXPECT_THAT(jit_log, HasSubstr("the emulator runs PTX"));
  EXPECT_EQ(load("no PTX", 9), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(jit_log, "emulator") << "the log is cut to its buffer";
  EXPECT_EQ(cu.module_load(&module, nullptr, 0, nullptr, nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(EmulatorApi, ListsAModulesKernelsAndTheirParameters) {
  unsigned count = 0;
  ASSERT_EQ(cu.module_function_count(&count, module), CUDA_SUCCESS);
  std::vector<CUfunction> functions(count);
  ASSERT_EQ(cu.module_functions(functions.data(), count, module), CUDA_SUCCESS);
  ASSERT_THAT(functions, ElementsAre(kernel("bounded"), kernel("fixed"), kernel("store")));
  const char* name = nullptr;
  EXPECT_EQ(cu.function_name(&name, functions[2]), CUDA_SUCCESS);
  EXPECT_STREQ(name, "store");
  std::size_t offset = 0;
  std::size_t bytes = 0;
  EXPECT_EQ(cu.function_parameter(functions[2], 1, &offset, &bytes), CUDA_SUCCESS);
  EXPECT_EQ(offset, 8);
  EXPECT_EQ(bytes, 8);
  EXPECT_EQ(cu.function_parameter(functions[2], 2, &offset, &bytes), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(EmulatorApi, ChecksTheStateOfACaptureAndTheNodesOfAGraph) {
  constexpr auto mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  EXPECT_EQ(cu.begin_capture(nullptr, mode), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  EXPECT_EQ(cu.end_capture(stream, &graph), CUDA_ERROR_ILLEGAL_STATE);
  ASSERT_EQ(cu.begin_capture(stream, mode), CUDA_SUCCESS);
  EXPECT_EQ(cu.begin_capture(stream, mode), CUDA_ERROR_ILLEGAL_STATE);
  EXPECT_EQ(launch(kernel("store")), CUDA_SUCCESS);
  ASSERT_EQ(cu.end_capture(stream, &graph), CUDA_SUCCESS);
  ASSERT_EQ(cu.graph_instantiate(&executable, graph, 0), CUDA_SUCCESS);
  EXPECT_EQ(cu.graph_destroy(graph), CUDA_SUCCESS);
  EXPECT_EQ(first_word(), 0);
  EXPECT_EQ(cu.graph_launch(executable, stream), CUDA_SUCCESS);
  EXPECT_EQ(first_word(), 7);

  const CUDA_KERNEL_NODE_PARAMS parameters{};
  EXPECT_EQ(cu.graph_exec_set_kernel(executable, nullptr, &parameters), CUDA_ERROR_INVALID_VALUE);
  ASSERT_EQ(cu.module_unload(module), CUDA_SUCCESS);
  EXPECT_EQ(cu.graph_launch(executable, stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cu.graph_exec_destroy(executable), CUDA_SUCCESS);
}

}  // namespace
}  // namespace ptxrt::test

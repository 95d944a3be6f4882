// Devices, modules, launches, memory, streams, graphs and the profiler.
#pragma once

#include "common.hpp"

TEST(Launching, Devices) {
  const EmulatorOptions options{.arch = 90,
                                .driver = Version{12, 4},
                                .sanitize = true,
                                .instruction_budget = 1000,
                                .threads = 1};
  const Device device = Device::emulator(options);
  CHECK(device == Device::emulator(options) && options != EmulatorOptions{});
  CHECK(device.is_emulated() && device.ordinal() == -1 && device.arch() == Arch(90));
  CHECK(has(to_string(device), device.name()) &&
        Device::named("emulator:sm_90").arch() == Arch(90));
  const DeviceProperties& is = device.properties();
  CHECK(is.name == device.name() && is.arch == Arch(90) && is.driver == Version{12, 4});
  CHECK(is.emulated && is.memory_bytes > is.l2_bytes && is.sm_count > 0);
  CHECK(is.limits == device.limits());
  CHECK(DeviceLimits::of(80) == DeviceLimits{.threads_per_block = 1024,
                                             .block = {1024, 1024, 64},
                                             .grid = {2147483647, 65535, 65535},
                                             .registers_per_block = 65536,
                                             .shared_bytes_per_block = 49152,
                                             .shared_bytes_opt_in = 166912,
                                             .shared_bytes_reserved = 1024,
                                             .threads_per_sm = 2048,
                                             .blocks_per_sm = 32,
                                             .registers_per_sm = 65536,
                                             .shared_bytes_per_sm = 167936});

  using enum Feature;
  CHECK(names_of({tensor_cores, wgmma, clusters, tensor_maps, programmatic_launch,
                  cooperative_launch, graphs, stream_ordered_allocation}) ==
        "tensor_cores wgmma clusters tensor_maps programmatic_launch cooperative_launch graphs "
        "stream_ordered_allocation");
  CHECK(device.has(graphs) && !Device::emulator().has(wgmma));
  CHECK(thrown_by([] { Device::emulator().require(wgmma); }).kind() == ErrorKind::unsupported);

  const int beyond = static_cast<int>(Device::all().size()) + 1;
  CHECK(thrown_by([&] { Device{beyond}; }).kind() == ErrorKind::usage);
  setenv("PTXRT_DEVICE", "emulator", 1);
  CHECK(Device::preferred().is_emulated() && Context().device() == Device::emulator());
}

// The emulator's handles mean nothing to a driver, so these two are only compiled and linked.
Context (*const borrow_context)(CUctx_st*, ContextOptions) = Context::borrow;
Context (*const current_context)(ContextOptions) = Context::current;

TEST(Launching, ALoadAndItsReport) {
  const Context gpu(Device::emulator(), ContextOptions{.cache = Cache::none()});
  CHECK(gpu.cache().options().max_memory_bytes == 0 && borrow_context && current_context);
  LoadOptions options{.threads_per_block = std::nullopt,
                      .max_threads_per_block = 256,
                      .min_blocks_per_sm = 2,
                      .max_registers = std::nullopt,
                      .optimization_level = 3,
                      .target = 80,
                      .load_cache = LoadCache::l1_and_l2,
                      .line_info = true,
                      .debug_info = false,
                      .force_compile = true};
  options.set("load_cache=l2_only");
  CHECK(options.load_cache == LoadCache::l2_only &&
        options != LoadOptions{.load_cache = LoadCache::none});

  const Module module = gpu.load(Image::read("saxpy.ptx"), options);
  const LoadReport& report = module.report();
  CHECK(report.name == "saxpy.ptx" && report.kind == ImageKind::ptx && report.arch == Arch(80));
  CHECK(report.emulated && report.jit_ms >= 0 && report.wall_ms > 0);
  CHECK(report.cache == CacheUse::miss && !has(report.info_log + report.error_log, "error"));
  CHECK(!has_errors(report.diagnostics) && report.kernels.at(0).name == "saxpy");
  CHECK(report.arguments_checked && !report.fallback && !report.compilation);
  CHECK(has(printed(report), "saxpy") && module.image().name() == "saxpy.ptx");
  CHECK(module.kernels().size() == 1);

  const Function saxpy = module.function("saxpy");
  const CUctx_st* context = gpu.native();
  const CUmod_st* loaded = module.native();
  const CUfunc_st* function = saxpy.native();
  CHECK(context && loaded && function);
  CHECK(thrown_by<NameError>([&] { (void)module.function("saxpi"); }).candidates().at(0) ==
        "saxpy");

  const auto hopper = Image::from_string(".version 8.0\n.target sm_90\n.address_size 64\n");
  const auto refusal = thrown_by<LoadError>([&] { (void)gpu.load(hopper); });
  CHECK(refusal.kind() == ErrorKind::load && has_errors(refusal.report().diagnostics));
}

TEST(Launching, ArgumentsAndConfigurations) {
  const Context gpu = emulator();
  const Module module = gpu.load(Source::read("kernels.cu"), kernel_options(), LoadOptions{});
  const Function axpy = module.function("axpy");
  CHECK(axpy.signature().parameters.size() == 4 && axpy.resources().name == "axpy");
  const LaunchConfig config{.grid = ceil_div(3, 2),
                            .block = {2, 1, 1},
                            .shared_bytes = 16,
                            .stream = {},
                            .cluster = {},
                            .cooperative = false,
                            .programmatic = false};
  CHECK(config.grid == Dim3(2) && config.block.x * config.block.y * config.block.z == 2);
  CHECK(to_string(config.block) == "2 x 1 x 1" && axpy.max_threads_per_block() == 1024);
  axpy.check(config);
  axpy.reserve_shared(64 << 10);
  CHECK(axpy.max_resident_blocks(config) > 0);

  const auto x = gpu.upload(Floats{1, 2, 3});
  const auto y = gpu.zeros<float>(3);
  const float two = 2;
  const RawBytes raw = as_bytes(two);
  axpy.launch(config, x.size(), 1.0F, x, y);
  axpy.launch(config, 3, raw, x.data(), DevicePointer{.address = y.address()});
  axpy.launch(config, 0, 1.0F, nullptr, nullptr);
  ArgumentList list(3, 4.0F);
  axpy.launch(config, list.add(x).add(y.view()));
  CHECK(y.download() == Floats{7, 14, 21} && list.size() == 4 && raw.bytes.size() == 4);

  const auto wrong = thrown_by<ArgumentError>([&] { axpy.launch(config, 3, 1.0, x, y); });
  CHECK(wrong.kernel() == "axpy" && wrong.argument() == 2U);
  CHECK(!thrown_by<LaunchError>([&] { axpy.check({.block = 2048}); }).argument());

  const auto out = gpu.allocate<double>(1);
  module.global<float>("offset").fill(0.5F);
  module.function("demo::unpack").launch({}, Pair{1.5F, 4}, out);
  CHECK(out.download().at(0) == 6.5 && module.global<int>("launches").download() == Ints{1});
}

TEST(Launching, AFault) {
  const Context gpu(Device::emulator({.arch = 86}));
  CHECK(!gpu.fault());
  const auto error = thrown_by([&] {
    gpu.load(Image::read("saxpy.ptx")).function("saxpy").launch({}, 1, 1.0F, nullptr, nullptr);
    gpu.synchronize();
  });
  CHECK(error.kind() == ErrorKind::fault && has(gpu.fault().value(), "saxpy"));
}

TEST(Launching, Memory) {
  static_assert(DeviceValue<Pair> && !DeviceValue<std::string>);
  static_assert(std::is_same_v<View<const int>::Value, int>);
  const Context gpu = emulator();
  const MemoryInfo memory = gpu.memory();
  CHECK(memory.free_bytes > 0 && memory.free_bytes <= memory.total_bytes);

  Buffer<int> buffer;
  CHECK(buffer.empty() && View<int>().empty() && PinnedBuffer<int>().empty());
  buffer = gpu.allocate<int>(6);
  buffer.upload(Ints{1, 2, 3, 4, 5, 6});
  const View<const int> all = buffer.view();
  CHECK(all.size() == 6 && all.size_bytes() == 24 && all.as<const std::byte>().size() == 24);
  buffer.subview(4).copy_from(all.subview(0, 2));
  Ints host(6);
  all.download(host);
  CHECK(host == Ints{1, 2, 3, 4, 1, 2});
  CHECK(gpu.borrow_memory(buffer.data() + 1, 2).download() == Ints{2, 3});
  gpu.require_owns(all, "the buffer");
  const Context other(Device::emulator({.arch = 75}));
  CHECK(has(thrown_by([&] { other.require_owns(all, "the buffer"); }).what(), "the buffer"));

  const Copy2d column{.rows = 2, .columns = 1, .source_pitch = 3, .destination_pitch = 0};
  const auto two = gpu.allocate_async<int>(2, gpu.default_stream());
  two.copy_2d_from(all, column);
  CHECK(two.download() == Ints{1, 4});
  two.upload_2d_async(std::span(host).subspan(1), column);
  CHECK(two.download() == Ints{2, 1});

  const PinnedBuffer<int> pinned = gpu.allocate_pinned<int>(2);
  CHECK(gpu.is_pinned(std::as_bytes(std::span(pinned.data(), pinned.size()))));
  all.subview(2).download_2d_async(pinned, column);
  two.upload_async(pinned);
  two.download_async(std::span(host).first(2));
  gpu.synchronize();
  CHECK(Ints(pinned.begin(), pinned.end()) == Ints{3, 2} && host[0] == pinned[0]);

  const TensorLayout layout{
      .extents = {4, 1}, .box = {4, 1}, .pitches = {4}, .swizzle = Swizzle::none};
  const auto encode = [&] { CHECK(make_tensor_map(buffer, layout).bytes.size() == 128); };
  CHECK(thrown_by(encode).kind() == ErrorKind::unsupported);  // on sm_80
  static_assert(sizeof(TensorMap) == 128 && alignof(TensorMap) == 64);
  static_assert(Swizzle::bytes_32 < Swizzle::bytes_64 && Swizzle::bytes_64 < Swizzle::bytes_128);
}

TEST(Launching, StreamsEventsAndGraphs) {
  const Context gpu = emulator();
  const Function fill = gpu.load(Source::read("fill.cu")).function("fill");
  const Stream stream = gpu.create_stream(StreamOptions{.non_blocking = true, .priority = 0});
  const Event start = gpu.create_event(EventOptions{.timing = true});
  const Event stop = gpu.create_event();
  const auto x = gpu.upload(Ints(4), stream);
  start.record(stream);
  fill.launch({1, 32, 0, stream}, x, 1);
  stop.record(stream);
  gpu.default_stream().wait(stop);
  stop.synchronize();
  stream.synchronize();
  CHECK(stop.is_done() && stream.is_done() && stream.priority() == 0);
  CHECK(stop.elapsed_ms_since(start) >= 0 && x.download(stream) == Ints{7, 0, 0, 0});
  CUstream_st* native_stream = stream.native();
  CUevent_st* native_event = stop.native();
  CHECK(gpu.borrow_stream(native_stream).native() == native_stream);
  CHECK(gpu.borrow_event(native_event).native() == native_event);
  CHECK(gpu.time_ms([&] { x.fill(0, stream); }, stream) >= 0);

  const Graph graph = gpu.capture([&] { fill.launch({.block = 2}, x, 1); });
  const CUgraphExec_st* native_graph = graph.native();
  CHECK(native_graph && graph.kernel_count() == 1 && graph.config(0).block == Dim3(2));
  CHECK(graph.kernel(0).native() == fill.native() && x.download() == Ints(4));
  graph.set_arguments(0, x, 4);
  graph.launch();
  CHECK(x.download() == Ints{7, 7, 0, 0});
  graph.update(0, {.block = 3}, x, 4);
  graph.launch(stream);
  CHECK(x.download(stream) == Ints{7, 7, 7, 0});
  graph.update(0, {.block = 4}, ArgumentList(x, 4));
  graph.launch();
  gpu.capture([&](const Stream& captured) { x.subview(0, 1).fill(1, captured); }).launch();
  CHECK(x.download() == Ints{1, 7, 7, 7});
}

TEST(Launching, TheProfilerAndRecords) {
  const Context gpu = emulator();
  const Function note = gpu.load(Source{.text = R"(
    #include <ptxrt/record_writer.hpp>
    __global__ void note(ptxrt::RecordWriter<int> list) { list.append(5); })"})
                            .function("note");
  const RecordList<int> list(gpu, 3);
  const RecordWriter<int> writer = list.writer();
  CHECK(writer.records && writer.attempts && writer.capacity == 3);

  const Profiler profiler(gpu);
  for (int i = 0; i < 2; ++i) {
    const Profiler::Phase phase = profiler.phase("noting");
    note.launch({.block = 2}, writer);
  }
  const Records<int> records = list.download();
  CHECK(records.values == Ints{5, 5, 5} && records.dropped == 1);
  list.clear();
  CHECK(list.download().values.empty());

  const ProfileRow row = profiler.averages().at(0);
  CHECK(row.kernel == "note" && row.phase == "noting" && row.repeats == 2);
  CHECK(row.setup_ms + row.upload_ms + row.execution_ms + row.download_ms > 0);
  CHECK(row.blocks == 1 && row.threads_per_block == 2 && profiler.rows().size() == 2);
  const PhaseTimes phase = profiler.phases().at(0);
  CHECK(phase.name == "noting" && phase.repeats == 2 && phase.wall_ms > 0 && phase.device_ms >= 0);
  CHECK(has(to_table(profiler.rows()), "note") && has(printed(profiler), "noting"));
  const Scratch scratch;
  profiler.write_trace(scratch.path / "trace.json");
  CHECK(has(text_of(scratch.path / "trace.json"), "traceEvents"));
  profiler.clear();
  CHECK(profiler.rows().empty());
}

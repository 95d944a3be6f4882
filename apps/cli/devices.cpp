// ptxrt devices
#include <ostream>

#include "json.hpp"
#include "ptxrt/ptx/compatibility.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;
using support::human_bytes;

Json limits_json(const DeviceLimits& limits) {
  Json json;
  json["threads_per_block"] = limits.threads_per_block;
  json["block"] = limits.block;
  json["grid"] = limits.grid;
  json["registers_per_block"] = limits.registers_per_block;
  json["shared_bytes_per_block"] = limits.shared_bytes_per_block;
  json["shared_bytes_opt_in"] = limits.shared_bytes_opt_in;
  json["threads_per_sm"] = limits.threads_per_sm;
  json["blocks_per_sm"] = limits.blocks_per_sm;
  json["registers_per_sm"] = limits.registers_per_sm;
  json["shared_bytes_per_sm"] = limits.shared_bytes_per_sm;
  return json;
}

void show_device(const Device& device, Output& output) {
  const DeviceProperties& properties = device.properties();
  const DeviceLimits& limits = properties.limits;
  const auto id = device.is_emulated() ? "emulator" : std::to_string(device.ordinal());
  output.text
      << format("\ndevice {}: {}\n", id,
                device.is_emulated() ? to_string(device.arch()) + " on the CPU" : to_string(device))
      << format("  memory:    {}, {}\n", human_bytes(properties.memory_bytes),
                support::count_of(properties.sm_count, "SM"))
      << format("  grid:      up to {} x {} x {}\n", limits.grid[0], limits.grid[1], limits.grid[2])
      << format("  per block: {} threads, {} registers, {} shared ({} by opting in)\n",
                limits.threads_per_block, limits.registers_per_block,
                human_bytes(limits.shared_bytes_per_block), human_bytes(limits.shared_bytes_opt_in))
      << format("  per SM:    {} threads in up to {} blocks, {} registers, {} shared\n",
                limits.threads_per_sm, limits.blocks_per_sm, limits.registers_per_sm,
                human_bytes(limits.shared_bytes_per_sm));

  Json& json = output.json["devices"].emplace_back();
  json["id"] = id;
  json["name"] = properties.name;
  json["arch"] = to_string(properties.arch);
  json["emulated"] = properties.emulated;
  json["memory_bytes"] = properties.memory_bytes;
  json["l2_bytes"] = properties.l2_bytes;
  json["sm_count"] = properties.sm_count;
  json["limits"] = limits_json(limits);
}

/// Shows the driver or the compiler that `find` returns, or why it is missing.
template <class Find>
void show_part(std::string_view title, Json& json, Output& output, Find find) {
  output.text << format("{:<11}", format("{}:", title));
  try {
    output.text << find() << '\n';
    json["found"] = true;
  } catch (const Error& error) {
    std::string_view reason = error.summary();
    output.text << support::take_until(reason, '\n') << '\n';
    json = {{"found", false}, {"reason", error.summary()}};
  }
}

void show_compiler(std::string_view name, const CompilerInfo& (*find)(), Output& output) {
  Json& json = output.json["compilers"][support::lower_case(name)];
  show_part(name, json, output, [&] {
    const CompilerInfo& compiler = find();
    json["version"] = to_string(compiler.version);
    json["path"] = compiler.path.string();
    for (const Arch arch : compiler.architectures) json["architectures"].push_back(to_string(arch));
    return format("{} at {}", to_string(compiler.version), compiler.path.string());
  });
}

struct Devices {
  std::string only;

  void declare(Options& options) {
    options.add({"--device", "N|emulator", "Show this device alone"}, only);
  }

  Status run(Output& output) const {
    std::vector<Device> devices = only.empty() ? Device::all() : std::vector{Device::named(only)};
    if (only.empty()) devices.push_back(Device::emulator());

    Json& driver = output.json["driver"];
    show_part("driver", driver, output, [&] {
      const Version version = Device(0).properties().driver;
      driver["version"] = to_string(version);
      return ptx::describe_driver(version);
    });
    show_compiler("NVRTC", nvrtc_info, output);
    show_compiler("nvJitLink", nvjitlink_info, output);
    show_compiler("ptxas", ptxas_info, output);
    show_compiler("nvcc", nvcc_info, output);
    show_compiler("nvdisasm", nvdisasm_info, output);
    for (const Device& device : devices) show_device(device, output);
    return Status::yes;
  }
};

}  // namespace

Command devices_command() {
  return {"devices", "List devices with their limits, and the driver and compilers found",
          "ptxrt devices --json", prepare<Devices>};
}

}  // namespace ptxrt::cli

// Branches, calls, exits, and the controls of a launch.
#include "cluster.hpp"
#include "failure.hpp"
#include "instructions/lanewise.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace control_family {
namespace {

using OperandKind = ptx::Operand::Kind;

/// Calls `visit(value, lanes)` for each value that some of the lanes have.
template <class Visit>
void for_each_value(const RegisterRow& values, LaneMask lanes, Visit visit) {
  while (lanes != 0) {
    const std::uint64_t value = values[first_lane(lanes)];
    LaneMask alike = 0;
    for_each_lane(lanes,
                  [&](unsigned lane) { alike |= (values[lane] == value ? 1U : 0U) << lane; });
    lanes &= ~alike;
    visit(value, alike);
  }
}

void branch(const Instruction& in, Warp& warp, LaneMask lanes) {
  warp.branch(lanes, static_cast<std::uint32_t>(in.immediate));
}

void decode_bra(Decoder& d) {
  d.take(".uni");
  d.require_operands(1);
  if (d.scopes().find(d.operand(0).name)) d.unsupported("a branch through a register");
  d.scopes().refer_to_label(d.operand(0).name);
  d.emit({.handler = branch});
}

/// Runs brx.idx. Its jump table is the `immediate` branch instructions that follow it.
void branch_by_index(const Instruction& in, Warp& warp, LaneMask lanes) {
  const std::uint32_t table = warp.next_instruction();
  for_each_value(warp[in.slots[0]], lanes, [&](std::uint64_t value, LaneMask alike) {
    const auto index = from_bits<std::uint32_t>(value);
    warp.set_fault_lane(first_lane(alike));
    if (index >= in.immediate)
      throw Failure(CUDA_ERROR_INVALID_PC,
                    support::format("a branch to target {} of {}", index, in.immediate));
    warp.branch(alike,
                static_cast<std::uint32_t>(warp.launch().program().code[table + index].immediate));
  });
}

void decode_brx(Decoder& d) {
  d.ignore({".idx", ".uni"});
  d.require_operands(2);
  const auto* targets = d.scopes().branch_targets(d.operand(1).name);
  if (targets == nullptr) d.invalid(support::format("Unknown symbol '{}'", d.operand(1).name));
  d.emit({.handler = branch_by_index,
          .slots = {d.source(d.operand(0), ptx_type<std::uint32_t>())},
          .immediate = targets->size()});
  for (const ptx::Operand& target : *targets) {
    d.scopes().refer_to_label(target.name);
    d.emit({.handler = branch});
  }
}

/// Runs a direct or an indirect call. The first slot holds the callee's address.
void call(const Instruction& in, Warp& warp, LaneMask lanes) {
  const Program& program = warp.launch().program();
  for_each_value(warp[in.slots[0]], lanes, [&](Address address, LaneMask alike) {
    const std::size_t number = (address - routine_window) / routine_stride;
    warp.set_fault_lane(first_lane(alike));
    if (address % routine_stride != 0 || number >= program.routines.size() ||
        program.routines[number].is_kernel)
      throw Failure(CUDA_ERROR_INVALID_PC,
                    support::format("a call to {:#x}, which is no device function", address));
    warp.call(alike, program.routines[number], program.calls[in.immediate]);
  });
}

void add_locations(Decoder& d, const ptx::Operand& list, bool written,
                   std::vector<ValueLocation>& locations) {
  for (const ptx::Operand& value : list.parts) {
    const bool is_whole = value.kind == OperandKind::name && value.component.empty();
    const auto named =
        is_whole ? d.scopes().locations_of(value.name) : std::vector<ValueLocation>{};
    locations.insert(locations.end(), named.begin(), named.end());
    if (!named.empty()) continue;
    for (const ptx::Operand& part : d.elements(value)) {
      const ptx::Type type{"", ptx::Type::Kind::bits, part.kind == OperandKind::f32 ? 4U : 8U};
      locations.push_back({written ? d.destination(part) : d.source(part, type), 0, type.size});
    }
  }
}

/// call [(results),] callee[, (arguments)][, prototype]
void decode_call(Decoder& d) {
  d.take(".uni");
  d.set_flow(DataFlow::Kind::effect);
  const std::size_t at = d.operand(0).kind == OperandKind::list ? 1 : 0;
  const Symbol callee = d.symbol(d.operand(at));
  Routine& caller = d.scopes().routine();
  if (callee.kind == Symbol::Kind::routine) caller.callees.push_back(callee.position);
  caller.calls_indirectly |= callee.kind != Symbol::Kind::routine;

  CallingConvention convention;
  if (callee.kind != Symbol::Kind::routine ||
      d.scopes().program().routines[callee.position].system == nullptr)
    convention.arguments = convention.results = d.scopes().module_registers();
  if (at == 1) add_locations(d, d.operand(0), true, convention.results);
  if (d.operand_count() > at + 1) add_locations(d, d.operand(at + 1), false, convention.arguments);
  auto& calls = d.scopes().program().calls;
  calls.push_back(std::move(convention));
  d.emit({.handler = call,
          .slots = {d.source(d.operand(at), ptx_type<Address>())},
          .immediate = calls.size() - 1});
}

void decode_ret(Decoder& d) {
  d.take(".uni");
  d.emit({.handler = [](const Instruction&, Warp& warp, LaneMask lanes) {
    warp.return_from_call(lanes);
  }});
}

void decode_exit(Decoder& d) {
  d.emit({.handler = [](const Instruction&, Warp& warp, LaneMask lanes) { warp.exit(lanes); }});
}

void decode_trap(Decoder& d) {
  d.emit({.handler = [](const Instruction&, Warp& warp, LaneMask lanes) {
    warp.set_fault_lane(first_lane(lanes));
    throw Failure(CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped");
  }});
}

/// PTX allows a sleep from zero to twice the requested time. The emulator's only counts as polling.
void decode_nanosleep(Decoder& d) {
  d.take(".u32");
  d.emit({.handler = [](const Instruction&, Warp& warp, LaneMask) { warp.pause(); }});
}

/// pmevent only triggers a profiler's counter, so it emits nothing.
void decode_pmevent(Decoder& d) { d.take(".mask"); }

/// The emulator has no pool of registers, so setmaxnreg only has its count checked.
void decode_setmaxnreg(Decoder& d) {
  d.ignore({".inc", ".dec", ".sync", ".aligned", ".u32"});
  const std::uint64_t count = d.operand(0).value;
  if (count < 24 || count > 256 || count % 8 != 0)
    d.invalid("setmaxnreg takes a multiple of 8 from 24 to 256");
}

/// The previous kernel has always ended, so only the sanitizer cares about griddepcontrol.wait.
void decode_griddepcontrol(Decoder& d) {
  if (d.take(".launch_dependents")) return;
  if (!d.take(".wait")) d.unsupported();
  d.emit({.handler = [](const Instruction&, Warp& warp, LaneMask) {
    if (LaunchSanitizer* sanitizer = warp.launch().sanitizer) sanitizer->note_dependency_wait();
  }});
}

constexpr auto opcodes = std::to_array<Opcode>({
    {"bra", decode_bra},
    {"brx", decode_brx},
    {"call", decode_call},
    {"ret", decode_ret},
    {"exit", decode_exit},
    {"trap", decode_trap},
    {"brkpt", decode_trap},
    {"nanosleep", decode_nanosleep},
    {"pmevent", decode_pmevent},
    {"setmaxnreg", decode_setmaxnreg},
    {"griddepcontrol", decode_griddepcontrol},
});

}  // namespace
}  // namespace control_family

std::span<const Opcode> control_opcodes() { return control_family::opcodes; }

}  // namespace ptxrt::emulator

#include "sanitizer/host_guard.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <bit>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <map>

#include "global_memory.hpp"
#include "sanitizer/findings.hpp"
#include "support/fork.hpp"
#include "support/format.hpp"

namespace ptxrt::emulator {
namespace {

struct GuardedResult : PendingResult {
  const HostGuard* owner;

  [[nodiscard]] Address first_page() const { return align_up(begin, GlobalMemory::page_bytes()); }
  [[nodiscard]] Address end_of_pages() const { return end - end % GlobalMemory::page_bytes(); }
  [[nodiscard]] bool has_pages() const { return first_page() < end_of_pages(); }
};

/// Pages are the process's, so all contexts share this. No holder of the mutex touches a protected
/// page, so the signal's handler may take it.
struct Guards {
  support::Mutex mutex;
  std::deque<GuardedResult> results;
  std::map<const HostGuard*, std::string> findings;
  std::size_t pauses = 0;
  bool is_handling = false;
  struct sigaction previous_handler {};

  void set_protection(int protection) const {
    for (const GuardedResult& result : results) {
      if (!result.has_pages()) continue;
      mprotect(std::bit_cast<void*>(result.first_page()),
               result.end_of_pages() - result.first_page(), protection);
    }
  }

  /// Makes a change to the results or the pauses, and then protects what is left.
  template <class Change>
  void update(Change change) {
    if (pauses == 0) set_protection(PROT_READ | PROT_WRITE);
    change();
    if (pauses != 0) return;
    handle_signal(std::ranges::any_of(results, &GuardedResult::has_pages));
    set_protection(PROT_NONE);
  }

  void handle_signal(bool wanted);
};

Guards& all_guards() {
  return support::singleton([] {
    // A leak checker reads the whole heap as the process exits.
    static_cast<void>(std::atexit([] {
      if (!support::forked_unsafely()) HostGuard::release_in_all_contexts();
    }));
    return Guards{};
  });
}

template <class Change>
void update_guards(Change change) {
  Guards& guards = all_guards();
  const std::lock_guard lock(guards.mutex);
  guards.update([&] { change(guards); });
}

/// What the instruction that got the signal does, and where it is, as addr2line takes it.
std::pair<std::string, std::string> host_instruction([[maybe_unused]] const ucontext_t& thread) {
#ifdef __x86_64__
  const auto& registers = thread.uc_mcontext.gregs;
  const char* const verb = (registers[REG_ERR] & 2) != 0 ? "writes" : "reads";
  Dl_info file{};
  if (dladdr(std::bit_cast<void*>(registers[REG_RIP]), &file) == 0) return {verb, ""};
  return {verb, support::format(", at {}+{:#x},", file.dli_fname,
                                registers[REG_RIP] - std::bit_cast<greg_t>(file.dli_fbase))};
#else
  return {"uses", ""};
#endif
}

/// Reports an access to a result, and gives up that operation's results. False if it is none.
bool report_early_access(Guards& guards, Address address, const ucontext_t& thread) {
  const auto found = std::find_if(
      guards.results.rbegin(), guards.results.rend(), [&](const GuardedResult& result) {
        return address >= result.first_page() && address < result.end_of_pages();
      });
  if (found == guards.results.rend()) return false;
  const auto [verb, place] = host_instruction(thread);
  const std::string message = support::format(
      "a missing wait: the host{} {} the memory at {:#x}, but has not waited for {}, which "
      "writes it",
      place, verb, address, found->writer);
  if (found->owner->keeps_going()) {
    add_finding(place + found->writer, message);
  } else {
    guards.findings.emplace(found->owner, message);
  }
  guards.update([&] {
    std::erase_if(guards.results, [&](const GuardedResult& result) {
      return address >= result.begin && address < result.end;
    });
  });
  return true;
}

void on_segmentation_fault(int number, siginfo_t* cause, void* thread) {
  // Another thread may have released the page since the fault, so an access gets a second try.
  static constinit thread_local void* retried = nullptr;
  const bool is_protection_fault = cause->si_code == SEGV_ACCERR;
  Guards& guards = all_guards();
  if (is_protection_fault) {
    const std::lock_guard lock(guards.mutex);
    if (report_early_access(guards, std::bit_cast<Address>(cause->si_addr),
                            *static_cast<ucontext_t*>(thread)))
      return;
  }
  if (is_protection_fault && std::exchange(retried, cause->si_addr) != cause->si_addr) return;
  retried = nullptr;
  const struct sigaction& previous = guards.previous_handler;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    sigaction(number, &previous, nullptr);
    static_cast<void>(raise(number));
  } else if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(number, cause, thread);
  } else {
    previous.sa_handler(number);
  }
}

/// The handler stays if the program has since put its own in front, which may call it.
void Guards::handle_signal(bool wanted) {
  if (wanted == is_handling) return;
  struct sigaction handler {};
  if (wanted) {
    handler.sa_sigaction = on_segmentation_fault;
    handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &handler, &previous_handler);
  } else {
    sigaction(SIGSEGV, nullptr, &handler);
    if (handler.sa_sigaction != on_segmentation_fault) return;
    sigaction(SIGSEGV, &previous_handler, nullptr);
  }
  is_handling = wanted;
}

}  // namespace

void HostGuard::add(PendingResult result) {
  constexpr std::size_t most_results = 64;
  update_guards([&](Guards& guards) {
    auto& results = guards.results;
    if (!results.empty()) {
      GuardedResult& last = results.back();
      if (last.owner == this && last.stream == result.stream && last.time == result.time &&
          last.end == result.begin) {
        last.end = result.end;
        return;
      }
      if (!last.has_pages()) results.pop_back();
    }
    results.push_back({std::move(result), this});
    if (results.size() > most_results) results.pop_front();
  });
}

void HostGuard::release(const VectorClock& awaited) {
  update_guards([&](Guards& guards) {
    std::erase_if(guards.results, [&](const GuardedResult& result) {
      return result.owner == this && result.time <= awaited[result.stream];
    });
  });
}

void HostGuard::release_all() {
  update_guards([&](Guards& guards) {
    std::erase_if(guards.results,
                  [&](const GuardedResult& result) { return result.owner == this; });
    guards.findings.erase(this);
  });
}

void HostGuard::release_in_all_contexts() {
  update_guards([](Guards& guards) { guards.results.clear(); });
}

std::optional<std::string> HostGuard::take_finding() {
  Guards& guards = all_guards();
  const std::lock_guard lock(guards.mutex);
  auto finding = guards.findings.extract(this);
  return finding ? std::optional(std::move(finding.mapped())) : std::nullopt;
}

HostGuard::Pause::Pause() {
  update_guards([](Guards& guards) { ++guards.pauses; });
}

HostGuard::Pause::~Pause() {
  update_guards([](Guards& guards) { --guards.pauses; });
}

}  // namespace ptxrt::emulator

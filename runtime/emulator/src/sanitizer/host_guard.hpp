// Finds the host using a result before it has waited for the operation that writes it. Between
// driver calls, the pages of such results are protected, and a handler of SIGSEGV reports the
// access. Only a page that an operation has written in full is protected, so a correct program
// never gets the signal.
#pragma once

#include <optional>
#include <string>

#include "addresses.hpp"
#include "sanitizer/vector_clock.hpp"

namespace ptxrt::emulator {

/// Pinned or managed memory that one operation of a stream has written.
struct PendingResult {
  Address begin;
  Address end;
  std::size_t stream;
  Time time;
  std::string writer;  ///< Such as "a copy on stream 1".
};

/// The results of one context that the host has not waited for. The process keeps the latest 64.
class HostGuard {
 public:
  /// With `keep_going`, an early access is listed as a finding at once.
  explicit HostGuard(bool keep_going) : keep_going_(keep_going) {}
  HostGuard(const HostGuard&) = delete;
  HostGuard(HostGuard&&) = delete;
  HostGuard& operator=(const HostGuard&) = delete;
  HostGuard& operator=(HostGuard&&) = delete;
  ~HostGuard() { release_all(); }

  /// Joins the result to the previous one, if it continues that.
  void add(PendingResult result);

  /// Lets the host use the results that come before `awaited`.
  void release(const VectorClock& awaited);
  void release_all();

  /// For a wait whose meaning for other contexts is not known.
  static void release_in_all_contexts();

  /// Without `keep_going`, the message of an early access since the last call.
  std::optional<std::string> take_finding();

  [[nodiscard]] bool keeps_going() const { return keep_going_; }

  /// While one exists, no page is protected, so the emulator itself may use any.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause(Pause&&) = delete;
    Pause& operator=(const Pause&) = delete;
    Pause& operator=(Pause&&) = delete;
    ~Pause();
  };

 private:
  bool keep_going_;
};

}  // namespace ptxrt::emulator

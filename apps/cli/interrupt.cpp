// A signal handler may call only async-signal-safe functions. So it wakes a thread, which cleans up
// and then raises the signal again.
#include "interrupt.hpp"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <new>
#include <thread>

#include "support/files.hpp"

namespace ptxrt::cli {
namespace {

struct Interruption {
  sem_t happened;
  std::atomic<int> signal;
  std::atomic<std::atomic<int>*> stop_signal;  ///< In memory that forked children share.
  std::atomic<std::chrono::steady_clock::time_point> stopped_at;
};

Interruption& interruption() {
  static Interruption only;
  return only;
}

/// `timeout` signals a process and then its group, so a repeat at once is no second request.
bool only_asks_to_stop(int signal) {
  std::atomic<int>* const stop = interruption().stop_signal;
  if (stop == nullptr || (signal != SIGINT && signal != SIGTERM)) return false;
  const auto now = std::chrono::steady_clock::now();
  if (int none = 0; stop->compare_exchange_strong(none, signal)) interruption().stopped_at = now;
  return now - interruption().stopped_at.load() < std::chrono::seconds(1);
}

void note_signal(int signal) {
  if (only_asks_to_stop(signal)) return;
  interruption().signal = signal;
  sem_post(&interruption().happened);
  // Keeps the thread that wrote to a closed pipe from reporting an error.
  if (signal == SIGPIPE) pause();
}

void await_signal() {
  while (sem_wait(&interruption().happened) != 0) continue;
  die_by(interruption().signal);
}

}  // namespace

void clean_up_when_interrupted() {
  sem_init(&interruption().happened, 0, 0);
  std::thread(await_signal).detach();
  // A write past `ulimit -f` then fails as on a full disk, with a message and a clean-up.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  for (const int signal :
       {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    // A signal that was ignored, as under nohup or in a background job, stays ignored.
    if (std::signal(signal, note_signal) == SIG_IGN)
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

void wind_up_when_interrupted() {
  void* const shared = mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  interruption().stop_signal = new (shared) std::atomic<int>(0);
}

int stop_signal() {
  const std::atomic<int>* const stop = interruption().stop_signal;
  return stop != nullptr ? stop->load() : 0;
}

void follow_parent() {
  // A fork copies no other thread.
  clean_up_when_interrupted();
  support::show_activities();
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  static_cast<void>(std::signal(SIGTERM, SIG_IGN));
  static_cast<void>(std::signal(SIGUSR1, note_signal));
  prctl(PR_SET_PDEATHSIG, SIGUSR1);
}

void die_by(int signal) {
  support::abandon_temporaries();
  support::clear_activity_line();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
  std::_Exit(128 + signal);
}

}  // namespace ptxrt::cli

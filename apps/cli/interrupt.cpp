// A signal handler may call only async-signal-safe functions. So it wakes a thread, which cleans up
// and then raises the signal again.
#include "interrupt.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "support/files.hpp"

namespace ptxrt::cli {
namespace {

struct Interruption {
  sem_t happened;
  std::atomic<int> signal;
};

Interruption& interruption() {
  static Interruption only;
  return only;
}

void note_signal(int signal) {
  interruption().signal = signal;
  sem_post(&interruption().happened);
  // Keeps the thread that wrote to a closed pipe from reporting an error.
  if (signal == SIGPIPE) pause();
}

void await_signal() {
  while (sem_wait(&interruption().happened) != 0) continue;
  support::abandon_temporaries();
  support::clear_activity_line();
  static_cast<void>(std::signal(interruption().signal, SIG_DFL));
  static_cast<void>(std::raise(interruption().signal));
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

}  // namespace ptxrt::cli

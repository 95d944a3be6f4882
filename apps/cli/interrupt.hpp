#pragma once

namespace ptxrt::cli {

/// Installs handlers that remove unfinished output files before SIGINT or another signal ends the
/// process.
void clean_up_when_interrupted();

/// From now on, the first SIGINT or SIGTERM only sets stop_signal(), so that work can be wound up.
/// One that comes a second later ends the process.
void wind_up_when_interrupted();

/// The signal that asked this process, or the one that forked it, to wind up; 0 if none did.
int stop_signal();

/// For a forked child: leaves SIGINT and SIGTERM to the parent, and ends when the parent does.
void follow_parent();

/// Removes unfinished output files, and ends the process by this signal.
[[noreturn]] void die_by(int signal);

}  // namespace ptxrt::cli

// A program with its own spdlog, and a logger of our name, that loads a plugin built on ptxrt.
#include <dlfcn.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

int main(int count, char** arguments) try {
  const auto logger = spdlog::stdout_logger_st("ptxrt");
  logger->set_pattern("%v");
  void* plugin = count == 2 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
  if (plugin == nullptr) return 1;
  logger->info("{}", reinterpret_cast<float (*)(float)>(dlsym(plugin, "plugin_square"))(7));
  return 0;
} catch (const std::exception&) {
  return 1;
}

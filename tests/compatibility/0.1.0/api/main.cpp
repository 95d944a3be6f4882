// Uses every public class, function, option and enumerator of ptxrt 0.1.0, on the emulator. It is
// one translation unit, so that it builds quickly, and runs in the folder `inputs`.
//
// With `--write FOLDER` it writes the files that stored.hpp reads, instead of running the tests.
#include "code.hpp"
#include "compiling.hpp"
#include "kernels.hpp"
#include "launching.hpp"
#include "selecting.hpp"
#include "stored.hpp"

int main(int count, char** arguments) {
  set_default_cache(Cache::in_memory());
  if (count == 3 && std::string_view(arguments[1]) == "--write") {
    write_stored_files(arguments[2]);
    return 0;
  }
  testing::InitGoogleTest(&count, arguments);
  return RUN_ALL_TESTS();
}

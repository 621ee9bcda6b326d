#include "tests/amd/harness/tools.hpp"

#include <stdexcept>

#include "backend/core/knob_values.hpp"
#include "support/os.hpp"
#include "support/process.hpp"

namespace cnocl::test {

std::filesystem::path tools_folder() {
    return os::environment("CNOCL_TOOLS").value_or(os::environment("HOME").value_or("") + "/.cache/cnocl-tools");
}

std::string run_tool(const std::filesystem::path& program, const std::string& options,
                     const std::vector<std::string>& arguments) {
    std::vector<std::string> all;
    for (const std::string_view word : split_words(options)) all.emplace_back(word);
    all.insert(all.end(), arguments.begin(), arguments.end());
    os::Child child{program, all};
    if (child.wait(std::chrono::minutes{10}) != 0) {
        throw std::runtime_error{program.string() + " failed: " + child.output()};
    }
    return child.output();
}

}  // namespace cnocl::test

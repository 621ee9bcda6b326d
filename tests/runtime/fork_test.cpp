#ifndef _WIN32

#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/os.hpp"
#include "support/process.hpp"

namespace cnocl::test {

TEST_CASE("a forked task dumps no core, and answers whichever standard streams the host has closed") {
    constexpr std::chrono::seconds limit{60};
    const auto noisy_task = [] {
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) std::ignore = write(stream, "\n", 1);
        rlimit core{};
        getrlimit(RLIMIT_CORE, &core);
        return std::string{core.rlim_max == 0 && prctl(PR_GET_DUMPABLE) == 0 ? "no core" : "a core"};
    };
    for (unsigned closed = 0; closed < 8; ++closed) {
        INFO("streams ", closed);
        const auto host = [&] {
            for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
                if ((closed >> stream & 1U) != 0) close(stream);
            }
            return os::run_in_fork(noisy_task, limit).value_or("no answer");
        };
        CHECK(os::run_in_fork(host, limit) == "no core");
    }
}

}  // namespace cnocl::test

#endif

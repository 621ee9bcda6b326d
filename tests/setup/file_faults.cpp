// For LD_PRELOAD. It counts the steps by which a program writes files, and at step number FAULT_STEP does what FAULT
// says: "kill" ends the process, "full" fails that step and all later writes, and any other text is a shell command
// that runs once the step is done.

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// NOLINTBEGIN(concurrency-mt-unsafe, readability-inconsistent-declaration-parameter-name)
namespace {

long steps = 0;

template <typename Result, typename... Arguments>
Result step(const char* name, bool needs_room, Result failure, Arguments... arguments) {
    const std::string_view fault = std::getenv("FAULT");
    const long due = std::strtol(std::getenv("FAULT_STEP"), nullptr, 10);
    const long number = steps++;
    if (fault == "kill" && number == due) std::raise(SIGKILL);
    if (fault == "full" && number >= due && needs_room) {
        errno = ENOSPC;
        return failure;
    }
    const Result result = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
    const int cause = errno;
    if (fault != "kill" && fault != "full" && number == due) {
        unsetenv("LD_PRELOAD");
        if (std::system(fault.data()) != 0) std::abort();
    }
    errno = cause;
    return result;
}

}  // namespace

std::FILE* fdopen(int descriptor, const char* mode) noexcept {
    return step<std::FILE*>("fdopen", true, nullptr, descriptor, mode);
}

int fsync(int descriptor) {
    return step("fsync", true, -1, descriptor);
}

int rename(const char* from, const char* to) noexcept {
    return step("rename", true, -1, from, to);
}

int remove(const char* file) noexcept {
    return step("remove", false, -1, file);
}
// NOLINTEND(concurrency-mt-unsafe, readability-inconsistent-declaration-parameter-name)

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "support/os.hpp"
#include "support/process.hpp"

namespace cnocl::os {
namespace {

using namespace std::chrono_literals;

constexpr int cannot_run = 127;
constexpr int signal_base = 128;

std::atomic<bool> interrupt_seen = false;
std::optional<std::vector<std::string>> frozen_environment;

/// As exec takes them, ending in a null.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    return pointers;
}

std::vector<std::string> current_environment() {
    std::vector<std::string> entries;
    for (char* const* entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
    return entries;
}

/// Neither end has the number of a standard stream, which the host may have closed and a driver may still write to.
bool open_pipe(std::array<int, 2>& ends) {
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    for (int& end : ends) close(std::exchange(end, fcntl(end, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
    if (ends[0] >= 0 && ends[1] >= 0) return true;
    for (const int end : ends) close(end);
    return false;
}

/// A child ends with its parent, and dumps no core: that would hold the host's secrets, or gigabytes of scratchpads.
void settle_in_child() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    prctl(PR_SET_DUMPABLE, 0);  // The limit alone does not stop a dump into a program, such as systemd's.
}

/// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void become(char* const* argv, char* const* environment, int output, pid_t parent) {
    setpgid(0, 0);
    settle_in_child();
    if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
        execve(argv[0], argv, environment);
    }
    _exit(cannot_run);
}

/// Returns within seconds even if the process is stuck in a driver.
void kill_and_reap(pid_t process) {
    kill(process, SIGKILL);
    const auto end = std::chrono::steady_clock::now() + 5s;
    while (waitpid(process, nullptr, WNOHANG) == 0 && std::chrono::steady_clock::now() < end) {
        std::this_thread::sleep_for(2ms);
    }
}

/// A zero byte marks the end of the answer. The process then waits to be killed, so that its id stays its own.
[[noreturn]] void answer_and_wait(const std::function<std::string()>& task, int output) noexcept {
    settle_in_child();
    reserve_standard_streams();
    try {
        const std::string answer = task() + '\0';
        for (std::string_view rest = answer; !rest.empty();) {
            const ssize_t written = write(output, rest.data(), rest.size());
            if (written < 0 && errno != EINTR) break;
            rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
        }
        std::this_thread::sleep_for(10s);
    } catch (const std::exception&) {
        _exit(cannot_run);
    }
    _exit(0);
}

}  // namespace

struct Child::Handles {
    pid_t process = -1;
    int pipe = -1;
};

Child::Child(const std::filesystem::path& program, const std::vector<std::string>& arguments)
    : handles_{std::make_unique<Handles>()} {
    std::vector<std::string> words{program.string()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<std::string> entries = frozen_environment ? *frozen_environment : current_environment();
    const std::vector<char*> argv = pointers_to(words);
    const std::vector<char*> environment = pointers_to(entries);

    std::array<int, 2> ends{};
    if (!open_pipe(ends)) throw std::system_error{errno, std::generic_category(), "pipe"};
    std::signal(SIGCHLD, SIG_DFL);  // An inherited SIG_IGN would discard the exit status.
    const pid_t parent = getpid();
    *handles_ = {.process = fork(), .pipe = ends[0]};
    if (handles_->process == 0) become(argv.data(), environment.data(), ends[1], parent);
    const int cause = errno;
    close(ends[1]);
    if (handles_->process < 0) {
        close(ends[0]);
        throw std::system_error{cause, std::generic_category(), "cannot start " + words[0]};
    }
}

Child::~Child() {
    if (!status_) {
        kill(-handles_->process, SIGKILL);  // With the compilers and linkers that a driver has started.
        kill_and_reap(handles_->process);   // It may not have made its group yet.
    }
    close(handles_->pipe);
}

std::optional<int> Child::wait(std::chrono::milliseconds limit) {
    const auto end = std::chrono::steady_clock::now() + limit;
    while (!status_) {
        int raw = 0;
        if (waitpid(handles_->process, &raw, WNOHANG) > 0) {
            status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : signal_base + WTERMSIG(raw);
        }
        pollfd readable{.fd = handles_->pipe, .events = POLLIN};
        std::array<char, most_output> buffer;  // As much as a pipe holds, so that one read empties it.
        const ssize_t count = poll(&readable, 1, 0) > 0 ? read(handles_->pipe, buffer.data(), buffer.size()) : 0;
        if (count > 0) output_.append(buffer.data(), static_cast<std::size_t>(count));
        if (output_.size() > most_output) output_.erase(0, output_.size() - most_output);
        if (std::chrono::steady_clock::now() >= end) break;
        if (count <= 0 && !status_) std::this_thread::sleep_for(5ms);
    }
    return status_;
}

std::optional<std::string> run_in_fork(const std::function<std::string()>& task, std::chrono::seconds limit) {
    std::array<int, 2> ends{};
    if (!open_pipe(ends)) return std::nullopt;
    const pid_t child = fork();
    if (child == 0) answer_and_wait(task, ends[1]);
    close(ends[1]);

    std::string answer;
    const auto end = std::chrono::steady_clock::now() + limit;
    while (child > 0 && !answer.ends_with('\0') && std::chrono::steady_clock::now() < end) {
        pollfd readable{.fd = ends[0], .events = POLLIN};
        if (poll(&readable, 1, 100) <= 0) continue;
        std::array<char, 4096> piece{};
        const ssize_t count = read(ends[0], piece.data(), piece.size());
        if (count <= 0) break;
        answer.append(piece.data(), static_cast<std::size_t>(count));
    }
    close(ends[0]);
    if (child > 0) kill_and_reap(child);
    return answer.ends_with('\0') ? std::optional{answer.substr(0, answer.size() - 1)} : std::nullopt;
}

std::size_t count_definitions(const char* function) {
    std::vector<std::string> libraries;
    const auto add_library = [](dl_phdr_info* library, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
    };
    dl_iterate_phdr(add_library, &libraries);
    std::set<void*> definitions;
    for (const std::string& library : libraries) {
        void* const handle = library.empty() ? nullptr : dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (handle == nullptr) continue;
        if (void* const definition = dlsym(handle, function)) definitions.insert(definition);
        dlclose(handle);
    }
    return definitions.size();
}

void exit_at_once(int status) {
    _exit(status);
}

void skip_exit_handlers_if(bool (*condition)()) {
    const auto handler = [](int status, void* holds) {
        if (!reinterpret_cast<bool (*)()>(holds)()) return;
        std::fflush(stdout);
        _exit(status);
    };
    on_exit(handler, reinterpret_cast<void*>(condition));
}

void freeze_environment() {
    frozen_environment = current_environment();
}

std::filesystem::path own_executable() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

void* find_symbol(const std::string& library, const char* name) {
    void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    return handle == nullptr ? nullptr : dlsym(handle, name);
}

void catch_interrupts() {
    for (const int number : {SIGINT, SIGTERM}) {
        std::signal(number, [](int received) {
            interrupt_seen = true;
            std::signal(received, SIG_DFL);
        });
    }
}

bool interrupted() {
    return interrupt_seen;
}

}  // namespace cnocl::os

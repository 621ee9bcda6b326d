#include <windows.h>

#include <atomic>
#include <cstdlib>

#include "support/process.hpp"
#include "support/windows.hpp"

namespace cnocl::os {
namespace {

constexpr DWORD killed_status = 137;
constexpr DWORD most_ms_to_die = 5000;
constexpr DWORD poll_ms = 5;
constexpr std::size_t longest_path = 32768;

std::atomic<bool> interrupt_seen = false;

BOOL WINAPI note_interrupt(DWORD event) {
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
    return interrupt_seen.exchange(true) ? FALSE : TRUE;
}

/// One word of a command line, as the C runtime splits it: backslashes are special only before a quote.
std::wstring quoted(const std::wstring& word) {
    std::wstring result{L'"'};
    std::size_t backslashes = 0;
    for (const wchar_t letter : word) {
        if (letter == L'"') result.append(backslashes + 1, L'\\');
        backslashes = letter == L'\\' ? backslashes + 1 : 0;
        result += letter;
    }
    return result.append(backslashes, L'\\') + L'"';
}

/// Its processes end when its last handle closes, even if this process is killed, and crash without a dialog.
Handle make_job() {
    Handle job = owned(CreateJobObjectW(nullptr, nullptr), "CreateJobObject");
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    require(SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits),
            "SetInformationJobObject");
    return job;
}

/// The program, started inside the job, in a process group that Ctrl-C does not reach.
Handle start(const std::filesystem::path& program, std::wstring command_line, HANDLE output, HANDLE job) {
    require(SetHandleInformation(output, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT), "SetHandleInformation");
    STARTUPINFOW startup{.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    startup.hStdOutput = startup.hStdError = output;
    PROCESS_INFORMATION started{};
    const std::string failure = "cannot start " + program.string();
    require(CreateProcessW(program.c_str(), command_line.data(), nullptr, nullptr, TRUE,
                           CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP, nullptr, nullptr, &startup, &started),
            failure.c_str());
    Handle process{started.hProcess};
    const Handle thread{started.hThread};
    try {
        require(AssignProcessToJobObject(job, process.get()), failure.c_str());
    } catch (const std::system_error&) {
        TerminateProcess(process.get(), killed_status);
        throw;
    }
    ResumeThread(thread.get());
    return process;
}

/// What the pipe holds now, without waiting.
std::string drain(HANDLE pipe) {
    DWORD count = 0;
    if (PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) == 0 || count == 0) return {};
    std::string text(count, '\0');
    text.resize(ReadFile(pipe, text.data(), count, &count, nullptr) != 0 ? count : 0);
    std::erase(text, '\r');  // The child's C runtime put one before each newline.
    return text;
}

}  // namespace

struct Child::Handles {
    Handle job = make_job();
    Handle pipe;
    Handle process;
};

Child::Child(const std::filesystem::path& program, const std::vector<std::string>& arguments)
    : handles_{std::make_unique<Handles>()} {
    std::wstring command_line = quoted(program.native());
    for (const std::string& argument : arguments) command_line += L' ' + quoted(to_wide(argument));

    HANDLE read_end = nullptr;
    HANDLE write_end = nullptr;
    require(CreatePipe(&read_end, &write_end, nullptr, most_output), "CreatePipe");
    handles_->pipe.reset(read_end);
    const Handle output{write_end};
    handles_->process = start(program, command_line, output.get(), handles_->job.get());
}

Child::~Child() {
    TerminateJobObject(handles_->job.get(), killed_status);
    WaitForSingleObject(handles_->process.get(), most_ms_to_die);
}

std::optional<int> Child::wait(std::chrono::milliseconds limit) {
    const auto end = std::chrono::steady_clock::now() + limit;
    DWORD pause_ms = 0;
    while (!status_) {
        if (WaitForSingleObject(handles_->process.get(), pause_ms) == WAIT_OBJECT_0) {
            DWORD code = killed_status;
            GetExitCodeProcess(handles_->process.get(), &code);
            status_ = static_cast<int>(code);
        }
        const std::string text = drain(handles_->pipe.get());
        output_ += text;
        if (output_.size() > most_output) output_.erase(0, output_.size() - most_output);
        if (std::chrono::steady_clock::now() >= end) break;
        pause_ms = text.empty() ? poll_ms : 0;
    }
    return status_;
}

std::optional<std::string> run_in_fork(const std::function<std::string()>& task, std::chrono::seconds /*limit*/) {
    return task();
}

std::size_t count_definitions(const char* /*function*/) {
    return 0;
}

// Even _Exit runs each DLL's detach code.
void exit_at_once(int status) {
    TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
    std::_Exit(status);
}

void skip_exit_handlers_if(bool (* /*condition*/)()) {}

// Children inherit the system's copy, which no reader of a variable can write into.
void freeze_environment() {}

std::filesystem::path own_executable() {
    std::wstring path(longest_path, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
    require(!path.empty(), "GetModuleFileName");
    return path;
}

void* find_symbol(const std::string& library, const char* name) {
    // The flag leaves the current folder out of the search.
    const HMODULE handle = LoadLibraryExW(to_wide(library).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    return handle == nullptr ? nullptr : reinterpret_cast<void*>(GetProcAddress(handle, name));
}

void catch_interrupts() {
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool interrupted() {
    return interrupt_seen;
}

}  // namespace cnocl::os

#include <fcntl.h>
#include <io.h>
#include <shlobj.h>
#include <windows.h>

#include <memory>
#include <system_error>
#include <vector>

#include "support/os.hpp"
#include "support/utf8_path.hpp"
#include "support/windows.hpp"

namespace cnocl::os {
namespace {

namespace fs = std::filesystem;

/// Windows' form of `-z nodelete`: XMRig unloads the library at exit, when a thread may still run its code.
[[gnu::constructor]] void stay_loaded() {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       reinterpret_cast<const wchar_t*>(&stay_loaded), &module);
}

/// The variable comes first, so that a user can move the folder as with XDG. A service may run without it.
fs::path user_folder(const char* variable, const KNOWNFOLDERID& known) {
    if (const fs::path chosen = utf8_path(environment(variable).value_or("")); chosen.is_absolute())
        return chosen / "cnocl";
    wchar_t* text = nullptr;
    const HRESULT result = SHGetKnownFolderPath(known, 0, nullptr, &text);
    const std::unique_ptr<wchar_t, decltype(&CoTaskMemFree)> owner{text, &CoTaskMemFree};
    return (SUCCEEDED(result) ? fs::path{text} : fs::temp_directory_path()) / "cnocl";
}

double seconds_of(const FILETIME& time) {
    constexpr double seconds_per_tick = 1e-7;
    return (time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) * seconds_per_tick;
}

}  // namespace

std::optional<std::string> environment(const char* name) {
    const std::wstring wide_name = to_wide(name);
    std::wstring value(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
    value.resize(GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
    if (value.empty()) return std::nullopt;
    return fs::path{value}.string();
}

fs::path config_folder() {
    return user_folder("APPDATA", FOLDERID_RoamingAppData);
}

fs::path data_folder() {
    return user_folder("LOCALAPPDATA", FOLDERID_LocalAppData) / "data";
}

fs::path cache_folder() {
    return user_folder("LOCALAPPDATA", FOLDERID_LocalAppData) / "cache";
}

/// A folder inherits its permissions from the user's profile, which is closed to other users already.
bool make_private_folder(const fs::path& folder) {
    std::error_code ignored;
    fs::create_directories(folder, ignored);
    return fs::is_directory(folder, ignored);
}

// Windows takes a file's permissions as it is made, which leaves nothing for copy_access().
std::FILE* create_file(const fs::path& file, const fs::path& model) {
    std::vector<char> permissions(65536);
    DWORD needed = 0;
    const bool has_model = GetFileSecurityW(model.c_str(), DACL_SECURITY_INFORMATION, permissions.data(),
                                            static_cast<DWORD>(permissions.size()), &needed) != 0;
    SECURITY_ATTRIBUTES attributes{sizeof attributes, has_model ? permissions.data() : nullptr, FALSE};
    Handle handle =
        owned(CreateFileW(file.c_str(), GENERIC_WRITE, 0, &attributes, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr),
              "CreateFile");
    std::FILE* const stream =
        _fdopen(_open_osfhandle(reinterpret_cast<std::intptr_t>(handle.release()), _O_BINARY), "wb");
    if (stream == nullptr) throw std::system_error{errno, std::generic_category()};
    return stream;
}

bool copy_access(std::FILE* /*file*/, const fs::path& /*model*/) {
    return true;
}

// An administrator's prompt keeps the user's own folders.
bool owns(const fs::path& /*file*/) {
    return true;
}

// It fails while another program, such as a virus scanner or another miner, has either file open.
void move_file(const fs::path& from, const fs::path& to) {
    constexpr DWORD pause_ms = 20;
    for (int tries_left = 250; MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) == 0; Sleep(pause_ms)) {
        const DWORD cause = GetLastError();
        require(--tries_left > 0 && (cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION), "MoveFileEx");
    }
}

void flush_to_disk(const fs::path& file) {
    const Handle handle = owned(CreateFileW(file.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                            OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr),
                                "CreateFile");
    require(FlushFileBuffers(handle.get()), "FlushFileBuffers");
}

/// _isatty would say yes to NUL as well.
bool stderr_is_terminal() {
    DWORD mode = 0;
    return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != 0;
}

void write_to_stderr(std::string_view text) noexcept {
    DWORD written = 0;
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
}

/// Windows has no signal for them.
void ignore_broken_pipes() noexcept {}

/// Windows does not hand the standard streams' numbers to other files.
void reserve_standard_streams() noexcept {}

Identity identity() {
    return {environment("USERNAME").value_or(""), environment("COMPUTERNAME").value_or(""),
            utf8_path(environment("USERPROFILE").value_or(""))};
}

// GetVersionEx tells a program only of the versions that its manifest names.
std::string system_name() {
    OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
    void* const function = reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "RtlGetVersion"));
    if (function != nullptr) reinterpret_cast<LONG (*)(OSVERSIONINFOW*)>(function)(&version);
    return "Windows " + std::to_string(version.dwMajorVersion) + ", build " + std::to_string(version.dwBuildNumber) +
           ", " + environment("PROCESSOR_ARCHITECTURE").value_or("");
}

std::uint32_t process_id() {
    return GetCurrentProcessId();
}

double process_cpu_seconds() {
    FILETIME created{};
    FILETIME exited{};
    FILETIME kernel{};
    FILETIME user{};
    GetProcessTimes(GetCurrentProcess(), &created, &exited, &kernel, &user);
    return seconds_of(kernel) + seconds_of(user);
}

}  // namespace cnocl::os

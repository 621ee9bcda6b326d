#pragma once

#include <stdexcept>
#include <string>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace cnocl::test {

/// A shared library, loaded and unloaded as XMRig does it.
class SharedLibrary {
public:
    explicit SharedLibrary(const std::string& path) : handle_{open(path.c_str())} {
        if (handle_ == nullptr) throw std::runtime_error{"cannot load " + path + ": " + reason()};
    }
    ~SharedLibrary() { close(handle_); }
    SharedLibrary(const SharedLibrary&) = delete;
    SharedLibrary& operator=(const SharedLibrary&) = delete;

    template <typename Function>
    [[nodiscard]] Function* function(const std::string& name) const {
        void* const address = find(handle_, name.c_str());
        if (address == nullptr) throw std::runtime_error{"the library lacks " + name};
        return reinterpret_cast<Function*>(address);
    }

private:
#ifdef _WIN32
    using Handle = HMODULE;
    static Handle open(const char* path) {
        return LoadLibraryA(path);
    }
    static void close(Handle handle) {
        FreeLibrary(handle);
    }
    static void* find(Handle handle, const char* name) {
        return reinterpret_cast<void*>(GetProcAddress(handle, name));
    }
    static std::string reason() {
        return "error " + std::to_string(GetLastError());
    }
#else
    using Handle = void*;
    static Handle open(const char* path) {
        return dlopen(path, RTLD_LAZY);
    }
    static void close(Handle handle) {
        dlclose(handle);
    }
    static void* find(Handle handle, const char* name) {
        return dlsym(handle, name);
    }
    static std::string reason() {
        return dlerror();
    }
#endif

    Handle handle_;
};

}  // namespace cnocl::test

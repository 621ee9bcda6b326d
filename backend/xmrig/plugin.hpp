#pragma once

#include <cstddef>
#include <cstdint>

#ifdef _WIN32
#define XMRIG_EXPORT __declspec(dllexport)
#else
#define XMRIG_EXPORT __attribute__((visibility("default")))
#endif

/// XMRig's interface for GPU plugins, API 4. The names are generic, so the library never calls them itself.
extern "C" {

struct XmrigContext;

XMRIG_EXPORT std::uint32_t version(std::uint32_t which);
XMRIG_EXPORT void init();
XMRIG_EXPORT const char* pluginVersion();
XMRIG_EXPORT std::uint32_t deviceCount();

XMRIG_EXPORT XmrigContext* alloc(std::uint32_t device, std::int32_t bfactor, std::int32_t bsleep);
XMRIG_EXPORT void release(XmrigContext* handle);
XMRIG_EXPORT const char* lastError(XmrigContext* handle);

XMRIG_EXPORT const char* deviceName(XmrigContext* handle);
XMRIG_EXPORT std::int32_t deviceInt(XmrigContext* handle, std::uint32_t property);
XMRIG_EXPORT std::uint32_t deviceUint(XmrigContext* handle, std::uint32_t property);
XMRIG_EXPORT std::uint64_t deviceUlong(XmrigContext* handle, std::uint32_t property);

XMRIG_EXPORT bool deviceInfo(XmrigContext* handle, std::int32_t blocks, std::int32_t threads, std::uint32_t algorithm,
                             std::int32_t dataset_host);
XMRIG_EXPORT bool deviceInit(XmrigContext* handle);
XMRIG_EXPORT bool setJob(XmrigContext* handle, const void* blob, std::size_t size, std::uint32_t algorithm);
XMRIG_EXPORT bool cnHash(XmrigContext* handle, std::uint32_t first_nonce, std::uint64_t height, std::uint64_t target,
                         std::uint32_t* count, std::uint32_t* nonces);

// XMRig loads no plugin that lacks RandomX's and KawPow's calls. These decline.
XMRIG_EXPORT bool rxHash(XmrigContext* handle, std::uint32_t, std::uint64_t, std::uint32_t*, std::uint32_t*);
XMRIG_EXPORT bool rxPrepare(XmrigContext* handle, const void*, std::size_t, bool, std::uint32_t);
XMRIG_EXPORT bool kawPowHash(XmrigContext* handle, std::uint8_t*, std::uint64_t, std::uint32_t*, std::uint32_t*,
                             std::uint32_t*);
XMRIG_EXPORT bool kawPowPrepare_v2(XmrigContext* handle, const void*, std::size_t, const void*, std::size_t,
                                   std::uint32_t, const std::uint64_t*);
XMRIG_EXPORT bool kawPowStopHash(XmrigContext* handle);
}

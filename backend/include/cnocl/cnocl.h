/* cnocl: CryptoNight proof of work on OpenCL devices. Plain C99.
 *
 * Rules for every call, unless its own comment says otherwise:
 * - It returns CNOCL_OK, or another status and then cnocl_last_error() has the cause. No call throws or aborts.
 * - A null pointer, or a worker that is not open, gives CNOCL_BAD_INPUT. On failure, outputs are left as they were.
 * - Any thread may call it. A worker runs one call at a time; a second gives CNOCL_BUSY.
 * - It keeps none of the caller's pointers. Text is UTF-8.
 *
 * Structs other than cnocl_blob begin with `size`, which the caller sets to the struct's sizeof. Later releases only
 * append fields, calls and statuses, so a program built with this header keeps working. Treat an unknown status as a
 * failure. */
#ifndef CNOCL_CNOCL_H
#define CNOCL_CNOCL_H

/* NOLINTBEGIN(modernize-deprecated-headers) */
#include <stddef.h>
#include <stdint.h>
/* NOLINTEND(modernize-deprecated-headers) */

#if defined(_WIN32) && defined(CNOCL_BUILDING_LIBRARY)
#define CNOCL_API __declspec(dllexport)
#elif defined(_WIN32)
#define CNOCL_API __declspec(dllimport)
#else
#define CNOCL_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Rises whenever something is added. */
#define CNOCL_API_VERSION 3

#define CNOCL_HASH_BYTES 32
#define CNOCL_STATE_BYTES 200

typedef int32_t cnocl_status;
enum {
    CNOCL_OK = 0,
    CNOCL_BAD_INPUT = 1,     /* A wrong argument, a wrong config, or calls in the wrong order. */
    CNOCL_NO_DEVICE = 2,     /* No OpenCL driver, or no device to use. */
    CNOCL_UNSUPPORTED = 3,   /* The device or this release lacks something that is needed. */
    CNOCL_OUT_OF_MEMORY = 4, /* On the device or the host. */
    CNOCL_BUILD_FAILED = 5,  /* The driver could not compile a kernel. */
    CNOCL_DEVICE_FAILED = 6, /* A driver call failed, or the device stopped answering. */
    CNOCL_WRONG_RESULT = 7,  /* The device computed a wrong hash. */
    CNOCL_CANCELLED = 8,
    CNOCL_FILE_FAILED = 9,
    CNOCL_BUSY = 10,          /* The worker is inside another call. */
    CNOCL_INTERNAL_ERROR = 11 /* Anything else. */
};

/* ---- The library. These calls cannot fail. ---- */

/* The library serves a program if this is at least the program's CNOCL_API_VERSION. */
CNOCL_API uint32_t cnocl_api_version(void);

/* The release, as "major.minor.patch". */
CNOCL_API const char* cnocl_version(void);

/* The message of this thread's latest failed call, or "". Valid until its next failed call. */
CNOCL_API const char* cnocl_last_error(void);

/* The algorithms' names, from index 0; null past the last. */
CNOCL_API const char* cnocl_algorithm_name(uint32_t index);

enum { CNOCL_LOG_ERROR = 1, CNOCL_LOG_WARNING = 2, CNOCL_LOG_INFO = 3, CNOCL_LOG_DEBUG = 4 };

/* `message` is one line with no newline, valid during the call. */
typedef void (*cnocl_log_fn)(void* user, int32_t level, const char* message);

/* Sends the log to `on_message` in place of standard error and CNOCL_LOG_FILE; null undoes that. CNOCL_LOG still sets
 * the level. The library keeps both pointers, and calls from a thread of its own, one message at a time, so a slow
 * callback never holds up hashing. When this returns, the callback before it is not called any more. It waits
 * for a call in progress, so do not hold a lock that the callback takes. Since API 2. */
CNOCL_API void cnocl_set_log_callback(cnocl_log_fn on_message, void* user);

/* ---- The CPU reference ---- */

/* Hashes one blob on the calling thread, with no device and no worker. It is far slower than a GPU, and is the judge of
 * a doubtful hash. The arguments are as for cnocl_set_job. Since API 2. */
CNOCL_API cnocl_status cnocl_hash_reference(const char* algorithm, const void* blob, size_t blob_bytes, uint64_t height,
                                            uint8_t hash[CNOCL_HASH_BYTES]);

/* ---- Devices ---- */

typedef struct cnocl_device {
    uint32_t size;  /* Out: how many bytes were filled in. */
    uint32_t index; /* As `cnocl devices` prints it. */
    uint32_t is_gpu;
    uint32_t compute_units;
    uint64_t memory_bytes;
    char name[128];
    char platform[128];
    char driver[128];
    char pci[16];     /* "0000:03:00.0", or "" if unknown. */
    uint32_t enabled; /* 1 if the default config would mine on it; 0 if not, or if that is broken. Since API 3. */
} cnocl_device;

/* Counts every OpenCL device, whatever the config says. With none, the status is CNOCL_NO_DEVICE. */
CNOCL_API cnocl_status cnocl_device_count(uint32_t* count);

/* Describes the device with this index. GPUs come first. */
CNOCL_API cnocl_status cnocl_device_get(uint32_t index, cnocl_device* device);

/* ---- Workers ---- */

/* One job on one device. Workers on a device share its streams and memory. */
typedef struct cnocl_worker cnocl_worker;

/* Hands on the device's results without computing them again. cnocl_verify_many takes no notice of it. */
#define CNOCL_UNCHECKED 1U

/* Tunes the device during long scans, for each algorithm that has neither tuned nor measured settings on it, and saves
 * the result. The config's `autotune` goes before this. Since API 2. */
#define CNOCL_AUTOTUNE 2U

/* Zero in any field but `size` means the default. */
typedef struct cnocl_options {
    uint32_t size;
    uint32_t flags;
    const char* device; /* An index, a PCI address or part of a name; of several matches the first is used. */
    const char* config; /* A config file's path. All open workers of a device must name the same. */
} cnocl_options;

/* `options` may be null: the default config's first device. Device memory is taken only once there is work. */
CNOCL_API cnocl_status cnocl_worker_open(const cnocl_options* options, cnocl_worker** worker);

/* Cancels a call that is under way, and frees the worker once that has returned. Null is allowed. */
CNOCL_API cnocl_status cnocl_worker_close(cnocl_worker* worker);

/* `algorithm` is a name or alias in any letter case. The blob has at most 407 bytes, and may be null if it has none.
 * `height` matters to cn/r only. After a failure the worker has no job. */
CNOCL_API cnocl_status cnocl_set_job(cnocl_worker* worker, const char* algorithm, const void* blob, size_t blob_bytes,
                                     uint64_t height);

/* Hashes the job's blob as it is. */
CNOCL_API cnocl_status cnocl_hash(cnocl_worker* worker, uint8_t hash[CNOCL_HASH_BYTES]);

typedef struct cnocl_blob {
    const void* data; /* May be null if there are no bytes. */
    size_t bytes;     /* At most 407. */
    uint64_t height;  /* Matters to cn/r only. */
} cnocl_blob;

/* Hashes `count` different blobs as they are, and writes CNOCL_HASH_BYTES for each to `hashes`, in order. It needs no
 * job, and leaves the worker's as it is. A bad blob is named by its position, from 0, before any work starts. After any
 * other failure, nothing in `hashes` may be relied on. The library's own memory does not grow with the count. Blobs of
 * all the device's workers share batches, but for cn/r only those of the same height.
 *
 * Each blob is computed in two batches, once by the plainest kernel, and the CPU checks a sample of each batch. If the
 * card is caught with a wrong hash, all that the call has not proved is done again; after a second catch, on the CPU.
 * With CNOCL_UNCHECKED a blob is computed once; an unstable card can then give a wrong hash that the spot checks miss,
 * and one that they find gives CNOCL_WRONG_RESULT. Since API 2. */
CNOCL_API cnocl_status cnocl_hash_many(cnocl_worker* worker, const char* algorithm, const cnocl_blob* blobs,
                                       size_t count, uint8_t* hashes);

/* The same, where `claimed` has CNOCL_HASH_BYTES for each blob. It writes the true hashes to `hashes`, and a byte for
 * each blob to `valid`: 1 if the claim holds, else 0. A claim that holds costs one computation. Only the CPU refuses
 * one, on up to half of the cores. Since API 3. */
CNOCL_API cnocl_status cnocl_verify_many(cnocl_worker* worker, const char* algorithm, const cnocl_blob* blobs,
                                         size_t count, const uint8_t* claimed, uint8_t* hashes, uint8_t* valid);

/* `hash` has CNOCL_HASH_BYTES, valid during the call. */
typedef void (*cnocl_winner_fn)(void* user, uint32_t nonce, const uint8_t* hash);

/* Hashes the job's blob (43 bytes or more) with each of `count` nonces in bytes 39 to 42. A nonce wins if hash bytes
 * 24 to 31, as a little-endian number, are below `target`; difficulty D is the target UINT64_MAX / D. The range may not
 * pass nonce 0xFFFFFFFF. `on_winner` is called once for every winner, on this thread, in no fixed order, while the scan
 * goes on; `user` may be null. A winner that the CPU does not confirm is withheld, and the scan ends in
 * CNOCL_WRONG_RESULT, as it does if one of the device's spot checks fails meanwhile. After any failure, winners may be
 * missing, but those that the CPU confirmed are good. */
CNOCL_API cnocl_status cnocl_scan(cnocl_worker* worker, uint32_t first_nonce, uint64_t count, uint64_t target,
                                  cnocl_winner_fn on_winner, void* user);

/* Makes a scan, or a call that hashes or verifies blobs, that is under way return CNOCL_CANCELLED; later calls are not
 * affected. The job stays. Never gives CNOCL_BUSY, and may be called from `on_winner`. */
CNOCL_API cnocl_status cnocl_cancel(cnocl_worker* worker);

/* The same, but never lost: if no such call is under way, the next one returns CNOCL_CANCELLED at once, even after a
 * cnocl_set_job. Requests that come before a call has been cancelled count as one. To change jobs, store the new one
 * and then call this; the mining thread fetches the job again after each CNOCL_CANCELLED. Since API 2. */
CNOCL_API cnocl_status cnocl_request_cancel(cnocl_worker* worker);

/* All but the first two figures are the device's, since the first of its workers was opened. */
typedef struct cnocl_statistics {
    uint32_t size;           /* Out: how many bytes were filled in. */
    uint32_t refuted;        /* This worker's results that were found to be wrong. */
    uint64_t worker_hashes;  /* Nonces and blobs that this worker has finished. */
    uint64_t hashes;         /* Finished by all workers. */
    uint64_t checks;         /* The device's self-tests and spot checks. */
    uint64_t errors;         /* Failed checks, failed driver calls and hangs. */
    uint64_t memory_bytes;   /* Allocated now, apart from that of cnocl_cn0. */
    double phase_seconds[4]; /* Device time in cn0, cn1, cn2 and the final hash. Streams overlap. */
    double longest_launch_seconds;
} cnocl_statistics;

/* Never gives CNOCL_BUSY. */
CNOCL_API cnocl_status cnocl_get_statistics(cnocl_worker* worker, cnocl_statistics* statistics);

/* ---- One phase at a time ----
 * For study and timing: nothing here is checked or can be cancelled. Call the four in order; cnocl_cn0 starts over at
 * any point. `seconds` receives the phase's device time, and may be null. The batch has memory of its own, which the
 * next cnocl_set_job frees. */

/* Starts a batch of the job: slot i gets nonce `first_nonce + i`. `count` is at most one stream's intensity. */
CNOCL_API cnocl_status cnocl_cn0(cnocl_worker* worker, uint32_t first_nonce, uint32_t count, double* seconds);
CNOCL_API cnocl_status cnocl_cn1(cnocl_worker* worker, double* seconds);
CNOCL_API cnocl_status cnocl_cn2(cnocl_worker* worker, double* seconds);
CNOCL_API cnocl_status cnocl_finalize(cnocl_worker* worker, double* seconds);

/* The Keccak state: as absorbed after cn0 and cn1, the final hash's input after cn2. */
CNOCL_API cnocl_status cnocl_read_state(cnocl_worker* worker, uint32_t slot, uint8_t state[CNOCL_STATE_BYTES]);

/* The scratchpad in plain address order, whatever the layout. `bytes` gives the buffer's capacity and receives the
 * scratchpad's size; with a null `buffer` it only receives. */
CNOCL_API cnocl_status cnocl_read_scratchpad(cnocl_worker* worker, uint32_t slot, void* buffer, size_t* bytes);

/* After cnocl_finalize. */
CNOCL_API cnocl_status cnocl_read_hash(cnocl_worker* worker, uint32_t slot, uint8_t hash[CNOCL_HASH_BYTES]);

#ifdef __cplusplus
}
#endif

#endif

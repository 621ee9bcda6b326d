/* What scripts/run runs. It loads the library at run time, as a miner does, mines a sample job with a known answer,
 * and measures the hash rate.
 * Build and run: cc main_job.c $(pkg-config --cflags cnocl) -ldl && ./a.out libcnocl.so.1 */
#include <cnocl/cnocl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DIFFICULTY = 60000, SHARE_NONCE = 75, FIRST_NONCES = 128, LEAST_TIMED_SECONDS = 3 };

static const char blob[] =
    "\x03\x05\xa0\xdb\xd6\xbf\x05\xcf\x16\xe5\x03\xf3\xa6\x6f\x78\x00\x7c\xbf\x34\x14\x43\x32\xec\xbf\xc2\x2e"
    "\xd9\x5c\x87\x00\x38\x3b\x30\x9a\xce\x19\x23\xa0\x96\x4b\x00\x00\x00\x08\xba\x93\x9a\x62\x72\x4c\x0d\x75"
    "\x81\xfc\xe5\x76\x1e\x9d\x8a\x0e\x6a\x1c\x3f\x92\x4f\xdd\x84\x93\xd1\x11\x56\x49\xc0\x5e\xb6\x01";

static void* library;

static void fail(const char* message) {
    fprintf(stderr, "main_job: %s\n", message);
    exit(EXIT_FAILURE);
}

static void* find(const char* name) {
    void* const function = dlsym(library, name);
    if (function == NULL) fail(dlerror());
    return function;
}

/* The library's function of this name, with the type that the header gives it. */
#define LOADED(name) (__extension__(__typeof__(name)*) find(#name))

static void require(cnocl_status status) {
    if (status != CNOCL_OK) fail(LOADED(cnocl_last_error)());
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The library hands on only winners that its CPU reference has confirmed. */
static void print_share(void* found, uint32_t nonce, const uint8_t* hash) {
    printf("Share: nonce %" PRIu32 " beats difficulty %d, confirmed on the CPU\nHash:  ", nonce, DIFFICULTY);
    for (int i = 0; i < CNOCL_HASH_BYTES; ++i) printf("%02x", hash[i]);
    printf("\n");
    fflush(stdout);
    if (nonce == SHARE_NONCE) *(int*)found = 1;
}

/* Scans ever longer ranges, with a target that nothing meets, until one lasts long enough to time. */
static double hashes_per_second(cnocl_worker* worker) {
    for (uint64_t count = 16;; count *= 4) {
        int found = 0;
        const double start = now();
        require(LOADED(cnocl_scan)(worker, 0, count, 1, print_share, &found));
        const double seconds = now() - start;
        if (seconds >= LEAST_TIMED_SECONDS) return (double)count / seconds;
    }
}

int main(int argc, char** argv) {
    if (argc != 2) fail("give the path of libcnocl.so");
    library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL) fail(dlerror());
    if (LOADED(cnocl_api_version)() < CNOCL_API_VERSION) fail("the library is older than this program");

    cnocl_worker* worker = NULL;
    int found = 0;
    require(LOADED(cnocl_worker_open)(NULL, &worker));
    require(LOADED(cnocl_set_job)(worker, "cn/0", blob, sizeof blob - 1, 0));
    require(LOADED(cnocl_scan)(worker, 0, FIRST_NONCES, UINT64_MAX / DIFFICULTY, print_share, &found));
    if (!found) fail("the device missed the share; run `cnocl check`");
    printf("Rate:  %.1f H/s of cn/0\n", hashes_per_second(worker));
    require(LOADED(cnocl_worker_close)(worker));
    return EXIT_SUCCESS;
}

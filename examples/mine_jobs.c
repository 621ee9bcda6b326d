/* A mining loop with job changes. The main thread stands in for a pool, and sends a new job after every third share.
 * cc mine_jobs.c $(pkg-config --cflags --libs cnocl) -pthread -o mine_jobs */
#include <cnocl/cnocl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

enum { JOBS = 3, SHARES_PER_JOB = 3, DIFFICULTY = 20, NO_MORE_JOBS = 0 };

static cnocl_worker* worker;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static int current_job = 1;
static int shares; /* Of the current job. */
static int failed;

static void submit(void* job, uint32_t nonce, const uint8_t* hash) {
    pthread_mutex_lock(&mutex);
    if (*(int*)job == current_job) {
        printf("job %d: nonce %" PRIu32 " gives %02x%02x...\n", current_job, nonce, hash[0], hash[1]);
        ++shares;
        pthread_cond_signal(&news);
    }
    pthread_mutex_unlock(&mutex);
}

static int fetch_job(void) {
    pthread_mutex_lock(&mutex);
    const int job = current_job;
    pthread_mutex_unlock(&mutex);
    return job;
}

static void* mine(void* unused) {
    for (int job = fetch_job(); job != NO_MORE_JOBS; job = fetch_job()) {
        const uint8_t blob[76] = {(uint8_t)job};
        cnocl_status status = cnocl_set_job(worker, "cn/upx2", blob, sizeof blob, 0);
        if (status == CNOCL_OK)
            status = cnocl_scan(worker, 0, UINT64_C(1) << 32, UINT64_MAX / DIFFICULTY, submit, &job);
        if (status == CNOCL_CANCELLED) continue;

        fprintf(stderr, "%s\n", status == CNOCL_OK ? "out of nonces" : cnocl_last_error());
        pthread_mutex_lock(&mutex);
        failed = 1;
        pthread_cond_signal(&news);
        pthread_mutex_unlock(&mutex);
        break;
    }
    return unused;
}

int main(void) {
    pthread_t miner;
    if (cnocl_worker_open(NULL, &worker) != CNOCL_OK || pthread_create(&miner, NULL, mine, NULL) != 0) {
        fprintf(stderr, "cannot start: %s\n", cnocl_last_error());
        return 1;
    }
    for (int job = 1; job <= JOBS; ++job) {
        pthread_mutex_lock(&mutex);
        while (shares < SHARES_PER_JOB && !failed) pthread_cond_wait(&news, &mutex);
        current_job = job < JOBS ? job + 1 : NO_MORE_JOBS;
        shares = 0;
        pthread_mutex_unlock(&mutex);

        /* The job is stored first. Even if the miner has just fetched the old one, this request will reach it. */
        cnocl_request_cancel(worker);
    }
    pthread_join(miner, NULL);
    cnocl_worker_close(worker);
    return failed;
}

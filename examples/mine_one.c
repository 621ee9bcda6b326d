/* Mines a sample cn/0 job with a known answer: nonce 75 beats difficulty 60,000.
 * Build: cc mine_one.c $(pkg-config --cflags --libs cnocl) */
#include <cnocl/cnocl.h>
#include <inttypes.h>
#include <stdio.h>

static const char blob[] =
    "\x03\x05\xa0\xdb\xd6\xbf\x05\xcf\x16\xe5\x03\xf3\xa6\x6f\x78\x00\x7c\xbf\x34\x14\x43\x32\xec\xbf\xc2\x2e"
    "\xd9\x5c\x87\x00\x38\x3b\x30\x9a\xce\x19\x23\xa0\x96\x4b\x00\x00\x00\x08\xba\x93\x9a\x62\x72\x4c\x0d\x75"
    "\x81\xfc\xe5\x76\x1e\x9d\x8a\x0e\x6a\x1c\x3f\x92\x4f\xdd\x84\x93\xd1\x11\x56\x49\xc0\x5e\xb6\x01";

static void print_winner(void* found, uint32_t nonce, const uint8_t* hash) {
    printf("nonce %" PRIu32 " wins: ", nonce);
    for (int i = 0; i < CNOCL_HASH_BYTES; ++i) printf("%02x", hash[i]);
    printf("\n");
    ++*(int*)found;
}

int main(void) {
    cnocl_worker* worker = NULL;
    int found = 0;
    cnocl_status status = cnocl_worker_open(NULL, &worker);
    if (status == CNOCL_OK) status = cnocl_set_job(worker, "cn/0", blob, sizeof blob - 1, 0);
    if (status == CNOCL_OK) status = cnocl_scan(worker, 72, 8, UINT64_MAX / 60000, print_winner, &found);
    if (status != CNOCL_OK) fprintf(stderr, "%s\n", cnocl_last_error());
    cnocl_worker_close(worker);
    return status == CNOCL_OK && found == 1 ? 0 : 1;
}

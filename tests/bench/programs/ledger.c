// A workload for perf: recursion, an inlined hash, libc's sort, the vdso, system calls, a thread and a child.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ENTRIES = 2000 };

static volatile uint64_t sink;
static time_t deadline;

static inline uint64_t mix(uint64_t value) {
    value ^= value >> 31;
    return value * 0x9e3779b97f4a7c15u;
}

static int compare(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

__attribute__((noinline)) static uint64_t audit(uint64_t seed) {
    uint64_t entries[ENTRIES];
    for (int at = 0; at < ENTRIES; at++)
        entries[at] = seed = mix(seed + 1);
    qsort(entries, ENTRIES / 10, sizeof *entries, compare);
    return entries[0] + (uint64_t)getppid();
}

__attribute__((noinline)) static uint64_t settle(uint64_t seed, int depth) {
    uint64_t sum = depth == 0 ? audit(seed) : settle(mix(seed), depth - 1);
    for (int round = 0; round < 100; round++)
        sum = mix(sum) + (uint64_t)round;
    return sum;
}

static void *work(void *name) {
    pthread_setname_np(pthread_self(), name);
    struct timespec now;
    do {
        sink += settle(sink, (int)(sink % 24));
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while (now.tv_sec < deadline);
    return NULL;
}

int main(int count, char **arguments) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    deadline = now.tv_sec + (count > 1 ? atoi(arguments[1]) : 1);
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        return work("child") != NULL;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, "teller");
    pthread_join(thread, NULL);
    wait(NULL);
    return 0;
}

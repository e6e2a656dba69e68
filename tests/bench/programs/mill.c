// A workload with a fixed amount of work, for telling a change from noise. `parse` has about 5% of the time, and
// -DSLOWER=30 gives it 30% more to do. The other steps compute, branch at random or miss the cache.
#include <stdint.h>
#include <stdio.h>

#ifndef SLOWER
#define SLOWER 0
#endif

enum { BATCHES = 400, CELLS = 1 << 18 };

static uint64_t state = 1;
static uint32_t table[CELLS];

#define COMPUTE (state = (state ^ state >> 31) * 0x9e3779b97f4a7c15u + 1)
#define BRANCH if (COMPUTE >> 63) __asm__ volatile("nop")
#define LOOK_UP (state += table[COMPUTE >> 46]++)

#define STEP(name, rounds, work)                         \
    __attribute__((noipa)) static void name(void) {      \
        for (int round = 0; round < (rounds); round++) { \
            work;                                        \
        }                                                \
    }
#define STAGE(name, rounds)                    \
    STEP(name##_hash, 8 * (rounds), COMPUTE)   \
    STEP(name##_check, 2 * (rounds), COMPUTE)  \
    STEP(name##_choose, (rounds), BRANCH)      \
    STEP(name##_find, (rounds) / 2, LOOK_UP)   \
    STEP(name##_count, (rounds) / 4, COMPUTE)  \
    STEP(name, 1, name##_hash(); name##_check(); name##_choose(); name##_find(); name##_count())

STAGE(resolve, 24000)
STAGE(infer, 12000)
STAGE(lower, 8000)
STAGE(optimize, 6000)
STAGE(allocate, 3000)
STAGE(schedule, 2000)
STAGE(encode, 1000)
STAGE(emit, 500)
STEP(parse, 900 * (100 + SLOWER), COMPUTE)
STEP(front, 1, parse(); resolve(); infer())
STEP(back, 1, lower(); optimize(); allocate(); schedule(); encode(); emit())

int main(void) {
    for (int batch = 0; batch < BATCHES; batch++) {
        front();
        back();
    }
    printf("%llu\n", (unsigned long long)state);
}

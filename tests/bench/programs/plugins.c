// A workload for perf: libraries that are loaded late, one over the other. With -DNAME=f it is such a library.
#ifdef NAME
__attribute__((noinline)) static unsigned NAME(unsigned seed) {
    for (int round = 0; round < 20000000; round++)
        seed = seed * 31 + (seed >> 7);
    return seed;
}

unsigned run(unsigned seed) { return NAME(seed) + 1; }
#else
#include <dlfcn.h>

int main(void) {
    unsigned seed = 1;
    for (int turn = 0; turn < 8; turn++) {
        void *library = dlopen(turn % 2 ? "./libodd.so" : "./libeven.so", RTLD_NOW);
        seed = ((unsigned (*)(unsigned))dlsym(library, "run"))(seed);
        dlclose(library);
    }
    return seed == 0;
}
#endif

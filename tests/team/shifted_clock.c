/* Preloaded, it moves a process's wall clock by SHIFT_S seconds. Debian's libfaketime hangs Python 3.11. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && clock == CLOCK_REALTIME) now->tv_sec += SHIFT_S;
    return status;
}

/* Preloaded, it moves a process's wall clock by SHIFT_S seconds. Debian's libfaketime hangs Python 3.11. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && clock == CLOCK_REALTIME) now->tv_sec += SHIFT_S;
    return status;
}

/* A Python built for an older glibc gives a lock's deadline by the wall clock, and the kernel's is not moved. */
int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    int (*real)(sem_t *, const struct timespec *) = dlsym(RTLD_NEXT, "sem_timedwait");
    struct timespec unshifted = {deadline->tv_sec - SHIFT_S, deadline->tv_nsec};
    return real(semaphore, &unshifted);
}

/* A variant of UnixBench's syscall test: its mix of five calls, and none of its code.
 * Usage: testbed-syscall SECONDS PASSES COPIES. Prints each pass's loops per second. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t over;

static void end(int signal)
{
    over = signal;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void check(int ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(1);
    }
}

/* Raw calls, since some C libraries answer getpid themselves. */
static double loops_per_second(double seconds, int descriptor)
{
    long micro = seconds * 1e6, loops = 0;
    struct itimerval timer = {.it_value = {micro / 1000000, micro % 1000000}};
    signal(SIGALRM, end);
    double began = now();
    check(setitimer(ITIMER_REAL, &timer, NULL) == 0, "setitimer");
    for (; !over; loops++) {
        check(syscall(SYS_close, syscall(SYS_dup, descriptor)) == 0, "dup and close");
        syscall(SYS_getpid);
        syscall(SYS_getuid);
        syscall(SYS_umask, 022);
    }
    return loops / (now() - began);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int passes = atoi(argv[2]), copies = atoi(argv[3]), ends[2];
    check(pipe(ends) == 0, "pipe");
    printf("{\"program\": \"UnixBench syscall variant\", \"compiler\": \"%s\", \"rates\": [",
           __VERSION__);
    fflush(stdout);
    for (int pass = 0; pass < passes; pass++) {
        double sum = 0, rate;
        for (int copy = 0; copy < copies; copy++) {
            pid_t child = fork();
            check(child >= 0, "fork");
            if (!child) {
                rate = loops_per_second(atof(argv[1]), ends[0]);
                _exit(write(ends[1], &rate, sizeof rate) != sizeof rate);
            }
        }
        for (int copy = 0, status; copy < copies; copy++) {
            check(wait(&status) > 0 && status == 0, "a copy failed");
            check(read(ends[0], &rate, sizeof rate) == sizeof rate, "read");
            sum += rate;
        }
        printf("%s%.3f", pass ? ", " : "", sum);
        fflush(stdout);
    }
    puts("]}");
    return 0;
}

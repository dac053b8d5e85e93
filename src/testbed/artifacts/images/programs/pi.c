/* A stand-in for y-cruncher: the Chudnovsky series by binary splitting, on threads, with GMP.
 * Usage: testbed-pi DIGITS THREADS. Prints the times, and the first and last decimals. */
#include <gmp.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TASK _Pragma("omp task if (to - from > 1000)")

/* The terms from `from` up to `to` sum to t / q, and p carries their factor on to later ones. */
struct terms {
    mpz_t p, q, t;
};

static void sum(struct terms *all, long from, long to)
{
    mpz_inits(all->p, all->q, all->t, NULL);
    if (to - from == 1) {
        long k = from;
        mpz_set_si(all->p, k ? 5 - 6 * k : 1);
        mpz_set_si(all->q, k ? 10939058860032000 : 1); /* 640320 cubed, over 24 */
        if (k) {
            mpz_mul_si(all->p, all->p, 2 * k - 1);
            mpz_mul_si(all->p, all->p, 6 * k - 1);
            for (int power = 0; power < 3; power++)
                mpz_mul_si(all->q, all->q, k);
        }
        mpz_mul_si(all->t, all->p, 13591409 + 545140134 * k);
        return;
    }
    struct terms halves[2], *early = &halves[0], *late = &halves[1];
    TASK sum(early, from, (from + to) / 2);
    sum(late, (from + to) / 2, to);
#pragma omp taskwait
    TASK mpz_mul(all->p, early->p, late->p);
    TASK mpz_mul(all->q, early->q, late->q);
    TASK mpz_mul(early->t, early->t, late->q);
    mpz_mul(late->t, late->t, early->p);
#pragma omp taskwait
    mpz_add(all->t, early->t, late->t);
    mpz_clears(early->p, early->q, early->t, late->p, late->q, late->t, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    /* Some more than are kept, to take the rounding. */
    long digits = atol(argv[1]), working = digits + 20;
    struct terms series;
    mpz_t pi;
    mpz_init(pi);
    double began = omp_get_wtime();
    clock_t cpu = clock();
#pragma omp parallel num_threads(atoi(argv[2]))
#pragma omp single
    {
#pragma omp task
        {
            mpz_ui_pow_ui(pi, 10, 2 * working);
            mpz_mul_ui(pi, pi, 10005);
            mpz_sqrt(pi, pi);
            mpz_mul_ui(pi, pi, 426880);
        }
        /* Each term adds a little over 14 digits. */
        sum(&series, 0, working / 14 + 2);
    }
    mpz_mul(pi, pi, series.q);
    mpz_tdiv_q(pi, pi, series.t);
    char *decimals = mpz_get_str(NULL, 10, pi) + 1;
    double seconds = omp_get_wtime() - began;
    if ((long)strlen(decimals) != working)
        return 1;
    printf("{\"program\": \"stand-in for y-cruncher\", \"compiler\": \"%s\", \"gmp\": \"%s\", "
           "\"seconds\": %.6f, \"cpu_seconds\": %.6f, \"first\": \"%.20s\", \"last\": \"%.10s\"}\n",
           __VERSION__, gmp_version, seconds, (double)(clock() - cpu) / CLOCKS_PER_SEC, decimals,
           decimals + digits - 10);
    return 0;
}

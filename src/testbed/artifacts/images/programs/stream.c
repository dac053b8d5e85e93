/* A variant of STREAM: its four loops and its way of counting bytes, and none of its code.
 * Usage: testbed-stream BYTES_PER_ARRAY PASSES THREADS. Prints the best time of each loop. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH _Pragma("omp parallel for schedule(static)") for (long i = 0; i < length; i++)

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long length = atol(argv[1]) / sizeof(double);
    int passes = atoi(argv[2]);
    omp_set_num_threads(atoi(argv[3]));
    double *restrict a = malloc(length * sizeof(double));
    double *restrict b = malloc(length * sizeof(double));
    double *restrict c = malloc(length * sizeof(double));
    if (!a || !b || !c) {
        perror("allocating the arrays");
        return 1;
    }
    /* With this factor a pass gives `a` back its value, so that no number of passes overflows. */
    const double q = M_SQRT2 - 1;
    double best[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    EACH a[i] = 1 + i % 7, b[i] = c[i] = -1;

    for (int pass = 0; pass < passes; pass++) {
        double at[5];
        at[0] = omp_get_wtime();
        EACH c[i] = a[i];
        at[1] = omp_get_wtime();
        EACH b[i] = q * c[i];
        at[2] = omp_get_wtime();
        EACH c[i] = a[i] + b[i];
        at[3] = omp_get_wtime();
        EACH a[i] = b[i] + q * c[i];
        at[4] = omp_get_wtime();
        /* The first pass only warms up. */
        for (int loop = 0; pass && loop < 4; loop++)
            best[loop] = fmin(best[loop], at[loop + 1] - at[loop]);
    }

    long wrong = 0;
    for (long i = 0; i < length; i++) {
        double x = 1 + i % 7;
        wrong += !(fabs(a[i] - x) + fabs(b[i] - q * x) + fabs(c[i] - (1 + q) * x) < 1e-9);
    }
    printf("{\"program\": \"STREAM variant\", \"compiler\": \"%s\", \"elements\": %ld, "
           "\"wrong\": %ld, \"tick\": %.9f, "
           "\"copy\": %.9f, \"scale\": %.9f, \"add\": %.9f, \"triad\": %.9f}\n",
           __VERSION__, length, wrong, omp_get_wtick(), best[0], best[1], best[2], best[3]);
    return 0;
}

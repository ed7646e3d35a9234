/* Integrates 4 / (1 + x^2) from 0 to 1. Each rank takes a share of the steps,
 * so the sum is pi only if all of them answer. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    long steps = argc == 2 ? atol(argv[1]) : 0;
    if (steps < 1) {
        fprintf(stderr, "usage: pi STEPS\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    double share = 0, pi = 0;
    for (long step = rank; step < steps; step += ranks) {
        double x = (step + 0.5) / steps;
        share += 4 / (1 + x * x) / steps;
    }
    MPI_Reduce(&share, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("pi = %.8f on %d ranks\n", pi, ranks);
    }
    MPI_Finalize();
    return 0;
}

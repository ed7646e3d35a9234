/* The yardstick of BenchmarkTriadAgainstC: a plain triad loop.
 * Usage: triad ELEMENTS CPU...   Prints the best bandwidth in bytes a second. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PASSES = 20 };

static double *a, *b, *c;
static long share;
static char **cpus;
static pthread_barrier_t barrier;

static void *work(void *argument) {
	long thread = (long)argument, first = thread * share, end = first + share;
	cpu_set_t set;
	CPU_ZERO(&set);
	CPU_SET(atoi(cpus[thread]), &set);
	if (sched_setaffinity(0, sizeof set, &set) != 0) {
		perror("sched_setaffinity");
		exit(1);
	}
	for (long i = first; i < end; i++)
		a[i] = b[i] = c[i] = 1;
	pthread_barrier_wait(&barrier);
	for (int pass = 0; pass < PASSES; pass++) {
		pthread_barrier_wait(&barrier);
		for (long i = first; i < end; i++)
			a[i] = b[i] + 3 * c[i];
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
	long threads = argc - 2;
	cpus = argv + 2;
	share = atol(argv[1]) / threads;
	size_t size = share * threads * sizeof(double);
	a = malloc(size), b = malloc(size), c = malloc(size);
	pthread_barrier_init(&barrier, NULL, threads + 1);
	for (long thread = 0; thread < threads; thread++) {
		pthread_t id;
		pthread_create(&id, NULL, work, (void *)thread);
	}
	pthread_barrier_wait(&barrier);
	double best = 1e9;
	for (int pass = 0; pass < PASSES; pass++) {
		double began = now();
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		double took = now() - began;
		if (took < best)
			best = took;
	}
	printf("%.0f\n", 3 * size / best);
	return a[0] != 4;
}

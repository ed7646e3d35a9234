package stages

// Amdahl is the speed-up, on one rank or more, of a task of which the share
// serial, from 0 to 1, gains nothing from them.
func Amdahl(serial float64, ranks int) float64 {
	return 1 / (serial + (1-serial)/float64(ranks))
}

// Downey is the speed-up, on one rank or more, by Downey's model. It never
// exceeds the task's average parallelism, which is at least 1. With a variance
// (Downey's sigma) of 0 it is linear until then; with more it bends sooner.
func Downey(parallelism, variance float64, ranks int) float64 {
	a, n := parallelism, float64(ranks)
	switch {
	case variance > 1:
		return min(a, n*a*(variance+1)/(variance*(n+a-1)+a))
	case n <= a:
		return a * n / (a + variance*(n-1)/2)
	}
	return min(a, a*n/(variance*(a-0.5)+n*(1-variance/2)))
}

package parallel

import (
	"runtime"
	"sync"
)

// Each calls step for each number from 0 up to count, and returns when all calls have. They may come in any order.
func Each(count int, step func(i int)) {
	// More would not be faster, and a login node is shared.
	const mostWorkers = 8
	workers := min(runtime.GOMAXPROCS(0), mostWorkers, count)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker * count / workers; i < (worker+1)*count/workers; i++ {
				step(i)
			}
		})
	}
	running.Wait()
}

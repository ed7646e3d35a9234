package ga

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// A workerPool runs jobs side by side, each thread with a planner of its own.
type workerPool struct {
	planners []*planner
	threads  int
	stop     func() bool // safe on any thread, and true for ever once it has been
}

func newWorkerPool(p *planner, options Options) *workerPool {
	return &workerPool{[]*planner{p}, cmp.Or(options.Threads, runtime.GOMAXPROCS(0)), latchStop(options.Stop)}
}

func neverStop() bool { return false }

func latchStop(stop func() bool) func() bool {
	if stop == nil {
		return neverStop
	}
	var lock sync.Mutex
	stopped := false
	return func() bool {
		lock.Lock()
		defer lock.Unlock()
		stopped = stopped || stop()
		return stopped
	}
}

// each runs jobs that do not depend on each other. Unless they are heavy they all run on this
// thread, because they would be done before another thread had started.
func (c *workerPool) each(jobs int, heavy bool, do func(p *planner, job int)) {
	threads := 1
	if heavy {
		threads = max(1, min(c.threads, jobs))
	}
	first := c.planners[0]
	for len(c.planners) < threads {
		c.planners = append(c.planners, first.fork())
	}
	var taken atomic.Int64
	work := func(p *planner) {
		for job := int(taken.Add(1)); job <= jobs; job = int(taken.Add(1)) {
			do(p, job-1)
		}
	}
	var others sync.WaitGroup
	for _, p := range c.planners[1:threads] {
		p.goal, p.overhead = first.goal, first.overhead
		others.Go(func() { work(p) })
	}
	work(first)
	others.Wait()
}

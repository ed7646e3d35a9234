package ga

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// A crew runs jobs side by side, each thread with a planner of its own.
type crew struct {
	planners []*planner
	threads  int
	stop     func() bool // safe on any thread, and true for ever once it has been
}

func newCrew(p *planner, options Options) *crew {
	return &crew{[]*planner{p}, cmp.Or(options.Threads, runtime.GOMAXPROCS(0)), latched(options.Stop)}
}

func unstoppable() bool { return false }

func latched(stop func() bool) func() bool {
	if stop == nil {
		return unstoppable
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

// each runs the jobs, which must not depend on each other. Light ones stay on
// this thread, because they would be done before another had woken.
func (c *crew) each(jobs int, heavy bool, do func(p *planner, job int)) {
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

package timeline

import (
	"container/heap"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Instant is all that changes at one time.
type Instant struct {
	At time.Duration
	// Phases are those that begin, in the order of the jobs.
	Phases []Phase
	// Freed are the cores that fall idle.
	Freed []int
	// Demands has the nodes on which the bandwidth changes, in order.
	Demands []Demand
}

// Phase is a time that a job spends in one state. A job's last phase is [Idle], and takes no time.
type Phase struct {
	Job   int
	State State
	End   time.Duration
	// Cores are those that the job is on, in order.
	Cores []int
}

// Demand is the memory bandwidth assigned to the jobs that run on a node. It may be more than the node has.
type Demand struct {
	Node      int
	Bandwidth units.Bandwidth
}

// Instants goes through the timeline. It keeps only the jobs that are under way, and reuses the slices of an Instant.
func (t *Timeline) Instants() iter.Seq[Instant] {
	return func(yield func(Instant) bool) {
		w := &walk{Timeline: t, machine: newMachine(t.Nodes)}
		for w.submitted < len(t.Results) || len(w.underWay) > 0 {
			w.advance()
			if !yield(w.now) {
				return
			}
		}
	}
}

type walk struct {
	*Timeline
	machine   *machine
	submitted int
	underWay  cursors
	now       Instant
	// changing has the cursor of each of now's phases.
	changing []*cursor
}

func (w *walk) advance() {
	w.now = Instant{At: w.nextTime(), Phases: w.now.Phases[:0], Freed: w.now.Freed[:0], Demands: w.now.Demands[:0]}
	w.findChanging()
	// All cores are given back before any is taken.
	for _, c := range w.changing {
		phase := c.advance()
		if !phase.State.UsesCores() {
			w.machine.release(c.cores, w.bandwidthOf(c.job))
			w.now.Freed, c.cores = append(w.now.Freed, c.cores...), nil
		}
		w.now.Phases = append(w.now.Phases, phase)
	}
	for i, c := range w.changing {
		phase := &w.now.Phases[i]
		if phase.State.UsesCores() && c.cores == nil {
			c.cores = w.machine.occupy(c.result, w.bandwidthOf(c.job))
		}
		phase.Cores = c.cores
		if phase.State != Idle {
			heap.Push(&w.underWay, c)
		}
	}
	w.now.Freed = slices.DeleteFunc(w.now.Freed, func(core int) bool { return w.machine.busy[core] })
	w.now.Demands = w.machine.appendChanges(w.now.Demands)
}

func (w *walk) nextTime() time.Duration {
	next := time.Duration(math.MaxInt64)
	if w.submitted < len(w.Results) {
		next = w.Results[w.submitted].Job.Submit
	}
	if len(w.underWay) > 0 {
		next = min(next, w.underWay[0].due)
	}
	return next
}

func (w *walk) findChanging() {
	w.changing = w.changing[:0]
	for len(w.underWay) > 0 && w.underWay[0].due == w.now.At {
		w.changing = append(w.changing, heap.Pop(&w.underWay).(*cursor))
	}
	for ; w.submitted < len(w.Results) && w.Results[w.submitted].Job.Submit == w.now.At; w.submitted++ {
		w.changing = append(w.changing, w.newCursor(w.submitted))
	}
}

func (t *Timeline) bandwidthOf(job int) units.Bandwidth {
	if t.Bandwidth == nil {
		return 0
	}
	return t.Bandwidth[job]
}

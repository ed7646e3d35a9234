package oar

import (
	"cmp"
	"fmt"
	"slices"
)

// Policy names a rule for when a job starts.
type Policy string

const (
	// FCFS starts jobs in order until one does not fit.
	FCFS Policy = "fcfs"
	// EASY starts jobs in order until one does not fit, and then any later job
	// that fits now without delaying that one.
	EASY Policy = "easy"
	// Conservative promises each job the earliest start that delays no other,
	// and moves it only forward.
	Conservative Policy = "conservative"
	// MPFS goes through the queue from the widest job down, and starts each that fits.
	MPFS Policy = "mpfs"
	// Gang seats jobs in the rows of a matrix, which take turns on the cluster.
	Gang Policy = "gang"
)

// ParsePolicy reads the name of a policy. No name is EASY.
func ParsePolicy(name string) (Policy, error) {
	switch p := cmp.Or(Policy(name), EASY); p {
	case FCFS, EASY, Conservative, MPFS, Gang:
		return p, nil
	}
	return "", fmt.Errorf("unknown queue policy %q: use %s, %s, %s, %s or %s", name, FCFS, EASY, Conservative, MPFS, Gang)
}

// Order says which jobs are offered a gap first, under EASY and Conservative.
// A higher priority goes first in either order.
type Order string

const (
	// ByArrival is the order of the queue.
	ByArrival Order = "fcfs"
	// ShortestFirst goes by walltime.
	ShortestFirst Order = "shortest"
)

func (o Order) check(p Policy) error {
	switch {
	case o != "" && o != ByArrival && o != ShortestFirst:
		return fmt.Errorf("unknown backfilling order %q: use %s or %s", o, ByArrival, ShortestFirst)
	case o == ShortestFirst && p != EASY && p != Conservative:
		return fmt.Errorf("the order %s is for backfilling, which %s does not do: use %s or %s", o, p, EASY, Conservative)
	}
	return nil
}

// sort takes jobs in the order of the queue.
func (o Order) sort(jobs []*entry) {
	if o == ShortestFirst {
		slices.SortStableFunc(jobs, func(a, b *entry) int {
			return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.requests[0].Walltime, b.requests[0].Walltime))
		})
	}
}

// startInOrder starts jobs until one does not fit, and gives those that are left.
func (p *planner) startInOrder() []*entry {
	for i, e := range p.queue {
		if !p.startIfFits(e) {
			return p.queue[i:]
		}
	}
	return nil
}

// backfill starts what fits around the first of the waiting jobs.
func (p *planner) backfill(waiting []*entry) {
	if len(waiting) < 2 {
		return
	}
	candidates := p.narrowEnough(waiting[1:])
	if len(candidates) == 0 {
		return
	}
	p.order.sort(candidates)
	head := p.gantt.fitEarliest(waiting[0])
	p.gantt.book(head)
	if waiting[0].firstDue == never {
		waiting[0].firstDue = head.start
	}
	starving := p.now > waiting[0].firstDue.plus(maxHeadDelay)
	// Room only shrinks during a pass, so one job that does not fit answers for all that are like it.
	var refused *entry
	for _, e := range candidates {
		if refused != nil && e.needsAllOf(refused) || starving && !p.fitsToItsLimit(e) {
			continue
		}
		if !p.startIfFits(e) {
			refused = e
		}
	}
	p.gantt.release(head)
}

func (p *planner) startEachThatFits(jobs []*entry) {
	for _, e := range jobs {
		p.startIfFits(e)
	}
}

// narrowEnough gives the jobs for which enough cores are free now. The result
// lasts until the next call.
func (p *planner) narrowEnough(jobs []*entry) []*entry {
	p.scratch = p.scratch[:0]
	if free := p.gantt.coresFreeNow(); free > 0 {
		for _, e := range jobs {
			if e.narrowest <= free {
				p.scratch = append(p.scratch, e)
			}
		}
	}
	return p.scratch
}

func (p *planner) startIfFits(e *entry) bool {
	placed, fits := p.gantt.fitNow(e)
	if fits {
		p.start(e, placed)
	}
	return fits
}

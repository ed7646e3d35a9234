package core

import (
	"iter"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// maxLookahead keeps the stock of very short tasks within one report.
const maxLookahead = wire.MaxEvents / 2

// maxShare bounds the stock of a lease at a detached site, which is stored with each of its reports.
const maxShare = 10_000

// horizon is how much work a lease has in stock beyond what it runs. It bridges
// the time between two reports, and is all that a slow lease can hold back.
func (s *site) horizon() time.Duration { return s.silence / 15 }

// restock hands tasks to a lease, asks for a plan when it runs short, and stops it when it is of no more use.
func (c *Core) restock(now time.Time, l *lease) {
	app, stage := l.app, l.stage
	switch {
	case l.stopping():
		return
	case l.Lead != 0 && (!c.assembled(now, l) || l.follows()):
		return
	case l.outdone():
		c.stop(l)
		return
	case !app.buying() || l.draining():
		// It may finish what it has, also if an earlier process left it.
		if len(l.Assignments) == 0 {
			c.stop(l)
		}
		return
	case !l.started() && !stage.hasUnstarted():
		c.stop(l)
		return
	}
	c.handOut(now, l, l.fullStock()-len(l.Assignments))
	if !l.started() {
		return
	}
	if idle := l.Slots - len(l.Assignments); idle > 0 && stage.waiting.Len() > 0 && !c.KeepsPlans {
		l.takeOver(now, idle)
		c.handOut(now, l, idle)
	}
	switch idle := len(l.Assignments) == 0; {
	case len(l.Assignments) >= l.Slots:
	case !stage.hasUnstarted(), idle && l.dismissed && !(l.hasQuota() && stage.recalling()):
		if idle {
			c.stop(l)
		}
	case !l.asked && l.quotas == nil:
		l.asked = true
		app.plan.upset(soon)
	case !l.asked:
		l.asked = true
		app.plan.upset(later)
	}
	// Waiting for a plan is paid for.
	if len(l.Assignments) == 0 && !l.stopping() && !app.plan.pending && (app.plan.next().Sub(now) > l.site.horizon() || !c.replans(app)) && !stage.recalling() {
		c.stop(l)
	}
}

// fullStock is how many tasks a lease should have now.
func (l *lease) fullStock() int {
	ownInputs := l.stage.hasOwnInputs()
	switch {
	case !l.started() && l.Recall > l.Withheld:
		// Until its stock is back, it is not known which tickets make the first wave.
		return 0
	case l.site.catalogue.Detached:
		// Its worker must be able to go on while the broker is away.
		return maxShare
	case !l.started() && ownInputs:
		return l.Slots
	case !l.started():
		return 0
	case ownInputs:
		// The inputs of the next tasks travel while these run.
		return l.Slots + max(l.lookahead(), min(l.Slots, l.stage.waiting.Len()/len(l.app.leases)))
	}
	return l.Slots + l.lookahead()
}

// takeBack returns to the queue the stock, up to a ticket, that was recalled before the lease's worker came.
func (c *Core) takeBack(l *lease, upTo wire.Ticket) {
	l.Withheld, l.Assignments = upTo, slices.DeleteFunc(l.Assignments, func(h Assignment) bool {
		back := h.Ticket <= upTo && !h.running()
		if back {
			l.giveBack(h)
		}
		return back
	})
	c.saveLease(l)
}

// lookahead gives how many tasks a lease should have beyond one a slot. It grows
// with the results seen, so that a stop for failures catches few tasks in stock.
func (l *lease) lookahead() int {
	if l.Attempts == 0 {
		return 0
	}
	s := l.stage
	// A task in stock may wait for a whole round, while other leases have slots to spare for the last ones.
	if l.Worked/time.Duration(l.Attempts) > 30*l.site.horizon() {
		return min(l.Slots, s.waiting.Len()/len(l.app.leases), 2)
	}
	perSlot := 1 + int(l.site.horizon()/max(l.Worked/time.Duration(l.Attempts), 1))
	count := min(min(perSlot, maxLookahead)*l.Slots, maxLookahead, 2*s.Done+s.Failed)
	if limit := s.spec.MaxFailures; limit != nil && s.Failed > 0 {
		count = min(count, max(*limit-s.Failed+s.Overlooked, 0)*(s.Done+s.Failed)/s.Failed)
	}
	return count
}

// firstWave reports whether a ticket starts as the lease does, with all its paid time ahead.
func (l *lease) firstWave(ticket wire.Ticket) bool { return int(ticket-l.Withheld) <= l.Slots }

// handOut moves up to count waiting tasks into a lease's stock, within its quotas. Those whose
// inputs lie at its site go first, and then pilots.
func (c *Core) handOut(now time.Time, l *lease, count int) {
	if count <= 0 || len(l.quotas) == 0 {
		return
	}
	s, full := l.stage, len(l.Assignments)+count
	kinds := s.kinds[:min(len(s.kinds), len(l.quotas))]
	for k, kind := range kinds {
		c.handOutKind(now, l, &l.quotas[k], s.local(l.site.id.Name).Intersect(kind).All(), full)
	}
	for k, kind := range kinds {
		others := func(task int) bool { return !kind.Has(task) }
		c.handOutKind(now, l, &l.quotas[k], slices.Values(slices.DeleteFunc(slices.Clone(s.waitingPilots()), others)), full)
	}
	for k, kind := range kinds {
		if len(l.Assignments) < full && l.quotas[k].Tasks > 0 {
			c.handOutKind(now, l, &l.quotas[k], s.waiting.Intersect(kind).All(), full)
		}
	}
}

// handOutKind adds tasks of one kind until the stock is full.
func (c *Core) handOutKind(now time.Time, l *lease, quota *planning.Quota, tasks iter.Seq[int], full int) {
	w, left := l.stage.work, l.limit()-l.elapsed(now)
	for task := range tasks {
		needs := max(quota.Needs, w.trials[task].cut.Needs())
		if l.firstWave(l.LastTicket+1) && (needs <= l.limit() || l.AtLimit) {
			needs = 0
		}
		if len(l.Assignments) == full || quota.Tasks == 0 || needs > left && needs == quota.Needs {
			return
		}
		if needs > left || l.limit() <= w.trials[task].cut.Outlived {
			continue
		}
		w.waiting.Remove(task)
		if len(w.opening) < firstFew && w.trials[task].attempts == 0 && !slices.Contains(w.opening, task) {
			w.opening = append(w.opening, task)
		}
		l.LastTicket, l.dismissed, quota.Tasks = l.LastTicket+1, false, quota.Tasks-1
		l.Assignments = append(l.Assignments, Assignment{Ticket: l.LastTicket, Task: task, Needs: needs})
		c.saveLease(l)
	}
}

// takeOver gives a lease that is ahead of its plan some quota of others, which would run those tasks later and no cheaper.
func (l *lease) takeOver(now time.Time, count int) {
	const alike = 1.02
	price := func(l *lease) float64 { return float64(l.Rate) / float64(l.Slots) / l.Speed }
	left := l.limit() - l.elapsed(now)
	if l.hasQuota() || l.Pilot && l.quotas == nil {
		return
	}
	for _, other := range slices.Backward(l.app.leases) {
		if other.stage != l.stage || other.Shape.Ranks != l.Shape.Ranks || price(l) > alike*price(other) {
			continue
		}
		for k, quota := range other.quotas {
			// One that is faster, or about to start, keeps a task for each slot.
			if other.started() && other.Speed > alike*l.Speed || !other.started() && other.expectedStart.Sub(now).Abs() < 4*l.site.horizon() {
				quota.Tasks -= other.Slots
			}
			quota.Tasks, quota.Needs = min(quota.Tasks, count), time.Duration(float64(quota.Needs)*other.Speed/l.Speed)
			if quota.Tasks <= 0 || quota.Needs == 0 || quota.Needs > left {
				continue
			}
			l.quotas = append(l.quotas, make([]planning.Quota, max(k+1-len(l.quotas), 0))...)
			other.quotas[k].Tasks, count = other.quotas[k].Tasks-quota.Tasks, count-quota.Tasks
			l.quotas[k] = planning.Quota{Tasks: l.quotas[k].Tasks + quota.Tasks, Needs: quota.Needs}
		}
	}
}

// allowOneMore makes room in a lease's quotas for the retry of a task.
func (l *lease) allowOneMore(task int) {
	if k := l.stage.kindOf(task); k >= 0 && k < len(l.quotas) {
		l.quotas[k].Tasks++
	}
}

func (l *lease) hasQuota() bool {
	for _, quota := range l.quotas {
		if quota.Tasks > 0 {
			return true
		}
	}
	return false
}

// hasUnstarted reports whether some task waits, in the queue or in a stock.
func (s *stage) hasUnstarted() bool {
	return s.waiting.Len()+s.each.due.Len() > 0 || slices.ContainsFunc(s.app.leases, func(l *lease) bool { return l.stage == s && !l.tasksMoved && l.running() < len(l.Assignments) })
}

// recalling reports whether tasks are on their way back from some lease's stock.
func (s *stage) recalling() bool {
	return slices.ContainsFunc(s.app.leases, func(l *lease) bool {
		return l.Recall > 0 && l.stage == s && !l.Silent && slices.ContainsFunc(l.Assignments, func(h Assignment) bool { return h.Ticket <= l.Recall && !h.running() })
	})
}

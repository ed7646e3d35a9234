package core

import (
	"iter"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// maxLookahead keeps the events of a lease's assignments within one report, even for very short tasks.
const maxLookahead = wire.MaxEvents / 2

// maxDetachedAssignments bounds the assignments of a lease at a detached site, since they are stored again with each report.
const maxDetachedAssignments = 10_000

// prefetchTime is how much work a lease is given beyond the tasks that it runs. It covers the time
// between two reports, and is short so that few tasks wait in a slow lease.
func (s *site) prefetchTime() time.Duration { return s.silenceLimit / 15 }

// startMargin is how near its expected start a queued lease counts as about to start.
func (s *site) startMargin() time.Duration { return 4 * s.prefetchTime() }

// manageAssignments hands tasks to a lease, asks for a plan when it runs short, and stops it when it is of no more use.
func (c *Core) manageAssignments(now time.Time, l *lease) {
	app, stage, group := l.app, l.stage, l.group
	switch {
	case l.stopping():
		return
	case l.Lead != 0 && (!c.assembled(now, l) || l.follows()):
		return
	case l.onlyHasDuplicates():
		c.stop(l)
		return
	case !app.buying() || l.draining():
		// The lease finishes its assignments and gets no more. That includes a lease bought before the broker restarted.
		if len(l.Assignments) == 0 || !app.attended && l.needsCommand() {
			c.stop(l)
		}
		return
	case app.Open:
		c.manageOpenLease(now, l)
		return
	case !l.started() && !group.hasUnstarted():
		c.stop(l)
		return
	}
	c.assign(now, l, l.wantedAssignments(now)-len(l.Assignments))
	if !l.started() {
		if len(l.Assignments) > 0 && l.Recall < l.LastTicket && l.wantedAssignments(now) == 0 {
			l.Recall = l.LastTicket
			c.saveLease(l)
			app.plan.requestReplan(soon)
		}
		return
	}
	if lacking := l.Slots + l.lookaheadBeyondPlan() - len(l.Assignments); lacking > 0 && group.waiting() > 0 && !c.KeepsPlans {
		l.takeQuotaFromOthers(now, lacking)
		c.assign(now, l, lacking)
	}
	// The worker then leaves with its last task, and does not wait at the user's cost to be told.
	l.last = l.last || group.waiting() == 0 && len(l.Assignments) > 0 && stage.each.source == nil && stage.spec.Retries == 0
	switch idle := len(l.Assignments) == 0; {
	case len(l.Assignments) >= l.Slots:
	case !group.hasUnstarted(), idle && l.idleAtPlan && !(l.hasQuota() && group.recalling()):
		if idle {
			c.stop(l)
		}
	case !l.replanRequested && l.quotas == nil:
		l.replanRequested = true
		app.plan.requestReplan(soon)
	case !l.replanRequested:
		l.replanRequested = true
		app.plan.requestReplan(later)
	}
	// An idle lease still costs money, so stop it unless a plan or a recalled task is about to come.
	if len(l.Assignments) == 0 && !l.stopping() && !app.plan.pending && (app.plan.next().Sub(now) > l.site.prefetchTime() || !c.replans(app)) && !group.recalling() {
		c.stop(l)
	}
}

// aboutToStart reports whether a queued lease should start so soon that its first tasks may wait in it.
// Its worker then starts them at once, and not after a round of messages that the user pays for.
func (l *lease) aboutToStart(now time.Time) bool {
	margin := l.site.startMargin()
	return l.Lead == 0 && l.expectedStart.Sub(l.Bought) <= margin && now.Sub(l.expectedStart) <= margin
}

// wantedAssignments is how many tasks a lease should have now.
func (l *lease) wantedAssignments(now time.Time) int {
	ownInputs := l.stage.hasOwnInputs() || len(l.stage.saved) > 0 && !l.started()
	switch {
	case !l.started() && l.Recall > l.Withheld:
		// Until the recalled tasks are back, it is not known which tickets will start first.
		return 0
	case l.site.catalogue.Detached:
		// Its worker must be able to go on while the broker is away.
		return maxDetachedAssignments
	case !l.started() && (ownInputs || l.aboutToStart(now)):
		return l.Slots
	case !l.started():
		return 0
	case ownInputs:
		// The inputs of the next tasks travel while these run.
		return l.Slots + max(l.lookahead(), min(l.Slots, l.group.waiting()/len(l.app.leases)))
	}
	return l.Slots + l.lookahead()
}

// requeueRecalled queues the tasks, up to a ticket, that were recalled before the lease's worker started.
func (c *Core) requeueRecalled(l *lease, upTo wire.Ticket) {
	l.Withheld, l.Assignments = upTo, slices.DeleteFunc(l.Assignments, func(a Assignment) bool {
		back := a.Ticket <= upTo && !a.running()
		if back {
			l.requeue(a)
		}
		return back
	})
	c.saveLease(l)
}

// lookahead gives how many tasks a lease should have beyond one for each slot. It grows with the
// results seen, so that few tasks are already assigned if failures stop the run.
func (l *lease) lookahead() int {
	if l.Attempts == 0 {
		return 0
	}
	s := l.stage
	// A long task that is assigned early may wait for a whole runtime, while other leases have free slots.
	if l.Worked/time.Duration(l.Attempts) > 30*l.site.prefetchTime() {
		return min(l.Slots, l.group.waiting()/len(l.app.leases), 2)
	}
	perSlot := 1 + int(l.site.prefetchTime()/max(l.Worked/time.Duration(l.Attempts), 1))
	count := min(min(perSlot, maxLookahead)*l.Slots, maxLookahead, 2*s.ran()+s.ownFailures())
	if limit := s.spec.MaxFailures; limit != nil && s.ownFailures() > 0 {
		count = min(count, max(*limit-s.ownFailures()+s.Overlooked, 0)*(s.ran()+s.ownFailures())/s.ownFailures())
	}
	return count
}

// lookaheadBeyondPlan is the lookahead of a lease that has used up its quota. Only tasks that are shorter than the
// prefetch time get one: without it, each would wait for a round of messages that takes longer than it does.
func (l *lease) lookaheadBeyondPlan() int {
	if l.Attempts == 0 || l.Worked/time.Duration(l.Attempts) >= l.site.prefetchTime() {
		return 0
	}
	return min(l.lookahead(), l.group.waiting()/len(l.app.leases))
}

// isFirstInSlot reports whether a ticket is the first task of its slot, and so has all the lease's paid time ahead of it.
func (l *lease) isFirstInSlot(ticket wire.Ticket) bool { return int(ticket-l.Withheld) <= l.Slots }

// assign gives a lease up to count waiting tasks, within its quotas. Tasks
// whose inputs are at its site go first, and then the pilot tasks, which sample the range of the parameters.
func (c *Core) assign(now time.Time, l *lease, count int) {
	if count <= 0 || !l.hasQuota() {
		return
	}
	s, target := l.stage, len(l.Assignments)+min(count, l.stage.mayAssign(), c.tasksWithinCaps(now, l))
	kinds := l.group.kinds[:min(len(l.group.kinds), len(l.quotas))]
	for k, kind := range kinds {
		c.assignKind(now, l, &l.quotas[k], s.local(l.site.id.Name).Intersect(kind).All(), target)
	}
	for k, kind := range kinds {
		others := func(task int) bool { return !kind.Has(task) }
		c.assignKind(now, l, &l.quotas[k], slices.Values(slices.DeleteFunc(slices.Clone(s.waitingPilots()), others)), target)
	}
	for k, kind := range kinds {
		if len(l.Assignments) < target && l.quotas[k].Tasks > 0 {
			c.assignKind(now, l, &l.quotas[k], s.waiting.Intersect(kind).All(), target)
		}
	}
}

// assignKind assigns tasks of one kind until the lease has target assignments, or the quota is used up.
func (c *Core) assignKind(now time.Time, l *lease, quota *planning.Quota, tasks iter.Seq[int], target int) {
	q, left := l.stage.taskQueue, l.limit()-l.elapsed(now)
	for task := range tasks {
		needs := max(quota.Needs, q.tried[task].cut.Needs())
		if l.isFirstInSlot(l.LastTicket+1) && (needs <= l.limit() || l.AtLimit) {
			needs = 0
		}
		if len(l.Assignments) == target || quota.Tasks == 0 || needs > left && needs == quota.Needs {
			return
		}
		if needs > left || l.limit() <= q.tried[task].cut.Outlived {
			continue
		}
		q.waiting.Remove(task)
		if len(q.firstTasks) < firstFew && q.tried[task].attempts == 0 && !slices.Contains(q.firstTasks, task) {
			q.firstTasks = append(q.firstTasks, task)
		}
		l.LastTicket, l.idleAtPlan, quota.Tasks = l.LastTicket+1, false, quota.Tasks-1
		l.Assignments = append(l.Assignments, Assignment{Ticket: l.LastTicket, Task: task, Needs: needs, From: q.saved[task].SavedWork})
		c.saveLease(l)
	}
}

// takeQuotaFromOthers moves quota to a lease that is ahead of its plan, from leases that would run those tasks later and no cheaper.
func (l *lease) takeQuotaFromOthers(now time.Time, count int) {
	// Prices or speeds within 2% count as equal.
	const alike = 1.02
	price := func(l *lease) float64 { return float64(l.Rate) / float64(l.Slots) / l.learnedSpeed() }
	if l.hasQuota() {
		return
	}
	left, ownPrice := l.limit()-l.elapsed(now), price(l)
	// Leases that were bought together are alike, so one answer does for a run of them.
	var cheaper *lease
	full := slices.Contains(l.group.fullSites, l.site.id.Name)
	for _, other := range slices.Backward(l.app.leases) {
		if count == 0 {
			return
		}
		if !other.hasQuota() || other.group != l.group || full && other.site != l.site || other.Shape.Ranks != l.Shape.Ranks {
			continue
		}
		if cheaper != nil && other.pricedAs(cheaper) || ownPrice > alike*price(other) {
			cheaper = other
			continue
		}
		for k, quota := range other.quotas {
			// A lease that is faster, or about to start, keeps a task for each slot.
			if other.started() && other.learnedSpeed() > alike*l.learnedSpeed() || !other.started() && other.expectedStart.Sub(now).Abs() < l.site.startMargin() {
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

// pricedAs reports whether two leases of a stage are sure to have the same price for its work.
func (l *lease) pricedAs(other *lease) bool {
	return l.site == other.site && l.Rate == other.Rate && l.Slots == other.Slots && l.Speed == other.Speed && l.Cluster == other.Cluster
}

// learnedSpeed is that of the lease's cluster for its stage's program.
func (l *lease) learnedSpeed() float64 {
	if l.stage.model == nil {
		return l.Speed
	}
	return l.stage.model.Speed(planning.ClusterName(l.site.id.Name, l.Cluster), l.Speed)
}

// allowOneMore makes room in a lease's quotas for the retry of a task.
func (l *lease) allowOneMore(task int) {
	if k := l.group.kindOf(task); k >= 0 && k < len(l.quotas) {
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

package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/grouping"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	specs "github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/market"
)

// group is the tasks of a stage that can share leases. A stage has one group, unless its tasks have requests of their own.
type group struct {
	// Group is nil if it is the whole stage.
	*grouping.Group
	stage  *stage
	number int
	// refusals has the words of each cluster whose manager will not run its leases, by the cluster's full name.
	refusals map[string]string
	// kinds sorts the tasks as the latest plan did, and placement has the tasks that it gave each cluster.
	kinds     []taskset.Set
	placement map[string]int
	// fullSites names the sites whose caps, by that plan, pay for no more tasks.
	fullSites []string
}

// makeGroups gives a new stage its groups, and the mean of its tasks' own estimates.
func (s *stage) makeGroups() {
	if len(s.spec.PerTask) == 0 {
		s.groups = []*group{{stage: s}}
		return
	}
	s.requests = specs.RequestsOf(s.spec)
	var seconds float64
	for i, tasks := range grouping.Of(s.spec) {
		s.groups = append(s.groups, &group{Group: &tasks, stage: s, number: i})
		seconds += tasks.Request.Estimate.Duration().Seconds() * float64(tasks.Tasks.Len())
	}
	if mean := time.Duration(seconds / float64(s.Total) * float64(time.Second)); s.Estimate == 0 && mean > 0 {
		s.Estimate = mean
	}
}

// spec gives the stage as the group's leases are bought for it.
func (g *group) spec() *api.Stage {
	if g.Group == nil {
		return g.stage.spec
	}
	return new(g.Request.In(*g.stage.spec))
}

// among gives a new set with the group's part of some tasks.
func (g *group) among(tasks taskset.Set) taskset.Set {
	if g.Group == nil {
		return tasks.Clone()
	}
	return tasks.Intersect(g.Tasks)
}

// count is among, for the size alone.
func (g *group) count(tasks taskset.Set) int {
	if g.Group == nil {
		return tasks.Len()
	}
	return tasks.CountShared(g.Tasks)
}

// waiting counts its tasks in the queue.
func (g *group) waiting() int { return g.count(g.stage.waiting) }

// ended reports whether no more of its tasks can run.
func (g *group) ended() bool {
	return g.stage.ended() || g.Group != nil && g.count(g.stage.unfinished) == g.count(g.stage.each.skipped)
}

// describe names its tasks for the user. It gives nothing if they are the whole stage.
func (g *group) describe() string {
	switch {
	case len(g.stage.groups) == 1:
		return ""
	case g.Tasks.Len() == 1:
		return fmt.Sprintf("task %d", g.Largest)
	}
	return fmt.Sprintf("task %d and %d like it", g.Largest, g.Tasks.Len()-1)
}

func (g *group) leases() []*lease {
	return slices.DeleteFunc(g.stage.leases(), func(l *lease) bool { return l.group != g })
}

func (g *group) kindOf(task int) int {
	return slices.IndexFunc(g.kinds, func(kind taskset.Set) bool { return kind.Has(task) })
}

// hasUnstarted reports whether some task has yet to start, in the queue or in a lease.
func (g *group) hasUnstarted() bool {
	s := g.stage
	return g.waiting()+g.count(s.each.due) > 0 || slices.ContainsFunc(s.app.leases, func(l *lease) bool { return l.group == g && !l.tasksMoved && l.running() < len(l.Assignments) })
}

// recalling reports whether some lease has yet to return recalled tasks.
func (g *group) recalling() bool {
	return slices.ContainsFunc(g.stage.app.leases, func(l *lease) bool {
		return l.Recall > 0 && l.group == g && !l.Silent && slices.ContainsFunc(l.Assignments, func(a Assignment) bool { return a.Ticket <= l.Recall && !a.running() })
	})
}

// dropGuessedTurns acts on the first plan that rests on measured times. If the estimates were far too long, so are the waits of
// the leases that queue behind another group's, and every forecast would count them. It drops those, and reports whether there were any.
func (c *Core) dropGuessedTurns(now time.Time, request *PlanRequest, proposal planning.Proposal) (dropped bool) {
	for i, g := range request.groups {
		s := g.stage
		if len(s.groups) == 1 || s.model != nil || proposal.Parts[i].Model == nil {
			continue
		}
		model := proposal.Parts[i].Model
		const farTooLong = 1.5
		values := sweep.Values(s.spec.Sweep, g.Largest)
		if s.requests.Of(values).Estimate.Duration().Seconds() < farTooLong*model.Predict(values).Expected.Seconds() {
			continue
		}
		s.keepModel(request.Snapshot.Now, model)
		leases := s.leases()
		for _, l := range leases {
			ahead := func(other *lease) bool { return other.group != l.group && other.started() && other.sharesCluster(l) }
			if !l.started() && !l.stopping() && l.expectedStart.Sub(now) > l.site.prefetchTime() && slices.ContainsFunc(leases, ahead) {
				c.stop(l)
				dropped = true
			}
		}
	}
	return dropped
}

// groupsLeft lists the groups that have not ended, each after those that it waits for.
func (a *application) groupsLeft() (left []*group) {
	for _, s := range a.unfinishedStages() {
		left = append(left, slices.DeleteFunc(slices.Clone(s.groups), (*group).ended)...)
	}
	return left
}

// meanOverGroups weighs the rate of each group by its tasks' estimates, or else by their number.
func (s *stage) meanOverGroups(rate func(*group) market.Rate) market.Rate {
	if len(s.groups) == 1 {
		return rate(s.groups[0])
	}
	var sum, total float64
	for _, g := range s.groups {
		weight := float64(g.Tasks.Len()) * float64(max(g.Request.Estimate, 1))
		sum, total = sum+weight*float64(rate(g)), total+weight
	}
	return market.Rate(sum / total)
}

// ownWalltime gives a task's walltime if it may differ from that of its lease's other tasks, and otherwise zero.
func (s *stage) ownWalltime(values []string) time.Duration {
	if s.requests == nil {
		return 0
	}
	return s.requests.Of(values).Walltime.Duration()
}

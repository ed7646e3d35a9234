package core

import (
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
)

// A lease of an open application has no quota. It takes the oldest tasks that it can run, and stands by for more.

const (
	// A lease stands by for longer where the next one would have to queue. Both are well within the minute
	// in which a forgotten application stops costing money.
	builtinStandby, batchStandby = 10 * time.Second, 20 * time.Second
	// openHeartbeatTimeout ends the tasks of an open application whose broker was killed along with their watchers.
	openHeartbeatTimeout = 45 * time.Second
	// openLookahead is the work that a slot may be given beyond its running task, and mostAhead bounds that in tasks.
	openLookahead, mostAhead = 500 * time.Millisecond, 32
)

func (s *site) standby() time.Duration {
	if s.catalogue.Manager == string(sites.Builtin) {
		return builtinStandby
	}
	return batchStandby
}

// manageOpenLease is manageAssignments for a lease of an open application.
func (c *Core) manageOpenLease(now time.Time, l *lease) {
	c.fillOpenLease(now, l)
	s, idle := l.stage, len(l.Assignments) == 0
	wanted := false
	for task := range s.oldestWaiting {
		if wanted = l.Request.Serves(s.request(task)); wanted {
			break
		}
	}
	if l.neededAt.IsZero() || 2*len(l.Assignments) > l.Slots || wanted && !l.started() {
		l.neededAt = now
	}
	l.expectedEnd = now
	if !idle {
		l.expectedEnd = now.Add(max(s.backlog(l.Request).runtime, l.longestRun(now)))
	}
	switch spent := now.Sub(l.neededAt) > l.site.standby() || l.started() && (wanted && idle || l.elapsed(now) > l.limit()/2); {
	case idle && (spent || !wanted && (l.app.Closed || l.blocksAnother())):
		c.stop(l)
		l.app.plan.requestReplan(soon)
	case spent:
		// It is too wide or too old. Narrower or newer leases take the next tasks.
		c.drain(l)
		l.app.plan.requestReplan(soon)
	case l.running() == l.Slots && len(l.Assignments) > l.Slots && l.Recall < l.LastTicket && l.shortestRun(now) > 2*openLookahead:
		// The tasks that wait here are behind longer ones than were expected.
		l.Recall = l.LastTicket
		c.saveLease(l)
	}
}

// blocksAnother reports whether a lease for other tasks waits for cores on the same cluster.
func (l *lease) blocksAnother() bool {
	offer, _ := l.site.offer(l.Cluster)
	return slices.ContainsFunc(l.site.leases, func(other *lease) bool {
		return !other.started() && other.takesCores() && other.sharesCluster(l) && (other.app != l.app || other.Request != l.Request)
	}) && l.site.freeCores(offer) < 0
}

// runTimes gives for how long each running task has run.
func (l *lease) runTimes(now time.Time) (times []time.Duration) {
	for _, a := range l.Assignments {
		if a.running() {
			times = append(times, l.elapsed(now)-a.Since)
		}
	}
	return times
}

func (l *lease) longestRun(now time.Time) time.Duration {
	return slices.Max(append(l.runTimes(now), 0))
}

func (l *lease) shortestRun(now time.Time) time.Duration {
	return slices.Min(append(l.runTimes(now), l.elapsed(now)))
}

// fillOpenLease gives a running lease the oldest tasks that it can run and pay for.
func (c *Core) fillOpenLease(now time.Time, l *lease) {
	s := l.stage
	if !l.started() || !l.takesCores() || l.outOfTouch(now) || s.waiting.Len() == 0 {
		return
	}
	target := l.Slots
	if runtime := s.backlog(l.Request).runtime; runtime > 0 && l.longestRun(now) < openLookahead {
		target += min(l.Slots*int(min(openLookahead/runtime, mostAhead)), s.waiting.Len()/(len(l.app.leases)+1))
	}
	if len(l.Assignments) >= target {
		return
	}
	affordable := min(l.limit(), max(l.Paid, l.Rate.Time(c.mostHold(l))-l.Overhead))
	var taken []int
	for task := range s.oldestWaiting {
		if len(l.Assignments)+len(taken) == target {
			break
		}
		// A task that seems too long for every lease still gets one try, with a whole lease before it.
		whole := l.isFirstInSlot(l.LastTicket+wire.Ticket(len(taken)+1)) && (affordable == l.limit() || s.leastTime(task) <= affordable)
		if l.Request.Serves(s.request(task)) && (whole || s.leastTime(task) <= affordable-l.elapsed(now)) {
			taken = append(taken, task)
		}
	}
	for _, task := range taken {
		s.waiting.Remove(task)
		l.LastTicket++
		l.Assignments = append(l.Assignments, Assignment{Ticket: l.LastTicket, Task: task})
		c.saveLease(l)
	}
}

// noCommand is the program of an open application's lease. A task whose own command does not reach it must not count as done.
func noCommand() []string {
	return []string{"sh", "-c", "echo 'the site does not know the commands of added tasks; upgrade its agent' >&2; exit 1"}
}

// withCommand gives a task of an open application what was added with it.
func (in *intake) withCommand(task wire.Task) wire.Task {
	added := in.tasks[task.Index]
	if added == nil {
		return task // This is a spare copy of a task that is done.
	}
	task.Command, task.Stdin, task.Inputs = added.Command, added.Stdin, added.Inputs
	for _, name := range slices.Sorted(maps.Keys(added.Env)) {
		task.Env = append(task.Env, name+"="+added.Env[name])
	}
	return task
}

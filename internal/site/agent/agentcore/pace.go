package agentcore

import (
	"errors"
	"slices"
	"time"
)

// Pace holds an agent's intervals. They must be above zero, unless their comments say otherwise.
type Pace struct {
	// SpoolPoll is the time between looks at the journals of open leases.
	SpoolPoll time.Duration
	// ManagerPoll is the time between listings of the jobs, while there are any.
	// It grows to QuietPoll while no lease starts or ends.
	ManagerPoll time.Duration
	QuietPoll   time.Duration
	// WorkerSilence, if set, lets a worker's journal vouch for its job. Listings then keep to
	// QuietPoll while jobs just wait or run, until a journal has stood still for this long.
	WorkerSilence time.Duration
	// Describe is the time between descriptions of the clusters. QuietDescribe, if set,
	// is that time while the broker does not ask for offers.
	Describe      time.Duration
	QuietDescribe time.Duration
	// OpenReport is the longest time between reports while the site has a lease,
	// and IdleReport while it has none. News is reported at once.
	OpenReport time.Duration
	IdleReport time.Duration
	// ReportGap, which may be zero, is the least time between two reports.
	ReportGap time.Duration
	// Eager, if set, is the shortest interval just after the agent or a job has started or ended.
	Eager time.Duration
	// Rest, which may be zero, takes the place of shorter intervals while nothing happens.
	Rest time.Duration
	// WorkerPatience is how long a worker waits with nothing to run before it leaves.
	WorkerPatience time.Duration
	// Linger is how long a job may outlast its stop, or its worker's end record,
	// before it is cancelled.
	Linger time.Duration
}

// Check reports a pace at which an agent would spin.
func (p Pace) Check() error {
	if min(p.SpoolPoll, p.ManagerPoll, p.QuietPoll, p.Describe, p.OpenReport, p.IdleReport, p.WorkerPatience, p.Linger) <= 0 {
		return errors.New("every interval of an agent's pace must be above zero")
	}
	return nil
}

// within slows a pace to a site's poll, so that the periodic calls leave turns for submissions and cancellations.
func (p Pace) within(poll time.Duration) Pace {
	p.ManagerPoll, p.Describe = max(p.ManagerPoll, poll*3/2), max(p.Describe, 10*poll)
	if p.QuietDescribe > 0 {
		p.QuietDescribe = max(p.QuietDescribe, p.Describe)
	}
	return p
}

// hurried shortens an interval while leases stand by, as somebody waits for each of their tasks. The more
// leases there are the less it does, so that the load on the spool and on the broker stays bounded.
func (a *Agent) hurried(interval, shortest time.Duration) time.Duration {
	const perLease = 2 * time.Millisecond
	if !a.hadStandby || !slices.ContainsFunc(a.leases, func(l *lease) bool { return l.claim == claimedByWorker && l.contract.Terms.Standby > 0 }) {
		return interval
	}
	return min(interval, max(shortest, perLease*time.Duration(len(a.leases))))
}

// eager shortens an interval just after the agent or a job has started or ended, since the next step of a short run
// follows within milliseconds. It does so less as time passes, and the more leases there are.
func (a *Agent) eager(interval time.Duration, last time.Time) time.Duration {
	const share = 8
	if a.pace.Eager == 0 {
		return interval
	}
	return min(interval, max(a.pace.Eager*time.Duration(max(len(a.leases), 1)), last.Sub(a.manager.activityAt)/share))
}

// retry spaces out the tries of something that keeps failing.
type retry struct {
	failures int
	at       time.Time
}

func (r *retry) fail(now time.Time) {
	const first, longest = 100 * time.Millisecond, 10 * time.Second
	r.at = now.Add(min(first<<min(r.failures, 10), longest))
	r.failures++
}

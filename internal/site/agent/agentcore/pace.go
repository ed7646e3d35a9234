package agentcore

import (
	"errors"
	"time"
)

// Pace holds an agent's intervals. All must be above zero.
type Pace struct {
	// SpoolPoll is the time between looks at the journals of open leases.
	SpoolPoll time.Duration
	// ManagerPoll is the time between listings of the jobs, while there are any.
	// It grows to QuietPoll while no lease starts or ends.
	ManagerPoll time.Duration
	QuietPoll   time.Duration
	// Describe is the time between descriptions of the clusters.
	Describe time.Duration
	// OpenReport is the longest time between reports while the site has a lease,
	// and IdleReport while it has none. News is reported at once.
	OpenReport time.Duration
	IdleReport time.Duration
	// ReportGap, which alone may be zero, is the least time between two reports.
	ReportGap time.Duration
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

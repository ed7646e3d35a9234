package agentloop

import (
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/sites"
)

// Pace holds an agent's intervals.
type Pace = agentcore.Pace

// PaceFor gives the pace that suits a manager. A remote agent is one that
// reaches its broker over a network, rather than within one process.
func PaceFor(manager sites.Manager, remote bool) Pace {
	pace := Pace{
		SpoolPoll:      25 * time.Millisecond,
		ManagerPoll:    50 * time.Millisecond,
		QuietPoll:      50 * time.Millisecond,
		Describe:       10 * time.Second,
		OpenReport:     100 * time.Millisecond,
		IdleReport:     100 * time.Millisecond,
		Rest:           2 * time.Second,
		WorkerPatience: 3 * time.Second,
		Linger:         15 * time.Second,
	}
	if remote {
		pace.OpenReport, pace.IdleReport = 500*time.Millisecond, time.Second
		pace.WorkerPatience = 10 * time.Second
	}
	if manager == sites.Builtin && !remote {
		pace.Eager = time.Millisecond
	}
	if manager != sites.Builtin {
		// The manager and the file server are shared with all the site's users.
		pace.SpoolPoll = 250 * time.Millisecond
		// QuietPoll is well within the five minutes for which Slurm remembers a job that has ended.
		pace.ManagerPoll, pace.QuietPoll, pace.WorkerSilence = 2*time.Second, 2*time.Minute, 10*time.Second
		pace.Describe, pace.QuietDescribe = 30*time.Second, 15*time.Minute
		// A worker that has left costs another turn in the queue.
		pace.WorkerPatience, pace.Linger = 20*time.Second, 30*time.Second
	}
	return pace
}

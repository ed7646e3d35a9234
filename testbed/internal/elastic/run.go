package elastic

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// Model says how fast jobs advance. It knows each by its index among those given to [Run].
type Model interface {
	// Start tells that a job starts, or continues after a stop. Its shares never change.
	Start(now time.Duration, job int, on []Share)
	// Stop tells that a running job ends, or is stopped.
	Stop(now time.Duration, job int)
	// Pace is how much of its Run a running job does in a second: above zero, and 1
	// unhindered. It is asked of every running job after an instant's starts and stops.
	Pace(job int) float64
}

// Estimator follows the jobs whose walltimes are only guesses.
type Estimator interface {
	Started(now time.Duration, job int)
	// Extend is asked before a job is killed. It gives how much longer the job may run, or zero.
	Extend(job int, ran time.Duration) time.Duration
	// Ended is called when a job ends, before the submissions of the same instant.
	Ended(job int, r Result)
}

// Share is what a job has of the node with this index.
type Share struct{ Node, Cores int }

// Options are the machine and its rules.
type Options struct {
	Cluster oar.Options
	// Ask gives what the job with this index asks of the manager, less its ID, and
	// never best effort. By default that is its Cores, anywhere, for its Request.
	Ask func(job int) oar.Job
	// Model may be nil, for a pace of 1.
	Model Model
	// Kill ends a job that has run for the walltime of its booking, and then for Grace.
	Kill  bool
	Grace time.Duration
	// Estimator may be nil. Walltimes are then never extended.
	Estimator Estimator
	// PaceChanged, if set, hears of each change in a job's pace between its start, at a pace of 1, and its end.
	// A stopped job has a pace of zero.
	PaceChanged func(now time.Duration, job int, pace float64)
}

// Result is what became of a job. Its times count from the start of the log.
type Result struct {
	// Job.Run is the time that the job really needed at the paces that it met. If the job was
	// killed, Job.Request is how long it ran.
	Job workload.Job
	// Under gang scheduling, the time between Start and End includes the job's stops.
	Start, End time.Duration
	Killed     bool
	// Cores are numbered through the nodes in order. Under gang scheduling they
	// are its place in its row, so jobs of different rows have the same.
	Cores []Span
}

// Refusal is a job that can never run, by its index, with the manager's reason.
type Refusal struct {
	Job    int
	Reason error
}

// Schedule has each job in one of its lists. Both are in the order of the jobs.
type Schedule struct {
	Results []Result
	Refused []Refusal
}

// Run plays jobs that are in order of submission.
func Run(jobs []workload.Job, options Options) (Schedule, error) {
	m, err := newMachine(jobs, options)
	if err != nil {
		return Schedule{}, err
	}
	if err := m.play(); err != nil {
		return Schedule{}, err
	}
	return Schedule{slices.DeleteFunc(m.results, func(r Result) bool { return r.Cores == nil }), m.refused}, nil
}

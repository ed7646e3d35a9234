package replay

import (
	"errors"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// Order is the order in which EASY tries the jobs behind the head of the queue.
type Order = oar.Order

// The orders of backfilling.
const (
	FCFS     = oar.ByArrival
	Shortest = oar.ShortestFirst
)

// Estimates says what the manager is told of a job's length.
type Estimates string

const (
	// User is the job's request.
	User Estimates = "user"
	// Exact is the time that the job will run.
	Exact Estimates = "exact"
)

// Options are the rules of a replay. The zero value is EASY with users' estimates.
type Options struct {
	Policy    oar.Policy
	Order     Order
	Estimates Estimates
	// CoresPerNode is the size of a node.
	CoresPerNode int
	// Quantum is the length of a turn under gang scheduling.
	Quantum time.Duration
}

// Span is the cores numbered from From up to, and without, To.
type Span struct{ From, To int }

// Result is what became of a job. Its times count from the start of the log.
type Result struct {
	Job        workload.Job
	Start, End time.Duration
	// Killed says that the job needed more than its request.
	Killed bool
	Cores  []Span
}

// Run replays a workload, and gives the results in the order of its jobs.
func Run(w workload.Workload, options Options) ([]Result, error) {
	return nil, errors.New("replay is not written yet")
}

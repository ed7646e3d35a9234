package replay

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/internal/elastic"
	"github.com/gridbroker/gridbroker/testbed/timeline"
	"github.com/gridbroker/gridbroker/testbed/workload"
	"github.com/gridbroker/gridbroker/units"
)

const (
	defaultQuantum = 10 * time.Minute
	maxNodes       = 1_000_000
)

// Order says which jobs backfilling tries first.
type Order = oar.Order

const (
	// FCFS is the order of arrival.
	FCFS = oar.ByArrival
	// Shortest goes by estimate. Only EASY and conservative take it.
	Shortest = oar.ShortestFirst
)

// Estimates says what the manager is told of a job's length.
type Estimates string

const (
	// User is the job's request.
	User Estimates = "user"
	// Exact is the time that the job will run.
	Exact Estimates = "exact"
	// Predicted is learned from the jobs that have ended in the replay. One that proves short is extended.
	Predicted Estimates = "predicted"
)

// ParseEstimates reads the name of a kind of estimates. No name is User.
func ParseEstimates(name string) (Estimates, error) {
	switch e := cmp.Or(Estimates(name), User); e {
	case User, Predicted, Exact:
		return e, nil
	}
	return "", fmt.Errorf("unknown estimates %q: use %s, %s or %s", name, User, Predicted, Exact)
}

// DefaultOrder is Shortest where a policy backfills on predictions, and otherwise FCFS.
func DefaultOrder(policy oar.Policy, estimates Estimates) Order {
	if estimates == Predicted && (policy == "" || policy == oar.EASY || policy == oar.Conservative) {
		return Shortest
	}
	return FCFS
}

// Options are the rules of a replay. The zero value is EASY with users' estimates.
type Options struct {
	Policy oar.Policy
	// Order is that of [DefaultOrder] by default.
	Order     Order
	Estimates Estimates
	// CoresPerNode divides the machine into nodes; the last may be smaller. By
	// default it is one node.
	CoresPerNode int
	// Selector chooses among those nodes, which hang on one switch. By default it is first fit.
	Selector oar.Selector
	// Quantum is the length of a turn under gang scheduling: ten minutes by
	// default, and at least a second.
	Quantum time.Duration
}

// Result is what became of a Job: its Start and End, which count from the start
// of the log; whether it was Killed, since it needed more than its request; and
// its Cores, as spans. Under gang scheduling the time between Start and End
// includes the job's stops, and jobs of different rows have the same cores.
type Result = elastic.Result

// Span is the cores numbered from From up to, but not including, To.
type Span = elastic.Span

// Run replays a workload, and gives the results in the order of its jobs. A job
// that the machine cannot hold is an error that wraps [oar.ErrNeverFits].
func Run(w workload.Workload, options Options) ([]Result, error) {
	played, err := play(w, options, false)
	if err != nil {
		return nil, err
	}
	return played.Results, nil
}

// Record is like [Run], but also keeps when each job was stopped and continued.
func Record(w workload.Workload, options Options) (*timeline.Timeline, error) {
	return play(w, options, true)
}

func play(w workload.Workload, options Options, recordStops bool) (*timeline.Timeline, error) {
	options.CoresPerNode = cmp.Or(options.CoresPerNode, w.Cores)
	options.Quantum = cmp.Or(options.Quantum, defaultQuantum)
	options.Order = cmp.Or(options.Order, DefaultOrder(options.Policy, options.Estimates))
	if err := check(w, options); err != nil {
		return nil, err
	}
	played := &timeline.Timeline{}
	var nodes []oar.Node
	for left := w.Cores; left > 0; left -= options.CoresPerNode {
		size := units.Resources{Cores: min(left, options.CoresPerNode)}
		nodes = append(nodes, oar.Node{Name: strconv.Itoa(len(nodes)), Size: size})
		played.Nodes = append(played.Nodes, size.Cores)
	}
	rules := elastic.Options{
		Cluster: oar.Options{Nodes: nodes, Policy: options.Policy, Order: options.Order, Selector: options.Selector, Quantum: options.Quantum},
		Kill:    true,
	}
	if recordStops {
		rules.PaceChanged = played.SetPace
	}
	switch options.Estimates {
	case Predicted:
		p := newPredictions(w.Jobs)
		rules.Ask, rules.Estimator = p.ask, p
	case Exact:
		rules.Ask = func(i int) oar.Job {
			return oar.Job{Cores: w.Jobs[i].Cores, Walltime: min(w.Jobs[i].Run, w.Jobs[i].Request)}
		}
	}
	schedule, err := elastic.Run(w.Jobs, rules)
	played.Results = schedule.Results
	return played, err
}

func check(w workload.Workload, options Options) error {
	if _, err := ParseEstimates(string(options.Estimates)); err != nil {
		return err
	}
	switch {
	case w.Cores < 1 || options.CoresPerNode < 1:
		return fmt.Errorf("a machine of %d cores, with %d to a node, can run nothing", w.Cores, options.CoresPerNode)
	case w.Cores/options.CoresPerNode > maxNodes:
		return fmt.Errorf("the machine has more than %d nodes: give each more cores", maxNodes)
	case options.Quantum < time.Second:
		return fmt.Errorf("the quantum is %v, but must be at least a second", options.Quantum)
	}
	var previous time.Duration
	for _, job := range w.Jobs {
		switch {
		case job.Cores > w.Cores:
			return fmt.Errorf("job %s: %w: it asks for %d cores of %d", job.ID, oar.ErrNeverFits, job.Cores, w.Cores)
		case job.Cores < 1 || job.Run <= 0 || job.Request <= 0:
			return fmt.Errorf("job %s needs cores, a run time and a request above zero", job.ID)
		case job.Submit < previous:
			return fmt.Errorf("job %s is out of order: sort the jobs by submission, from time 0", job.ID)
		}
		previous = job.Submit
	}
	return nil
}

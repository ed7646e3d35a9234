package oar

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/oar/topology"
	"github.com/gridbroker/gridbroker/units"
)

const (
	defaultQuantum = time.Minute
	defaultRows    = 4
	maxRows        = 64
)

// Options describes a cluster and its rules.
type Options struct {
	Nodes []Node
	// Policy is EASY by default.
	Policy Policy
	// Order is ByArrival by default.
	Order Order
	// Selector is FirstFit by default.
	Selector Selector
	// Topology is the network between the nodes. By default it is a tree of two
	// levels, made from their Switch.
	Topology *topology.Spec
	// Seed fixes the choices of the Random selector.
	Seed uint64
	// Penalty lets a job raise the penalty of others, each up to its threshold.
	// Without it, jobs share a node only within its memory bandwidth.
	Penalty bool
	// ReqTime multiplies the walltime of each job by its threshold.
	ReqTime bool
	// Queues gives the priority of each queue by name. The higher goes first.
	Queues map[string]int
	// Quantum is the length of a row's turn under Gang: a minute by default.
	Quantum time.Duration
	// Rows is how many rows Gang may open: 4 by default, and at most 64.
	Rows int
}

// Manager holds the queue and the running jobs of one cluster. It is not safe
// for concurrent use.
type Manager struct {
	*state
	scheduler  scheduler
	clock      clock
	priorities map[string]int
	arrivals   int
	// raisesPenalties and stretchesWalltimes are the options Penalty and ReqTime.
	raisesPenalties, stretchesWalltimes bool
}

// scheduler shares a cluster among jobs: in space (planner) or in time (matrix).
type scheduler interface {
	submit(e *entry) error
	adopt(e *entry)
	remove(e *entry)
	extend(e *entry, by time.Duration)
	// advance is called when the time has changed, and nodesChanged when a node has left or returned.
	advance()
	nodesChanged()
	schedule()
	wake() moment
	forecasts() []forecast
	demand(node int) units.Bandwidth
}

// New returns the manager of an empty cluster.
func New(options Options) (*Manager, error) {
	policy, err := ParsePolicy(string(options.Policy))
	if err != nil {
		return nil, err
	}
	if err := options.Order.check(policy); err != nil {
		return nil, err
	}
	if options.Quantum < 0 || options.Rows < 0 || options.Rows > maxRows {
		return nil, fmt.Errorf("gang scheduling needs a quantum above zero, and 1 to %d rows", maxRows)
	}
	nodes, err := newCluster(options)
	if err != nil {
		return nil, err
	}
	s := &state{cluster: nodes, now: distantPast, jobs: map[string]*entry{}, before: byArrival}
	if policy == MPFS {
		s.before = widestFirst
	}
	m := &Manager{state: s, priorities: maps.Clone(options.Queues), raisesPenalties: options.Penalty, stretchesWalltimes: options.ReqTime}
	if policy == Gang {
		m.scheduler = newMatrix(s, cmp.Or(options.Rows, defaultRows), cmp.Or(options.Quantum, defaultQuantum))
	} else {
		m.scheduler = newPlanner(s, policy, options.Order)
	}
	return m, nil
}

// Submit puts a job in the queue. It starts at a later [Manager.Schedule].
func (m *Manager) Submit(job Job) error {
	e, err := m.admit(job)
	if err != nil {
		return err
	}
	if err := m.scheduler.submit(e); err != nil {
		return err
	}
	m.jobs[job.ID] = e
	return nil
}

// Adopt records a job that is found running. Since it does run, it is taken
// even if it overfills its nodes or passes a threshold, and its walltime as it
// is. Only a job that asks for Cores needs found.Cores.
func (m *Manager) Adopt(found Booking) error {
	e, err := m.newEntry(found.Job.withShape(found.Job.shape()))
	if err != nil {
		return err
	}
	located, err := m.locate(found, &e.requests[0])
	if err != nil {
		return err
	}
	// It holds its nodes now, even if it started by a clock that is ahead.
	e.status, e.placement = running, placement{request: &e.requests[0], start: m.now, end: m.now, shares: located}
	if !found.Start.IsZero() {
		e.end = m.clock.moment(found.Start).plus(found.Job.Walltime)
	}
	m.scheduler.adopt(e)
	m.jobs[e.job.ID] = e
	return nil
}

// End frees a running job's resources, or cancels one that has not started.
// An unknown job is ignored.
func (m *Manager) End(id string) {
	if e, known := m.jobs[id]; known {
		m.scheduler.remove(e)
		delete(m.jobs, id)
	}
}

// Schedule gives the jobs that start now, and counts them as running. Call it
// after the submissions and ends of each instant, and at [Manager.Wake].
func (m *Manager) Schedule(now time.Time) []Booking {
	m.advance(now)
	m.scheduler.schedule()
	var bookings []Booking
	for _, e := range m.started {
		b := m.booking(e, e.placement)
		b.Penalty = m.penalty(e)
		bookings = append(bookings, b)
	}
	m.started = m.started[:0]
	return bookings
}

// Wake is when [Manager.Schedule] must next be called though nothing ends or
// arrives. It is zero for never.
func (m *Manager) Wake() time.Time { return m.clock.time(m.scheduler.wake()) }

// Leave takes a node out of the cluster, and preempts the jobs on it. Jobs that
// cannot run without it wait for its return, and hold up no other.
func (m *Manager) Leave(node string) error { return m.setPresent(node, false) }

// Return brings back a node that has left.
func (m *Manager) Return(node string) error { return m.setPresent(node, true) }

func (m *Manager) setPresent(name string, present bool) error {
	node, known := m.byName[name]
	switch {
	case !known:
		return fmt.Errorf("there is no node %q", name)
	case present == (m.present[node].Cores > 0):
		return nil
	case present:
		m.present[node], m.absent = m.sizes[node], m.absent-1
	default:
		m.present[node], m.absent = units.Resources{}, m.absent+1
	}
	m.requeue()
	m.scheduler.nodesChanged()
	return nil
}

// advance sets the time. A clock that steps back changes nothing.
func (m *Manager) advance(now time.Time) {
	m.now = max(m.now, m.clock.moment(now))
	m.scheduler.advance()
}

// admit makes the entry of a job, with those of its shapes that the cluster can hold.
func (m *Manager) admit(job Job) (*entry, error) {
	e, err := m.newEntry(job)
	if err != nil {
		return nil, err
	}
	own := e.requests[0]
	fitting := e.requests[:0]
	for i := range e.requests {
		r := &e.requests[i]
		if m.stretchesWalltimes {
			r.Walltime = r.threshold.Of(r.Walltime)
		}
		if m.fitsEver(r) {
			fitting, e.narrowest = append(fitting, *r), min(e.narrowest, r.width())
		}
	}
	e.requests = fitting
	if len(fitting) == 0 {
		return nil, m.refusal(own)
	}
	slices.SortStableFunc(e.requests, func(a, b request) int { return cmp.Compare(a.Walltime, b.Walltime) })
	return e, nil
}

func (m *Manager) newEntry(job Job) (*entry, error) {
	if m.jobs[job.ID] != nil {
		return nil, fmt.Errorf("there is already a job %q", job.ID)
	}
	priority, known := m.priorities[job.Queue]
	if !known && job.Queue != "" {
		return nil, fmt.Errorf("job %q names the queue %q, but the cluster's queues are %q", job.ID, job.Queue, slices.Sorted(maps.Keys(m.priorities)))
	}
	if err := job.Threshold.Check(); err != nil {
		return nil, fmt.Errorf("the threshold of job %q: %w", job.ID, err)
	}
	job.Labels = slices.Clone(job.Labels)
	own := request{Shape: job.shape(), labels: job.Labels, salt: uint64(m.arrivals + 1)}
	own.threshold, own.tolerance = m.limits(job)
	requests := []request{own}
	for _, shape := range job.Alternatives {
		other := own
		other.Shape = shape
		requests = append(requests, other)
	}
	for _, r := range requests {
		if err := r.check(); err != nil {
			return nil, fmt.Errorf("job %q %w", job.ID, err)
		}
	}
	m.arrivals++
	return &entry{job: job, requests: requests, narrowest: m.cores, priority: priority, arrival: m.arrivals, firstDue: never}, nil
}

func (m *Manager) booking(e *entry, placed placement) Booking {
	b := Booking{
		Job: e.job.withShape(placed.request.Shape), Start: m.clock.time(placed.start), Row: e.row,
		Nodes: make([]string, len(placed.shares)), Cores: make([]int, len(placed.shares)),
	}
	for i, s := range placed.shares {
		b.Nodes[i], b.Cores[i] = m.nodes[s.node].Name, s.Cores
	}
	return b
}

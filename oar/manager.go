package oar

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// overrun is how much longer a job that has passed its walltime is expected to
// run. It keeps its resources until it is ended.
const overrun = time.Second

// ErrNeverFits marks a job that is too large for the empty cluster.
var ErrNeverFits = errors.New("the job can never run on this cluster")

// Options describes a cluster and its rules.
type Options struct {
	Nodes []Node
	// Policy is EASY by default.
	Policy Policy
	// Selector is FirstFit by default.
	Selector Selector
	// Quantum is the length of a row's turn under Gang.
	Quantum time.Duration
}

// Manager holds the queue and the running jobs of one cluster. It is not safe
// for concurrent use.
type Manager struct {
	nodes   []Node
	start   startJobs
	choose  selectNodes
	gantt   *gantt
	queue   []Job
	queued  map[string]bool
	running map[string]placement
	signals []Signal
}

// New returns the manager of an empty cluster.
func New(options Options) (*Manager, error) {
	start, err := options.Policy.rule()
	if err != nil {
		return nil, err
	}
	choose, err := options.Selector.rule()
	if err != nil {
		return nil, err
	}
	if err := checkNodes(options.Nodes); err != nil {
		return nil, err
	}
	return &Manager{
		nodes:   slices.Clone(options.Nodes),
		start:   start,
		choose:  choose,
		gantt:   newGantt(options.Nodes),
		queued:  map[string]bool{},
		running: map[string]placement{},
	}, nil
}

// Submit puts a job at the back of the queue. It starts at a later [Manager.Schedule].
func (m *Manager) Submit(job Job) error {
	if err := m.checkNew(job); err != nil {
		return err
	}
	if !m.gantt.fitsEver(job) {
		return fmt.Errorf("%w: it asks for %s", ErrNeverFits, job.request())
	}
	m.queue = append(m.queue, job)
	m.queued[job.ID] = true
	return nil
}

// Adopt records a job that is found running. Since it does run, it is taken
// even if it overfills its nodes.
func (m *Manager) Adopt(found Booking) error {
	job := found.Job
	if err := m.checkNew(job); err != nil {
		return err
	}
	placed := placement{job: job, start: found.Start, end: found.Start.Add(job.Walltime)}
	for index, node := range m.nodes {
		if slices.Contains(found.Nodes, node.Name) {
			placed.nodes = append(placed.nodes, index)
		}
	}
	if len(placed.nodes) != job.Nodes || len(found.Nodes) != job.Nodes {
		return fmt.Errorf("job %q runs on %q, which is not %s of this cluster", job.ID, found.Nodes, count(job.Nodes, "node"))
	}
	// It holds its nodes now, even if it started by a clock that is ahead.
	placed.start = m.gantt.now()
	m.gantt.book(placed)
	m.running[job.ID] = placed
	return nil
}

// End frees a running job's resources, or takes a waiting job off the queue.
// An unknown job is ignored.
func (m *Manager) End(id string) {
	if placed, runs := m.running[id]; runs {
		m.gantt.release(placed)
		delete(m.running, id)
	}
	if m.queued[id] {
		delete(m.queued, id)
		m.pruneQueue()
	}
}

// Schedule gives the jobs that start now, and counts them as running. Call it
// after the submissions and ends of each instant.
func (m *Manager) Schedule(now time.Time) []Booking {
	m.advance(now)
	var started []Booking
	for _, placed := range m.start(m.gantt, m.queue, m.choose) {
		m.running[placed.job.ID] = placed
		delete(m.queued, placed.job.ID)
		started = append(started, m.booking(placed))
	}
	if len(started) > 0 {
		m.pruneQueue()
	}
	return started
}

// Waiting gives the outlook of each job in the queue, in order.
func (m *Manager) Waiting(now time.Time) []Wait {
	if len(m.queue) == 0 {
		return nil
	}
	m.advance(now)
	future := m.gantt.clone()
	waits := make([]Wait, len(m.queue))
	for ahead, job := range m.queue {
		placed := future.fitEarliest(job, m.choose)
		future.book(placed)
		_, hasRoom := m.gantt.fitNow(job, m.choose)
		waits[ahead] = Wait{
			Booking: m.booking(placed),
			Reason:  waitReason(job, ahead, hasRoom, placed.start.After(m.gantt.now())),
		}
	}
	return waits
}

func (m *Manager) advance(now time.Time) {
	m.gantt.advance(now)
	now = m.gantt.now()
	for id, placed := range m.running {
		if !placed.end.After(now) {
			placed.end = now.Add(overrun)
			m.gantt.book(placed)
			m.running[id] = placed
		}
	}
}

func (m *Manager) pruneQueue() {
	m.queue = slices.DeleteFunc(m.queue, func(job Job) bool { return !m.queued[job.ID] })
}

func (m *Manager) booking(placed placement) Booking {
	names := make([]string, len(placed.nodes))
	for i, node := range placed.nodes {
		names[i] = m.nodes[node].Name
	}
	return Booking{Job: placed.job, Start: placed.start, Nodes: names}
}

func (m *Manager) checkNew(job Job) error {
	_, runs := m.running[job.ID]
	switch {
	case runs || m.queued[job.ID]:
		return fmt.Errorf("there is already a job %q", job.ID)
	case job.Nodes < 1 || job.PerNode.Cores < 1 || job.PerNode.Memory < 0:
		return fmt.Errorf("job %q must ask for at least one core of one node, and no negative memory", job.ID)
	case job.Walltime <= 0:
		return fmt.Errorf("job %q needs a walltime above zero", job.ID)
	}
	return nil
}

func checkNodes(nodes []Node) error {
	if len(nodes) == 0 {
		return errors.New("a cluster needs at least one node")
	}
	named := map[string]bool{}
	for _, node := range nodes {
		if named[node.Name] {
			return fmt.Errorf("two nodes are named %q: give each its own name", node.Name)
		}
		if node.Size.Cores < 1 || node.Size.Memory < 0 {
			return fmt.Errorf("node %q needs at least one core, and no negative memory", node.Name)
		}
		named[node.Name] = true
	}
	return nil
}

// Wake is when Schedule must next be called though nothing ends or arrives. Zero is never.
func (m *Manager) Wake() time.Time { return time.Time{} }

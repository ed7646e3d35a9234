package elastic

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

// machine simulates what surrounds the local manager: the clock, the users and the processes.
// The manager knows each job by its index.
type machine struct {
	Options
	manager *oar.Manager
	jobs    []workload.Job
	// nodes has the index of each name. firstCore is by node, and ends with the number of cores.
	nodes     map[string]int
	firstCore []int

	now time.Duration
	// submitted and ended count jobs. A refused job counts as ended.
	submitted, ended int
	// processes is sorted by job.
	processes []process
	// modelChanged says that the paces must be asked again.
	modelChanged bool
	// free is by row of the gang matrix. Other policies have one row.
	free    []freeCores
	results []Result
	refused []Refusal
}

func newMachine(jobs []workload.Job, options Options) (*machine, error) {
	manager, err := oar.New(options.Cluster)
	if err != nil {
		return nil, err
	}
	m := &machine{Options: options, manager: manager, jobs: jobs, nodes: map[string]int{}, firstCore: []int{0}, results: make([]Result, len(jobs))}
	for i, node := range options.Cluster.Nodes {
		m.nodes[node.Name], m.firstCore = i, append(m.firstCore, m.firstCore[i]+node.Size.Cores)
	}
	if m.Ask == nil {
		m.Ask = func(job int) oar.Job { return oar.Job{Cores: jobs[job].Cores, Walltime: jobs[job].Request} }
	}
	if m.PaceChanged == nil {
		m.PaceChanged = func(time.Duration, int, float64) {}
	}
	return m, nil
}

// play goes from instant to instant: all ends, all arrivals, then one pass.
func (m *machine) play() error {
	origin := time.Unix(0, 0)
	for m.ended < len(m.jobs) {
		m.now = m.nextEvent()
		if wake := m.manager.Wake(); !wake.IsZero() {
			m.now = min(m.now, wake.Sub(origin))
		}
		if m.now == never {
			return errors.New("the replay would last over 292 years, which is more than can be counted")
		}
		if err := cmp.Or(m.endDue(), m.submitDue()); err != nil {
			return err
		}
		bookings := m.manager.Schedule(origin.Add(m.now))
		for _, signal := range m.manager.Signals() {
			m.applySignal(signal)
		}
		for _, booking := range bookings {
			m.start(booking)
		}
		if m.modelChanged {
			m.askPaces()
		}
	}
	return nil
}

func (m *machine) nextEvent() time.Duration {
	next := never
	if m.submitted < len(m.jobs) {
		next = m.jobs[m.submitted].Submit
	}
	for i := range m.processes {
		next = min(next, m.processes[i].due)
	}
	return next
}

func (m *machine) endDue() error {
	for i := len(m.processes) - 1; i >= 0; i-- {
		p := &m.processes[i]
		if p.due != m.now {
			continue
		}
		if more := m.extension(p); more == 0 {
			m.end(p)
			m.processes = slices.Delete(m.processes, i, i+1)
		} else if err := m.extend(p, more); err != nil {
			return err
		}
	}
	return nil
}

// extension is how much longer a job that is due may run.
func (m *machine) extension(p *process) time.Duration {
	if !p.overruns || m.Estimator == nil {
		return 0
	}
	return m.Estimator.Extend(p.job, p.limit)
}

func (m *machine) extend(p *process, by time.Duration) error {
	p.limit = plus(p.limit, by)
	p.setPace(m.now, p.pace)
	return m.manager.Extend(p.id, by)
}

func (m *machine) end(p *process) {
	m.manager.End(p.id)
	m.halt(p)
	r := &m.results[p.job]
	r.End, r.Killed, r.Job.Run = m.now, p.overruns, p.served
	if r.Killed {
		r.Job.Run, r.Job.Request = plus(p.served, p.left), p.served
	}
	m.free[p.row].give(r.Cores)
	m.ended++
	if m.Estimator != nil {
		m.Estimator.Ended(p.job, *r)
	}
}

func (m *machine) submitDue() error {
	for ; m.submitted < len(m.jobs) && m.jobs[m.submitted].Submit == m.now; m.submitted++ {
		job := m.Ask(m.submitted)
		job.ID = strconv.Itoa(m.submitted)
		if err := m.manager.Submit(job); errors.Is(err, oar.ErrNeverFits) {
			m.refused, m.ended = append(m.refused, Refusal{m.submitted, err}), m.ended+1
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) start(booking oar.Booking) {
	for len(m.free) <= booking.Row {
		m.free = append(m.free, freeCores{{0, m.firstCore[len(m.nodes)]}})
	}
	index := number(booking.Job.ID)
	p := process{job: index, progress: &progress{id: booking.Job.ID, row: booking.Row, left: m.jobs[index].Run, limit: never}}
	if m.Kill {
		p.limit = plus(booking.Job.Walltime, m.Grace)
	}
	var cores []Span
	if m.Model != nil {
		p.shares = make([]Share, len(booking.Nodes))
	}
	for i, name := range booking.Nodes {
		node := m.nodes[name]
		cores = m.free[booking.Row].take(cores, m.firstCore[node], booking.Cores[i])
		if m.Model != nil {
			p.shares[i] = Share{node, booking.Cores[i]}
		}
	}
	m.results[index] = Result{Job: m.jobs[index], Start: m.now, Cores: cores}
	m.resume(&p)
	m.processes = slices.Insert(m.processes, m.rankOf(index), p)
	if m.Estimator != nil {
		m.Estimator.Started(m.now, index)
	}
}

// applySignal stops or continues a job. There is no preemption, since no job is best effort and no node leaves.
func (m *machine) applySignal(signal oar.Signal) {
	p := &m.processes[m.rankOf(number(signal.Job))]
	if signal.Kind == oar.Stop {
		m.halt(p)
	} else {
		m.resume(p)
	}
	m.PaceChanged(m.now, p.job, p.pace)
}

// resume sets a job's pace, which holds until the model gives another.
func (m *machine) resume(p *process) {
	p.setPace(m.now, 1)
	if m.Model != nil {
		m.Model.Start(m.now, p.job, p.shares)
		m.modelChanged = true
	}
}

func (m *machine) halt(p *process) {
	p.setPace(m.now, 0)
	if m.Model != nil {
		m.Model.Stop(m.now, p.job)
		m.modelChanged = true
	}
}

func (m *machine) askPaces() {
	for i := range m.processes {
		if p := &m.processes[i]; p.pace > 0 {
			if pace := m.Model.Pace(p.job); pace != p.pace {
				p.setPace(m.now, pace)
				m.PaceChanged(m.now, p.job, pace)
			}
		}
	}
	m.modelChanged = false
}

func (m *machine) rankOf(job int) int {
	rank, _ := slices.BinarySearchFunc(m.processes, job, func(p process, job int) int { return p.job - job })
	return rank
}

// number reads back a name that the machine gave to a job.
func number(name string) int {
	n, _ := strconv.Atoi(name)
	return n
}

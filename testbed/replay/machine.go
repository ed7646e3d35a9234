package replay

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/testbed/workload"
)

const never = time.Duration(math.MaxInt64)

// machine is the manager's caller: its clock, its users and its processes. To
// the manager, jobs and nodes are named by their numbers.
type machine struct {
	manager  *oar.Manager
	workload workload.Workload
	options  Options
	now      time.Duration
	// submitted and ended count jobs.
	submitted, ended int
	// processes is sorted by job.
	processes []process
	// free is by row of the gang matrix. Other policies have one row.
	free    []freeCores
	results []Result
}

// process is a job that has started and not ended.
type process struct {
	id       string
	job, row int
	// due is when it ends. While it is stopped that is never, and left is what it has yet to run.
	due, left time.Duration
}

// play goes from instant to instant: all ends, all arrivals, then one pass.
func (m *machine) play() error {
	origin := time.Unix(0, 0)
	for m.ended < len(m.results) {
		m.now = m.nextEvent()
		if wake := m.manager.Wake(); !wake.IsZero() {
			m.now = min(m.now, wake.Sub(origin))
		}
		if m.now == never {
			return errors.New("the replay would last over 292 years, which is more than can be counted")
		}
		m.endDue()
		if err := m.submitDue(); err != nil {
			return err
		}
		bookings := m.manager.Schedule(origin.Add(m.now))
		for _, signal := range m.manager.Signals() {
			m.obey(signal)
		}
		for _, booking := range bookings {
			m.start(booking)
		}
	}
	return nil
}

func (m *machine) nextEvent() time.Duration {
	next := never
	if m.submitted < len(m.workload.Jobs) {
		next = m.workload.Jobs[m.submitted].Submit
	}
	for i := range m.processes {
		next = min(next, m.processes[i].due)
	}
	return next
}

func (m *machine) endDue() {
	for i := len(m.processes) - 1; i >= 0; i-- {
		if p := &m.processes[i]; p.due == m.now {
			m.manager.End(p.id)
			m.results[p.job].End = m.now
			m.free[p.row].give(m.results[p.job].Cores)
			m.processes = slices.Delete(m.processes, i, i+1)
			m.ended++
		}
	}
}

func (m *machine) submitDue() error {
	for jobs := m.workload.Jobs; m.submitted < len(jobs) && jobs[m.submitted].Submit == m.now; m.submitted++ {
		job := jobs[m.submitted]
		walltime := job.Request
		if m.options.Estimates == Exact {
			walltime = min(job.Run, job.Request)
		}
		if err := m.manager.Submit(oar.Job{ID: strconv.Itoa(m.submitted), Cores: job.Cores, Walltime: walltime}); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) start(booking oar.Booking) {
	index := number(booking.Job.ID)
	job := m.workload.Jobs[index]
	for len(m.free) <= booking.Row {
		m.free = append(m.free, freeCores{{0, m.workload.Cores}})
	}
	var cores []Span
	for i, node := range booking.Nodes {
		cores = m.free[booking.Row].take(cores, number(node)*m.options.CoresPerNode, booking.Cores[i])
	}
	m.results[index] = Result{Job: job, Start: m.now, Killed: job.Run > job.Request, Cores: cores}
	started := process{id: booking.Job.ID, job: index, row: booking.Row, due: m.after(min(job.Run, job.Request))}
	m.processes = slices.Insert(m.processes, m.rankOf(index), started)
}

// obey meets no preemption, since no job is best effort and no node leaves.
func (m *machine) obey(signal oar.Signal) {
	p := &m.processes[m.rankOf(number(signal.Job))]
	if signal.Kind == oar.Stop {
		p.due, p.left = never, p.due-m.now
	} else {
		p.due = m.after(p.left)
	}
}

func (m *machine) rankOf(job int) int {
	rank, _ := slices.BinarySearchFunc(m.processes, job, func(p process, job int) int { return p.job - job })
	return rank
}

// after gives a later time, or never if that is too far to count.
func (m *machine) after(d time.Duration) time.Duration { return m.now + min(d, never-m.now) }

// number reads back a name that the machine gave.
func number(name string) int {
	n, _ := strconv.Atoi(name)
	return n
}

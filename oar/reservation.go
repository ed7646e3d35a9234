package oar

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrNoRoom marks a reservation whose time is taken.
var ErrNoRoom = errors.New("there is no room at that time")

// Reserve books a job for a given start, or refuses it at once. It must fit
// around running jobs, other reservations and the promises of [Conservative];
// other waiting jobs give way. [Manager.Schedule] starts it, and [Manager.End]
// cancels it.
func (m *Manager) Reserve(now time.Time, job Job, start time.Time) (Booking, error) {
	p, plans := m.scheduler.(*planner)
	switch {
	case !plans:
		return Booking{}, fmt.Errorf("job %q: gang scheduling takes no reservations, since it cannot tell when jobs end", job.ID)
	case job.BestEffort:
		return Booking{}, fmt.Errorf("job %q cannot be both best effort and reserved", job.ID)
	}
	e, err := m.admit(job)
	if err != nil {
		return Booking{}, err
	}
	m.advance(now)
	e.reservedFor = m.clock.moment(start)
	if e.reservedFor < m.now || e.reservedFor == never {
		return Booking{}, fmt.Errorf("job %q cannot be reserved for %s, which is past or centuries away", job.ID, start.Format(time.RFC3339))
	}
	if next := p.reserve(e); next == never {
		return Booking{}, fmt.Errorf("%w: job %q needs nodes that are away or taken", ErrNoRoom, job.ID)
	} else if next != e.reservedFor {
		return Booking{}, fmt.Errorf("%w: job %q could start at %s", ErrNoRoom, job.ID, m.clock.time(next).Format(time.RFC3339))
	}
	m.jobs[job.ID] = e
	return m.booking(e, e.placement), nil
}

// reserve books a job if it fits at its time. It gives that time, or else a
// later one at which it would fit.
func (p *planner) reserve(e *entry) moment {
	p.planByNode()
	e.placement = p.fitReservation(e)
	if e.start == e.reservedFor {
		e.status = reserved
		p.gantt.book(e.placement)
		p.reservations = append(p.reservations, e)
	}
	return e.start
}

// fitReservation places a job at its time if it can, and else later.
func (p *planner) fitReservation(e *entry) placement {
	from := max(e.reservedFor, p.now)
	if placed := p.gantt.fitJob(e, search{from: from, latest: from}); placed.start == from {
		return placed
	}
	return p.gantt.fitJob(e, search{from: from, latest: never})
}

// startReservations starts the reservations that are due. One that starts late still ends on time,
// and one whose whole time has passed joins the queue.
func (p *planner) startReservations() {
	for _, e := range slices.Clone(p.reservations) {
		if e.start > p.now {
			continue
		}
		p.reservations = without(p.reservations, e)
		if e.end <= p.now {
			e.status = queued
			p.enqueue(e)
			continue
		}
		p.gantt.release(e.placement)
		p.makeRoom(e.placement)
		e.request.Walltime = time.Duration(e.end - p.now)
		p.occupy(e)
		p.launch(e)
	}
}

// rebookReservations enters the reservations in a new Gantt. Those that have
// lost a node, or their time, take what the others leave.
func (p *planner) rebookReservations() {
	var displaced []*entry
	for _, e := range p.reservations {
		if p.lost(e.shares) || e.start > max(e.reservedFor, p.now) {
			displaced = append(displaced, e)
		} else {
			p.gantt.book(e.placement)
		}
	}
	for _, e := range displaced {
		e.placement = p.fitReservation(e)
		p.gantt.book(e.placement)
	}
}

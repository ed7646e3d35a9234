package oar

import "time"

// Guaranteed gives the places that the policy keeps for jobs that have not
// started: every reservation, every promise of [Conservative], and the place of
// the head of the queue under [FCFS] and [EASY]. It is far quicker than [Manager.Waiting].
func (m *Manager) Guaranteed(now time.Time) (bookings []Booking) {
	p, plans := m.scheduler.(*planner)
	if !plans || len(p.queue)+len(p.reservations) == 0 {
		return nil
	}
	m.advance(now)
	p.planByNode()
	keep := func(e *entry, placed placement) {
		if placed.start != never {
			bookings = append(bookings, m.booking(e, placed))
		}
	}
	for _, e := range p.reservations {
		keep(e, e.placement)
	}
	switch {
	case p.policy == Conservative:
		for _, e := range p.promises() {
			keep(e, e.placement)
		}
	case p.policy != MPFS && len(p.queue) > 0:
		keep(p.queue[0], p.gantt.fitEarliest(p.queue[0]))
	}
	return bookings
}

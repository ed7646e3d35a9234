package worker

import "time"

// followOrders suspends or resumes the lease, as its driver has last ordered.
// One that is ending goes on, since its tasks are being killed.
func (s *shell) followOrders() {
	ordered := s.tasks.Err() == nil && s.suspension.Stands(time.Now())
	switch {
	case ordered && !s.suspended:
		s.clock.stop()
		// What is due is done first: a signal to a task that is kept from starting would wait, and hold up the shell.
		s.handle()
		s.family.Suspend()
	case !ordered && s.suspended:
		s.clock.start()
		s.family.Resume()
		s.rewindAlarm()
	}
	s.suspended = ordered
	if ordered {
		s.suspension.Confirm()
	}
}

// keepWatch is the chore of a suspended lease. No alarm rings for it, yet it
// must hear of a stop or a recall, and go on when its order lapses.
func (s *shell) keepWatch() {
	s.mu.Lock()
	s.step(s.readFeed())
	s.mu.Unlock()
	s.followOrders()
}

// rewindAlarm sets again the alarm that has rung in vain while the clock stood still.
func (s *shell) rewindAlarm() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake = 0
	s.step()
}

package worker

import "time"

// applySuspension suspends or resumes the lease, as its driver has last ordered.
// One that is ending goes on, since its tasks are being killed.
func (s *shell) applySuspension() {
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
	}
	s.suspended = ordered
	if ordered {
		s.suspension.Confirm()
	}
}

// pollWhileSuspended reads the feed of a suspended lease. Its timers stand still, yet it
// must hear of a stop or a recall, and go on when its order lapses.
func (s *shell) pollWhileSuspended() {
	s.mu.Lock()
	s.step(s.readFeed())
	s.mu.Unlock()
	s.applySuspension()
}

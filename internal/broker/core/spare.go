package core

import "slices"

// A straggler's handout becomes a spare, and its task waits again. The first success counts.

// speculate has second copies made of some running tasks, unless they have one.
func (c *Core) speculate(s *stage, stragglers []int) {
	for _, task := range stragglers {
		if t := s.trials[task]; !t.copied && s.unfinished.Has(task) && !s.waiting.Has(task) && !s.each.blocked.Has(task) {
			t.copied = true
			s.trials[task] = t
			c.makeSpares(s, task)
			s.enqueue(task)
			s.model, s.app.plan.stale = nil, true
		}
	}
}

func (c *Core) makeSpares(s *stage, task int) {
	for _, l := range s.leases() {
		for i := range l.Assignments {
			if l.Assignments[i].Task == task {
				l.Assignments[i].Speculative = true
				c.saveLease(l)
			}
		}
	}
}

// counts reports whether the attempt of a handout is to be recorded. A spare can succeed, and so outdo its copy, but cannot fail its task.
func (c *Core) counts(l *lease, handout Assignment, attempt Attempt) bool {
	s := l.stage
	switch {
	case !handout.Speculative:
	case attempt.Outcome != Succeeded || !s.unfinished.Has(handout.Task) || s.Outdated(handout.Task, l.ID):
		return false
	default:
		s.waiting.Remove(handout.Task)
		s.each.blocked.Remove(handout.Task)
		c.makeSpares(s, handout.Task)
	}
	return true
}

// outdone reports whether all that a lease has is tasks that have their result from elsewhere.
func (l *lease) outdone() bool {
	return len(l.Assignments) > 0 && !slices.ContainsFunc(l.Assignments, func(h Assignment) bool { return !h.Speculative || l.stage.unfinished.Has(h.Task) })
}

// giveBack has the task of a handout that has not started wait again.
func (l *lease) giveBack(handout Assignment) {
	if !handout.Speculative {
		l.stage.enqueue(handout.Task)
	}
}

package core

import "slices"

// A straggler is a task that runs far longer than expected. Its assignment becomes
// speculative, and the task is queued again. The first success counts.

// speculate has second copies made of some running tasks, unless they have one.
func (c *Core) speculate(s *stage, stragglers []int) {
	for _, task := range stragglers {
		if t := s.tried[task]; !t.copied && s.unfinished.Has(task) && !s.waiting.Has(task) && !s.each.blocked.Has(task) && !s.isBeingCancelled(task) {
			t.copied = true
			s.tried[task] = t
			c.markSpeculative(s, task)
			s.enqueue(task)
			s.model, s.app.plan.stale = nil, true
		}
	}
}

func (c *Core) markSpeculative(s *stage, task int) {
	for _, l := range s.leases() {
		for i := range l.Assignments {
			if l.Assignments[i].Task == task {
				l.Assignments[i].Speculative = true
				c.saveLease(l)
			}
		}
	}
}

// acceptAttempt reports whether an attempt is to be recorded. A speculative attempt counts only if it
// is the task's first success, and the other copies then become speculative.
func (c *Core) acceptAttempt(l *lease, assignment Assignment, attempt Attempt) bool {
	s := l.stage
	switch {
	case !assignment.Speculative:
	case attempt.Outcome != Succeeded || assignment.Cancelled || !s.unfinished.Has(assignment.Task) || s.Outdated(assignment.Task, l.ID):
		return false
	default:
		s.waiting.Remove(assignment.Task)
		s.each.blocked.Remove(assignment.Task)
		c.markSpeculative(s, assignment.Task)
	}
	return true
}

// onlyHasDuplicates reports whether all that a lease has is tasks that have their result from elsewhere.
func (l *lease) onlyHasDuplicates() bool {
	return len(l.Assignments) > 0 && !slices.ContainsFunc(l.Assignments, func(a Assignment) bool { return !a.Speculative || l.stage.unfinished.Has(a.Task) })
}

// requeue puts an assignment's task back in the queue, unless the assignment is only a copy.
func (l *lease) requeue(assignment Assignment) {
	if !assignment.Speculative {
		l.stage.enqueue(assignment.Task)
	}
}

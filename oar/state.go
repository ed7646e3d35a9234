package oar

import (
	"cmp"
	"slices"
)

// state is what a manager knows under any policy.
type state struct {
	*cluster
	now  moment
	jobs map[string]*entry
	// A job that has no place yet is in one of these three, each sorted by before.
	queue, bestEffort, stranded []*entry
	before                      func(a, b *entry) int
	// started and signals are the decisions that the caller has yet to hear.
	started []*entry
	signals []Signal
}

func byArrival(a, b *entry) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.arrival, b.arrival))
}

func widestFirst(a, b *entry) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(b.narrowest, a.narrowest), cmp.Compare(a.arrival, b.arrival))
}

// enqueue inserts a job in order. A job that needs absent nodes goes in a list of its own, so that
// it delays no other.
func (s *state) enqueue(e *entry) {
	if s.absent > 0 && !slices.ContainsFunc(e.requests, func(r request) bool { return s.fits(&r, s.present) }) {
		e.status = stranded
	}
	line := s.queueOf(e)
	rank := len(*line)
	if rank > 0 && s.before(e, (*line)[rank-1]) < 0 {
		rank, _ = slices.BinarySearchFunc(*line, e, s.before)
	}
	*line = slices.Insert(*line, rank, e)
}

func (s *state) dequeue(e *entry) {
	line := s.queueOf(e)
	*line = without(*line, e)
}

func (s *state) queueOf(e *entry) *[]*entry {
	switch {
	case e.status == stranded:
		return &s.stranded
	case e.job.BestEffort:
		return &s.bestEffort
	}
	return &s.queue
}

// requeue sorts out again who is stranded, after a node has left or returned.
func (s *state) requeue() {
	waiting := slices.Concat(s.queue, s.bestEffort, s.stranded)
	s.queue, s.bestEffort, s.stranded = nil, nil, nil
	for _, e := range waiting {
		if e.status == stranded {
			e.status = queued
		}
		s.enqueue(e)
	}
}

// launch tells the caller to start a job that has its placement.
func (s *state) launch(e *entry) {
	e.status, e.start = running, s.now
	s.started = append(s.started, e)
}

func (s *state) signal(e *entry, kind SignalKind) {
	s.signals = append(s.signals, Signal{Job: e.job.ID, Kind: kind})
	if kind == Preempt {
		delete(s.jobs, e.job.ID)
	}
}

// prune removes from a queue the given number of jobs that are no longer waiting. It is quick when
// they are at the head, however long the queue.
func prune(line []*entry, left int) []*entry {
	for ; left > 0 && !line[0].inQueue(); left-- {
		line[0], line = nil, line[1:]
	}
	if left == 0 {
		return line
	}
	return slices.DeleteFunc(line, func(e *entry) bool { return !e.inQueue() })
}

func without(line []*entry, e *entry) []*entry {
	at := slices.Index(line, e)
	return slices.Delete(line, at, at+1)
}

package oar

import (
	"slices"

	"github.com/gridbroker/gridbroker/units"
)

// entry is the manager's record of a job.
type entry struct {
	// narrowest is the least width among its requests.
	narrowest int
	status    status
	// placement is set once it is promised, reserved, seated or running.
	placement
	// requests holds its shapes, shortest walltime first.
	requests []request
	priority int
	// arrival numbers the jobs in order of submission.
	arrival int
	// reservedFor is the start that an advance reservation asked for.
	reservedFor moment
	// firstDue is the start that EASY first kept for it, or never.
	firstDue moment
	// overdue says that it runs past its first walltime.
	overdue bool
	// row is its row under gang scheduling, and hasTurn whether it should run now.
	row     int
	hasTurn bool
	job     Job
}

type status int8

const (
	queued   status = iota
	promised        // queued, with a place in the Gantt
	stranded        // too large for the nodes that are present
	reserved        // an advance reservation that has not begun
	seated          // in a row that has not had its turn
	running
	stopped
)

func (e *entry) inQueue() bool { return e.status == queued || e.status == promised }

// needsAllOf reports whether a job has one shape, which is that of another job for no less time.
func (e *entry) needsAllOf(other *entry) bool {
	if len(e.requests) > 1 || len(other.requests) > 1 {
		return false
	}
	mine, theirs := &e.requests[0], &other.requests[0]
	cut := mine.Shape
	cut.Walltime = min(cut.Walltime, theirs.Walltime)
	return cut == theirs.Shape && mine.threshold == theirs.threshold && slices.Equal(mine.labels, theirs.labels)
}

// request is one shape of a job, with what its nodes must be like.
type request struct {
	Shape
	labels []string
	// threshold is the slowdown that it accepts, and tolerance the slowdown that
	// other jobs may bring it to. Zero is any.
	threshold, tolerance units.Slowdown
	// salt sets it apart from other jobs, for the Random selector.
	salt uint64
}

// placement is a job's rectangle in the Gantt.
type placement struct {
	request    *request
	start, end moment
	// shares is nil until the job starts, if the Gantt only counts cores.
	shares shares
}

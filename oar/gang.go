package oar

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// matrix shares a cluster in time. Each row is the whole cluster's cores, and
// the rows take turns. Memory and disk are not multiplied: a stopped job keeps
// its own, though it uses no bandwidth.
type matrix struct {
	*state
	quantum time.Duration
	rows    [][]*entry
	// current is the row whose turn it is, until turnEnd.
	current int
	turnEnd moment
	// contended says that some seated job is not running.
	contended bool
	scratch   usage
}

func newMatrix(s *state, rows int, quantum time.Duration) *matrix {
	return &matrix{state: s, quantum: quantum, rows: make([][]*entry, rows), turnEnd: distantPast}
}

func (x *matrix) submit(e *entry) error {
	if e.job.BestEffort {
		return fmt.Errorf("job %q: gang scheduling takes no best-effort jobs, since every job gets its turn", e.job.ID)
	}
	x.enqueue(e)
	return nil
}

// adopt overfills the current row if none has room.
func (x *matrix) adopt(e *entry) {
	e.row = x.current
	for step := range x.rows {
		if row := x.rowAfter(step); x.admits(x.roomIn(row), e.request, e.shares...) {
			e.row = row
			break
		}
	}
	x.rows[e.row] = append(x.rows[e.row], e)
}

func (x *matrix) remove(e *entry) {
	if e.status == queued || e.status == stranded {
		x.dequeue(e)
	} else {
		x.rows[e.row] = without(x.rows[e.row], e)
	}
}

// advance has nothing to do, since the matrix holds no future.
func (x *matrix) advance() {}

func (x *matrix) schedule() {
	if len(x.rows[x.current]) == 0 {
		x.nextTurn()
	} else if x.turnEnd == distantPast {
		x.turnEnd = x.now.plus(x.quantum)
	}
	seats := 0
	for seats < len(x.queue) && x.seat(x.queue[seats]) {
		seats++
	}
	x.queue = prune(x.queue, seats)
	x.assignTurn()
	if x.contended && x.now >= x.turnEnd {
		x.nextTurn()
		x.assignTurn()
	}
	x.switchJobs()
}

func (x *matrix) wake() moment {
	if x.contended {
		return x.turnEnd
	}
	return never
}

// seat puts a job in the row with room whose turn comes first. It opens an
// empty row only if it must, since each row slows all the others.
func (x *matrix) seat(e *entry) bool {
	for _, empty := range []bool{false, true} {
		for step := range x.rows {
			row := x.rowAfter(step)
			if (len(x.rows[row]) == 0) != empty {
				continue
			}
			e.request, e.shares = x.chooseShortest(e, x.roomIn(row))
			if e.shares != nil {
				e.status, e.row, x.rows[row] = seated, row, append(x.rows[row], e)
				return true
			}
		}
	}
	return false
}

// roomIn gives what is free in a row. The result lasts until the next call.
func (x *matrix) roomIn(row int) *usage {
	room := &x.scratch
	room.reset(x.present)
	for other, jobs := range x.rows {
		for _, e := range jobs {
			for _, s := range e.shares {
				if other != row {
					s = share{node: s.node, Resources: units.Resources{Memory: s.Memory, Disk: s.Disk, GPUs: s.GPUs}}
				}
				room.take(s)
			}
		}
	}
	return room
}

func (x *matrix) rowAfter(steps int) int { return (x.current + steps) % len(x.rows) }

func (x *matrix) nextTurn() {
	x.turnEnd = x.now.plus(x.quantum)
	for step := 1; step < len(x.rows); step++ {
		if row := x.rowAfter(step); len(x.rows[row]) > 0 {
			x.current = row
			return
		}
	}
}

// assignTurn decides who runs: the current row, and then every job of the next
// rows that fits the cores and the bandwidth left on its nodes.
func (x *matrix) assignTurn() {
	room := &x.scratch
	room.reset(x.present)
	x.contended = false
	for step := range x.rows {
		for _, e := range x.rows[x.rowAfter(step)] {
			e.hasTurn = step == 0 || x.admits(room, e.request, e.shares...)
			if e.hasTurn {
				room.take(e.shares...)
			} else {
				x.contended = true
			}
		}
	}
}

// switchJobs stops jobs before it continues others, so that no core runs two.
func (x *matrix) switchJobs() {
	for _, jobs := range x.rows {
		for _, e := range jobs {
			if e.status == running && !e.hasTurn {
				e.status = stopped
				x.signal(e, Stop)
			}
		}
	}
	for _, jobs := range x.rows {
		for _, e := range jobs {
			if e.hasTurn && e.status == stopped {
				e.status = running
				x.signal(e, Continue)
			} else if e.hasTurn && e.status == seated {
				x.launch(e)
			}
		}
	}
}

func (x *matrix) nodesChanged() {
	for _, e := range slices.Concat(x.rows...) {
		if !x.lost(e.shares) {
			continue
		}
		x.remove(e)
		if e.status == seated {
			e.status = queued
			x.enqueue(e)
		} else {
			x.signal(e, Preempt)
		}
	}
}

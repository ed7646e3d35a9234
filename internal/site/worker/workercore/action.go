package workercore

import (
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Action is something for the shell to do.
type Action interface{ action() }

type (
	// Prepare does, once, what all the lease's tasks need done. It may take long.
	Prepare struct{}
	// ReadFeed looks for news from the agent.
	ReadFeed struct{}
	// Write appends to the journal. It comes before the other actions of its
	// step, so a task is on record before it starts.
	Write struct{ Entries []record.Entry }
	// Start runs a task in a free slot. Slots count from 0.
	Start struct {
		Slot int
		Task wire.Task
	}
	// Save asks a slot's task to save its work and end, within some time.
	Save struct {
		Slot    int
		Urgency Urgency
		Grace   time.Duration
	}
	// Terminate sends TERM to the processes of a slot's task.
	Terminate struct{ Slot int }
	// Kill sends KILL to them.
	Kill struct{ Slot int }
	// Abandon kills every task, and gives up copying their inputs and outputs.
	Abandon struct{}
	// Leave is the last action: the worker syncs its journal and exits.
	Leave struct{ End wire.End }
)

func (Prepare) action()   {}
func (ReadFeed) action()  {}
func (Write) action()     {}
func (Start) action()     {}
func (Save) action()      {}
func (Terminate) action() {}
func (Kill) action()      {}
func (Abandon) action()   {}
func (Leave) action()     {}

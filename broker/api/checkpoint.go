package api

import (
	"cmp"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Checkpoint says how a task saves its work, so that a later attempt can go on from there.
type Checkpoint struct {
	// Files are patterns, like those of Outputs, for the files and folders that hold the task's state.
	Files []string `json:"files"`
	// Signal asks the task to save and exit. Empty is TERM.
	Signal Signal `json:"signal,omitempty"`
	// Grace is the time that the task has for that, and its worker for copying the files. Zero is DefaultGrace.
	Grace units.Seconds `json:"grace_s,omitempty"`
	// Every is the time between saves that only guard against failures. Zero leaves it to the worker.
	Every units.Seconds `json:"every_s,omitempty"`
}

// DefaultGrace is the Grace of a Checkpoint that states none.
const DefaultGrace = 30 * time.Second

// Notice is how long before it must leave a task is signalled. It is zero for nil, a task with no checkpoint.
func (c *Checkpoint) Notice() time.Duration {
	if c == nil {
		return 0
	}
	return cmp.Or(c.Grace.Duration(), DefaultGrace)
}

// NoticeWithin is the Notice in a lease of some length, of which it takes at most half.
func (c *Checkpoint) NoticeWithin(length time.Duration) time.Duration {
	return min(c.Notice(), length/2)
}

// Signal is the name of a signal without its SIG, since the numbers differ between systems.
type Signal string

// CheckpointSignals lists the signals that a Checkpoint may name.
func CheckpointSignals() []Signal {
	return []Signal{"TERM", "INT", "HUP", "QUIT", "USR1", "USR2", "ALRM", "XCPU"}
}

// SavedWork describes the checkpoint from which a task would go on.
type SavedWork struct {
	// Runtime is that of the attempts whose work it holds.
	Runtime units.Seconds `json:"runtime_s"`
	Size    units.Bytes   `json:"size"`
}

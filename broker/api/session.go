package api

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// SessionTimeout is how long a session lasts with no word from its other end.
const SessionTimeout = 30 * time.Second

// SessionRequest asks for a live connection to a running task. One of its fields is set.
type SessionRequest struct {
	Output *OutputRequest `json:"output,omitempty"`
	Shell  *ShellRequest  `json:"shell,omitempty"`
}

// Offsets counts the bytes at the start of each stream.
type Offsets struct {
	Stdout units.Bytes `json:"stdout,omitempty"`
	Stderr units.Bytes `json:"stderr,omitempty"`
}

// OutputRequest asks for what the task has printed.
type OutputRequest struct {
	// After is what to leave out. If OfEarlier is set, it counts what an earlier attempt printed,
	// and only as much is left out as a checkpoint has carried over from that.
	After     Offsets `json:"after,omitzero"`
	OfEarlier bool    `json:"of_earlier,omitempty"`
	// Follow goes on until the attempt ends.
	Follow bool `json:"follow,omitempty"`
	// Last, if set, asks only for the end of each stream: whatever lies further back than this is skipped, also when the reader falls behind.
	Last units.Bytes `json:"last,omitempty"`
}

// ShellRequest asks for a process in the task's folder, with the task's environment.
type ShellRequest struct {
	// Command is a program and its arguments. Empty is the site's bash.
	Command []string `json:"command,omitempty"`
	// Terminal, if set, gives it a pseudo-terminal in place of pipes. All that it prints then comes as stdout.
	Terminal *Terminal `json:"terminal,omitempty"`
}

// Terminal describes the user's terminal.
type Terminal struct {
	// Type is the value of TERM.
	Type string     `json:"type,omitempty"`
	Size WindowSize `json:"size"`
}

// WindowSize is the size of a terminal, in characters.
type WindowSize struct {
	Rows    uint16 `json:"rows"`
	Columns uint16 `json:"columns"`
}

// Session is a live connection to one attempt at a task.
type Session struct {
	ID string `json:"id"`
	// Attempt counts from 1. Two copies of a task that run at once differ only in their Lease.
	Attempt int    `json:"attempt"`
	Lease   string `json:"lease"`
	Site    string `json:"site"`
	Cluster string `json:"cluster"`
}

// SessionMessage is the state of one end of a session. Only the latest counts, so any may be lost or repeated.
type SessionMessage struct {
	// Version grows with each message of an end, from 1. Zero is no message.
	Version int64 `json:"version"`
	// Received counts the frames that this end has taken from the other.
	Received int64 `json:"received,omitempty"`
	// Frames has all that this end has sent and the other is not known to have taken. After counts those before them.
	After  int64   `json:"after,omitempty"`
	Frames []Frame `json:"frames,omitempty"`
}

// Stream names a standard stream of a process.
type Stream string

const (
	Stdin  Stream = "stdin"
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Frame is a piece of a stream, or one of the notices that its other fields hold.
type Frame struct {
	Stream Stream `json:"stream,omitempty"`
	Data   []byte `json:"data,omitempty"`
	// Skipped counts bytes before Data that are no longer kept, as the middle of a very long stderr is not.
	Skipped units.Bytes `json:"skipped,omitempty"`
	// Start comes before any output of a task, and says how much is left out.
	Start *Offsets `json:"start,omitempty"`
	// EOF closes stdin.
	EOF    bool        `json:"eof,omitempty"`
	Resize *WindowSize `json:"resize,omitempty"`
	End    *SessionEnd `json:"end,omitempty"`
}

// SessionEnd is the last frame from a task.
type SessionEnd struct {
	// ExitCode is that of a shell or its command. A signal gives 128 + its number.
	ExitCode int `json:"exit_code,omitempty"`
	// Failure says in plain words why the session did not run to its own end.
	Failure string `json:"failure,omitempty"`
}

// InteractiveStatus is the price of an interactive application, and the time that it has.
// Its fields are zero while it has no open lease.
type InteractiveStatus struct {
	Site    string `json:"site,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// CostPerHour is for all of the lease.
	CostPerHour units.Credits `json:"cost_per_hour"`
	// Used is how long the lease has run, and Left how much longer it may.
	Used units.Seconds `json:"used_s"`
	Left units.Seconds `json:"left_s"`
	// EndsByMoney says that the money ends before the walltime does.
	EndsByMoney bool `json:"ends_by_money,omitempty"`
}

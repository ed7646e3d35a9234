package agentcore

import (
	"errors"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// ErrSpool marks the failure of a [Fetch] that is the spool's fault, not the link's.
var ErrSpool = errors.New("the site's cache cannot be written")

// Event is the outcome of an [Action].
type Event interface{ event() }

type (
	// Done is the success of an action that has nothing more to tell.
	Done struct{ Action Action }
	// Failed is the failure of any action.
	Failed struct {
		Action Action
		Err    error
	}
	// JournalRead is the next part of a worker's journal.
	JournalRead struct {
		Tag     wire.Tag
		Journal record.Journal
		// Output is the tail of what the lease's job has printed, if it was asked for.
		Output string
	}
	// Revoked says who has the claim: the agent if it Won, or else a worker.
	Revoked struct {
		Tag wire.Tag
		Won bool
		// Output is the tail of what the lease's job has printed.
		Output string
	}
	// Described is what the local manager has.
	Described struct{ Capacities []agent.Capacity }
	// ArraySubmitted says that the driver tried so many of the Jobs, with this outcome.
	ArraySubmitted struct {
		Jobs  []Job
		Tried int
		Err   error
	}
	// Listed is what the local manager knows of the jobs that were asked about.
	Listed struct{ Jobs []agent.JobStatus }
	// Inspected is what the agent has found for a question of the broker.
	Inspected struct{ Answer wire.Answer }
	// Answered is an answer of the broker. It may also come unasked: late, or twice.
	Answered struct{ Orders wire.Orders }
	// Heard is the broker's latest news.
	Heard struct{ News int64 }
	// Rung comes unasked, when a worker has written more than a heartbeat.
	Rung struct{}
)

func (Done) event()           {}
func (Failed) event()         {}
func (JournalRead) event()    {}
func (Revoked) event()        {}
func (Described) event()      {}
func (ArraySubmitted) event() {}
func (Listed) event()         {}
func (Inspected) event()      {}
func (Heard) event()          {}
func (Rung) event()           {}
func (Answered) event()       {}

// Found is a lease that an earlier agent left in the spool.
type Found struct {
	Tag       wire.Tag
	Contract  record.Contract
	Fed       record.Fed
	Attempted bool
	Revoked   bool
	End       *wire.End
	// Err says why the lease cannot be read, in which case only Tag is set.
	Err error
}

package agentcore

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Action is something for the shell to do. It comes back as [Failed], or else
// as [Done] unless its comment names another event.
type Action interface{ action() }

// Actions on a lease's folder in the spool. A lease has one under way at most.
type (
	// Create puts a new lease in the spool.
	Create struct {
		Tag      wire.Tag
		Contract record.Contract
	}
	// MarkAttempted notes that the lease may have a job from now on.
	MarkAttempted struct{ Tag wire.Tag }
	// Feed appends to what the worker is told.
	Feed struct {
		Tag  wire.Tag
		Feed record.Feed
	}
	// ReadJournal reads on, by at most Limit events. It comes back as [JournalRead].
	ReadJournal struct {
		Tag   wire.Tag
		Limit int
		// Last says that the worker is gone, and asks for its job's output too.
		Last bool
	}
	// Revoke tries to take the claim. It comes back as [Revoked].
	Revoke struct{ Tag wire.Tag }
	// SetEnd records the end of a lease whose worker recorded no end.
	SetEnd struct {
		Tag wire.Tag
		End wire.End
	}
	// Remove takes the lease out of the spool, if it is there, and breaks off its transfers.
	Remove struct{ Tag wire.Tag }
)

// Probe tries whether the spool can be written again.
type Probe struct{}

// Inspect looks on the agent's host for what a question asks about. It always comes back as [Inspected].
type Inspect struct{ Question wire.Question }

// Calls to the local manager's driver. One is under way at most.
type (
	// Describe comes back as [Described].
	Describe struct{}
	// Submit queues the job that runs a lease's worker.
	Submit struct{ Job Job }
	// SubmitArray queues the first few of some jobs that are alike. It comes back as [ArraySubmitted].
	SubmitArray struct{ Jobs []Job }
	// List comes back as [Listed].
	List struct{ Jobs []Job }
	// Cancel ends a job.
	Cancel struct{ Job agent.JobStatus }
)

// Job is what a lease asks of the local manager. Its fields mean what those of [agent.Job] do.
type Job struct {
	Tag       wire.Tag
	Cluster   string
	Resources units.Resources
	Nodes     int
	IdleCores int
	Threshold units.Slowdown
	Exclusive bool
	Walltime  time.Duration
	Class     market.Class
	Start     time.Time
	Notice    time.Duration
}

// Calls to the broker.
type (
	// Exchange sends a report. It comes back as [Answered], and fails if the
	// answer is lost. One is under way at most.
	Exchange struct{ Report wire.Report }
	// AwaitNews waits a while for news other than After. It comes back as [Heard].
	AwaitNews struct{ After int64 }
	// Fetch downloads those inputs that are not in the site's cache. Fetches
	// that are under way together have no input in common.
	Fetch struct {
		Tag       wire.Tag
		Checksums []string
		// Image is the lease's. If its [wire.AddressKey] is among the checksums, it comes from its registry.
		Image api.Container
	}
	// Upload sends an output from the lease's folder.
	Upload struct {
		Tag      wire.Tag
		Checksum string
		// Cache keeps the file in the site's cache too, as a later lease there is likely to need it.
		Cache bool
	}
)

func (Create) action()        {}
func (MarkAttempted) action() {}
func (Feed) action()          {}
func (ReadJournal) action()   {}
func (Revoke) action()        {}
func (SetEnd) action()        {}
func (Remove) action()        {}
func (Inspect) action()       {}
func (Probe) action()         {}
func (Describe) action()      {}
func (Submit) action()        {}
func (SubmitArray) action()   {}
func (List) action()          {}
func (Cancel) action()        {}
func (Exchange) action()      {}
func (AwaitNews) action()     {}
func (Fetch) action()         {}
func (Upload) action()        {}

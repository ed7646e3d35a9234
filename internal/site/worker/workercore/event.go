package workercore

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// Event is the outcome of an [Action], or news from outside.
type Event interface{ event() }

type (
	// Prepared answers [Prepare]: tasks may start.
	Prepared struct{ Hosts []wire.Host }
	// FeedRead answers [ReadFeed] with what is new, which may be nothing.
	// It may also come unasked.
	FeedRead struct{ Feed record.Feed }
	// Ended answers [Start]: the attempt is over, and no process of it is left.
	Ended struct {
		Slot     int
		ExitCode int
		// Failure says in plain words why it failed. It is empty for a success.
		Failure string
		Files   []api.File
		Result  api.Result
		// Memory is the most that it was seen to use of this node. Zero is unknown.
		Memory units.Bytes
		// MemoryBound and CPU are as in [wire.Event].
		MemoryBound units.Bytes
		CPU         time.Duration
		// EnoughMemory is set if it failed for lack of memory. It is the request to try next.
		EnoughMemory units.Bytes
		// Checkpoint is set if it answered a [Save] with new work, which took SaveTime from the signal on.
		// Otherwise Unsaved says why not, in plain words.
		Checkpoint wire.Checkpoint
		SaveTime   time.Duration
		Unsaved    string
		// Halted says that a [Save], a [Terminate], a [Kill] or an [Abandon] reached the
		// attempt before it was complete.
		Halted bool
		// Err is the worker's own failure to run the task or to keep its files.
		Err error
		// DiskFull says that Err is a lack of room on the site's disk.
		DiskFull bool
	}
	// Dismissed is a signal to leave that did not come through the feed.
	Dismissed struct{ Reason string }
	// Failed is the failure of any action but [Start].
	Failed struct{ Err error }
	// Vanished says that the lease's folder is gone.
	Vanished struct{}
	// Rung says that the feed has changed. After the first, the worker counts on hearing of each change.
	Rung struct{}
)

func (Prepared) event()  {}
func (FeedRead) event()  {}
func (Ended) event()     {}
func (Dismissed) event() {}
func (Failed) event()    {}
func (Rung) event()      {}
func (Vanished) event()  {}

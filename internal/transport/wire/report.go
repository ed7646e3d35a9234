package wire

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// MaxEvents is the most events of one lease in one report.
const MaxEvents = 4096

// Stamp puts an agent's reports in order.
type Stamp struct {
	// Incarnation is new each time that the agent starts.
	Incarnation string `json:"life"`
	Sequence    int64  `json:"sequence"`
}

// Report is what a site has.
type Report struct {
	Stamp Stamp `json:"stamp"`
	// Home is the host and the spool of the agent. It tells a restart from a second agent of the site.
	Home string `json:"home,omitempty"`
	// Catalogue comes with the first report, when it changes, and well before
	// its offers expire; and again until a report that carried it is answered.
	Catalogue *Catalogue `json:"catalogue,omitempty"`
	// Problem says why the site cannot take leases now, such as a full disk.
	Problem string `json:"problem,omitempty"`
	// Answers has those that are ready, to the Questions of the latest orders.
	Answers []Answer `json:"answers,omitempty"`
	// Leases lists every lease in the spool, ended or not.
	Leases []LeaseReport `json:"leases,omitempty"`
}

// ServesOneAccount tells other accounts why a site does not admit them, from its [Catalogue.CannotConfine].
func ServesOneAccount(lack string) string {
	return "it serves one account only, as it cannot confine tasks: " + lack
}

// Catalogue is what a site sells.
type Catalogue struct {
	Manager string `json:"manager"`
	// Allow lists the accounts that it sells to. "*" stands for all.
	Allow []string `json:"allow,omitempty"`
	// Owner is the account that its revenue goes to.
	Owner string `json:"owner,omitempty"`
	// Allocation caps what the broker spends there. Nil is no cap.
	Allocation *units.Credits `json:"allocation,omitempty"`
	// Data names the data sets that it holds.
	Data []string `json:"data,omitempty"`
	// Detached says that its agent lives only as long as its link to the broker, which may be a laptop.
	Detached bool `json:"detached,omitempty"`
	// NoShells says that it opens no shell in a task, and sells no interactive lease.
	NoShells bool `json:"no_shells,omitempty"`
	// CannotConfine says why it cannot confine tasks. Allow then has one account at most.
	CannotConfine string `json:"cannot_confine,omitempty"`
	// Bandwidth is what inputs reach it at. Zero is not stated.
	Bandwidth units.Bandwidth `json:"bandwidth,omitempty"`
	// MaxCores caps the cores of all the site's leases together. Zero is no cap.
	MaxCores int `json:"max_cores,omitempty"`
	// MaxJobs caps the site's leases, running or waiting. Zero is no cap.
	MaxJobs int `json:"max_jobs,omitempty"`
	// MaxQueued caps the leases that wait in the site's queue. Zero is no cap.
	MaxQueued int            `json:"max_queued,omitempty"`
	Offers    []market.Offer `json:"offers"`
	// Refresh is set by a site that seldom asks its manager for the load, unless the broker wants that. It is the
	// least time between two such questions, and Age is the time since the latest.
	Refresh time.Duration `json:"refresh,omitempty"`
	Age     time.Duration `json:"age,omitempty"`
}

// LeaseReport is the state of one lease at its site.
type LeaseReport struct {
	Tag Tag `json:"tag"`
	// Job is the local manager's name for it, once known.
	Job string `json:"job,omitempty"`
	// Nodes names where it runs, once known, as the offer names them.
	Nodes []string `json:"nodes,omitempty"`
	// Waits says in plain words why it has not started, or why its end is not yet certain.
	Waits string `json:"waits,omitempty"`
	// Reserved says that the local manager has granted its reservation.
	Reserved bool `json:"reserved,omitempty"`
	// Hosts lists its machines as its worker sees them: of a reserved lease once that is ready, and of any other from its first event.
	Hosts []Host `json:"hosts,omitempty"`
	// Started says that a worker has claimed it.
	Started bool `json:"started,omitempty"`
	// Suspended says that its tasks and its clock stand still while other jobs have their turn.
	Suspended bool `json:"suspended,omitempty"`
	// Elapsed is the worker's clock at its latest record.
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// Record is nil until the local manager has billed it, and for a manager that keeps no accounts.
	Record *Record `json:"record,omitempty"`
	// Fed is the highest ticket that is in the spool.
	Fed Ticket `json:"fed,omitempty"`
	// Withheld confirms a recall: no task up to this ticket will start, because the recall reached the spool before a worker started.
	Withheld Ticket `json:"withheld,omitempty"`
	// After is how many of the worker's events come before Events, and are left out. It is never
	// above the latest Order.Stored, and is zero again after the agent restarts.
	After  int     `json:"after,omitempty"`
	Events []Event `json:"events,omitempty"`
	// End is set only when Events reaches the worker's last event, and no
	// process or job of the lease is left or can still start work.
	End *End `json:"end,omitempty"`
}

// Event is something that happened to a task in a lease. A ticket has either
// EventStarted, any number of EventSaved and then one outcome, or else EventRecalled or EventNoTime.
// Whatever is still open when the lease ends goes back to the queue.
type Event struct {
	Kind   EventKind `json:"k"`
	Ticket Ticket    `json:"t"`
	// At is the worker's clock: the time since it claimed the lease, less any that it was suspended.
	At time.Duration `json:"at"`
	// ExitCode is 128 + the number of a fatal signal, 127 for a program that
	// is not found, and 126 for one that cannot be run.
	ExitCode int `json:"x,omitempty"`
	// Reason says in plain words why an attempt failed.
	Reason string `json:"r,omitempty"`
	// DiskFull says that the attempt was interrupted as it found no room on the site's disk.
	DiskFull bool `json:"df,omitempty"`
	// Memory is the most that the attempt was seen to use of one node. Zero is unknown.
	Memory units.Bytes `json:"m,omitempty"`
	// MemoryBound is set in place of Memory for an attempt that was too small to measure. It used no more.
	MemoryBound units.Bytes `json:"mb,omitempty"`
	// EnoughMemory is set if it failed for lack of memory. It is the request to try next.
	EnoughMemory units.Bytes `json:"me,omitempty"`
	// CPU is the processor time of all its processes on that node.
	CPU time.Duration `json:"cpu,omitempty"`
	// Files holds stdout, stderr and the outputs. The agent sends those with a
	// checksum to the broker before it reports the event.
	Files  []api.File `json:"f,omitempty"`
	Result api.Result `json:"o,omitempty"`
	// Checkpoint, if set, holds the attempt's work. The agent sends it as it does Files, and leaves it out if that fails.
	Checkpoint Checkpoint `json:"ck,omitzero"`
}

// EventKind says what happened to a task.
type EventKind string

const (
	EventStarted   EventKind = "started"
	EventSucceeded EventKind = "succeeded"
	// EventFailed is the task's own fault: its exit code, or a missing output.
	EventFailed EventKind = "failed"
	// EventTimedOut is a task that passed its own walltime. It counts as a failure.
	EventTimedOut EventKind = "timed_out"
	// EventCut is a task that was running when the lease's paid time ended.
	EventCut EventKind = "cut"
	// EventInterrupted is a task that was running when the worker was told to
	// stop, or could not go on. It is no fault of the task.
	EventInterrupted EventKind = "interrupted"
	// EventSaved is an attempt that ended with a checkpoint, from which the next has started at once under the same ticket.
	EventSaved EventKind = "saved"
	// EventStalled is a task that ended when it was asked to save its work, and saved nothing new.
	EventStalled EventKind = "stalled"
	// EventCancelled is a task that was running when the order came to cancel it.
	EventCancelled EventKind = "cancelled"
	// EventRecalled is a task given back, unstarted, on the broker's request.
	EventRecalled EventKind = "recalled"
	// EventNoTime is a task given back, unstarted, for lack of paid time.
	EventNoTime EventKind = "no_time"
)

// End is how a lease ended.
type End struct {
	Cause  Cause  `json:"cause"`
	Detail string `json:"detail,omitempty"`
	// Lasting says, of EndRefused, that the local manager would not run another lease like it either.
	Lasting bool `json:"lasting,omitempty"`
}

// Error makes an End an error, so that a function that fails can say how the lease must end.
func (e *End) Error() string { return e.Detail }

// Cause is the kind of a lease's end.
type Cause string

const (
	// EndStopped is an end on the broker's order, started or not.
	EndStopped Cause = "stopped"
	// EndIdle is a worker that left because no work came.
	EndIdle Cause = "idle"
	// EndPaidTime is a lease that used all its paid time.
	EndPaidTime Cause = "paid_time"
	// EndExpired is a lease that had not started by its start_by.
	EndExpired Cause = "expired"
	// EndHeartbeatTimeout is a worker that left because the broker was silent for the heartbeat timeout.
	EndHeartbeatTimeout Cause = "adrift"
	// EndRefused is a lease that the site would not or could not start.
	EndRefused Cause = "refused"
	// EndSetupFailed is a lease in which the application's own setup failed.
	EndSetupFailed Cause = "setup_failed"
	// EndNoData is a lease whose node lacks a data set that the site lists. It is refunded.
	EndNoData Cause = "no_data"
	// EndNoWorkdir is a lease whose node does not see its Workdir. It is refunded.
	EndNoWorkdir Cause = "no_workdir"
	// EndNoContainer is a lease whose node lacks Apptainer, or cannot run the image. It is refunded.
	EndNoContainer Cause = "no_container"
	// EndInputChanged is a lease that found a shared input changed, as by one of its tasks.
	EndInputChanged Cause = "spoilt"
	// EndDied is a worker that was killed, or vanished without recording its end.
	EndDied Cause = "died"
	// EndSiteFault is a lost node, a preemption, or a spool that cannot be
	// written. The attempts that it destroyed are refunded.
	EndSiteFault Cause = "site_fault"
)

package agent

import (
	"context"
	"errors"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// Driver lets an agent use a local manager. It sees and touches only the
// jobs that were submitted through it, before or after a restart of the agent.
// Its methods may be slow, but return when ctx ends. They are called from one
// goroutine at a time.
type Driver interface {
	// Describe tells what each cluster has and what others are using of it.
	Describe(ctx context.Context) ([]Capacity, error)
	// Submit queues a job. An error means that it is unknown whether the job
	// was queued, unless the error wraps ErrRefused.
	Submit(ctx context.Context, job Job) error
	// List gives the state of these jobs, in one call to the manager. A job that
	// the manager does not know, or no longer knows, is left out, and one that
	// was queued twice is listed twice. An error means that no job's state is
	// known. The agent calls List regularly, with all its jobs that may still exist.
	//
	// The jobs are as Submit got them, except that a job whose lease is
	// missing from the spool has only its Tag.
	List(ctx context.Context, jobs []Job) ([]JobStatus, error)
	// Cancel ends a job, as List described it. Cancelling a job that has ended is no error.
	Cancel(ctx context.Context, job JobStatus) error
}

// ArrayDriver is a Driver that can queue many jobs in one call to its manager, as a job array.
// Each is still a job of its own to List and Cancel.
type ArrayDriver interface {
	Driver
	// SubmitArray gets jobs that differ only in Tag, Command, Folder and Output. It submits as many from the
	// start of the list as one array can hold, at least one, and gives their number. The error is about
	// all of those, and means what Submit's does. The agent offers the rest again.
	SubmitArray(ctx context.Context, jobs []Job) (tried int, err error)
}

// ErrRefused marks a submission that the manager has certainly not queued.
// The broker then buys no more such leases there, unless the error wraps ErrTemporary or ErrOutdated too.
var ErrRefused = errors.New("the local manager refused the job")

// ErrTemporary marks a failed submission whose cause passes by itself, such as a full limit on the
// number of jobs, or a server that is down. The lease waits, and is submitted again ever less often.
var ErrTemporary = errors.New("the local manager takes no jobs for now")

// ErrOutdated marks a refusal of a job that the cluster's next description would not have sold. The agent
// ends the lease, and describes the clusters again.
var ErrOutdated = errors.New("the cluster's offer has changed")

// Capacity is one cluster as its manager sees it.
type Capacity struct {
	// Cluster names one of the site's clusters or, if its nodes are unlike, one kind of them, as sites.Site.Cluster describes.
	Cluster  string
	NodeSize units.Resources
	// GPUType is that of all its GPUs. Empty leaves it to the site's file.
	GPUType market.GPUType
	// KeptForGPUs says that the site has other nodes for tasks that need no GPU.
	KeptForGPUs bool
	// CoreMemory is the most memory that a job may have for each of its cores. Zero is no limit.
	CoreMemory units.Bytes
	// Nodes lists the nodes that are up, with the use that others make of them.
	Nodes []market.Node
	// StartDelay is the usual time from a submission on free nodes to its start.
	StartDelay time.Duration
	// MaxWalltime is the queue's limit. Zero is none.
	MaxWalltime time.Duration
	// MaxNodes is the queue's limit on one job. Zero is none.
	MaxNodes int
	// MaxJobs is the most jobs that the queue takes of us at a time, running or waiting. Zero is no limit.
	MaxJobs int
	// WholeNodes, CoreStep, Weights and Overhead say what a job gets and is billed for, as they do in [market.Offer].
	// Weights count only where the site's file gives no price.
	WholeNodes bool
	CoreStep   int
	Weights    *market.Weights
	Overhead   time.Duration
	// CoresOnly says that the manager knows nothing of memory bandwidth, as [market.Offer.CoresOnly] does.
	CoresOnly bool
	// TiedGPUs says that each GPU comes with an equal part of its node's cores.
	TiedGPUs bool
	// Classes lists the service classes that the manager enforces. Reserves says that it takes advance reservations.
	Classes  []market.Class
	Reserves bool
}

// HostsVariable tells a job's command the host of each of its nodes, with spaces between.
const HostsVariable = "GRIDBROKER_HOSTS"

// GPUsVariable tells a job's command its GPUs on the first node, with commas between.
const GPUsVariable = "CUDA_VISIBLE_DEVICES"

// Job is the local job of one lease.
type Job struct {
	// Tag is unique, and made of lower-case letters, digits and hyphens.
	Tag     string
	Cluster string
	// Resources is what the job needs on each node. Zero Nodes means one.
	Resources units.Resources
	Nodes     int
	// IdleCores is how many of those cores stay unused, so that other jobs cannot take the job's memory bandwidth.
	IdleCores int
	// Threshold is the most that a shortage of memory bandwidth may slow it. Zero is no limit.
	Threshold units.Slowdown
	// Exclusive asks for whole nodes.
	Exclusive bool
	Walltime  time.Duration
	Class     market.Class
	// Notice, if set, is how long the job's tasks need to save their work. Where the manager
	// can, it should send TERM to the Command alone that long before it preempts the job.
	Notice time.Duration
	// Start, if set, asks for an advance reservation. If that cannot be granted, the job is refused or ends.
	Start time.Time
	// Command is the worker's program and arguments. It starts once, on the first node, with
	// HostsVariable set. It must not inherit the agent's environment.
	Command []string
	// Folder is the job's working folder. It exists for as long as the lease does.
	Folder string
	// Output is the file, in Folder, to which the job's stdout and stderr are appended.
	Output string
}

// JobStatus is what the manager knows of a job.
type JobStatus struct {
	Tag string
	// ID is the manager's name for the job.
	ID    string
	State JobState
	Nodes []string
	// Reserved says that a queued job has been granted its reservation.
	Reserved bool
	// Suspended says that a running job is stopped while others have their turn.
	Suspended bool
	// Reason says in plain words why the job waits, or how it ended.
	Reason string
	// Usage is nil for a job that has not started, and if the manager does not tell.
	Usage *Usage
}

// Usage is what the manager's own accounts say of a job. Its lease is charged by that.
type Usage struct {
	// Elapsed is the time that is billed so far. It leaves out any suspension.
	Elapsed time.Duration
	// Cores counts those that the job got on all its nodes, and Units its billing units. Zero is not known.
	Cores int
	Units float64
}

// JobState is where a job stands.
type JobState string

const (
	// JobQueued is a job that certainly has no process. A job that is being launched counts as running.
	JobQueued  JobState = "queued"
	JobRunning JobState = "running"
	// JobEnded is a job of which no process is left.
	JobEnded JobState = "ended"
	// JobLost is a job that ended by the site's own fault: a lost node, a preemption.
	JobLost JobState = "lost"
	// JobUnknown is a state that the driver does not know. The job may still run.
	JobUnknown JobState = "unknown"
)

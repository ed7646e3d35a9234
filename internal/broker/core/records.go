package core

import (
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// The types in this file are stored, some as JSON. What was stored must open in
// every later version: add fields, and never rename one or change its meaning.

// ApplicationID numbers applications from 1.
type ApplicationID int64

func (id ApplicationID) String() string { return strconv.FormatInt(int64(id), 10) }

// GridID names a grid that a user brought along. SharedGrid is the broker's own sites.
type GridID string

const SharedGrid GridID = ""

// SiteID names a site. Two grids may use one name for different sites.
type SiteID struct {
	Grid GridID `json:"grid,omitempty"`
	Name string `json:"name"`
}

// Program identifies what tasks run, so that the runs of one application can predict another's.
type Program string

// Owner is the account used by the state folder's owner and by admins. The broker creates credits for it as it needs them.
const Owner market.Account = api.AdminAccount

// Application is the stored state of an application. Only its stages' sets of tasks can grow with the number of tasks.
type Application struct {
	ID        ApplicationID  `json:"id"`
	Account   market.Account `json:"account"`
	Name      string         `json:"name"`
	Key       string         `json:"key,omitempty"`
	Grid      GridID         `json:"grid,omitempty"`
	Out       string         `json:"out,omitempty"`
	Algorithm ga.Algorithm   `json:"algorithm"`
	// Definition is the checksum of the file that holds what was submitted.
	Definition string `json:"definition"`
	// Original is the checksum of the submitted definition, if a retry has revised it since.
	Original string `json:"original,omitempty"`
	// Requested is what a repeat of its submission is known by, if that is not the checksum of a stored definition:
	// its reused tasks are left out, and a cleaning replaces a definition that has an env.
	Requested string `json:"requested,omitempty"`
	// ReusedLists has the checksums of the files that list its reused results.
	ReusedLists []string `json:"reused_lists,omitempty"`
	// Versions has the definitions whose inputs a retry has replaced.
	Versions []Version  `json:"versions,omitempty"`
	Source   api.Source `json:"source,omitzero"`
	Stages   []Stage    `json:"stages"`
	// AllOutputsByDefault is false if it was submitted when a task with no outputs key brought back no files.
	AllOutputsByDefault bool `json:"all_outputs_by_default,omitempty"`

	// Optimize is empty when the user left it to the default.
	Optimize api.Objective  `json:"optimize,omitempty"`
	Budget   *units.Credits `json:"budget,omitempty"`
	// SiteBudgets is replaced, never changed, as snapshots share it.
	SiteBudgets api.SiteBudgets `json:"site_budgets,omitempty"`
	// CapsWorth is what the work that they pay for would cost on the cheapest cluster. It is zero until it is first planned with them.
	CapsWorth units.Credits `json:"caps_worth,omitempty"`
	Deadline  time.Time     `json:"deadline,omitzero"`
	NotBefore time.Time     `json:"not_before,omitzero"`
	Submitted time.Time     `json:"submitted"`
	// Class is empty when the user left it to the default.
	Class     market.Class  `json:"class,omitempty"`
	Admission api.Admission `json:"admission,omitempty"`
	// SampleBudget is nil when the user left it to the default.
	SampleBudget *api.SampleBudget `json:"sample_budget,omitempty"`
	// Measuring says that only a sample of its tasks is wanted.
	Measuring bool `json:"measuring,omitempty"`
	// Interactive says that it is one task, which lasts as long as its user's shell.
	Interactive bool `json:"interactive,omitempty"`
	// Open says that it gets its tasks one by one, and Closed that it gets no more.
	Open   bool `json:"open,omitempty"`
	Closed bool `json:"closed,omitempty"`
	// Unwatched is the last of the added tasks that run although nobody watches them.
	Unwatched int `json:"unwatched,omitempty"`
	// Doubted says that it would miss a limit at the expected times, and that its sample has yet to decide.
	Doubted bool          `json:"doubted,omitempty"`
	Quoted  *api.Forecast `json:"quoted,omitempty"`

	// Outcome is empty until the application stops buying leases for good.
	Outcome api.State `json:"outcome,omitempty"`
	Ended   time.Time `json:"ended,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
	// Failures has the first few causes among the failed tasks of this round.
	Failures []api.Failure `json:"failures,omitempty"`
	// Cleaned says that its files have been removed, so that it cannot go on.
	Cleaned bool `json:"cleaned,omitempty"`
	// EnvHashes has, once a cleaning has erased its env, each stage's hash of that. Its tasks so keep their identities.
	EnvHashes []string `json:"env_hashes,omitempty"`
	// NeedsGrant says that it is out of budget because its account is empty.
	NeedsGrant bool `json:"needs_grant,omitempty"`
	// NeedsAllocation says that its sites' allocations were what last put it out of budget, or had it refused.
	NeedsAllocation bool `json:"needs_allocation,omitempty"`
	// Advice has the limits that would have let it end, as of when it ran out of budget or was refused after a sample.
	Advice []api.Advice `json:"advice,omitempty"`
	// RestCost is the most that the rest of it should cost, as of when its account ran out of credits.
	RestCost units.Credits `json:"rest_cost,omitempty"`
	// StoppedEarly says that it got its outcome while some of its tasks could still run.
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Round counts the retry commands. Failures of earlier rounds no longer count.
	Round int `json:"round,omitempty"`
	// Retried describes the tasks that the latest retry command runs again.
	Retried *api.Retry `json:"retried,omitempty"`
	// InputsVersion is 1, and one more for each retry that changed the inputs. Read it through inputsVersion.
	InputsVersion int `json:"inputs_version,omitempty"`

	Total      int       `json:"total"`
	Done       int       `json:"done"`
	Failed     int       `json:"failed"`
	LastResult time.Time `json:"last_result,omitzero"`

	Spent units.Credits `json:"spent"`
	// Unshared is the part of Spent that paid for leases with no attempts. All tasks share that cost evenly.
	Unshared units.Credits   `json:"unshared,omitempty"`
	Sites    []api.SiteShare `json:"sites,omitempty"`
	// Spending is replaced, never changed, as copies of the record share it.
	Spending []api.SpendPoint `json:"spending,omitempty"`
}

// Version is a definition, by its checksum, with the number of its version of the inputs.
type Version struct {
	Number     int    `json:"number"`
	Definition string `json:"definition"`
}

// Stage is the stored state of one stage. An application that names none has one, with no name.
type Stage struct {
	Name    string  `json:"name,omitempty"`
	Program Program `json:"program"`
	// Offset counts the tasks of the stages before it.
	Offset int `json:"offset,omitempty"`
	Total  int `json:"total"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
	// Reused counts the tasks, among Done, that did not run. Worked leaves them out.
	Reused int `json:"reused,omitempty"`
	// Overlooked counts the failures from before the last resume. They do not count toward max_failures.
	Overlooked int `json:"overlooked,omitempty"`
	// Estimate is the user's guess at a task's runtime. Worked adds up the runtimes of the done tasks, in seconds at speed 1.
	Estimate time.Duration `json:"estimate,omitempty"`
	Worked   float64       `json:"worked,omitempty"`
	// SpeedVariance says how far the clusters' speeds for its program were from their claims, once that is known.
	SpeedVariance *float64 `json:"speed_variance,omitempty"`
	// LeastRate is the price of its work at speed 1 on the cheapest cluster, when it was first planned.
	LeastRate market.Rate `json:"least_rate,omitempty"`
	Discard   bool        `json:"discard,omitempty"`
	// FolderSites, unless empty, names the only sites that see the workdir which it shares with other stages.
	FolderSites []string `json:"folder_sites,omitempty"`
	// OwnCopies says that its tasks write to their inputs, and so cannot share them.
	OwnCopies bool `json:"own_copies,omitempty"`
	// ResultKeys has the keys of its tasks' results, sorted.
	ResultKeys []string `json:"result_keys,omitempty"`
	// Checkpointed counts its unfinished tasks that had a checkpoint when the application ended.
	Checkpointed int `json:"checkpointed,omitempty"`
	// Outdatings lists the tasks whose results a retry has made out of date. No task is in two entries.
	Outdatings []Outdating `json:"outdatings,omitempty"`
	// Cancelled has the tasks that count as failed because they were cancelled by name. Copies of the record share it, so it is replaced, never changed.
	Cancelled taskset.Set `json:"cancelled,omitzero"`
	// Withdrawals has the latest reasons for which the broker has cancelled tasks unasked. It too is replaced, never changed.
	Withdrawals []Withdrawal `json:"withdrawals,omitempty"`
	// Outgrown has the limits to try next, if some of its failed tasks ran out of memory or of time.
	Outgrown TaskLimits `json:"outgrown,omitzero"`
	// Requeued lists the failed tasks that were retried by name in this round. No task is in two entries.
	Requeued []Requeued `json:"requeued,omitempty"`
	Review
	// Reviews takes the place of Review if its tasks have resources of their own. It is replaced, never changed, as copies of the record share it.
	Reviews []RequestReview `json:"reviews,omitempty"`
}

// TaskLimits is the memory and the time that a task may use. Zero leaves one as it is.
type TaskLimits struct {
	Memory   units.Bytes   `json:"memory,omitempty"`
	Walltime units.Seconds `json:"walltime_s,omitempty"`
}

// Review sums up what some tasks used. Oversized is the advice drawn from that when the application last came to rest.
type Review struct {
	Usage     StageUsage     `json:"usage,omitzero"`
	Oversized *api.Oversized `json:"oversized,omitempty"`
}

// RequestReview is the Review of the tasks that ran with the same resources.
type RequestReview struct {
	Asked units.Resources `json:"asked"`
	Review
}

// Requeued says that the first Attempts attempts at some tasks no longer count as failures.
type Requeued struct {
	Tasks    taskset.Set `json:"tasks"`
	Attempts int         `json:"attempts"`
}

// StageUsage sums up the measured attempts of a stage, and what its leases were charged.
type StageUsage struct {
	// Successes counts the measured attempts that succeeded, and Runtime adds up their runtimes in seconds.
	Successes int     `json:"successes,omitempty"`
	Runtime   float64 `json:"runtime,omitempty"`
	// BusyCores and PeakMemory are the most of any one attempt.
	BusyCores  float64     `json:"busy_cores,omitempty"`
	PeakMemory units.Bytes `json:"peak_memory,omitempty"`
	// Charges is replaced, never changed, as copies of the record share it.
	Charges []ClusterCharge `json:"charges,omitempty"`
}

// ClusterCharge is what a cluster charged for the leases of a stage while each task asked for so much Memory.
type ClusterCharge struct {
	Site    SiteID        `json:"site"`
	Cluster string        `json:"cluster"`
	Memory  units.Bytes   `json:"memory,omitempty"`
	Charge  units.Credits `json:"charge"`
}

// Outdating says that the attempts at some tasks of a stage do not count if they ran in a lease up to LastLease.
type Outdating struct {
	Tasks     taskset.Set    `json:"tasks"`
	LastLease market.LeaseID `json:"last_lease"`
}

// Lease is the stored state of a lease.
type Lease struct {
	ID          market.LeaseID `json:"id"`
	Tag         wire.Tag       `json:"tag"`
	Application ApplicationID  `json:"application"`
	// Stage is an index into the application's Stages.
	Stage int `json:"stage,omitempty"`
	// Group says which of the stage's tasks it is for, if they have requests of their own.
	Group       int        `json:"group,omitempty"`
	StageName   string     `json:"stage_name,omitempty"`
	Site        SiteID     `json:"site"`
	Cluster     string     `json:"cluster"`
	Speed       float64    `json:"speed"`
	Slots       int        `json:"slots"`
	Shape       wire.Shape `json:"shape"`
	Cores       int        `json:"cores"`
	BilledCores float64    `json:"billed_cores"`
	// Request is what it was bought for, in an open application.
	Request planning.Request `json:"request,omitzero"`
	// InBillingUnits says that BilledCores and Price are in the local manager's billing units.
	InBillingUnits bool `json:"in_billing_units,omitempty"`
	// InputsVersion is the application's InputsVersion when the lease was bought.
	InputsVersion int `json:"inputs_version,omitempty"`
	// Penalty is the slowdown by memory bandwidth that was planned for.
	Penalty units.Slowdown `json:"penalty,omitempty"`
	// AtLimit says that it may last as long as its cluster allows.
	AtLimit bool `json:"at_limit,omitempty"`

	Payee market.Account `json:"payee"`
	Price units.Credits  `json:"price"`
	Rate  market.Rate    `json:"rate"`
	Paid  time.Duration  `json:"paid"`
	Hold  units.Credits  `json:"hold"`
	// Allocation is that of its site when it was bought. It limits top-ups after a restart, until the site has stated it again.
	Allocation *units.Credits `json:"allocation,omitempty"`
	// Overhead is the time beyond Paid that Hold covers, for the start and the end of the job.
	Overhead time.Duration `json:"overhead,omitempty"`
	// Record is the latest that the site has reported.
	Record *ManagerRecord `json:"record,omitempty"`
	// Shortened says that Paid has been lowered, as the manager bills more than was offered.
	Shortened bool `json:"shortened,omitempty"`
	// Longest, if above Paid, is the most that top-ups may raise Paid to.
	Longest time.Duration `json:"longest,omitempty"`
	Bought  time.Time     `json:"bought"`
	StartBy time.Time     `json:"start_by"`
	Class   market.Class  `json:"class,omitempty"`
	// HeartbeatTimeout is how long its worker may go on with no word from the broker. Zero is without end.
	HeartbeatTimeout time.Duration `json:"tether,omitempty"`
	CoAllocation

	Job    string   `json:"job,omitempty"`
	Nodes  []string `json:"nodes,omitempty"`
	Reason string   `json:"reason,omitempty"`
	// Hosts are its nodes as its worker names them. They are kept only while Nodes is empty: a batch manager is seldom asked.
	Hosts []string `json:"hosts,omitempty"`
	// Started is by the broker's clock, and Elapsed by the worker's.
	Started time.Time     `json:"started,omitzero"`
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// TakesTurns says that its site has suspended it, so that Elapsed lags behind the time since Started.
	TakesTurns bool `json:"takes_turns,omitempty"`

	// Silent says that its site has stopped reporting.
	Silent bool `json:"silent,omitempty"`

	// Assignments has the tasks handed to it that have not come back, in order of ticket.
	Assignments []Assignment `json:"stock,omitempty"`
	LastTicket  wire.Ticket  `json:"handed,omitempty"`
	// Recall asks the site to give back every task up to this ticket that has not started.
	Recall wire.Ticket `json:"recall,omitempty"`
	// Withheld is the last ticket that the agent gave back, after a recall, before the lease's worker started.
	Withheld wire.Ticket `json:"withheld,omitempty"`
	// Events counts the worker's events that have been applied.
	Events int `json:"events,omitempty"`
	// Attempts counts the attempts that ended in the lease. Worked adds up their runtimes, by which they share its charge.
	Attempts int           `json:"attempts,omitempty"`
	Worked   time.Duration `json:"worked,omitempty"`
	// Destroyed adds up the runtimes of lost attempts. That time is refunded if the fault was the site's.
	Destroyed time.Duration `json:"destroyed,omitempty"`

	// State changes only through Core.move. LeaseJSON says how it is stored.
	State LeaseState `json:"-"`
	// endedAfterStop records that a settled lease had been told to stop. No decision reads it.
	endedAfterStop bool

	Charge units.Credits `json:"charge,omitempty"`
	Refund units.Credits `json:"refund,omitempty"`
	// Compensation is the site's penalty for a late start. Like Refund, it has already been taken off Charge.
	Compensation units.Credits `json:"compensation,omitempty"`
}

func (l *Lease) limit() time.Duration { return max(l.Paid, l.Longest) }

// CoAllocation is a lease's part in a co-allocation, and zero for any other.
type CoAllocation struct {
	Lead market.LeaseID `json:"lead,omitempty"`
	// Members and Ranks count the leases and the ranks of the whole co-allocation.
	Members     int       `json:"members,omitempty"`
	Ranks       int       `json:"ranks,omitempty"`
	Reserved    time.Time `json:"reserved,omitzero"`
	LatePenalty float64   `json:"late_penalty,omitempty"`
	// Unproved says that the members have not all started.
	Unproved bool `json:"unproved,omitempty"`
}

// Assignment is a task that a lease was given and has not returned. The JSON keys are short, as a lease may have thousands.
type Assignment struct {
	Ticket wire.Ticket `json:"t"`
	Task   int         `json:"i"`
	// Needs is the paid time that must be left for the task to start.
	Needs time.Duration `json:"n,omitempty"`
	// Since is when it started, by the worker's clock. It is zero until then.
	Since time.Duration `json:"s,omitempty"`
	// From is the saved work that its present attempt starts from.
	From SavedWork `json:"from,omitzero"`
	// Speculative says that the task also waits or runs elsewhere, or already has its result.
	Speculative bool `json:"x,omitempty"`
	// Cancelled says that the site is told to end it. Unless it is Speculative, its task fails when it comes back without a success.
	Cancelled bool `json:"cancelled,omitempty"`
}

func (a Assignment) running() bool { return a.Since > 0 }

// SavedWork is a checkpoint, with the totals of the attempts whose work it holds.
type SavedWork struct {
	wire.Checkpoint
	Runtime time.Duration `json:"runtime,omitempty"`
	// Worked is Runtime in seconds at speed 1.
	Worked float64   `json:"worked,omitempty"`
	Usage  api.Usage `json:"usage,omitzero"`
}

// Attempt is one try at a task. It is stored once, when it ends.
type Attempt struct {
	Application ApplicationID
	// Task counts through all the stages, from 1.
	Task    int
	Number  int
	Round   int
	Lease   market.LeaseID
	Outcome Outcome
	// Final marks the attempt that gives the task its result, until a retry runs the task again.
	Final    bool
	ExitCode int
	Runtime  time.Duration
	// Before is the lease's Worked before this attempt. It makes the shares of
	// a charge add up exactly, in whatever order they are read.
	Before time.Duration
	Reason string
	Files  []api.File
	Result api.Result
	Usage  api.Usage
	Saving
	// goesOn says that its task has started again in the same slot. It is not stored.
	goesOn bool
	// outgrown is set if it ran out of memory or of time. It is stored only with its stage.
	outgrown TaskLimits
}

// Saving is an attempt's place among those of a task that saves its work.
type Saving struct {
	// From is what it started from, and Checkpoint what it left for the next.
	From       SavedWork       `json:"from,omitzero"`
	Checkpoint wire.Checkpoint `json:"checkpoint,omitzero"`
}

// Outcome is how an attempt ended.
type Outcome string

const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	TimedOut  Outcome = "timed_out"
	// Cut is an attempt that its lease's paid time ended. It uses no retry.
	Cut Outcome = "cut"
	// Outlived is an attempt that was cut although it had the whole of the longest lease that its site sells.
	Outlived Outcome = "outlived"
	// Saved is an attempt that ended with its work in a checkpoint. It uses no retry.
	Saved Outcome = "saved"
	// Stalled is an attempt that was asked to save, and saved nothing new. It uses no retry, but a few in a row fail the task.
	Stalled Outcome = "stalled"
	// Lost is an attempt that a stop or a fault ended. It uses no retry.
	Lost Outcome = "lost"
	// Cancelled is an attempt that was ended because its task was cancelled. It uses no retry.
	Cancelled Outcome = "cancelled"
)

// worked gives its runtime in seconds at speed 1, with that of the saved work that it started from.
func (a Attempt) worked(lease *Lease) float64 { return a.From.Worked + a.Runtime.Seconds()*lease.Speed }

// weight is an attempt's part in its lease's charge. Even an instant one has a part.
func (a Attempt) weight() time.Duration { return max(a.Runtime, 1) }

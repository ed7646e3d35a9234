package api

import (
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// State is where an application stands.
type State string

const (
	Waiting     State = "waiting"
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	OutOfBudget State = "out_of_budget"
)

// Ended reports whether nothing more will be bought in this state.
func (s State) Ended() bool { return s != Waiting && s != Running }

// Status is the progress and the money of one application.
type Status struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Account string `json:"account"`
	// Grid is the id of its grid, and empty for the broker's own sites.
	Grid  string     `json:"grid,omitempty"`
	State State      `json:"state"`
	Tasks TaskCounts `json:"tasks"`

	Budget *units.Credits `json:"budget"`
	Spent  units.Credits  `json:"spent"`
	Held   units.Credits  `json:"held"`
	// Accrued is the part of Held that running leases have used so far.
	Accrued units.Credits `json:"accrued"`
	// ExpectedCost is what the latest plan expects the whole application to cost.
	ExpectedCost *units.Credits `json:"expected_cost,omitempty"`

	Submitted   time.Time `json:"submitted"`
	Deadline    time.Time `json:"deadline,omitzero"`
	ExpectedEnd time.Time `json:"expected_end,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	// DeadlineMet says that every task was done by the deadline. It is nil without a deadline, and while it may still go either way.
	DeadlineMet *bool `json:"deadline_met"`
	// Chance is the probability of ending by the deadline within the budget, from 0 to 1. It is nil when nothing can be said.
	Chance *float64 `json:"chance,omitempty"`
	// Warning is set while that chance is low.
	Warning *Warning `json:"warning,omitempty"`

	Class market.Class `json:"class,omitempty"`
	// Admission is empty for other classes than the deadline's, and on a broker that is not shared.
	Admission Admission `json:"admission,omitempty"`
	// Forecast is that of the latest plan, with the ranges around ExpectedCost and ExpectedEnd. It is nil when they are not set.
	Forecast *Forecast `json:"forecast,omitempty"`
	// Quoted is the forecast at submission. If it was based on no past runs, it is made again once the first tasks have been measured.
	Quoted *Forecast `json:"quoted,omitempty"`

	Sites []SiteShare `json:"sites"`
	// Stages is empty for an application that names none.
	Stages []StageStatus `json:"stages,omitempty"`
	// Interactive is nil for any other application.
	Interactive *InteractiveStatus `json:"interactive,omitempty"`
	// Open says that it still takes new tasks.
	Open bool `json:"open,omitempty"`
	// OpenLeases counts the leases that are not settled yet.
	OpenLeases int `json:"open_leases"`
	// Grace is the longest that its running tasks may take to save their work when it is stopped.
	Grace units.Seconds `json:"grace_s,omitempty"`
	// SilentLeases counts the open leases whose site has stopped reporting. Their holds stay, and their tasks do not count as running.
	SilentLeases int `json:"silent_leases,omitempty"`
	// Paused says that no process is buying leases for it: it needs a resume.
	Paused bool `json:"paused,omitempty"`
	// Sampled says that it was paused after the sample for a measured quote. The rest is yet to be bought.
	Sampled bool `json:"sampled,omitempty"`
	// NeedsGrant says that it is out of budget because its account is empty.
	NeedsGrant bool `json:"needs_grant,omitempty"`
	// NeedsAllocation says that it is out of budget, or was refused after a sample, because of its sites' allocations.
	// A larger budget would not help.
	NeedsAllocation bool `json:"needs_allocation,omitempty"`
	// StoppedEarly says that it failed with tasks left that a resume would run.
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Reason says in plain words why it waits, or why it ended short of done.
	Reason string `json:"reason,omitempty"`
	// Advice says what its user can do about it. It is empty when nothing needs doing.
	Advice []Advice `json:"advice,omitempty"`

	// InputsVersion is 1 for the inputs that were submitted, and one more for each retry that changed them.
	InputsVersion int `json:"inputs_version,omitempty"`
	// Retried is nil until the first retry.
	Retried *Retry `json:"retried,omitempty"`

	// Notes name the sites that the application no longer uses, such as one where its setup failed.
	Notes []string `json:"notes,omitempty"`
	// Oversized lists the stages whose tasks asked for far more than they used. It is set once the application is at rest.
	Oversized []Oversized `json:"oversized,omitempty"`
	// Cleaned says that its inputs and its large outputs have been removed from the broker.
	Cleaned bool `json:"cleaned,omitempty"`

	Out    string `json:"out,omitempty"`
	Source Source `json:"source,omitzero"`
	// Origin tells this application from those of other brokers with the same ID.
	Origin string `json:"origin"`
	// Key is that of its submission.
	Key string `json:"key,omitempty"`
	// Aside is set by a fetch that has moved something out of the way.
	Aside *Aside `json:"aside,omitempty"`
}

// AtRest reports whether nothing more will happen to the application unless
// somebody acts: it has ended or is paused, and all its leases are settled.
func (s Status) AtRest() bool { return (s.State.Ended() || s.Paused) && s.OpenLeases == 0 }

// Retry is what the latest retry of an application set out to run. Its counts add up to all the tasks.
type Retry struct {
	// Number counts the application's retries, from 1.
	Number int `json:"number"`
	// Failed counts the tasks that had failed, and Unfinished those that had no result yet.
	Failed     int `json:"failed"`
	Unfinished int `json:"unfinished"`
	// StillFailed counts the failed tasks that a retry of named tasks has left as they are.
	StillFailed int `json:"still_failed,omitempty"`
	// Damaged counts the tasks that were done, but run again because a stored file of theirs is damaged or missing.
	Damaged int `json:"damaged,omitempty"`
	// Dependent counts the tasks that were done, but run again because a task whose outputs they read runs again.
	Dependent int `json:"dependent"`
	// Kept counts the tasks that stay done.
	Kept int `json:"kept"`
	// InputsChanged says that it brought a new version of the inputs.
	InputsChanged bool `json:"inputs_changed,omitempty"`
}

// Oversized says that the tasks of a stage asked for far more cores or memory than any of them used.
type Oversized struct {
	Stage string `json:"stage,omitempty"`
	// Tasks is set if the stage's tasks have requests of their own. It counts those that the advice is for, which asked for up to Asked.
	Tasks int `json:"tasks,omitempty"`
	// Asked is the request of each task, and Enough the one to make next time. They differ in cores, in memory or in both.
	Asked  units.Resources `json:"asked"`
	Enough units.Resources `json:"enough"`
	// BusyCores is the most that a task kept busy, on average over its runtime. PeakMemory is the most that a task held.
	BusyCores  float64     `json:"busy_cores"`
	PeakMemory units.Bytes `json:"peak_memory_bytes"`
	// Cost is how much less the sites would have charged for Enough. It is nil if their prices were not known at the end.
	Cost *units.Credits `json:"cost"`
}

// TaskCounts counts tasks by state. The rest of Total waits.
type TaskCounts struct {
	Total   int `json:"total"`
	Done    int `json:"done"`
	Failed  int `json:"failed"`
	Running int `json:"running"`
	// Checkpointed counts the running and waiting tasks that have a checkpoint to go on from.
	Checkpointed int `json:"checkpointed,omitempty"`
	// Reused counts the tasks, among Done, whose results come from an earlier application.
	Reused int `json:"reused"`
}

// StageStatus is the progress of one stage.
type StageStatus struct {
	Name  string     `json:"name"`
	Tasks TaskCounts `json:"tasks"`
	// Offset counts the tasks of the stages before it. It is the "after" of its first page of tasks.
	Offset int `json:"offset"`
	// Discard says that its outputs are not to be fetched.
	Discard bool `json:"discard,omitempty"`
}

// SiteShare is what one site did for an application.
type SiteShare struct {
	Name string `json:"name"`
	// Tasks counts the tasks whose result came from this site.
	Tasks int           `json:"tasks"`
	Spent units.Credits `json:"spent"`
	Held  units.Credits `json:"held,omitempty"`
	// Budget is the application's cap at this site, if it has one.
	Budget *units.Credits `json:"budget,omitempty"`
}

// StatusPage is a page of applications, oldest first.
type StatusPage struct {
	Applications []Status `json:"applications"`
	// Next is the "after" of the next page, and empty on the last.
	Next string `json:"next,omitempty"`
}

// Explanation says what an application is waiting for.
type Explanation struct {
	ID     string `json:"id"`
	State  State  `json:"state"`
	Reason string `json:"reason"`
	// Paused is the same as in Status.
	Paused bool `json:"paused,omitempty"`
	// Leases lists the oldest open leases, each with its own reason, and MoreLeases counts the rest. A Receipt has them all.
	Leases     []Lease `json:"leases"`
	MoreLeases int     `json:"more_leases,omitempty"`
	// Cores counts the cores of all open leases, by site.
	Cores map[string]int `json:"cores,omitempty"`
	// Clusters says why the latest plan uses each cluster, or does not.
	Clusters []Verdict `json:"clusters"`
	// Planned counts the remaining tasks that the latest plan gives each cluster.
	Planned []Planned `json:"planned,omitempty"`
	// Failures groups the failed tasks by their first few causes.
	Failures []Failure `json:"failures,omitempty"`
	// Spending traces the credits used so far, in a few dozen points at most. They grow about evenly between two points.
	Spending []SpendPoint `json:"spending,omitempty"`
}

// SpendPoint is what an application had used, some time after its submission.
type SpendPoint struct {
	After units.Seconds `json:"after_s"`
	Used  units.Credits `json:"used"`
}

// Planned is how many tasks of a stage a plan gives one cluster.
type Planned struct {
	Stage   string `json:"stage,omitempty"`
	Site    string `json:"site"`
	Cluster string `json:"cluster"`
	Tasks   int    `json:"tasks"`
}

// Failure counts the tasks of a stage that failed for one reason.
type Failure struct {
	Stage  string `json:"stage,omitempty"`
	Reason string `json:"reason"`
	Tasks  int    `json:"tasks"`
	// Example is one of them, counted through all the stages from 1.
	Example int `json:"example"`
}

// Verdict says why a plan uses a cluster, or does not.
type Verdict struct {
	Site    string `json:"site"`
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
}

// Lease is one purchase: resources of one cluster for at most a paid time.
type Lease struct {
	ID      string `json:"id"`
	Stage   string `json:"stage,omitempty"`
	Site    string `json:"site"`
	Cluster string `json:"cluster"`
	// State is "queued", "running" or "settled".
	State string `json:"state"`
	// Job is the local manager's name for the lease.
	Job   string `json:"job,omitempty"`
	Cores int    `json:"cores"`
	// BilledCores is above Cores where the lease takes a larger share of a node's memory or its bandwidth.
	BilledCores float64 `json:"billed_cores"`
	// InBillingUnits says that BilledCores counts the local manager's billing units, and that Price is for an hour of one.
	InBillingUnits bool `json:"in_billing_units,omitempty"`
	// Manager is the local manager's own record of a lease that has ended, if it keeps one.
	Manager *ManagerRecord `json:"manager,omitempty"`
	// Price is in credits per core-hour.
	Price   units.Credits `json:"price"`
	Paid    units.Seconds `json:"paid_s"`
	Elapsed units.Seconds `json:"elapsed_s"`
	Hold    units.Credits `json:"hold"`
	Charge  units.Credits `json:"charge"`
	Refund  units.Credits `json:"refund,omitempty"`
	// Penalty is what the site gave back for starting a reservation late. Penalty and Refund are already taken off Charge.
	Penalty  units.Credits `json:"penalty,omitempty"`
	Class    market.Class  `json:"class,omitempty"`
	Attempts int           `json:"attempts"`
	Bought   time.Time     `json:"bought"`
	// Reason says why it waits, or how it ended.
	Reason string `json:"reason,omitempty"`
}

// ManagerRecord is what a local manager's accounts say of a lease.
type ManagerRecord struct {
	// Billed is in the unit of the lease's BilledCores.
	Billed  float64       `json:"billed"`
	Elapsed units.Seconds `json:"elapsed_s"`
	// Cost is what those come to at the lease's price. OwnCost is what the lease's own BilledCores and Elapsed come to.
	Cost    units.Credits `json:"cost"`
	OwnCost units.Credits `json:"own_cost"`
}

// Receipt is the bill of an application, lease by lease.
type Receipt struct {
	Status
	Leases []Lease `json:"leases"`
}

// Unfinished counts the tasks that wait or run.
func (t TaskCounts) Unfinished() int { return t.Total - t.Done - t.Failed }

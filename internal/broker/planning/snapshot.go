package planning

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Snapshot is all that a plan depends on. It shares nothing that the core changes.
type Snapshot struct {
	Now                            time.Time
	Submitted, NotBefore, Deadline time.Time
	Optimize                       api.Objective
	Algorithm                      ga.Algorithm
	Class                          market.Class
	// Shared says that the broker admits the deadline class by its chance, and Protected that it has admitted this application.
	Shared, Protected bool
	Trust             Trust
	// Running is false for an application that is only quoted.
	Running bool
	// Free is the money that is neither spent nor held.
	Free units.Credits
	// Capped is false when there is no budget, and Free is only the largest amount.
	Capped bool
	// ByBalance says that Free is all that the account has.
	ByBalance bool

	// Returning is about to be free again, as the leases of a stage that has ended are settled.
	Returning units.Credits
	// refundsDue says that another stage has just bought leases.
	refundsDue bool
	// outlining says that only cores are planned with, so that which nodes are free does not matter.
	outlining bool

	Sites []Site
	// Stages has the stages that have not ended, each after those that it waits for.
	Stages []StageSnapshot
}

func (s Snapshot) promising() bool { return s.Shared && s.Class == market.Deadline }

// hasty is true of a shared broker's running applications: it plans for many, and for each again and again.
func (s Snapshot) hasty() bool { return s.Shared && s.Running }

// releasedOnly gives a snapshot in which a stage has no blocked task to place.
func (s Snapshot) releasedOnly(stage int) Snapshot {
	s.Stages = slices.Clone(s.Stages)
	s.Stages[stage].Unstarted = s.Stages[stage].Unstarted.Without(s.Stages[stage].Blocked)
	return s
}

// wait gives how long the application may not start yet.
func (s Snapshot) wait() time.Duration { return max(s.NotBefore.Sub(s.Now), 0) }

// holdsMoney reports whether some lease of the application will return a part of its hold.
func (s Snapshot) holdsMoney() bool {
	return s.refundsDue || s.Returning > 0 || slices.ContainsFunc(s.Stages, func(w StageSnapshot) bool { return len(w.Leases) > 0 })
}

// StageSnapshot is what is left of one stage.
type StageSnapshot struct {
	Name  string
	Stage *api.Stage
	// After lists the Works that it waits for.
	After []int
	// Ready says that leases may be bought for it.
	Ready bool
	// Unfinished has the running tasks too. Unstarted has those that a plan can place.
	Unfinished, Unstarted taskset.Set
	// Blocked has those of them that wait for their own task of another stage.
	Blocked taskset.Set
	// Exclusions says, by site, why the stage will not run there.
	Exclusions map[string]string
	// Cut lists the unfinished tasks that a lease's end has cut, in order.
	Cut      []CutTask
	Evidence predict.Evidence
	// Model, if set, is that of an earlier plan, and still good.
	Model *predict.Model
	// OnTrial says that only a few tasks may run, until they have been measured.
	OnTrial bool
	// InputSize is what must be sent to each site but those in Stocked.
	InputSize       units.Bytes
	SitesWithInputs []string
	// Carried has the size of the inputs that earlier tasks have left at each site.
	Carried map[string]units.Bytes
	// Leases are its open leases.
	Leases   []Lease
	LastPlan Placement
}

// Placement is the tasks of each kind that a plan gives each cluster.
type Placement []map[string]int

// CutTask is a task that ran for a while and did not finish.
type CutTask struct {
	Index int
	Ran   time.Duration
	// Outlived is the longest site limit that it has had to itself.
	Outlived time.Duration
}

// Needs is the time that must be left for the task to start again.
func (c CutTask) Needs() time.Duration { return 2 * c.Ran }

// Site is what one site sells.
type Site struct {
	Name     string
	MaxCores int
	// Bandwidth is zero if the site states none.
	Bandwidth units.Bandwidth
	// Exclusion says why it will not sell to this application. It is empty if it will.
	Exclusion string
	Clusters  []Cluster
}

// Cluster is an offer, and what leases have taken of it.
type Cluster struct {
	market.Offer
	// Age is the time since the offer was made.
	Age time.Duration
	// Unavailable says why it sells no new lease now. It is empty when it does.
	Unavailable string
	// Queue is the wait that recent leases have met beyond what the offer shows.
	Queue time.Duration
	// Startup is the paid time that they took to start a task, as a site's setup may be slow.
	Startup time.Duration
	Taken   []Taken
	// Detached says that its leases must do without the broker: they get their whole share of tasks, and no top-up.
	Detached bool
}

// Taken is what a lease takes of one node.
type Taken struct {
	// Stage counts from 1 among the snapshot's Works, and is zero for a lease of none of them.
	Stage int
	// Node is empty until the lease starts.
	Node string
	// Yields says that it must give way to this application, which it could once YieldsIn has passed.
	Yields   bool
	YieldsIn time.Duration
	market.Use
}

// Lease is an open lease of the application.
type Lease struct {
	Site, Cluster       string
	Slots, Cores, Ranks int
	Rate                market.Rate
	// Left is the most time that it can still run for, and Held the part of its hold that it has not used.
	Left    time.Duration
	Held    units.Credits
	Started bool
	// StartsIn is the expected wait of a lease that has not started.
	StartsIn time.Duration
	// Overdue says that it should have started by now.
	Overdue bool
	// Closed says that it takes no more tasks.
	Closed bool
	Terms
	Running []RunningTask
}

func (l Lease) working() bool { return !l.Closed && (len(l.Running) > 0 || !l.Overdue) }

// Terms is how the length of a lease was chosen.
type Terms struct {
	// Pilot is a lease whose length was a guess.
	Pilot bool `json:"pilot,omitempty"`
	// CoversWalltime is a lease whose tasks start only with their walltime left.
	CoversWalltime bool `json:"covers_walltime,omitempty"`
	// LastResort is a lease that took all the money, as no plan could be paid for.
	LastResort bool `json:"last_resort,omitempty"`
	// AtLimit is a lease as long as its cluster sells.
	AtLimit bool `json:"at_limit,omitempty"`
}

// RunningTask is a task that has been running for a while.
type RunningTask struct {
	Index int
	For   time.Duration
	// Speculative says that it has a copy, and so tells nothing of the others.
	Speculative bool
}

// ClusterName names a cluster among those of all sites, for the predictor.
func ClusterName(site, cluster string) string { return site + "/" + cluster }

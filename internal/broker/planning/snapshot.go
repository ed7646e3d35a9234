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
	// Shared says that the broker makes promises, and Protected that it has made one to this application.
	Shared, Protected bool
	// Running is false for an application that is only quoted.
	Running    bool
	Policy     Policy
	Experience Experience

	// Free is the money that is neither spent nor held. Capped is false when there is no budget,
	// and Free is only the largest amount. ByBalance says that Free is all that the account has.
	Free              units.Credits
	Capped, ByBalance bool
	// Returning is about to be free again, as the leases of a stage that has ended are settled.
	Returning units.Credits
	// Budget is the user's, at the lowest prices, or zero. Spent counts what open leases have used too.
	// LeastSpent is what the tasks that are done would have cost at the lowest prices.
	Budget, Spent, LeastSpent units.Credits
	// SiteBudgets has the user's caps by site, if any.
	SiteBudgets api.SiteBudgets
	// SampleMoney is the most that a sample may still hold. Sampling says that this limit applies now.
	SampleMoney units.Credits
	Sampling    bool

	// waited is how far a snapshot made by after lies in the future.
	waited time.Duration
	// quiet and busy hold the draws from Policy.Quiet and Policy.Busy, which all pools share.
	quiet, busy *upsetDraws
	// outlining says that the snapshot is only for an outline, which counts cores and not nodes.
	outlining bool

	Sites []Site
	// Stages has the stages that have not ended, each after those that it waits for.
	Stages []StageSnapshot
	// Later, if set, has more such stages, in the same order. None of Stages waits for them.
	Later []LaterStage
}

func (s Snapshot) promising() bool { return s.Shared && s.Class == market.Deadline }

// limits gives what is left of the deadline and the budget. The money includes the holds that open leases have not used.
func (s Snapshot) limits() limits {
	l := noLimits()
	if !s.Deadline.IsZero() {
		l.time = s.Deadline.Sub(s.Now).Seconds()
	}
	if s.Capped {
		l.money = (s.Free + s.Returning + s.held()).Float()
	}
	return l
}

// held is what the open leases have not used of their holds.
func (s Snapshot) held() (held units.Credits) {
	for _, stage := range s.Stages {
		for _, lease := range stage.Leases {
			held += lease.Held
		}
	}
	return held
}

// unfinishedOfStage counts the unfinished tasks in all the groups of a stage.
func (s Snapshot) unfinishedOfStage(name string) (tasks int) {
	for _, stage := range s.Stages {
		if stage.Name == name {
			tasks += stage.Unfinished.Len()
		}
	}
	return tasks
}

// oneStage reports whether all its Stages are groups of one.
func (s Snapshot) oneStage() bool { return s.Stages[0].Name == s.Stages[len(s.Stages)-1].Name }

// releasedOnly gives a snapshot in which a stage has no blocked task to place.
func (s Snapshot) releasedOnly(stage int) Snapshot {
	s.Stages = slices.Clone(s.Stages)
	s.Stages[stage].Unstarted = s.Stages[stage].Unstarted.Without(s.Stages[stage].Blocked)
	return s
}

// wait gives how long the application may not start yet.
func (s Snapshot) wait() time.Duration { return max(s.NotBefore.Sub(s.Now), 0) }

// StageSnapshot is what is left of one stage. A stage whose tasks have requests of their own comes as several, side by side:
// one for each group of tasks that can share leases.
type StageSnapshot struct {
	Name string
	// Which names the tasks of such a group. Sibling says that it is of the same stage as the one before it, with the same Evidence.
	Which   string
	Sibling bool
	// Bands, if set, shares out the tasks among sets with much the same estimate.
	Bands []taskset.Set
	Stage *api.Stage
	// Reused counts the tasks of its sweep that were done from the start.
	Reused int
	// After lists the Stages that it waits for.
	After []int
	// Ready says that leases may be bought for it.
	Ready bool
	// Unfinished has the running tasks too. Unstarted has those that a plan can place.
	Unfinished, Unstarted taskset.Set
	// Blocked has those of them that wait for their own task of another stage.
	Blocked taskset.Set
	// Exclusions says, by site, why the stage will not run there.
	Exclusions map[string]string
	// Refusals says, by [ClusterName], why a manager takes no more leases of the stage.
	Refusals map[string]string
	// Cut lists the unfinished tasks that a lease's end has cut, in order.
	Cut      []CutTask
	Evidence predict.Evidence
	// Model, if set, is that of an earlier plan, and still good.
	Model *predict.Model
	// LeastRate is the price of work at speed 1 on the cheapest cluster, as [LeastRate] gave it at the submission.
	LeastRate market.Rate
	// MayStart is the most tasks that may still start when only a sample is wanted. It is negative otherwise.
	MayStart int
	// InputSize is what must be sent to each site but those in SitesWithInputs.
	InputSize       units.Bytes
	SitesWithInputs []string
	// Carried has the size of the inputs that earlier tasks have left at each site.
	Carried map[string]units.Bytes
	// Backlog is set for the tasks of an open application.
	Backlog Backlog
	// Leases are its open leases.
	Leases []Lease
}

// CutTask is a task that ran for a while and did not finish.
type CutTask struct {
	Index int
	Ran   time.Duration
	// Outlived is the longest site limit that it has had to itself.
	Outlived time.Duration
	// Saved is the work in its checkpoint, at speed 1. Ran then counts only the attempts since.
	Saved time.Duration
}

// Needs is the time that must be left for the task to start again.
func (c CutTask) Needs() time.Duration { return 2 * c.Ran }

// Site is what one site sells.
type Site struct {
	Name     string
	MaxCores int
	// Jobs counts the broker's leases there, of MaxJobs. Zero is no limit. One should end in JobEndsIn.
	Jobs, MaxJobs int
	JobEndsIn     time.Duration
	// Bandwidth is zero if the site states none.
	Bandwidth units.Bandwidth
	// Exclusion says why it will not sell to this application. It is empty if it will.
	Exclusion string
	// Budget is the application's own cap there, and Allocation the one that it shares. Nil is none.
	Budget, Allocation *Cap
	Clusters           []Cluster
	// Problem says why it has no Clusters, if it has told.
	Problem string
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
	// Stage counts from 1 among the snapshot's Stages, and is zero for a lease of none of them.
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
	Left time.Duration
	// Limit is the most that it could run for when it was bought.
	Limit   time.Duration
	Held    units.Credits
	Started bool
	// StartsIn is the expected wait of a lease that has not started.
	StartsIn time.Duration
	// Overdue says that it should have started by now.
	Overdue bool
	// Closed says that it takes no more tasks.
	Closed  bool
	Running []RunningTask
}

// RunningTask is a task that has been running for a while.
type RunningTask struct {
	Index int
	// For includes the work in the checkpoint that it started from, at the speed of this lease.
	For time.Duration
	// Speculative says that it has a copy, and so tells nothing of the others.
	Speculative bool
	// LostWork says that its last attempt left no checkpoint. It is not moved until it has shown that it can save.
	LostWork bool
}

// ClusterName names a cluster among those of all sites, for the predictor.
// With no cluster, it names the whole site.
func ClusterName(site, cluster string) string {
	if cluster == "" {
		return site
	}
	return site + "/" + cluster
}

package core

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// Below these, the time to start a process hides what a task does, and there is nothing to save.
	shortestMeanRuntime, shortestTotalRuntime = 500 * time.Millisecond, 2 * time.Second
	// shortestSample is the shortest attempt whose runtime is exact enough to divide by.
	shortestSample = 50 * time.Millisecond
	// coreSlack keeps a task with one busy thread and a few idle ones from counting as two cores.
	coreSlack = 0.1
	// leastMemory is the smallest request that is advised, and leastMemorySaving the smallest saving that is worth advice.
	leastMemory, leastMemorySaving = 128 * units.MiB, 512 * units.MiB
	// usualMemoryPerCore is what a task that asks for no memory can count on, for each of its cores.
	usualMemoryPerCore = 512 * units.MiB
)

// usageOf reads what an attempt used from the event that ended it.
func usageOf(event wire.Event) api.Usage {
	return api.Usage{
		PeakMemory: min(max(cmp.Or(event.Memory, event.MemoryBound), 0), units.MaxBytes), PeakIsBound: event.Memory == 0 && event.MemoryBound > 0,
		CPUTime: units.Seconds(max(event.CPU, 0)),
	}
}

// mayBeOversized reports whether a group asks for something that its tasks can be seen not to use. The ranks of an MPI
// task may run where the worker cannot measure them, and a GPU task's cores and memory go with its devices.
func (g *group) mayBeOversized() bool {
	spec := g.spec()
	asked, spread := spec.Resources, spec.Spread
	return (asked.Cores > 1 || asked.Memory > 0) && asked.GPUs == 0 && spread.Ranks == 0 && spread.Nodes <= 1 && !spread.Exclusive && !spec.Interactive && !spec.Open
}

// hasOwnAmounts reports whether the tasks of a stage each have their own cores or memory.
func (s *stage) hasOwnAmounts() bool {
	return s.spec.PerTask["cores"]+s.spec.PerTask["cores_per_node"]+s.spec.PerTask["memory"] != ""
}

// asked gives the cores and the memory of each of a group's tasks.
func (g *group) asked() units.Resources {
	all := g.spec().Resources
	return units.Resources{Cores: max(all.Cores, 1), Memory: all.Memory}
}

// review gives the record of the tasks that ask for what a group's do. The caller may change it.
func (g *group) review() *Review {
	s, asked := g.stage, g.asked()
	if !s.hasOwnAmounts() {
		return &s.Review
	}
	s.Reviews = slices.Clone(s.Reviews)
	at := slices.IndexFunc(s.Reviews, func(r RequestReview) bool { return r.Asked == asked })
	if at < 0 {
		at, s.Reviews = len(s.Reviews), append(s.Reviews, RequestReview{Asked: asked})
	}
	return &s.Reviews[at].Review
}

func (g *group) noteUsage(attempt Attempt) {
	if attempt.Usage.CPUTime == 0 || !g.mayBeOversized() {
		return
	}
	u := &g.review().Usage
	u.PeakMemory = max(u.PeakMemory, attempt.Usage.PeakMemory)
	u.BusyCores = max(u.BusyCores, attempt.Usage.CPUTime.Duration().Seconds()/max(attempt.Runtime, shortestSample).Seconds())
	if attempt.Outcome == Succeeded {
		u.Successes, u.Runtime = u.Successes+1, u.Runtime+(attempt.From.Runtime+attempt.Runtime).Seconds()
	}
}

func (g *group) noteCharge(l *lease) {
	if l.Charge == 0 || !g.mayBeOversized() {
		return
	}
	u := &g.review().Usage
	charges, memory := slices.Clone(u.Charges), g.asked().Memory
	at := slices.IndexFunc(charges, func(c ClusterCharge) bool { return c.Site == l.site.id && c.Cluster == l.Cluster && c.Memory == memory })
	if at < 0 {
		at, charges = len(charges), append(charges, ClusterCharge{Site: l.site.id, Cluster: l.Cluster, Memory: memory})
	}
	charges[at].Charge += l.Charge
	u.Charges = charges
}

// reviewRequests compares what the stages asked for with what they used, while their definitions and the offers are at hand.
func (c *Core) reviewRequests(app *application) {
	for _, s := range app.stages {
		s.Reviews = slices.Clone(s.Reviews)
		mixed := false
		for i, r := range s.Reviews {
			s.Reviews[i].Oversized = nil
			// A retry with more memory mixes the groups, so that no record covers all the tasks of one.
			mixed = mixed || !slices.ContainsFunc(s.groups, func(g *group) bool { return g.asked() == r.Asked })
		}
		for _, g := range s.groups {
			if !g.mayBeOversized() {
				continue
			}
			c.saveApplication(app)
			if mixed {
				break
			}
			review := g.review()
			if review.Oversized = g.findOversized(review.Usage); review.Oversized != nil {
				review.Oversized.Cost = c.costOfExcess(g, review.Usage, review.Oversized.Enough)
			}
		}
	}
}

// findOversized gives advice, but for its cost, if half of a request would have been enough for every task that made it.
func (g *group) findOversized(u StageUsage) *api.Oversized {
	s, asked := g.stage, g.asked()
	// Tasks that have not run may need more.
	if s.unfinished.Len() > 0 || s.Failed > s.Done || u.Runtime < max(shortestTotalRuntime.Seconds(), float64(u.Successes)*shortestMeanRuntime.Seconds()) {
		return nil
	}
	enough := asked
	if cores := max(math.Ceil(u.BusyCores-coreSlack), 1); 2*cores <= float64(asked.Cores) {
		enough.Cores = int(cores)
	}
	// This is the next power of two after a quarter more than the peak.
	memory := max(units.Bytes(1)<<bits.Len64(uint64(u.PeakMemory+u.PeakMemory/4)), leastMemory)
	// A task that failed may have been refused more memory than it was seen to hold.
	if s.ownFailures() == 0 && 2*memory <= asked.Memory && asked.Memory-memory >= leastMemorySaving {
		enough.Memory = memory
	}
	// A site gives a task that asks for no memory a share for each core, so it would lose memory with the cores.
	if asked.Memory == 0 && enough != asked && memory > units.Bytes(enough.Cores)*usualMemoryPerCore {
		enough.Memory = memory
	}
	if enough == asked {
		return nil
	}
	advice := &api.Oversized{Stage: s.Name, Asked: asked, Enough: enough, BusyCores: math.Round(100*u.BusyCores) / 100, PeakMemory: u.PeakMemory}
	if s.hasOwnAmounts() {
		advice.Tasks = u.Successes
	}
	return advice
}

// costOfExcess gives how much less a group's leases would have cost for a smaller request, by what each cluster bills. It is nil if an offer is not known.
func (c *Core) costOfExcess(g *group, u StageUsage, enough units.Resources) *units.Credits {
	var cost units.Credits
	spec := g.spec()
	for _, charged := range u.Charges {
		offer, known := c.site(charged.Site).offer(charged.Cluster)
		if !known {
			return nil
		}
		before, after := spec.Resources, spec.Resources
		before.Memory, after.Cores, after.Memory = charged.Memory, enough.Cores, enough.Memory
		if was, would := u.slotRate(offer, before, spec.Threshold), u.slotRate(offer, after, spec.Threshold); would < was {
			cost += units.Credits(float64(charged.Charge) * (1 - would/was))
		}
	}
	return &cost
}

// slotRate is the price of one task's place in a lease that takes as much of a node as the stage can fill. A site may bill whole nodes.
func (u StageUsage) slotRate(offer market.Offer, task units.Resources, threshold units.Slowdown) float64 {
	task.Cores = max(task.Cores, 1)
	slots := max(min(offer.NodeSize.Count(units.Resources{Cores: task.Cores, Memory: task.Memory}), u.Successes), 1)
	return float64(offer.Rate(offer.Takes(task.Times(slots), threshold))) / float64(slots)
}

func (a *application) oversized() (all []api.Oversized) {
	for _, s := range a.Stages {
		for _, r := range append(slices.Clip(s.Reviews), RequestReview{Review: s.Review}) {
			if r.Oversized != nil && a.stages == nil {
				all = append(all, *r.Oversized)
			}
		}
	}
	return all
}

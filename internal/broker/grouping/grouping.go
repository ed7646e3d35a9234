package grouping

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// fewGroups is how many groups are worth keeping apart so that each task pays for just the memory that it asks for.
	fewGroups = 8
	// manyGroups is how many are worth it so that none gets more than twice its request.
	manyGroups = 24
	// likeEstimates is the ratio within which the estimates of a band lie.
	likeEstimates = 1.1
)

// queueLimits are the usual longest times of queues. Tasks on the two sides of one are not grouped, as the longer
// would keep the shorter out of such a queue.
var queueLimits = []time.Duration{30 * time.Minute, 2 * time.Hour, 12 * time.Hour, 24 * time.Hour, 72 * time.Hour}

// Group is tasks with the same cores, nodes and GPUs, and much the same of all else.
type Group struct {
	// Request has the most that any of its tasks asks for, and their mean estimate.
	Request application.Request
	Tasks   taskset.Set
	// Largest is the first of them that asks for the most memory. It stands for the others in messages.
	Largest int
	// Bands shares out the Tasks among sets with much the same estimate. It is nil unless estimates are the tasks' own.
	Bands []taskset.Set
}

// Of gives the groups of a stage that passes application.Check, in the order of their first tasks.
func Of(stage *api.Stage) []Group {
	requests, of := make([]application.Request, sweep.Len(stage.Sweep)), application.RequestsOf(stage)
	for i := range requests {
		requests[i] = of.Of(sweep.Values(stage.Sweep, i+1))
	}
	numbers, count := classify(requests)
	groups := make([]Group, count)
	for i, request := range requests {
		groups[numbers[i]].add(i+1, request)
	}
	for i := 0; i < len(groups) && stage.PerTask["estimate"] != ""; i++ {
		groups[i].Bands = bands(groups[i].Tasks, requests)
	}
	return groups
}

func (g *Group) add(task int, own application.Request) {
	if g.Tasks.Len() == 0 {
		g.Request, g.Largest = own, task
	} else if own.Resources.Memory > g.Request.Resources.Memory {
		g.Largest = task
	}
	g.Tasks.Add(task)
	all := &g.Request
	all.Resources.Memory, all.Resources.Disk = max(all.Resources.Memory, own.Resources.Memory), max(all.Resources.Disk, own.Resources.Disk)
	all.Resources.Bandwidth, all.Walltime = max(all.Resources.Bandwidth, own.Resources.Bandwidth), max(all.Walltime, own.Walltime)
	all.Estimate += (own.Estimate - all.Estimate) / units.Seconds(g.Tasks.Len())
}

// classify gives the group of each request. It rounds the amounts no further than it takes to have few groups.
func classify(requests []application.Request) (numbers []int, count int) {
	kinds, kindCount := number(requests, func(r application.Request) application.Request {
		r.Estimate, r.Walltime = 0, queueFor(r.Walltime)
		return r
	})
	distinct := make([]application.Request, kindCount)
	for i, kind := range kinds {
		distinct[kind] = requests[i]
	}
	var groups []int
	for _, step := range []struct {
		ratio  float64
		enough int
	}{{1, fewGroups}, {1.25, fewGroups}, {1.5, manyGroups}, {2, manyGroups}, {4, manyGroups}, {16, 4 * manyGroups}, {math.Inf(1), 0}} {
		if groups, count = number(distinct, rounding(distinct, step.ratio)); count <= step.enough {
			break
		}
	}
	for i, kind := range kinds {
		kinds[i] = groups[kind]
	}
	return kinds, count
}

// number gives requests of the same class the same number, from 0 up.
func number(requests []application.Request, class func(application.Request) application.Request) (numbers []int, count int) {
	known := map[application.Request]int{}
	for _, request := range requests {
		key := class(request)
		if _, seen := known[key]; !seen {
			known[key] = len(known)
		}
		numbers = append(numbers, known[key])
	}
	return numbers, len(known)
}

// rounding gives the class of a request when amounts within a ratio count as the same.
func rounding(requests []application.Request, ratio float64) func(application.Request) application.Request {
	memory := roundUp(requests, ratio, func(r units.Resources) units.Bytes { return r.Memory })
	disk := roundUp(requests, ratio, func(r units.Resources) units.Bytes { return r.Disk })
	bandwidth := roundUp(requests, ratio, func(r units.Resources) units.Bandwidth { return r.Bandwidth })
	return func(r application.Request) application.Request {
		class, own := r.Shape(), r.Resources
		class.Resources.Memory, class.Resources.Disk, class.Resources.Bandwidth = memory[own.Memory], disk[own.Disk], bandwidth[own.Bandwidth]
		class.Walltime = queueFor(r.Walltime)
		return class
	}
}

// roundUp maps each amount to one of the amounts that is at most ratio times as large.
func roundUp[T ~int64](requests []application.Request, ratio float64, amount func(units.Resources) T) map[T]T {
	rounded := map[T]T{}
	for _, request := range requests {
		rounded[amount(request.Resources)] = 0
	}
	var top T
	for _, own := range slices.Backward(slices.Sorted(maps.Keys(rounded))) {
		if top == 0 || float64(own)*ratio < float64(top) {
			top = own
		}
		rounded[own] = top
	}
	return rounded
}

// queueFor gives the shortest of the queueLimits that is above a walltime, or zero.
func queueFor(walltime units.Seconds) units.Seconds {
	for _, limit := range queueLimits {
		// A lease is a little shorter than its queue's limit.
		if walltime.Duration() < limit {
			return units.Seconds(limit)
		}
	}
	return 0
}

func bands(tasks taskset.Set, requests []application.Request) (all []taskset.Set) {
	places := map[int]int{}
	for task := range tasks.All() {
		band := int(math.Log(float64(requests[task-1].Estimate)) / math.Log(likeEstimates))
		if _, seen := places[band]; !seen {
			places[band], all = len(all), append(all, taskset.Set{})
		}
		all[places[band]].Add(task)
	}
	return all
}

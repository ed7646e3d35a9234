package planning

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/predict"
)

const (
	// maxChunks bounds the predictions of one plan, whatever the number of tasks.
	maxChunks       = 400
	samplesPerChunk = 2
	maxKinds        = 10
	// likeTimes is the ratio under which two predicted times need no kinds of their own.
	likeTimes = 1.2
	// leastTime stands in for a prediction too small to plan with.
	leastTime = 100 * time.Microsecond
)

// kind is tasks that should take about the same time.
type kind struct {
	members taskset.Set
	// unstarted counts the members that the plan has to place.
	unstarted int
	// Prediction is at speed 1.
	predict.Prediction
	// cut is the worst that has befallen a member.
	cut CutTask
}

// taskTime is one task of a kind on a pool.
type taskTime struct {
	expected, upper time.Duration
	// least is the shortest time that a lease must have left to take it.
	least time.Duration
	// afterCut is what it needs because it has been cut, or zero.
	afterCut time.Duration
	// fits says that the pool's longest lease is worth trying.
	fits bool
}

func (t taskTime) orLonger(other taskTime) taskTime {
	return taskTime{expected: max(t.expected, other.expected), upper: max(t.upper, other.upper), least: max(t.least, other.least), afterCut: max(t.afterCut, other.afterCut)}
}

// sortTasks sorts the unfinished tasks into kinds, and times each kind on each pool.
func (p *planner) sortTasks() {
	if p.fresh == nil {
		fresh := p.Unfinished.Clone()
		for _, task := range p.Cut {
			fresh.Remove(task.Index)
		}
		p.fresh = p.freshKinds(fresh)
	}
	p.kinds = slices.Concat(p.fresh, p.cutKinds())
	slices.SortStableFunc(p.kinds, func(a, b kind) int {
		return cmp.Compare(max(b.Expected, b.cut.Needs()), max(a.Expected, a.cut.Needs()))
	})
	for k := range p.kinds {
		p.kinds[k].unstarted = p.kinds[k].members.Intersect(p.Unstarted).Len()
		p.times = append(p.times, p.timeOnPools(p.kinds[k]))
	}
}

// freshKinds predicts runs of neighbouring tasks from samples, and merges those that are alike.
func (p *planner) freshKinds(tasks taskset.Set) []kind {
	if p.model.Uniform() && tasks.Len() > 0 {
		return []kind{{members: tasks, Prediction: p.predict(tasks.Nth(0))}}
	}
	// Steps of the golden ratio keep the samples from falling in step with a product's inner parameter.
	var place float64
	var chunks []kind
	shortest, longest, scatter := time.Duration(math.MaxInt64), leastTime, 1.5
	for _, members := range p.chunks(tasks) {
		chunk, samples := kind{members: members}, min(samplesPerChunk, members.Len())
		for sample := range samples {
			stride := float64(members.Len()) / float64(samples)
			place = math.Mod(place+math.Phi, 1)
			one := p.predict(members.Nth(int((float64(sample) + place) * stride)))
			chunk.Expected += one.Expected / time.Duration(samples)
			chunk.Upper, scatter = max(chunk.Upper, one.Upper), min(scatter, float64(one.Upper)/float64(max(one.Expected, 1)))
		}
		shortest, longest = min(shortest, chunk.Expected), max(longest, chunk.Expected)
		chunks = append(chunks, chunk)
	}
	// Kinds that differ by less than their tasks scatter would not be worth planning apart.
	width := max(math.Log(likeTimes), 1.5*math.Log(scatter), math.Log(float64(longest)/float64(shortest))/(maxKinds-1))
	return merge(chunks, func(chunk kind) int64 {
		return int64(math.Log(float64(chunk.Expected)/float64(shortest)) / width)
	})
}

// chunks cuts tasks into runs of neighbours. None spans two bands, so that a few long tasks among many count in full.
func (p *planner) chunks(tasks taskset.Set) (chunks []taskset.Set) {
	size := divideUp(tasks.Len(), maxChunks)
	if p.Bands == nil {
		return tasks.Chunks(size)
	}
	for _, band := range p.Bands {
		chunks = append(chunks, band.Intersect(tasks).Chunks(size)...)
	}
	return chunks
}

// cutKinds keeps cut tasks apart from the rest, as they need more room to start.
func (p *planner) cutKinds() []kind {
	var singles []kind
	for _, task := range p.Cut {
		single := p.lessSaved(kind{Prediction: p.predict(task.Index), cut: task})
		single.members.Add(task.Index)
		singles = append(singles, single)
	}
	return merge(singles, func(single kind) int64 {
		if single.cut.Outlived > 0 {
			return -int64(single.cut.Outlived)
		}
		return int64(bits.Len64(uint64(max(single.Expected, single.cut.Needs()))))
	})
}

// merge joins the parts that have the same class.
func merge(parts []kind, class func(kind) int64) []kind {
	byClass := map[int64]kind{}
	for _, part := range parts {
		k := byClass[class(part)]
		k.members.Include(part.members)
		k.Expected += scale(part.Expected-k.Expected, float64(part.members.Len())/float64(k.members.Len()))
		k.Upper = max(k.Upper, part.Upper)
		k.cut.Ran, k.cut.Outlived = max(k.cut.Ran, part.cut.Ran), max(k.cut.Outlived, part.cut.Outlived)
		byClass[class(part)] = k
	}
	var kinds []kind
	for _, c := range slices.Sorted(maps.Keys(byClass)) {
		kinds = append(kinds, byClass[c])
	}
	return kinds
}

func (p *planner) timeOnPools(k kind) []taskTime {
	walltime := cmp.Or(taskLimit(p.Stage), math.MaxInt64)
	times := make([]taskTime, len(p.pools))
	for i, pl := range p.pools {
		t := &times[i]
		t.expected = min(max(scale(k.Expected, 1/pl.speed), k.cut.Ran, leastTime), walltime)
		t.least, t.afterCut = max(t.expected, k.cut.Needs()), k.cut.Needs()
		t.upper = max(min(scale(k.Upper, 1/pl.speed), walltime), t.least)
		t.fits = (p.Stage.Checkpoint != nil || t.expected+pl.startup() <= pl.longest()) && pl.longest() > k.cut.Outlived
	}
	return times
}

// tryLongestLeases lets a kind that seems too long for every pool try those with
// the longest leases. The prediction may be wrong, and only a try can fail a task.
func (p *planner) tryLongestLeases() {
	var longest time.Duration
	for _, pl := range p.pools {
		longest = max(longest, pl.longest())
	}
	for _, times := range p.times {
		if slices.ContainsFunc(times, func(t taskTime) bool { return t.fits }) {
			continue
		}
		p.tooLong = true
		for i, pl := range p.pools {
			if pl.longest() == longest {
				room := max(longest-pl.startup(), leastTime)
				times[i] = taskTime{expected: room, upper: room, least: room, fits: true}
			}
		}
	}
}

// supplied reports whether some pool has slots for a kind now or later.
func (p *planner) supplied(k int) bool {
	for i, pl := range p.pools {
		if p.times[k][i].fits && len(pl.groups) > 0 {
			return true
		}
	}
	return false
}

// placeable counts the unstarted tasks that some pool has slots for.
func (p *planner) placeable() int {
	count := 0
	for k := range p.kinds {
		if p.supplied(k) {
			count += p.kinds[k].unstarted
		}
	}
	return count
}

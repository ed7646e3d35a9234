package planning

import (
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// planner is one stage of a snapshot, on one number of ranks, with what has been worked out about it.
type planner struct {
	Snapshot
	StageSnapshot
	*belief
	// number is the stage's place among the snapshot's, and timeLeft the time until the deadline.
	number   int
	timeLeft seconds
	// gain is how many times quicker its tasks are on these ranks than predicted.
	gain  float64
	pools []*pool
	// leastWorkPrice is that of the cheapest pool, whether or not it has slots now.
	leastWorkPrice float64
	// unusable lists the clusters that the tasks do not fit.
	unusable []api.Verdict
	// failing lists the sites that cannot tell what clusters they have.
	failing []api.Verdict
	// fresh has the kinds of the tasks that have not been cut. Planners of the same tasks share it.
	kinds, fresh []kind
	// times is indexed by kind, then pool.
	times [][]taskTime
	// tooLong says that some kind seems too long for every lease on sale.
	tooLong bool

	// running has the tasks that have started, the latest first. tails has, for each lease, the time until its own have ended.
	running     []runningTask
	tails       []time.Duration
	runningCost credits
	runningEnd  seconds

	// These keep draws that several plans need.
	runningFutures *futures
	longest        map[int]*series
}

// runningTask is a task that has started, with the price of a second of its slot.
type runningTask struct {
	expected, ran seconds
	price         credits
}

// newPlanner sorts the tasks into kinds, unless it is given those of the tasks that have not been cut.
func newPlanner(snapshot Snapshot, number int, b *belief, ranks int, fresh []kind) *planner {
	p := &planner{Snapshot: snapshot, StageSnapshot: snapshot.Stages[number], belief: b, number: number, fresh: fresh, timeLeft: snapshot.limits().time, longest: map[int]*series{}}
	p.gain = b.model.Gain(Cores(p.Stage, ranks))
	if p.Stage.Spread.MaxRanks > 0 {
		p.Stage, p.Leases = new(*p.Stage), slices.Clone(p.Leases)
		p.Stage.Spread.Ranks = ranks
		for i := range p.Leases {
			p.Leases[i].Closed = p.Leases[i].Closed || p.Leases[i].Ranks != ranks
		}
	}
	p.findSupply()
	p.sortTasks()
	p.tryLongestLeases()
	p.keepMaxRunning()
	return p
}

// on gives the planner of the same unfinished tasks and ranks for another snapshot.
func (p *planner) on(snapshot Snapshot) *planner {
	return newPlanner(snapshot, p.number, p.belief, p.Stage.Spread.Ranks, p.fresh)
}

func (p *planner) predict(task int) predict.Prediction {
	return p.belief.predict(p.StageSnapshot, task)
}

// work is the time at speed 1 of the tasks that have not started.
func (p *planner) work() (sum seconds) {
	for _, k := range p.kinds {
		sum += k.Expected.Seconds() * float64(k.unstarted)
	}
	return sum
}

// scale multiplies a duration, and keeps the result in a range where sums are safe.
func scale(d time.Duration, factor float64) time.Duration {
	return time.Duration(min(float64(d)*factor, float64(10*units.MaxDuration)))
}

func fromSeconds(seconds float64) time.Duration { return scale(time.Second, seconds) }

func fromCredits(amount credits) units.Credits {
	return units.Credits(math.Ceil(min(amount, units.MaxCredits.Float()) * float64(units.Credit)))
}

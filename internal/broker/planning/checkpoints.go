package planning

import (
	"math"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// A task with a checkpoint need not end within one lease. It fits every cluster, pays for a start in
// each lease that it spans, and is planned with the work that it has left.

// taskLimit is the longest that a task of a stage can run in all, or zero. With a checkpoint, the walltime limits only each attempt.
func taskLimit(stage *api.Stage) time.Duration {
	if stage.Checkpoint != nil {
		return 0
	}
	return stage.Walltime.Duration()
}

// leastRoom is the time that a lease must have for a task, if that takes so long at worst.
// With a checkpoint it need only work for a while before it is asked to save.
func (p *planner) leastRoom(worst time.Duration) time.Duration {
	const notices = 4
	if p.Stage.Checkpoint == nil {
		return worst
	}
	return min(worst, notices*p.Stage.Checkpoint.Notice())
}

// couldSaveSome reports whether the money at a site is worth a lease for a task that could then go on at another.
func (p *planner) couldSaveSome(pl *pool, money credits) bool {
	return p.Stage.Checkpoint != nil && perSecond(pl.slotRate)*(pl.startup()+pl.Overhead+p.leastRoom(pl.longest())).Seconds() <= money
}

// restarts counts the leases beyond the first that a task of some length needs on a pool.
func (p *planner) restarts(pl *pool, task seconds) float64 {
	if p.Stage.Checkpoint == nil {
		return 0
	}
	room := max(pl.longest()-p.Stage.Checkpoint.NoticeWithin(pl.longest())-pl.startup(), pl.longest()/4)
	return max(math.Ceil(task/room.Seconds())-1, 0)
}

// timeAfter gives the mean time that a task still needs, of which some has been done.
func (p *planner) timeAfter(expected, done seconds) seconds {
	return runningTask{expected: expected, ran: done}.meanTimeLeft(max(p.scatter, min(p.doubt, p.Policy.UsualScatter)))
}

// lessSaved takes a task's saved work off its prediction.
func (p *planner) lessSaved(single kind) kind {
	if saved := single.cut.Saved; saved > 0 {
		single.Expected = max(fromSeconds(p.timeAfter(single.Expected.Seconds(), saved.Seconds())), leastTime)
		single.Upper = max(single.Upper-saved, single.Expected)
	}
	return single
}

// classOn gives the class that a stage buys of an offer. Tasks with a checkpoint lose little by a preemption, so they take
// best-effort cores where those are cheaper, if only the cost matters. A deadline could not be forecast on them.
func (s Snapshot) classOn(stage *api.Stage, offer market.Offer) market.Class {
	price := func(class market.Class) market.Rate { return coreRate(offer.For(class, stage.Spread.Exclusive)) }
	if stage.Checkpoint != nil && s.Class == "" && s.Optimize == api.OptimizeCost && !stage.CoAllocate &&
		offer.Sells(market.BestEffort) && offer.Auction == 0 && price(market.BestEffort) < price(s.Class) {
		return market.BestEffort
	}
	return s.Class
}

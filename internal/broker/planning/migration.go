package planning

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Running tasks that have a checkpoint can move. The planner tries a plan in which those of one cluster have
// saved and wait again. If that is clearly better, their leases are stopped, and the next plan places them.

const (
	// migrationGain is by how much a move must improve the cost, or the end. Less could be an error of the forecast.
	migrationGain = 1.15
	// migrationsTried bounds the further plans that one plan makes.
	migrationsTried = 2
	// settledShare is the part of its time left for which a task stays where it is, while its plan is safe.
	settledShare = 0.1
)

// migrate marks in a proposal the leases whose tasks should move, if any should.
func (s Snapshot) migrate(g *graph, chosen *plan, proposal *Proposal) error {
	if g.wait > 0 || g.unknown() != nil || g.Sampling {
		return nil
	}
	tried := 0
	for i, stage := range chosen.stages {
		p := stage.by
		if p.Stage.Checkpoint == nil || !p.Ready {
			continue
		}
		for _, from := range slices.Backward(p.cheapestFirst()) {
			leases := p.movable(from, g.safe(chosen))
			if _, stillWanted := stage.find(from); stillWanted || len(leases) == 0 || tried == migrationsTried {
				continue
			}
			tried++
			moved, other, err := s.without(i, leases, p.pools[from].Speed).choose()
			if err != nil {
				return err
			}
			if g.gainsBy(chosen, moved, other) && other.placesElsewhere(i, p.pools[from].name) {
				for _, lease := range leases {
					proposal.Parts[i].Shares[lease].Migrate = true
				}
				return nil
			}
		}
	}
	return nil
}

// movable lists the leases of a pool whose tasks have enough left to do to gain from a faster or a cheaper pool that has room.
func (p *planner) movable(from int, safe bool) (leases []int) {
	pl, delay := p.pools[from], time.Duration(math.MaxInt64)
	for _, to := range p.pools {
		at := slices.IndexFunc(to.groups, func(g group) bool { return g.state != withheld })
		if at >= 0 && (to.speed > pl.speed*migrationGain || to.workPrice()*migrationGain < pl.workPrice()) {
			delay = min(delay, p.Stage.Checkpoint.Notice()+fromSeconds(to.groups[at].start))
		}
	}
	for i, lease := range p.Leases {
		age := lease.Limit - lease.Left
		settled := age >= p.Stage.Checkpoint.Notice() && (!safe || age >= scale(p.tails[i], settledShare))
		saves := len(lease.Running) > 0 && !slices.ContainsFunc(lease.Running, func(task RunningTask) bool { return task.LostWork })
		if lease.in(pl) && !lease.Closed && saves && p.tails[i] > delay && settled {
			leases = append(leases, i)
		}
	}
	return leases
}

// without gives the snapshot as if the tasks of some of a stage's leases, which run at some speed, had saved and left.
func (s Snapshot) without(number int, leases []int, speed float64) Snapshot {
	s.Stages = slices.Clone(s.Stages)
	stage := &s.Stages[number]
	stage.Leases, stage.Unstarted = slices.Clone(stage.Leases), stage.Unstarted.Clone()
	saved := map[int]time.Duration{}
	for _, i := range leases {
		for _, task := range stage.Leases[i].Running {
			if !task.Speculative {
				saved[task.Index] = scale(task.For, speed)
			}
		}
		stage.Leases[i].Closed, stage.Leases[i].Running = true, nil
	}
	stage.Cut = slices.DeleteFunc(slices.Clone(stage.Cut), func(task CutTask) bool { _, moved := saved[task.Index]; return moved })
	for task, work := range saved {
		stage.Cut = append(stage.Cut, CutTask{Index: task, Saved: work})
		stage.Unstarted.Add(task)
	}
	slices.SortFunc(stage.Cut, func(a, b CutTask) int { return cmp.Compare(a.Index, b.Index) })
	return s
}

// gainsBy reports whether a plan of another graph is clearly better than the chosen one.
func (g *graph) gainsBy(chosen *plan, moved *graph, other *plan) bool {
	margin := math.Log(migrationGain)
	if !g.safe(chosen) {
		margin *= unsafeScale
	}
	if g.late(chosen) && moved.late(other) {
		return moved.wait == 0 && moved.lateRank(other) < g.lateRank(chosen)-margin
	}
	return moved.wait == 0 && moved.rank(other) < g.rank(chosen)-margin
}

// placesElsewhere reports whether a plan has a place for all the tasks of a stage, and none of them on a cluster.
func (pl *plan) placesElsewhere(stage int, cluster string) bool {
	plan := pl.stages[stage]
	return plan.by.placeable() == plan.by.Unstarted.Len() && plan.placement()[cluster] == 0
}

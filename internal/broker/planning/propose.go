package planning

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// Propose plans the rest of an application, and buys for the stages that can start.
func Propose(snapshot Snapshot) (Proposal, error) {
	proposal, err := proposeWithin(snapshot)
	if err == nil && proposal.OutOfBudget && !proposal.NeedsAllStages && snapshot.stopsOnItsBudget() {
		proposal.Advice, err = snapshot.adviseOnBudget()
	}
	return proposal, err
}

// proposeWithin is Propose, but for the advice on a budget that is out.
func proposeWithin(snapshot Snapshot) (Proposal, error) {
	if snapshot.open() {
		return snapshot.proposeOpen(), nil
	}
	if snapshot.interactive() {
		return snapshot.proposeInteractive(), nil
	}
	snapshot = snapshot.withoutSimilar()
	g, chosen, err := snapshot.choose()
	if err != nil {
		return Proposal{}, err
	}
	if g.outdatesSketches(chosen) {
		return Proposal{NeedsAllStages: true}, nil
	}
	proposal, err := g.propose(chosen)
	if err == nil {
		err = snapshot.migrate(g, chosen, &proposal)
	}
	if proposal.OutOfBudget || proposal.NoCluster {
		proposal.NeedsAllStages = len(g.Later) > 0
	} else if len(g.Later) == 0 {
		proposal.Sketches = g.sketches(chosen)
	}
	if o := proposal.Outlook; err == nil && o != nil && o.Remedy != nil && (g.Sampling || !proposal.OutOfBudget && o.Remedy.none()) {
		var refused api.Quote
		err = g.advise(&refused)
		proposal.Advice = refused.Advice
	}
	return proposal, err
}

func (g *graph) propose(chosen *plan) (proposal Proposal, err error) {
	proposal.Parts, proposal.Displaces = make([]Part, len(g.Stages)), g.displaces
	if g.unknown() == nil && len(g.Later) == 0 {
		if proposal.Outlook, err = g.outlook(chosen); err != nil {
			return proposal, err
		}
	}
	if g.wait > 0 {
		proposal.Resume, proposal.Reason = fromSeconds(g.wait), "it waits until "+g.Now.Format(time.DateTime+" MST")+", when prices fall"
		if !g.Now.After(g.NotBefore) {
			proposal.Reason = "it may not start before " + g.Now.Format(time.DateTime+" MST")
		}
		return proposal, nil
	}
	free, money := g.Free, g.limits.money
	if g.Sampling {
		free, money = min(free, g.SampleMoney), min(money, (g.SampleMoney+g.held()).Float())
	}
	stuck, bought := false, false
	for i, stage := range g.Stages {
		if !stage.Ready {
			continue
		}
		plan, err := g.toBuy(chosen, i)
		if err != nil {
			return proposal, err
		}
		// Stages that start together share the free money by their costs. The last has all that is left.
		own, beside := plan.cost(), 0.0
		for j := i + 1; j < len(g.Stages); j++ {
			if g.Stages[j].Ready && g.Stages[j].Unstarted.Len() > 0 {
				beside += chosen.stages[j].cost()
			}
		}
		share := free
		if own > 0 && beside > 0 {
			share = min(fromCredits(free.Float()*own/(own+beside)), free)
		}
		part, err := g.part(plan, chosen, share, money)
		if err != nil {
			return proposal, err
		}
		for _, purchase := range part.Purchases {
			free, bought = free-purchase.hold(), true
		}
		proposal.Parts[i], stuck = part, stuck || part.OutOfBudget
		proposal.include(stage, part.Verdict)
	}
	proposal.OutOfBudget = stuck && !bought
	return proposal, nil
}

// toBuy gives a stage's part of a plan. A stage that follows another task by task buys now, for the tasks that are released.
func (g *graph) toBuy(chosen *plan, stage int) (*stagePlan, error) {
	plan := chosen.stages[stage]
	if len(g.Stages[stage].After) == 0 && g.Stages[stage].Blocked.Len() == 0 {
		return plan, nil
	}
	return plan.by.on(g.releasedOnly(stage)).solve(plan.frame.aim, plan.funds)
}

// include adds what a stage has to say.
func (v *Verdict) include(stage StageSnapshot, own Verdict) {
	if own.NoCluster && !v.NoCluster {
		v.NoCluster, v.Outlook, v.Reason = true, nil, ""
	}
	if own.Reason != "" {
		v.Reason = cmp.Or(v.Reason, stage.about(own.Reason))
	}
	v.Clusters = append(v.Clusters, ofStage(stage, own.Clusters)...)
}

// part gives each open lease of a stage its share of a plan, and buys what else the plan needs.
// free is what it may hold now, and money all that it could come to spend.
func (g *graph) part(plan *stagePlan, whole *plan, free units.Credits, money credits) (Part, error) {
	p := plan.by
	part := Part{Placement: plan.placement(), FullSites: plan.fullSites(), Stragglers: p.stragglers(), Shares: make([]Share, len(p.Leases)), Verdict: Verdict{Clusters: plan.verdicts()}}
	if !p.guessed() {
		part.Model = p.model
	}
	for _, k := range p.kinds {
		part.Kinds = append(part.Kinds, k.members)
	}
	for i, tail := range p.tails {
		part.Shares[i].End = tail
	}
	open, wanted, err := plan.drafts()
	if err != nil {
		return part, err
	}
	drafts := slices.DeleteFunc(slices.Concat(open, wanted), func(d draft) bool { return d.state == withheld })
	wanted = nil
	if len(drafts) > 0 {
		r := g.rationOf(plan, money)
		drafts, part.Reason = p.apply(r, drafts)
		if r.tasks == p.Unstarted.Len() {
			drafts = append(drafts, plan.probes(drafts)...)
		}
		drafts = plan.withinCaps(slices.DeleteFunc(drafts, func(d draft) bool { return !p.couldFinishOne(d, money) }))
		part.OutOfBudget = len(drafts) == 0 && len(p.running) == 0 && p.MayStart != 0
	}
	waitsInQueue := false
	for _, d := range drafts {
		waitsInQueue = waitsInQueue || d.state != started
		if d.state == vacant {
			wanted = append(wanted, d)
		} else {
			part.Shares[d.node] = p.share(d, p.Leases[d.node].Left, p.Leases[d.node].Limit)
			part.Shares[d.node].End = max(d.end, p.tails[d.node])
		}
	}
	var short bool
	part.Purchases, short = p.fundBySite(wanted, free, g.spare(whole, money))
	if short {
		part.Reason, part.OutOfBudget = "the money left holds fewer cores than the plan could use; more are bought as holds return", len(part.Purchases) == 0
	}
	bid := g.bid(whole)
	for i := range part.Purchases {
		part.Purchases[i].Bid = bid
	}
	// A queued lease with no work keeps its place while the plan leans on another, which may prove no quicker.
	for i, lease := range p.Leases {
		part.Shares[i].Drop = !lease.Started && part.Shares[i].Quotas == nil && (!waitsInQueue || short)
	}
	if p.placeable() < p.Unstarted.Len() {
		part.NoCluster, part.Reason = true, p.whyNoCluster()
	}
	return part, nil
}

// spare is the money that new leases may hold beyond their work. A hold comes back only when its lease
// ends, so it must not take what other leases may come to need. On a guess, that can be nearly all.
func (g *graph) spare(whole *plan, money credits) credits {
	spare := money - whole.play(paced).cost.quantile(g.Policy.TargetChance)
	if g.guessed() {
		spare = min(spare, 2*g.Policy.RiskShare*money)
	}
	return max(spare-g.held().Float(), 0)
}

// couldFinishOne reports whether some money gives one of a draft's tasks a fair chance of ending.
func (p *planner) couldFinishOne(d draft, money credits) bool {
	pl := p.pools[d.pool]
	for k, count := range d.counts {
		task := p.times[k][d.pool]
		time := p.shortestHope(task)
		if p.guessed() && task.least == task.expected {
			time = 0 // It has been admitted on this guess, and only a try can tell more.
		}
		if d.state != started {
			time += pl.startup() + pl.Overhead
		}
		if count > 0 && perSecond(pl.slotRate)*min(time, pl.longest()).Seconds() <= money {
			return true
		}
	}
	return false
}

// stragglers lists the tasks that have run for twice their time and past their upper bound, once no other waits.
func (p *planner) stragglers() (tasks []int) {
	if !p.Stage.Speculate || p.Stage.Checkpoint != nil || p.Unstarted.Len() > 0 || p.model.Basis() != predict.Measured {
		return nil
	}
	// Stragglers are lower bounds, and would hide themselves by widening the bound.
	evidence := p.Evidence
	evidence.Running = nil
	finished := belief{model: predict.Fit(evidence), centre: 1}
	for _, lease := range p.Leases {
		at := slices.IndexFunc(p.pools, lease.in)
		for _, task := range lease.Running {
			usual := finished.predict(p.StageSnapshot, task.Index)
			if at >= 0 && task.For > max(scale(max(2*usual.Expected, usual.Upper), 1/(finished.model.Speed(p.pools[at].name, p.pools[at].Speed)*p.gain)), time.Second) {
				tasks = append(tasks, task.Index)
			}
		}
	}
	return tasks
}

package core

import (
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// fewLater is how many groups that cannot start yet are simply planned each time.
	fewLater = 8
	// A plan of all the stages finds savings that the others miss. It is worth its
	// CPU time, of some milliseconds a group, once the tasks have run for workPerGroup.
	workPerGroup = 2 * time.Second
)

// sketches is what the latest plan of all an application's stages expects of each. The plans in between
// cover only the stages that can start, so that a chain costs in proportion to its length.
type sketches struct {
	byGroup map[*group]sketch
	premises
	// until is when all the stages are planned again in any case.
	until time.Time
	// worked is the seconds that the finished tasks had taken by then.
	worked float64
}

type sketch struct {
	*planning.Sketch
	// tasks counts those that were unfinished.
	tasks int
}

// premises are the facts whose change calls for a plan of all the stages.
type premises struct {
	deadline time.Time
	budget   *units.Credits
	// measured says that enough tasks of the first stages have ended to predict the others.
	measured bool
	sampling bool
}

func (a *application) premises() premises {
	return premises{deadline: a.Deadline, budget: a.Budget, measured: a.measured(), sampling: a.sampling()}
}

// hold reports whether the sketches still serve an application with so many groups left. They do until a quarter of its groups have ended, at most.
func (s sketches) hold(now time.Time, app *application, groups int) bool {
	return 4*groups > 3*len(s.byGroup) && now.Before(s.until) && s.premises == app.premises() && !app.sampling() &&
		app.worked()-s.worked < workPerGroup.Seconds()*float64(groups)
}

func (a *application) worked() (seconds float64) {
	for _, s := range a.stages {
		seconds += s.Worked
	}
	return seconds
}

// groupsToPlan splits the groups that are left into those that the next plan covers, and those that it takes as they were sketched.
func (a *application) groupsToPlan(now time.Time) (planned []*group, later []planning.LaterStage) {
	all, kept := a.groupsLeft(), a.plan.sketches
	if !kept.hold(now, a, len(all)) {
		return all, nil
	}
	near := a.nearStages(all)
	var far []*group
	for _, g := range all {
		if near[g.stage] {
			planned = append(planned, g)
		} else {
			far = append(far, g)
		}
	}
	if len(far) <= fewLater {
		return all, nil
	}
	places := map[*stage][]int{}
	for at, g := range slices.Concat(planned, far) {
		places[g.stage] = append(places[g.stage], at)
	}
	for _, g := range far {
		sketch, known := kept.byGroup[g]
		if !known || sketch.tasks != g.among(g.stage.unfinished).Without(g.stage.each.skipped).Len() {
			return all, nil
		}
		stage := planning.LaterStage{Sketch: sketch.Sketch}
		for _, source := range g.stage.sources() {
			stage.After = append(stage.After, places[source]...)
		}
		later = append(later, stage)
	}
	return planned, later
}

// nearStages marks the stages that have leases, or tasks which wait for no other, and all that those stages wait for. groups is in order.
func (a *application) nearStages(groups []*group) map[*stage]bool {
	near := map[*stage]bool{}
	for _, l := range a.leases {
		near[l.stage] = true
	}
	for _, g := range slices.Backward(groups) {
		s := g.stage
		waits := slices.ContainsFunc(s.after, func(before *stage) bool { return !before.ended() }) ||
			s.each.source != nil && !s.each.source.ended() && s.each.blocked.Len() == s.unfinished.Len()
		if near[s] || !waits {
			near[s] = true
			for _, source := range s.sources() {
				near[source] = true
			}
		}
	}
	return near
}

// keepSketches takes those of a plan of all the stages, once that has been adopted.
func (p *plan) keepSketches(request *PlanRequest, proposal planning.Proposal) {
	p.sketches = sketches{}
	if len(proposal.Sketches) <= fewLater {
		return
	}
	p.sketches = sketches{byGroup: map[*group]sketch{}, premises: request.premises, until: p.due, worked: request.app.worked()}
	for i, g := range request.groups {
		p.sketches.byGroup[g] = sketch{proposal.Sketches[i], request.Snapshot.Stages[i].Unfinished.Len()}
	}
}

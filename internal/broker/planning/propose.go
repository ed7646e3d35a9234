package planning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// Propose plans the rest of an application, and buys for the stages that can start.
func Propose(snapshot Snapshot) (Proposal, error) {
	snapshot = snapshot.withoutSimilar().corrected()
	cheaperIn, err := snapshot.cheaperStart()
	if wait := max(snapshot.wait(), cheaperIn); err == nil && wait > 0 {
		return proposeToWait(snapshot, wait)
	}
	var proposal Proposal
	if err == nil {
		proposal, err = proposeNow(snapshot)
	}
	if err != nil || !snapshot.Protected || proposal.Outlook == nil || proposal.Outlook.Promisable || snapshot.limits().time <= 0 {
		return proposal, err
	}
	roomy, helps, err := proposeWithRoom(snapshot, proposal)
	roomy.Displaces = true
	if helps {
		return roomy, nil
	}
	return proposal, err
}

func proposeNow(snapshot Snapshot) (Proposal, error) {
	g, proposal := newGraph(snapshot), Proposal{Parts: make([]Part, len(snapshot.Stages))}
	if len(g.stages) == 1 {
		if !g.Stages[0].Ready {
			return proposal, nil
		}
		part, chosen, err := g.stages[0].propose(g.limits())
		if err == nil && part.Outlook != nil {
			part.Outlook, err = foresee(g.stages[0], chosen, g.limits())
		}
		return Proposal{Parts: []Part{part}, Verdict: part.Verdict}, err
	}
	g.stateProblem()
	outline, err := choose(g, g.Optimize, g.limits())
	if err != nil {
		return proposal, err
	}
	if g.unknown == nil {
		if proposal.Outlook, err = foresee(g, outline, g.limits()); err != nil {
			return proposal, err
		}
	}
	left, broke := snapshot.after(0), false
	order := inOrder(outline.outline)
	for turn, i := range order {
		if !g.Stages[i].Ready {
			continue
		}
		// Each stage is planned on what the purchases of those before it have left.
		own := left.releasedOnly(i)
		own.Free = g.purseOf(outline, i, order[turn+1:], left.Free)
		allotted := g.allot(outline, i, g.limits().after(min(g.reserve(), g.limits().time/2)))
		if g.Optimize != api.OptimizeCost && g.runsBeside(i) {
			// Left to hurry, it would take the cores that the outline means for the others.
			own.Optimize, allotted.time = api.OptimizeCost, min(allotted.time, g.stages[i].margin().around(fromSeconds(outline.outline.Stages[i].End)))
		}
		// Its part of the time leaves out the reserve already.
		own.Submitted = own.Deadline
		part, _, err := newMolds(own, i, g.stages[i][0].model).propose(allotted)
		if err != nil {
			return proposal, err
		}
		for _, purchase := range part.Purchases {
			left.take(purchase, purchase.End)
			left.Free, left.refundsDue = left.Free-purchase.hold(), true
		}
		proposal.Parts[i], broke = part, part.OutOfBudget && own.Free == left.Free
		proposal.include(g.Stages[i].Name, part.Verdict)
	}
	// The last stage that can start had all the money to try with.
	proposal.OutOfBudget = broke && !left.refundsDue
	return proposal, nil
}

func proposeToWait(snapshot Snapshot, wait time.Duration) (Proposal, error) {
	proposal := Proposal{Parts: make([]Part, len(snapshot.Stages)), Resume: wait}
	start := snapshot.Now.Add(wait).Format(time.DateTime + " MST")
	proposal.Reason = "it may not start before " + start
	if wait > snapshot.wait() {
		proposal.Reason = "it waits until " + start + ", when prices fall"
	}
	g := newGraph(snapshot.withoutLeases().after(wait))
	if g.unknown != nil {
		return proposal, nil
	}
	from := delayed{g.solver(), wait}
	s, err := choose(from, g.Optimize, snapshot.limits())
	if err == nil {
		proposal.Outlook, err = foresee(from, s, snapshot.limits())
	}
	return proposal, err
}

// include adds what a stage has to say.
func (v *Verdict) include(stage string, own Verdict) {
	if own.NoCluster && !v.NoCluster {
		v.NoCluster, v.Outlook, v.Reason = true, nil, ""
	}
	if own.Reason != "" {
		v.Reason = cmp.Or(v.Reason, aboutStage(stage, own.Reason))
	}
	v.Clusters = append(v.Clusters, ofStage(stage, own.Clusters)...)
}

func aboutStage(stage, text string) string {
	if stage == "" {
		return text
	}
	return fmt.Sprintf("stage %s: %s", stage, text)
}

func ofStage(stage string, verdicts []api.Verdict) []api.Verdict {
	verdicts = slices.Clone(verdicts)
	for i := range verdicts {
		verdicts[i].Reason = aboutStage(stage, verdicts[i].Reason)
	}
	return verdicts
}

// propose plans one stage, within its part of the limits.
func (m molds) propose(l limits) (Part, schedule, error) {
	for _, p := range m {
		p.limit = l
	}
	if !m[0].known() {
		return m[0].pilot(), schedule{}, nil
	}
	// Leases of another mold are of no use, so it is changed only to keep the limits.
	chosen, err := m.inUse().chooseWithCare()
	if err == nil && !l.keptBy(chosen) && len(m.inUse()) < len(m) {
		var other schedule
		other, err = m.chooseWithCare()
		if l.keptBy(other) {
			chosen = other
		}
	}
	if err != nil {
		return Part{}, chosen, err
	}
	return chosen.by.part(chosen), chosen, nil
}

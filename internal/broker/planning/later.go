package planning

import "slices"

// A plan of all the stages costs in proportion to their number, and a long chain needs a few plans for each of
// its stages. So most of those plan only the stages that can start, and take the others as an earlier plan left them.

// Sketch is what a plan expects of one stage. It never changes.
type Sketch struct {
	cost credits
	end  seconds
	// played has the stage's futures, from its own start: as paced, and in full.
	played           [2]*futures
	guessed, unknown bool
	// inSafePlan says that its plan was safe.
	inSafePlan bool
}

// LaterStage is a stage that cannot start yet, and is not planned again.
type LaterStage struct {
	// After lists the stages that it waits for. They count through the snapshot's Stages, and then on through its Later.
	After []int
	*Sketch
}

// sketches gives one for each stage of a plan. It gives none if the stages share
// the money at a site, or wait for their start, as they cannot then be planned apart.
func (g *graph) sketches(chosen *plan) (all []*Sketch) {
	if g.money != nil || g.wait > 0 {
		return nil
	}
	for _, stage := range chosen.stages {
		all = append(all, &Sketch{
			cost: stage.cost(), end: stage.end(), played: [2]*futures{stage.play(paced), stage.play(full)},
			guessed: stage.by.guessed(), unknown: stage.by.unknown, inSafePlan: g.safe(chosen),
		})
	}
	return all
}

// outdatesSketches reports whether the stages that can start are in a trouble which only a plan of all the stages can judge.
func (g *graph) outdatesSketches(chosen *plan) bool {
	return len(g.Later) > 0 && (g.money != nil || g.wait > 0 || g.Later[0].inSafePlan && !g.safe(chosen))
}

// rest is what the Later stages add to every plan of a snapshot.
type rest struct {
	cost credits
	// tails has, for each of the snapshot's Stages, the time from its end to that of the last Later stage that waits for it.
	tails []seconds
	// costs and drawnTails have the same in each draw, by view.
	costs      [2]series
	drawnTails [2][]series
	// depth counts the Later stages of the longest chain.
	depth   int
	guessed bool
}

func (s Snapshot) rest() *rest {
	planned, all := len(s.Stages), len(s.Stages)+len(s.Later)
	r := &rest{tails: make([]seconds, all), drawnTails: [2][]series{make([]series, all), make([]series, all)}}
	depths := make([]int, all)
	for i, stage := range slices.Backward(s.Later) {
		own := planned + i
		r.cost, r.guessed = r.cost+stage.cost, r.guessed || stage.guessed
		for _, before := range stage.After {
			r.tails[before], depths[before] = max(r.tails[before], stage.end+r.tails[own]), max(depths[before], depths[own]+1)
		}
		for v, f := range stage.played {
			tails := r.drawnTails[v]
			for d := range drawCount {
				r.costs[v][d] += f.cost[d]
				for _, before := range stage.After {
					tails[before][d] = max(tails[before][d], f.end[d]+tails[own][d])
				}
			}
		}
	}
	r.tails, r.depth = r.tails[:planned], slices.Max(depths[:planned])
	return r
}

// leave takes from an aim's limits what the Later stages need at its caution.
func (r *rest) leave(a aim) aim {
	if r.depth == 0 {
		return a
	}
	v, longest := full, 0.0
	if a.paced {
		v = paced
	}
	for i := range r.tails {
		longest = max(longest, r.drawnTails[v][i].quantile(a.caution))
	}
	a.time, a.money = a.time-longest, a.money-r.costs[v].quantile(a.caution)
	return a
}

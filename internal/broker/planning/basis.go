package planning

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/predict"
	"github.com/gridbroker/gridbroker/units"
)

// basis is that of the stage of which least is known.
func (g *graph) basis() (weakest api.Basis, note string) {
	strength := []api.Basis{api.BasisUnknown, api.BasisSimilar, api.BasisEstimate, api.BasisProfile, api.BasisHistory, api.BasisMeasured}
	for i, m := range g.options {
		if basis, own := m[0].basis(); i == 0 || slices.Index(strength, basis) < slices.Index(strength, weakest) {
			weakest, note = basis, aboutStage(m[0].Name, own)
		}
	}
	if !g.oneStage() && weakest != api.BasisUnknown {
		note += "; each other stage has its own estimate or past runs"
	}
	return weakest, note
}

func (p *planner) basis() (api.Basis, string) {
	const measures = "; a run measures a few tasks first and then plans the rest, and quote --measure stops in between"
	if p.unknown {
		return api.BasisUnknown, "there is no estimate and no past run of this program" + measures
	}
	switch p.model.Basis() {
	case predict.FromEstimate:
		note := fmt.Sprintf("your estimate of %s a task at speed 1", units.FormatDuration(p.Evidence.Estimate))
		if p.Evidence.Estimates != nil {
			note = fmt.Sprintf("your estimates for each task, of %s on average at speed 1", units.FormatDuration(p.Evidence.Estimate.Round(time.Millisecond)))
		}
		if math.Abs(math.Log(p.centre)) > 0.05 {
			note += fmt.Sprintf(", taken as %s by how estimates and budgets have proved here", units.FormatDuration(scale(p.Evidence.Estimate, p.centre)))
		}
		if walltime := taskLimit(p.Stage); walltime > 0 && walltime < p.Stage.Estimate.Duration() {
			note += fmt.Sprintf("; but the walltime kills a task after %s", units.FormatDuration(walltime))
		}
		note += ". That is a guess, so the ranges are wide"
		if SampleSize(p.unfinishedOfStage(p.Name)) > 0 {
			note += "; quote --measure runs a few tasks and gives a firm quote"
		}
		if p.Evidence.Past.Len() > 0 {
			note += ". This program has run before: leave the estimate out to go by those runs"
		}
		return api.BasisEstimate, note
	case predict.FromSimilar:
		if p.model.Runs() > 0 {
			return api.BasisSimilar, "a rough idea, as the program, its inputs or its cores have changed since its past runs" + measures
		}
		return api.BasisSimilar, "a rough idea, from your past jobs of the same name" + measures
	case predict.FromProfile:
		return api.BasisProfile, fmt.Sprintf("the profile of this program, and its past runs (%d kept)", p.model.Runs())
	case predict.FromHistory:
		return api.BasisHistory, fmt.Sprintf("past runs of this program (%d kept)", p.model.Runs())
	}
	return api.BasisMeasured, fmt.Sprintf("the times of %d tasks of this application", p.model.Runs())
}

// memoryWarning tells of past tasks that took more memory than is asked for.
func (p *planner) memoryWarning() string {
	if asked, used := p.Stage.Resources.Memory, p.model.MostMemory(); asked > 0 && used > asked {
		return fmt.Sprintf("past tasks used up to %s of memory, and resources.memory is %s; a site that enforces it will kill them", used, asked)
	}
	return ""
}

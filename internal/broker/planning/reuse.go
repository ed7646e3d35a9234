package planning

import (
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

// toRun counts the tasks of a stage, finished or not, but for those that are reused.
func (s StageSnapshot) toRun() int { return sweep.Len(s.Stage.Sweep) - s.Reused }

// QuoteNothing is the quote of an application whose tasks are all reused. It keeps any limits, and needs no plan.
func QuoteNothing(snapshot Snapshot) (api.Quote, error) {
	return api.Quote{
		Feasible: true, Deadline: snapshot.Deadline, Optimize: snapshot.Optimize, SiteBudgets: snapshot.SiteBudgets,
		Basis: api.BasisMeasured, Note: "no task has to run, so it costs nothing", Plans: []api.Plan{},
	}, nil
}

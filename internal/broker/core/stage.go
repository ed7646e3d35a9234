package core

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/predict"
)

// StageSource is what the core needs to run an application's tasks.
type StageSource struct {
	Definition *api.Application
	// Damage says why there is no Definition. Only Open accepts the Progress of such a source.
	Damage string
	// Reopening says that any success may be taken back, as the Resumption has Lost results.
	Reopening bool
	// Past has the stored history of each program that has one.
	Past map[Program]*predict.History
	// Priors has one entry for each stage, or is nil.
	Priors []predict.Priors
	// Attempts yields the stored attempts by task, then number. Leases has the
	// leases that they ran in. Both are nil for a new application.
	Attempts iter.Seq2[Attempt, error]
	Leases   map[market.LeaseID]Lease
	// Added yields the tasks of an open application, in order.
	Added iter.Seq2[AddedTask, error]
}

// stage is a Stage with its tasks in memory. It numbers them from 1.
type stage struct {
	*Stage
	*taskQueue
	app    *application
	number int
	// after has the stages that it waits for, and allowFailed says that they need only end.
	after       []*stage
	allowFailed bool
	carrying    carrying
	// each is empty unless the stage follows another task by task. followers has the stages that follow this one.
	each      following
	followers []*stage
	// intake is nil unless the application is open.
	intake *intake
	// reused has the tasks whose results came with the submission, and still count.
	reused taskset.Set
	// read says that a later stage reads its outputs.
	read bool
	// undefined says that spec is a placeholder for a damaged definition. Its runs have no parameters, so no history keeps them.
	undefined bool
	// excluded says, by site, why it is not run there any more.
	excluded map[string]string
	// sitesWithInputs names the sites that are known to have its inputs.
	sitesWithInputs []string
	groups          []*group
	// model predicts runtimes. It was fitted at the time fitted, when fittedAt tasks were done.
	model    *predict.Model
	fitted   time.Time
	fittedAt int
}

// newStages gives the stages of an application, with every task waiting. Each has a history of its own until shareHistories.
func newStages(app *application, source StageSource) []*stage {
	var stages []*stage
	named, all := map[string]*stage{}, source.Definition.AllStages()
	for i := range all {
		record := &app.Stages[i]
		history := cmp.Or(source.Past[record.Program], &predict.History{})
		named[record.Name] = &stage{Stage: record, taskQueue: newTaskQueue(&all[i].Stage, record.Total, history), app: app, number: i, allowFailed: all[i].AllowFailed, undefined: source.Damage != ""}
		stages = append(stages, named[record.Name])
		stages[i].makeGroups()
		stages[i].takeAsReused(record.ReusedTasks(source.Definition))
		if app.Open {
			stages[i].intake = newIntake()
		}
		if source.Priors != nil {
			stages[i].usePriors(source.Priors[i])
		}
	}
	for i, s := range stages {
		for _, name := range all[i].After {
			s.after = append(s.after, named[name])
		}
		for _, name := range all[i].Sources() {
			named[name].read = true
		}
		if all[i].Each != "" {
			s.follow(named[all[i].Each])
		}
	}
	for _, s := range inOrder(stages, func(*stage) bool { return true }) {
		// Only below allow_failed can a task succeed before all that it reads has.
		if source.Reopening || slices.ContainsFunc(s.sources(), func(source *stage) bool { return s.allowFailed || source.successes != nil }) {
			s.successes = map[int]success{}
		}
	}
	return stages
}

// ended reports whether no more of its tasks can run.
func (s *stage) ended() bool { return s.Done+s.Failed+s.each.skipped.Len() == s.Total }

// sources lists the stages whose outputs it reads.
func (s *stage) sources() []*stage {
	if s.each.source == nil {
		return s.after
	}
	return append(slices.Clip(s.after), s.each.source)
}

// blockedBy gives a stage that keeps this one from starting, or nil.
func (s *stage) blockedBy() *stage {
	for _, before := range s.after {
		if !before.ended() || before.Done < before.Total && !s.allowFailed {
			return before
		}
	}
	if source := s.each.source; source != nil && !source.ended() {
		return source.blockedBy()
	}
	return nil
}

// open reports whether a stage has tasks left, and may run them.
func (s *stage) open() bool { return !s.ended() && s.blockedBy() == nil }

func (s *stage) leases() (own []*lease) {
	for _, l := range s.app.leases {
		if l.stage == s {
			own = append(own, l)
		}
	}
	return own
}

func (s *stage) keepModel(planned time.Time, model *predict.Model) {
	if model != s.model {
		s.model, s.fitted, s.fittedAt = model, planned, s.ran()
		if model == nil {
			return
		}
		if variance, known := model.SpeedVariance(); known {
			s.SpeedVariance = &variance
		}
	}
}

// keptModel gives the model of the last plan, unless much has been learned since, or it may have gone stale.
func (s *stage) keptModel(now time.Time) *predict.Model {
	const settled, intervalsKept = 256, 3
	if s.fittedAt < settled || s.ran() >= s.fittedAt*3/2 || now.Sub(s.fitted) > intervalsKept*s.app.plan.replanInterval {
		return nil
	}
	return s.model
}

// tooManyFailures says why a stage's failures must stop the application, or nothing.
func (s *stage) tooManyFailures() string {
	of := ""
	if s.Name != "" {
		of = " of stage " + s.Name
	}
	switch limit := s.spec.MaxFailures; {
	case limit != nil && s.ownFailures()-s.Overlooked > *limit:
		return fmt.Sprintf("stopped, as more tasks%s failed than max_failures (%d) allows", of, *limit)
	case limit == nil && !s.app.Open && s.ran() == 0 && s.firstFailures >= firstFew && !s.ended():
		return fmt.Sprintf("stopped, as the first %d tasks%s all failed", firstFew, of)
	}
	return ""
}

// unfinishedStages lists the stages that have not ended, each after those that it waits for.
func (a *application) unfinishedStages() []*stage {
	return inOrder(a.stages, func(s *stage) bool { return !s.ended() })
}

// inOrder lists the wanted stages of an application, each after those that it reads.
func inOrder(stages []*stage, wanted func(*stage) bool) (order []*stage) {
	seen := make([]bool, len(stages))
	var visit func(*stage)
	visit = func(s *stage) {
		if seen[s.number] || !wanted(s) {
			return
		}
		seen[s.number] = true
		for _, before := range s.sources() {
			visit(before)
		}
		order = append(order, s)
	}
	for _, s := range stages {
		visit(s)
	}
	return order
}

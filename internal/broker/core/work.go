package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict"
)

// work is the state of a stage's tasks. A task that has no result is
// either in waiting, in the stock of one lease, or blocked by its source.
type work struct {
	spec *api.Stage
	// data names the data sets that it asks for.
	data []string
	// unfinished has the tasks with no result, waiting or not.
	unfinished, waiting taskset.Set
	// trials has an entry for each task that has had attempts and no success.
	trials map[int]trial
	// ranAt has the successes of each site. It is nil unless another stage follows this one.
	ranAt map[string]*taskset.Set
	// successes has every task that is done. It is nil unless a retry could outdate them.
	successes map[int]success
	// own has this application's runs, past those before it, and history both.
	own, past, history *predict.History
	priors             predict.Priors
	// pilots has the tasks that start first, as they cover the parameters. It is nil until one is needed.
	pilots []int
	// opening lists the first few tasks handed out for their first attempt, and openingFailures counts those that failed.
	opening         []int
	openingFailures int
}

// trial is what the attempts at a task have come to.
type trial struct {
	attempts, failures int
	// deaths counts the workers that died under it since the state was opened.
	deaths int
	// fullDisks counts the attempts that a full disk has ended since then.
	fullDisks int
	cut       planning.CutTask
	// copied says that it has been run twice at once since the state was opened.
	copied bool
	// site is where its latest attempt ran.
	site string
}

func newWork(spec *api.Stage, total int, history *predict.History) *work {
	return &work{
		spec: spec, unfinished: taskset.Upto(total), waiting: taskset.Upto(total), trials: map[int]trial{},
		data: command.DataSets(spec.Command, spec.Env, sweep.Columns(spec.Sweep)),
		own:  &predict.History{}, history: history,
	}
}

// note takes in an attempt, new or stored, and gives what it teaches the predictor, if anything.
func (s *stage) note(attempt Attempt, lease *Lease, round int) (run predict.Run, teaches bool) {
	w, outdated := s.work, s.Outdated(attempt.Task, lease.ID)
	t, current, succeeded := w.trials[attempt.Task], attempt.Round == round && !outdated, attempt.Outcome == Succeeded && !outdated
	t.attempts, t.site = attempt.Number, lease.Site.Name
	switch attempt.Outcome {
	case Failed, TimedOut:
		if current {
			t.failures++
		}
	case Cut, Outlived:
		t.cut.Index, t.cut.Ran = attempt.Task, max(t.cut.Ran, attempt.weight())
		if attempt.Outcome == Outlived && current {
			t.cut.Outlived = max(t.cut.Outlived, lease.Paid)
		}
	}
	if succeeded {
		delete(w.trials, attempt.Task)
		if w.successes != nil {
			w.successes[attempt.Task] = success{attempts: t.attempts, site: t.site, worked: attempt.worked(lease)}
		}
		if w.ranAt != nil {
			w.ranAt[t.site] = cmp.Or(w.ranAt[t.site], &taskset.Set{})
			w.ranAt[t.site].Add(attempt.Task)
		}
	} else {
		w.trials[attempt.Task] = t
	}
	if succeeded || attempt.Final && current {
		w.unfinished.Remove(attempt.Task)
	}
	if attempt.Outcome == Failed || attempt.Outcome == Lost {
		return predict.Run{}, false
	}
	run = w.run(attempt.Task, lease, attempt.Runtime)
	run.Cut, run.Memory = attempt.Outcome != Succeeded, attempt.memory
	w.own.Add(run)
	return run, true
}

// run states a runtime as if the task had had all the memory bandwidth that it needs.
func (w *work) run(task int, lease *Lease, runtime time.Duration) predict.Run {
	run := predict.Run{
		Parameters: sweep.Values(w.spec.Sweep, task), Runtime: time.Duration(float64(runtime) / float64(max(lease.Penalty, 1))),
		Cluster: planning.ClusterName(lease.Site.Name, lease.Cluster), Speed: lease.Speed, Cores: planning.Cores(w.spec, lease.Shape.Ranks),
	}
	if lease.Lead != 0 {
		run.Cluster, run.Cores = planning.ClusterName(planning.JointSite, planning.JointCluster), planning.Cores(w.spec, lease.Ranks)
	}
	return run
}

// evidence gives all that is known of the tasks' times, but for those that run.
func (w *work) evidence() predict.Evidence {
	return predict.Evidence{
		Own: w.own.Clone(), Past: w.past, Estimate: w.spec.Estimate.Duration(), Priors: w.priors,
		Cores: planning.Cores(w.spec, w.spec.Spread.Ranks), Gain: planning.Gain(w.spec.Spread),
	}
}

// usePriors takes what is known from elsewhere. A profile must read the first task, which stands in for any that it cannot.
func (w *work) usePriors(priors predict.Priors) {
	profile := priors.Profile
	w.priors, w.priors.Profile = priors, nil
	if profile == nil {
		return
	}
	if usual, read := profile(sweep.Values(w.spec.Sweep, 1)); read {
		w.priors.Profile = func(parameters []string) (time.Duration, bool) {
			if runtime, read := profile(parameters); read {
				return runtime, true
			}
			return usual, true
		}
	}
}

// waitingPilots gives the tasks that cover the parameters and have yet to start, while few runs are known.
func (w *work) waitingPilots() []int {
	const fewest, most, onePilotIn = 32, 200, 40
	count := min(max(sweep.Len(w.spec.Sweep)/onePilotIn, fewest), most)
	if w.history.Len() >= count {
		return nil
	}
	if w.pilots == nil {
		w.pilots = sweep.Spread(w.spec.Sweep, count)
	}
	w.pilots = slices.DeleteFunc(w.pilots, func(task int) bool { return !w.waiting.Has(task) })
	return w.pilots
}

// forgive puts the failed tasks back in the queue, with all their retries, and tells where each failed.
func (w *work) forgive(failedAt func(site string)) {
	for task, t := range w.trials {
		t.failures, t.deaths, t.cut.Outlived = 0, 0, 0
		w.trials[task] = t
		if !w.unfinished.Has(task) {
			w.unfinished.Add(task)
			w.waiting.Add(task)
			failedAt(t.site)
		}
	}
}

// cutTasks lists the unfinished tasks that have been cut, in order.
func (w *work) cutTasks() []planning.CutTask {
	var cut []planning.CutTask
	for task, t := range w.trials {
		if t.cut.Ran > 0 && w.unfinished.Has(task) {
			cut = append(cut, t.cut)
		}
	}
	slices.SortFunc(cut, func(a, b planning.CutTask) int { return a.Index - b.Index })
	return cut
}

package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	specs "github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict"
)

// taskQueue is the state of a stage's tasks. A task with no result is
// waiting, assigned to one lease, or blocked by its source.
type taskQueue struct {
	spec *api.Stage
	// requests is nil unless its tasks have requests of their own.
	requests *specs.Requests
	// uploads indexes its inputs by checksum. It is nil until a site asks for one.
	uploads map[string]uploadUse
	// data names the data sets that it asks for.
	data []string
	// unfinished has the tasks with no result, waiting or not.
	unfinished, waiting taskset.Set
	// tried has an entry for each task that has had attempts and no success.
	tried map[int]attemptHistory
	// saved has the checkpoint of each task that has one. superseded has the checksums of those that have yet to be freed.
	saved      map[int]checkpoint
	superseded []string
	// ranAt has the successes of each site. It is nil unless another stage follows this one.
	ranAt map[string]*taskset.Set
	// successes has every task that is done. It is nil unless a retry could outdate them.
	successes map[int]success
	// own has this application's runs, past has the program's earlier runs, and history has both.
	own, past, history *predict.History
	priors             predict.Priors
	// pilots has the tasks that start first, as they cover the parameters. It is nil until one is needed.
	pilots []int
	// firstTasks lists the first few tasks handed out for their first attempt, and firstFailures counts those that failed.
	firstTasks    []int
	firstFailures int
}

// attemptHistory sums up the attempts at one task.
type attemptHistory struct {
	attempts, failures int
	// stalls counts the attempts in a row that saved nothing new.
	stalls int
	// lostWork says that its latest attempt left no checkpoint.
	lostWork bool
	// deaths counts the workers that died under it since the state was opened.
	deaths int
	// fullDisks counts the attempts that a full disk has ended since then.
	fullDisks int
	cut       planning.CutTask
	// copied says that it has been run twice at once since the state was opened.
	copied bool
	// site is where its latest attempt ran, and reason why that did not succeed.
	site, reason string
}

func newTaskQueue(spec *api.Stage, total int, history *predict.History) *taskQueue {
	return &taskQueue{
		spec: spec, unfinished: taskset.Upto(total), waiting: taskset.Upto(total), tried: map[int]attemptHistory{}, saved: map[int]checkpoint{},
		data: command.DataSets(spec.Command, spec.Env, sweep.Columns(spec.Sweep)),
		own:  &predict.History{}, history: history,
	}
}

// applyAttempt updates a stage with an attempt, new or stored. It gives the run that the predictor can learn from, if any.
func (s *stage) applyAttempt(attempt Attempt, lease *Lease, round int) (run predict.Run, teaches bool) {
	q, outdated := s.taskQueue, s.Outdated(attempt.Task, lease.ID)
	t, current, succeeded := q.tried[attempt.Task], attempt.Round == round && !outdated && !s.requeuedSince(attempt.Task, attempt.Number), attempt.Outcome == Succeeded && !outdated
	t.attempts, t.site, t.reason = attempt.Number, lease.Site.Name, attempt.Reason
	t.lostWork = attempt.Checkpoint.Checksum == ""
	if !t.lostWork {
		s.applyCheckpoint(attempt, lease)
		t.stalls, t.deaths, t.cut.Ran = 0, 0, 0
	}
	switch attempt.Outcome {
	case Failed, TimedOut:
		if current {
			t.failures++
		}
	case Cut, Outlived, Stalled:
		if attempt.Outcome == Stalled && current {
			t.stalls++
		}
		t.cut.Index, t.cut.Ran = attempt.Task, max(t.cut.Ran, attempt.weight())
		if attempt.Outcome == Outlived && current {
			t.cut.Outlived = max(t.cut.Outlived, lease.Paid)
		}
	}
	if succeeded {
		delete(q.tried, attempt.Task)
		q.dropCheckpoint(attempt.Task)
		if s.intake != nil && q.successes == nil {
			delete(s.intake.tasks, attempt.Task)
		}
		if q.successes != nil {
			q.successes[attempt.Task] = success{attempts: t.attempts, site: t.site, worked: attempt.worked(lease)}
		}
		if q.ranAt != nil {
			q.ranAt[t.site] = cmp.Or(q.ranAt[t.site], &taskset.Set{})
			q.ranAt[t.site].Add(attempt.Task)
		}
	} else {
		q.tried[attempt.Task] = t
	}
	if succeeded || attempt.Final && current {
		q.unfinished.Remove(attempt.Task)
	}
	if attempt.Outcome == Failed || attempt.Outcome == Saved || attempt.Outcome == Lost || attempt.Outcome == Cancelled || q.spec.Interactive || q.spec.Open {
		return predict.Run{}, false
	}
	run = q.run(attempt.Task, lease, attempt.From.timeOn(lease)+attempt.Runtime)
	run.Cut = attempt.Outcome != Succeeded
	if usage := attempt.total(lease).Usage; !usage.PeakIsBound {
		run.Memory = usage.PeakMemory
	}
	q.own.Add(run)
	return run, true
}

// run states a runtime as if the task had had all the memory bandwidth that it needs.
func (q *taskQueue) run(task int, lease *Lease, runtime time.Duration) predict.Run {
	run := predict.Run{
		Parameters: sweep.Values(q.spec.Sweep, task), Runtime: time.Duration(float64(runtime) / float64(max(lease.Penalty, 1))),
		Cluster: planning.ClusterName(lease.Site.Name, lease.Cluster), Speed: lease.Speed, Cores: planning.Cores(q.spec, lease.Shape.Ranks),
	}
	if lease.Lead != 0 {
		run.Cluster, run.Cores = planning.ClusterName(planning.JointSite, planning.JointCluster), planning.Cores(q.spec, lease.Ranks)
	}
	return run
}

// evidence gives all that is known of the tasks' times, but for those that run.
func (s *stage) evidence() predict.Evidence {
	evidence := predict.Evidence{
		Own: s.own.Clone(), Past: s.past, Estimate: s.spec.Estimate.Duration(), Priors: s.priors,
		Cores: planning.Cores(s.spec, s.spec.Spread.Ranks), Gain: planning.Gain(s.spec.Spread),
	}
	if requests := s.requests; s.spec.PerTask["estimate"] != "" {
		columns := len(sweep.Columns(s.spec.Sweep))
		evidence.Estimate, evidence.Estimates = s.Estimate, func(values []string) (time.Duration, bool) {
			// A stored run is not trusted to have them all.
			if len(values) < columns {
				return 0, false
			}
			estimate := requests.Of(values).Estimate.Duration()
			return estimate, estimate > 0
		}
	}
	return evidence
}

// usePriors takes predictions from outside the application. A profile is used only if it predicts the
// first task, whose time then stands in for any task that it cannot predict.
func (q *taskQueue) usePriors(priors predict.Priors) {
	profile := priors.Profile
	q.priors, q.priors.Profile = priors, nil
	if profile == nil {
		return
	}
	if usual, read := profile(sweep.Values(q.spec.Sweep, 1)); read {
		q.priors.Profile = func(parameters []string) (time.Duration, bool) {
			if runtime, read := profile(parameters); read {
				return runtime, true
			}
			return usual, true
		}
	}
}

// waitingPilots gives the tasks that cover the parameters and have yet to start, while few runs are known.
func (q *taskQueue) waitingPilots() []int {
	const fewest, most, onePilotIn = 32, 200, 40
	count := min(max(sweep.Len(q.spec.Sweep)/onePilotIn, fewest), most)
	if q.history.Len() >= count {
		return nil
	}
	if q.pilots == nil {
		q.pilots = sweep.DiverseTasks(q.spec.Sweep, count)
	}
	q.pilots = slices.DeleteFunc(q.pilots, func(task int) bool { return !q.waiting.Has(task) })
	return q.pilots
}

// requeueFailed gives some tasks all their retries again, puts those that have failed back in the queue, and tells where each failed.
func (q *taskQueue) requeueFailed(tasks taskset.Set, failedAt func(site string)) {
	for task, t := range q.tried {
		if !tasks.Has(task) {
			continue
		}
		t.failures, t.stalls, t.deaths, t.cut.Outlived = 0, 0, 0, 0
		q.tried[task] = t
		if !q.unfinished.Has(task) {
			q.unfinished.Add(task)
			q.waiting.Add(task)
			failedAt(t.site)
		}
	}
}

// cutTasks lists the unfinished tasks that have been cut or have saved, in order.
func (q *taskQueue) cutTasks() []planning.CutTask {
	var cut []planning.CutTask
	for task, t := range q.tried {
		t.cut.Index, t.cut.Saved = task, time.Duration(q.saved[task].Worked*float64(time.Second))
		if t.cut.Ran+t.cut.Saved > 0 && q.unfinished.Has(task) {
			cut = append(cut, t.cut)
		}
	}
	slices.SortFunc(cut, func(a, b planning.CutTask) int { return a.Index - b.Index })
	return cut
}

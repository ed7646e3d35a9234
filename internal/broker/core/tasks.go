package core

import (
	"slices"
	"sort"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/spec/selection"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// RunningTask is where a task runs, and for how long it has.
type RunningTask struct {
	site, cluster, job    string
	nodes                 []string
	runtime               time.Duration
	cancelled, outOfTouch bool
}

// RunningTasks gives the tasks of an application that are running. Of two copies it gives the older.
func (c *Core) RunningTasks(now time.Time, id ApplicationID) map[int]RunningTask {
	running := map[int]RunningTask{}
	app, err := c.find(id)
	if err != nil {
		return running
	}
	for _, l := range slices.Backward(app.leases) {
		for _, a := range l.Assignments {
			if a.running() && !(a.Cancelled && a.Speculative) {
				running[l.stage.Offset+a.Task] = RunningTask{
					site: l.site.id.Name, cluster: l.Cluster, job: l.Job, nodes: l.nodeNames(),
					runtime: a.From.Runtime + max(l.elapsed(now)-a.Since, 0), cancelled: a.Cancelled, outOfTouch: l.outOfTouch(now),
				}
			}
		}
	}
	return running
}

// UnfinishedTasks gives the tasks of an application that have no result, or nil if its tasks are not in memory.
func (c *Core) UnfinishedTasks(id ApplicationID) *taskset.Set {
	if app, err := c.find(id); err == nil && app.stages != nil {
		return new(unfinishedOf(app.stages))
	}
	return nil
}

// Describe puts the attempt that runs in place of any earlier one.
func (r RunningTask) Describe(task *api.Task) {
	task.Site, task.Cluster, task.Job, task.Nodes = r.site, r.cluster, r.job, r.nodes
	task.Runtime, task.Usage, task.Cancelled = units.Seconds(r.runtime), api.Usage{}, r.cancelled
	if r.outOfTouch {
		task.Reason = "its site does not report, so it is not known whether it still runs"
	}
}

// Layout gives the names and the sizes of the stages, by which users name tasks.
func (a *Application) Layout() (stages selection.Stages) {
	for _, s := range a.Stages {
		stages = append(stages, selection.Stage{Name: s.Name, Tasks: s.Total})
	}
	return stages
}

// StageOf gives the index of a task's stage. Tasks are numbered from 1 through all the stages.
func (a *Application) StageOf(task int) int {
	return sort.Search(len(a.Stages)-1, func(i int) bool { return task <= a.Stages[i].Offset+a.Stages[i].Total })
}

// DescribeTask gives a task as users see it, but for its values, from its
// attempts in order and the leases that they name. reusedBefore counts the reused tasks before it, which
// have no part in the costs. Over all tasks, those add up to Spent.
func (a *Application) DescribeTask(index, reusedBefore int, attempts []Attempt, leases map[market.LeaseID]Lease, running bool) api.Task {
	stage := a.Stages[a.StageOf(index)]
	task := api.Task{Stage: stage.Name, Index: index - stage.Offset, State: api.TaskWaiting, Attempts: len(attempts)}
	task.Cost = portion(a.Unshared, int64(index-reusedBefore-1), int64(index-reusedBefore), int64(max(a.toRun(), 1)))
	switch {
	case running:
		task.State = api.TaskRunning
	case a.Outcome == api.Cancelled:
		task.State = api.TaskCancelled
	}
	for _, attempt := range attempts {
		lease := leases[attempt.Lease]
		if lease.Settled() && attempt.Before < lease.Worked {
			task.Cost += portion(lease.Charge, int64(attempt.Before), int64(attempt.Before+attempt.weight()), int64(lease.Worked))
		}
		if stage.Outdated(task.Index, attempt.Lease) {
			task.Outdated = append(task.Outdated, attempt.Files...)
			task.Reason = "a retry has taken back its result"
			continue
		}
		task.InputsVersion = a.inputsVersionOf(attempt, lease)
		total := attempt.total(&lease)
		task.Site, task.Cluster, task.Runtime = lease.Site.Name, lease.Cluster, units.Seconds(total.Runtime)
		task.Checkpoint = a.describeCheckpoint(task.Checkpoint, attempt, &lease)
		task.Nodes, task.Job, task.Usage = lease.nodeNames(), lease.Job, total.Usage
		task.Reason, task.Files, task.Result = attempt.Reason, attempt.Files, attempt.Result
		switch {
		case attempt.Outcome == Succeeded:
			task.State, task.ExitCode = api.TaskDone, &attempt.ExitCode
		case attempt.Final && attempt.Round == a.Round && !stage.requeuedSince(task.Index, attempt.Number):
			task.State, task.ExitCode = api.TaskFailed, &attempt.ExitCode
		}
	}
	if stage.Cancelled.Has(task.Index) {
		task.State, task.Cancelled, task.ExitCode, task.Reason = api.TaskFailed, true, new(cancelledExitCode), stage.whyCancelled(task.Index)
	}
	return task
}

// portion gives the part of an amount between two marks out of whole. Slices that
// lie end to end add up to the amount, with nothing lost to rounding.
func portion(amount units.Credits, from, to, whole int64) units.Credits {
	return amount.Share(to, whole) - amount.Share(from, whole)
}

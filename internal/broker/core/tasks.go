package core

import (
	"sort"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// RunningTasks gives the tasks of an application that are running.
func (c *Core) RunningTasks(id ApplicationID) map[int]bool {
	running := map[int]bool{}
	if app, err := c.find(id); err == nil {
		for _, l := range app.leases {
			for task := range l.runningTasks {
				running[l.stage.Offset+task] = true
			}
		}
	}
	return running
}

// StageOf gives the index of a task's stage. Tasks are numbered from 1 through all the stages.
func (a *Application) StageOf(task int) int {
	return sort.Search(len(a.Stages)-1, func(i int) bool { return task <= a.Stages[i].Offset+a.Stages[i].Total })
}

// DescribeTask gives a task as users see it, but for its values, from its
// attempts in order and the leases that they name. Over all tasks, costs add up to Spent.
func (a *Application) DescribeTask(index int, attempts []Attempt, leases map[market.LeaseID]Lease, running bool) api.Task {
	stage := a.Stages[a.StageOf(index)]
	task := api.Task{Stage: stage.Name, Index: index - stage.Offset, State: api.TaskWaiting, Attempts: len(attempts)}
	task.Cost = portion(a.Unshared, int64(index-1), int64(index), int64(a.Total))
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
		task.Site, task.Cluster, task.Runtime = lease.Site.Name, lease.Cluster, units.Seconds(attempt.Runtime)
		task.Nodes, task.Job, task.Usage = lease.Nodes, lease.Job, attempt.Usage
		task.Reason, task.Files, task.Result = attempt.Reason, attempt.Files, attempt.Result
		switch {
		case attempt.Outcome == Succeeded:
			task.State, task.ExitCode = api.TaskDone, &attempt.ExitCode
		case attempt.Final && attempt.Round == a.Round:
			task.State, task.ExitCode = api.TaskFailed, &attempt.ExitCode
		}
	}
	return task
}

// portion gives the part of an amount between two marks out of whole. Slices that
// lie end to end add up to the amount, with nothing lost to rounding.
func portion(amount units.Credits, from, to, whole int64) units.Credits {
	return amount.Share(to, whole) - amount.Share(from, whole)
}

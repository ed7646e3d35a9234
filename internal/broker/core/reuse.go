package core

import (
	"cmp"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
)

// A reused task is done from the start, and has no attempts: the definition lists it, and a file holds its result.
// It counts in Done, but in nothing that learns from the tasks that ran. A retry can take its result back like any
// other, for which it counts as made before the first lease.

// ran counts the tasks that have succeeded in this application.
func (s *Stage) ran() int { return s.Done - s.Reused }

// toRun counts the tasks that are not reused.
func (s *Stage) toRun() int { return s.Total - s.Reused }

func (a *Application) reused() (tasks int) {
	for _, s := range a.Stages {
		tasks += s.Reused
	}
	return tasks
}

// ReusesAny reports whether some task is reused.
func (a *Application) ReusesAny() bool { return a.reused() > 0 }

func (a *Application) ran() int { return a.Done - a.reused() }

func (a *Application) toRun() int { return a.Total - a.reused() }

// ReusedTasks gives the tasks whose reused results still count.
func (s *Stage) ReusedTasks(definition *api.Application) (tasks taskset.Set) {
	for _, batch := range definition.Reused {
		for _, span := range batch.Tasks {
			if batch.Stage == s.Name {
				tasks.Append(taskset.Range(span[0], span[1]))
			}
		}
	}
	for _, outdating := range s.Outdatings {
		tasks = tasks.Without(outdating.Tasks)
	}
	return tasks
}

// countReused makes the reused tasks of a new application done.
func (s *Submission) countReused(app *Application) {
	for i := range app.Stages {
		stage := &app.Stages[i]
		stage.Reused, stage.ResultKeys = stage.ReusedTasks(&s.Application).Len(), s.ReusedKeys[stage.Name]
		stage.Done, app.Done = stage.Reused, app.Done+stage.Reused
	}
	if app.Done > 0 {
		app.LastResult = s.At
	}
}

// takeAsReused removes tasks from the queue of a stage that has just been made.
func (s *stage) takeAsReused(tasks taskset.Set) {
	s.reused, s.unfinished, s.waiting = tasks, s.unfinished.Without(tasks), s.waiting.Without(tasks)
}

// standInForReused makes the counts of a stage with a damaged definition add up. Its application is stopped, so
// any tasks will do for the reused ones, but for those that a lease may yet report on.
func (s *stage) standInForReused(source StageSource) {
	if s.Reused == 0 {
		return
	}
	free := s.unfinished.Clone()
	for _, l := range source.Leases {
		for _, assignment := range l.Assignments {
			if l.Stage == s.number && !l.Settled() {
				free.Remove(assignment.Task)
			}
		}
	}
	s.takeAsReused(free.Chunks(s.Reused)[0])
}

// DefinitionOf gives the checksum of a definition with that version of the inputs, or nothing if it was not kept.
func (a *Application) DefinitionOf(version int) string {
	switch at := slices.IndexFunc(a.Versions, func(v Version) bool { return v.Number == version }); {
	case version == a.inputsVersion():
		return a.Definition
	case version == 1:
		return cmp.Or(a.Original, a.Definition)
	case at >= 0:
		return a.Versions[at].Definition
	}
	return ""
}

// DescribeReused gives a task as users see it, but for its values, from the result that it reuses.
func (s *Stage) DescribeReused(result api.Task) api.Task {
	task := result
	task.Stage, task.State, task.ExitCode, task.Cost, task.InputsVersion = s.Name, api.TaskDone, new(0), 0, 1
	task.Reason, task.Outdated = "", nil
	return task
}

// ReusedUpTo counts the reused tasks from the first to the given one, which counts through all the stages.
func (a *Application) ReusedUpTo(definition *api.Application, task int) (reused int) {
	for _, s := range a.Stages {
		if s.Offset+s.Total <= task {
			reused += s.Reused
		} else if s.Offset < task && s.Reused > 0 {
			reused += s.ReusedTasks(definition).Intersect(taskset.Upto(task - s.Offset)).Len()
		}
	}
	return reused
}

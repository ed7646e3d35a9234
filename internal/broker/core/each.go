package core

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// tasksPerGathering bounds the archive that a task looks through for its own files.
const tasksPerGathering = 64

// following is the state of a stage that has the key `each`. A task is blocked until the task of the same index in
// the source stage has ended, and its outputs have been gathered. None of this is stored.
type following struct {
	source  *stage
	blocked taskset.Set
	// due has the tasks whose inputs can be gathered. skipped has the tasks that will not run, as their source task failed.
	due, skipped taskset.Set
	inputs       map[int]taskInputs
	gatherer
}

// taskInputs is the outputs of a source task, as the inputs of the task that follows it.
type taskInputs struct {
	files   []api.Input
	archive string
	// gathering is the request that made the archive.
	gathering *Gathering
}

func (s *stage) follow(source *stage) {
	s.each, source.followers = following{source: source, inputs: map[int]taskInputs{}}, append(source.followers, s)
	source.ranAt = map[string]*taskset.Set{}
}

// resetBlocked works out anew which tasks are blocked, after a load or a retry.
func resetBlocked(stages []*stage) {
	for _, s := range stages {
		s.each.due, s.each.skipped, s.each.gatherer = taskset.Set{}, taskset.Set{}, gatherer{}
	}
	for _, s := range stages {
		if s.each.source == nil {
			continue
		}
		for task := range s.unfinished.All() {
			if s.each.source.unfinished.Has(task) {
				delete(s.each.inputs, task)
			}
			if _, supplied := s.each.inputs[task]; supplied {
				continue
			}
			s.checkSource(task)
			if s.waiting.Has(task) {
				s.waiting.Remove(task)
				s.each.blocked.Add(task)
			}
		}
	}
}

// enqueue has a task wait again. It is blocked for as long as its own inputs are not gathered.
func (s *stage) enqueue(task int) {
	if _, supplied := s.each.inputs[task]; supplied || s.each.source == nil {
		s.waiting.Add(task)
	} else {
		s.each.blocked.Add(task)
	}
}

// notifyFollowers tells a stage's followers that one of its tasks has its result, or will get none.
func (s *stage) notifyFollowers(task int) {
	delete(s.each.inputs, task)
	for _, follower := range s.followers {
		follower.checkSource(task)
	}
}

func (s *stage) checkSource(task int) {
	source := s.each.source
	_, unsuccessful := source.tried[task]
	unsuccessful = unsuccessful || source.Cancelled.Has(task)
	switch ended := !source.unfinished.Has(task); {
	case !s.unfinished.Has(task):
	case source.each.skipped.Has(task), ended && unsuccessful && !s.allowFailed:
		s.each.skipped.Add(task)
		s.notifyFollowers(task)
	case ended:
		s.each.due.Add(task)
	}
}

// release lets the tasks of a gathering run.
func (s *stage) release(tasks []int, carried Carried) {
	for _, task := range tasks {
		s.each.due.Remove(task)
		if s.unfinished.Has(task) {
			s.each.inputs[task] = taskInputs{files: carried.ByTask[task], archive: strings.Join(carried.Archives, ""), gathering: carried.gathering}
		}
		if s.each.blocked.Has(task) {
			s.each.blocked.Remove(task)
			s.waiting.Add(task)
		}
	}
	s.app.plan.requestReplan(soon)
	if len(s.leases()) == 0 {
		s.app.plan.stale = true
	}
}

// local gives the waiting tasks whose inputs lie at a site.
func (s *stage) local(site string) taskset.Set {
	if s.each.source == nil || s.each.source.ranAt[site] == nil {
		return taskset.Set{}
	}
	return s.waiting.Intersect(*s.each.source.ranAt[site])
}

// carriedFrom adds up the large input files of the unblocked tasks, by the site that has them.
func (s *stage) carriedFrom() map[string]units.Bytes {
	if s.each.source == nil {
		return nil
	}
	sizes := map[string]units.Bytes{}
	for site, tasks := range s.each.source.ranAt {
		for task := range tasks.Intersect(s.unfinished).All() {
			for _, file := range s.each.inputs[task].files {
				sizes[site] += file.Size
			}
		}
	}
	return sizes
}

// withOwnInputs adds the inputs that belong to this task alone. It reports false until they have been gathered.
func (s *stage) withOwnInputs(task wire.Task) (wire.Task, bool) {
	if len(s.spec.TaskInputs) > 0 {
		task.Inputs = s.spec.TaskInputs[task.Index-1]
	}
	if s.each.source == nil {
		return task, true
	}
	own, gathered := s.each.inputs[task.Index]
	task.Inputs, task.Archive, task.Folder = slices.Concat(task.Inputs, own.files), own.archive, CarriedFolder(s.each.source.Name, task.Index)
	return task, gathered || !s.unfinished.Has(task.Index)
}

func (s *stage) hasOwnInputs() bool { return len(s.spec.TaskInputs) > 0 || s.each.source != nil }

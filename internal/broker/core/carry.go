package core

import (
	"path"
	"strconv"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// gatherAgain is the wait after a failure to gather.
const gatherAgain = 5 * time.Second

// Carried is the outputs of earlier stages, as the inputs of a later stage.
type Carried struct {
	// Files has the large files. Archives has the checksums of tar files that hold all the others.
	Files    []api.Input
	Archives []string
	Size     units.Bytes
	// ByTask takes the place of Files for a Gathering that names Tasks.
	ByTask map[int][]api.Input
	// gathering is the request that this answers.
	gathering *Gathering
}

// CarriedFolder is where later stages find what a task left.
func CarriedFolder(stage string, task int) string {
	return path.Join("inputs", stage, strconv.Itoa(task))
}

// carrying tracks the gathering of a stage's inputs. It is not stored, since the attempts name the same files after a restart.
type carrying struct {
	Carried
	gatherer
	done bool
}

// gatherer has the unanswered request, if any, and why the last request failed.
type gatherer struct {
	request *Gathering
	failure string
	retry   time.Time
}

func (g gatherer) free(now time.Time) bool { return g.request == nil && !now.Before(g.retry) }

// Gathering asks the shell to collect the outputs of some stages.
type Gathering struct {
	Application ApplicationID
	// Definition is the application's, for the results that it reuses.
	Definition string
	From       []Stage
	// Tasks, if set, limits the request to these tasks of one stage.
	Tasks []int
	stage *stage
}

// hasInputs reports whether a stage has all its inputs.
func (s *stage) hasInputs() bool { return len(s.after) == 0 || s.carrying.done }

// awaitsGathering reports whether a stage could run more tasks once the outputs of earlier ones are gathered.
func (s *stage) awaitsGathering() bool { return (!s.hasInputs() || s.each.due.Len() > 0) && s.open() }

// NextGathering gives a request for a stage that only waits for the outputs of earlier stages, or nil.
// Call it with all changes stored. Each request must come back through Gathered.
func (c *Core) NextGathering(now time.Time) *Gathering {
	for _, app := range c.awake {
		for _, s := range app.stages {
			switch {
			case !app.buying() || !s.awaitsGathering():
			case !s.hasInputs() && s.carrying.free(now):
				s.carrying.request = &Gathering{Application: app.ID, Definition: app.Definition, stage: s}
				for _, before := range s.after {
					s.carrying.request.From = append(s.carrying.request.From, *before.Stage)
				}
				return s.carrying.request
			case s.each.due.Len() > 0 && s.each.free(now):
				s.each.request = &Gathering{Application: app.ID, Definition: app.Definition, stage: s, From: []Stage{*s.each.source.Stage}}
				for task := range s.each.due.All() {
					s.each.request.Tasks = append(s.each.request.Tasks, task)
					if len(s.each.request.Tasks) == tasksPerGathering {
						break
					}
				}
				return s.each.request
			}
		}
	}
	return nil
}

// Gathered takes the answer to a request, unless a retry has outdated it.
func (c *Core) Gathered(now time.Time, request *Gathering, carried Carried, err error) {
	s, asker := request.stage, &request.stage.carrying.gatherer
	if request.Tasks != nil {
		asker = &s.each.gatherer
	}
	carried.gathering = request
	switch {
	case asker.request != request:
	case err != nil:
		*asker = gatherer{failure: err.Error(), retry: now.Add(gatherAgain)}
	case request.Tasks != nil:
		*asker = gatherer{}
		s.release(request.Tasks, carried)
	default:
		s.carrying, s.app.plan.stale = carrying{Carried: carried, done: true}, true
	}
}

func (s *stage) inputSize() units.Bytes {
	size := s.carrying.Size + s.spec.Container.Size
	for _, input := range s.spec.Inputs {
		size += input.Size
	}
	for i, own := range s.spec.TaskInputs {
		for _, input := range own {
			if !s.reused.Has(i + 1) {
				size += input.Size
			}
		}
	}
	return size
}

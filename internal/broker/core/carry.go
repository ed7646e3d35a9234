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

// Carried is what earlier stages left, as the inputs of a later one. Its files are among the application's outputs.
type Carried struct {
	// Files has the large ones, and Archives the checksums of tar files with all the rest.
	Files    []api.Input
	Archives []string
	Size     units.Bytes
	// ByTask takes the place of Files for a Gathering that names Tasks.
	ByTask map[int][]api.Input
	// gathering is the request that it answers.
	gathering *Gathering
}

// CarriedFolder is where later stages find what a task left.
func CarriedFolder(stage string, task int) string {
	return path.Join("inputs", stage, strconv.Itoa(task))
}

// carrying follows a stage's Carried. It is not stored, since the attempts tell it again.
type carrying struct {
	Carried
	gatherer
	done bool
}

// gatherer has the request that is out, if any, and why the last one failed.
type gatherer struct {
	request *Gathering
	failure string
	retry   time.Time
}

func (g gatherer) free(now time.Time) bool { return g.request == nil && !now.Before(g.retry) }

// Gathering asks the shell to collect what the tasks of some stages left.
type Gathering struct {
	Application ApplicationID
	From        []Stage
	// Tasks, if set, are the only ones that are wanted, of one stage.
	Tasks []int
	stage *stage
}

// supplied reports whether a stage has all its inputs.
func (s *stage) supplied() bool { return len(s.after) == 0 || s.carrying.done }

// NextGathering gives a request for a stage that lacks only what it is carried, or nil.
// Call it with all changes stored. Each request must come back through Gathered.
func (c *Core) NextGathering(now time.Time) *Gathering {
	for _, app := range c.active {
		for _, s := range app.stages {
			switch {
			case !app.buying() || s.supplied() && s.each.due.Len() == 0 || !s.open():
			case !s.supplied() && s.carrying.free(now):
				s.carrying.request = &Gathering{Application: app.ID, stage: s}
				for _, before := range s.after {
					s.carrying.request.From = append(s.carrying.request.From, *before.Stage)
				}
				return s.carrying.request
			case s.each.due.Len() > 0 && s.each.free(now):
				s.each.request = &Gathering{Application: app.ID, stage: s, From: []Stage{*s.each.source.Stage}}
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
	size := s.carrying.Size
	for _, input := range s.spec.Inputs {
		size += input.Size
	}
	for _, own := range s.spec.TaskInputs {
		for _, input := range own {
			size += input.Size
		}
	}
	return size
}

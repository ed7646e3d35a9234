package core

import (
	"slices"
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
}

// carrying follows a stage's Carried. It is not stored, since the attempts tell it again.
type carrying struct {
	Carried
	// gathering is the request that is out, if any, and failure why the last one failed.
	gathering *Gathering
	done      bool
	failure   string
	retry     time.Time
}

// Gathering asks the shell to collect what the tasks of some stages left.
type Gathering struct {
	Application ApplicationID
	From        []Stage
	stage       *stage
}

// supplied reports whether a stage has all its inputs.
func (s *stage) supplied() bool { return len(s.after) == 0 || s.carrying.done }

// NextGathering gives a request for a stage that lacks only what it is carried, or nil.
// Call it with all changes stored. Each request must come back through Gathered.
func (c *Core) NextGathering(now time.Time) *Gathering {
	for _, app := range c.active {
		for _, s := range app.stages {
			if s.supplied() || s.carrying.gathering != nil || !app.buying() || !s.open() || now.Before(s.carrying.retry) {
				continue
			}
			s.carrying.gathering = &Gathering{Application: app.ID, stage: s}
			for _, before := range s.after {
				s.carrying.gathering.From = append(s.carrying.gathering.From, *before.Stage)
			}
			return s.carrying.gathering
		}
	}
	return nil
}

// Gathered takes the answer to a request, unless a retry has outdated it.
func (c *Core) Gathered(now time.Time, request *Gathering, carried Carried, err error) {
	s := request.stage
	switch {
	case s.carrying.gathering != request:
	case err != nil:
		s.carrying = carrying{failure: err.Error(), retry: now.Add(gatherAgain)}
	default:
		s.carrying, s.app.plan.stale = carrying{Carried: carried, done: true}, true
	}
}

func (c Carried) has(checksum string) bool {
	return slices.Contains(c.Archives, checksum) || hasInput(c.Files, checksum)
}

func hasInput(inputs []api.Input, checksum string) bool {
	return slices.ContainsFunc(inputs, func(input api.Input) bool { return input.Checksum == checksum })
}

func (s *stage) inputSize() units.Bytes {
	size := s.carrying.Size
	for _, input := range s.spec.Inputs {
		size += input.Size
	}
	return size
}

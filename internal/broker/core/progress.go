package core

import (
	"fmt"
	"slices"
)

// Progress is an application's tasks as its stored attempts leave them. It belongs to no core yet.
type Progress struct {
	stages []*stage
	// damage says why the definition could not be read, if so.
	damage string
}

// Replay works out the progress of an application, in one pass over its attempts.
// A shell calls it before Open and Resume, so that the core is handed facts and reads nothing itself.
func Replay(record Application, source StageSource) (*Progress, error) {
	if source.Damage != "" {
		source.Definition = placeholder(record)
	}
	stages := newStages(&application{Application: record}, source)
	for attempt, err := range source.Attempts {
		if err != nil {
			return nil, fmt.Errorf("reading the attempts of application %s: %w", record.ID, err)
		}
		lease := source.Leases[attempt.Lease]
		s := stages[lease.Stage]
		attempt.Task -= s.Offset
		s.applyAttempt(attempt, &lease, record.Round)
	}
	for i := 0; source.Damage != "" && i < len(stages); i++ {
		stages[i].standInForReused(source)
	}
	for _, s := range stages {
		s.unfinished = s.unfinished.Without(s.Cancelled)
	}
	if record.Open {
		if err := stages[0].replayAdded(record, source); err != nil {
			return nil, fmt.Errorf("reading the tasks of application %s: %w", record.ID, err)
		}
	}
	return &Progress{stages, source.Damage}, nil
}

// activate makes stages the tasks that an application has in memory, in place of any others.
func (c *Core) activate(app *application, stages []*stage) {
	c.deactivate(app)
	c.shareHistories(stages)
	c.holdHistories(app, stages)
	for i, s := range stages {
		s.app, s.Stage, s.waiting = app, &app.Stages[i], s.unfinished.Clone()
	}
	for _, l := range app.leases {
		l.stage = stages[l.Stage]
		// A stage whose definition is damaged has one group.
		l.group = l.stage.groups[min(l.Group, len(l.stage.groups)-1)]
		for _, assignment := range l.Assignments {
			if !assignment.Speculative {
				l.stage.waiting.Remove(assignment.Task)
			}
		}
	}
	app.stages, c.active, c.awake = stages, append(c.active, app), append(c.awake, app)
	// A state that was stored in the middle of a retry, by a version that kept dependent results, has some to outdate.
	c.outdateDependents(app)
}

// deactivate drops the tasks that an application has in memory, if any.
func (c *Core) deactivate(app *application) {
	if app.stages == nil {
		return
	}
	same := func(other *application) bool { return other == app }
	c.releaseHistories(app)
	c.active, c.awake = slices.DeleteFunc(c.active, same), slices.DeleteFunc(c.awake, same)
	app.stages, app.asleep = nil, false
}

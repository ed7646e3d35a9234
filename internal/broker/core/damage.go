package core

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/taskset"
	"github.com/gridbroker/gridbroker/market"
)

// Damaged stops an application that needs a stored file which is damaged or missing. No other lease could
// get that file either. A resume or a retry goes on once it has been mended.
func (c *Core) Damaged(now time.Time, id ApplicationID, problem string) {
	if app, err := c.find(id); err == nil && app.Outcome == "" {
		c.end(now, app, api.Failed, "stopped, as "+problem)
	}
}

// placeholder stands for a definition that cannot be read. The application is stopped, but its open
// leases must still be settled and their results kept, and for that its tasks need only their numbers.
func placeholder(app Application) *api.Application {
	var definition api.Application
	for _, s := range app.Stages {
		// Sites refuse terms with no command. This one never runs.
		definition.Stages = append(definition.Stages, api.NamedStage{Name: s.Name, Stage: api.Stage{Command: []string{"false"}}})
	}
	return &definition
}

// LostResult is a success of which a stored file is damaged or missing.
type LostResult struct {
	// Task counts through all the stages.
	Task  int
	Lease market.LeaseID
}

// lostTasks gives, by the index of their stage, the tasks that a resumption runs again because their files
// are lost. It gives none while the application runs, or once it has been cleaned.
func (a *application) lostTasks(r Resumption) map[int]taskset.Set {
	if a.Cleaned || a.buying() || len(a.leases) > 0 {
		return nil
	}
	lost := map[int]taskset.Set{}
	for _, result := range r.Lost {
		place := a.StageOf(result.Task)
		if s, tasks := &a.Stages[place], lost[place]; !s.Outdated(result.Task-s.Offset, result.Lease) {
			tasks.Add(result.Task - s.Offset)
			lost[place] = tasks
		}
	}
	return lost
}

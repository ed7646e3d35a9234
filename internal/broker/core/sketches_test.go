package core

import (
	"fmt"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/ga"
	"github.com/gridbroker/gridbroker/units"
)

// chainOf has stages of some tasks each, in which every stage waits for the one before it.
func chainOf(stages, tasksEach int) (app api.Application) {
	for i := range stages {
		app.Stages = append(app.Stages, api.NamedStage{Name: fmt.Sprint("s", i), Stage: tasks(tasksEach)})
		if i > 0 {
			app.Stages[i].After = []string{app.Stages[i-1].Name}
		}
	}
	return app
}

func TestAChainIsPlannedInProportionToItsLength(t *testing.T) {
	for _, byTask := range []bool{false, true} {
		planned := func(stages int) int {
			h, app := newHarness(t, newSite("a", 1, 1)), chainOf(stages, 1)
			h.tasksTake(time.Second)
			for i := range app.Stages {
				s := &app.Stages[i]
				s.Estimate = units.Seconds(time.Second)
				if byTask && i > 0 {
					s.After, s.Each = nil, s.After[0]
				}
			}
			h.finish(h.submit(app, func(s *Submission) { s.Algorithm = ga.HEFT }), api.Done)
			return h.stagesPlanned
		}
		short, long := planned(20), planned(200)
		if long > 13*short {
			t.Errorf("task by task: %t; plans covered %d stages for a chain of 20, and %d for one of 200", byTask, short, long)
		}
	}
}

func TestAnAmendmentOfALongChainGetsANewForecastAtOnce(t *testing.T) {
	h, app := newHarness(t, newSite("a", 1, 1)), chainOf(40, 1)
	h.tasksTake(5 * time.Second)
	id := h.submit(app)
	h.until(id, func(s api.Status) bool { return s.Tasks.Done == 3 })
	h.must(h.Amend(h.now, id, api.Amendment{Deadline: within(time.Minute)}))
	h.step()
	if status := h.statusOf(id); status.Warning == nil {
		t.Errorf("37 stages cannot end in a minute, but there is no warning: %+v", status)
	}
}

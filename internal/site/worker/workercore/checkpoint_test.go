package workercore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// savingWorker is ready for tasks that have a grace of 10 s.
func savingWorker(c record.Contract, every time.Duration) *Worker {
	c.Terms.Program.Checkpoint = &api.Checkpoint{Grace: units.Seconds(10 * second), Every: units.Seconds(every)}
	w := New(c, time.Unix(0, 0))
	w.DisablePolling()
	w.Handle(0)
	w.Handle(0, Prepared{})
	return w
}

func savingStory(actions []Action) string {
	told := story(actions)
	for _, action := range actions {
		if save, is := action.(Save); is {
			told += fmt.Sprint(", Save ", save.Slot, " ", [...]string{Routine: "routine", Leaving: "leaving", Preempted: "preempted"}[save.Urgency], " in ", save.Grace)
		}
	}
	return strings.TrimPrefix(told, ", ")
}

func TestTasksAreAskedToSave(t *testing.T) {
	type step struct {
		at    time.Duration
		event Event
		want  string
	}
	one := step{0, tasks(0), "started 1, Start 1 in 0"}
	saved, unsaved := Ended{Halted: true, Checkpoint: wire.Checkpoint{Checksum: "c"}}, Ended{Halted: true}
	stop := FeedRead{record.Feed{Stop: true}}
	for name, test := range map[string]struct {
		walltime, every time.Duration
		steps           []step
	}{
		"before the paid time ends": {steps: []step{
			{0, tasks(0, 0, 0), "started 1, started 2, Start 1 in 0, Start 2 in 1"},
			{90 * second, nil, "Save 0 leaving in 10s, Save 1 leaving in 10s"},
			{91 * second, saved, "cut 1"},
			{100 * second, nil, "Abandon"},
			{100 * second, Ended{Slot: 1, Halted: true}, "cut 2, end paid_time, Leave"},
		}},
		"but not if a top-up comes first": {steps: []step{one, {89 * second, FeedRead{record.Feed{Paid: 200 * second}}, ""}, {190 * second, nil, "Save 0 leaving in 10s"}}},
		"at a stop":                       {steps: []step{one, {second, stop, "Save 0 leaving in 10s"}, {2 * second, saved, "interrupted 1, end stopped, Abandon, Leave"}}},
		"a stop adds no time":             {steps: []step{one, {90 * second, nil, "Save 0 leaving in 10s"}, {95 * second, stop, ""}, {100 * second, nil, "Abandon"}}},
		"at a preemption":                 {steps: []step{one, {second, Dismissed{"TERM"}, "Save 0 preempted in 10s"}, {2 * second, saved, "interrupted 1, end died, Abandon, Leave"}}},
		"one that ends unasked is done":   {steps: []step{one, {second, stop, "Save 0 leaving in 10s"}, {2 * second, Ended{}, "succeeded 1, end stopped, Abandon, Leave"}}},
		"from time to time": {every: 20 * second, steps: []step{
			one, {20 * second, nil, "Save 0 routine in 10s"}, {21 * second, saved, "saved 1, Start 1 in 0"}, {41 * second, nil, "Save 0 routine in 10s"}, {42 * second, unsaved, "stalled 1"},
		}},
		"less often after a stall": {every: 20 * second, steps: []step{
			{0, FeedRead{record.Feed{Tasks: []wire.Task{{Ticket: 1, Stalls: 1}}}}, one.want}, {80 * second, nil, "Save 0 routine in 10s"},
		}},
		"before its walltime": {walltime: 30 * second, steps: []step{
			one, {20 * second, nil, "Save 0 leaving in 10s"}, {21 * second, saved, "saved 1, Start 1 in 0"}, {41 * second, nil, "Save 0 leaving in 10s"}, {42 * second, unsaved, "timed_out 1"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			c := contract(test.walltime)
			c.Terms.Longest = time.Hour
			w := savingWorker(c, test.every)
			for _, step := range test.steps {
				events := []Event{step.event}
				if step.event == nil {
					events = nil
					if w.Wake() != step.at {
						t.Fatalf("it would wake at %v, want %v", w.Wake(), step.at)
					}
				}
				if got := savingStory(w.Handle(step.at, events...)); got != step.want {
					t.Fatalf("at %v: %q, want %q", step.at, got, step.want)
				}
			}
		})
	}
}

func TestTheTimeBetweenSavesGrowsWithTheTasksAgeAndWithTheirCost(t *testing.T) {
	c := contract(0)
	c.Terms.Paid = 100 * time.Hour
	w := savingWorker(c, 0)
	for _, test := range []struct{ ran, lastSave, want time.Duration }{
		{0, 0, 5 * time.Minute}, {2 * time.Hour, second, 15 * time.Minute}, {50 * time.Hour, second, 30 * time.Minute}, {0, 2 * time.Minute, time.Hour},
	} {
		if got := w.planSaves(wire.Task{Ran: test.ran}, test.lastSave).routineAt; got != test.want {
			t.Errorf("%+v: %v", test, got)
		}
	}
}

package workercore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const second, millisecond = time.Second, time.Millisecond

// contract has 2 slots, paid for 100 s, and a patience of 5 s.
func contract(walltime time.Duration) record.Contract {
	return record.Contract{
		StartBy: time.Unix(1000, 0), Patience: 5 * second,
		Terms: wire.Terms{Slots: 2, Paid: 100 * second, Program: wire.Program{Walltime: walltime}},
	}
}

// tasks feeds tickets from 1, one for each of needs.
func tasks(needs ...time.Duration) FeedRead {
	var feed record.Feed
	for i, need := range needs {
		feed.Tasks = append(feed.Tasks, wire.Task{Ticket: wire.Ticket(i + 1), Needs: need})
	}
	return FeedRead{feed}
}

// story leaves out heartbeats and looks at the feed.
func story(actions []Action) string {
	var told []string
	for _, action := range actions {
		switch action := action.(type) {
		case Write:
			for _, entry := range action.Entries {
				if entry.Event != nil {
					told = append(told, fmt.Sprint(entry.Event.Kind, " ", entry.Event.Ticket))
				} else if entry.End != nil {
					told = append(told, "end "+string(entry.End.Cause))
				}
			}
		case Start:
			told = append(told, fmt.Sprint("Start ", action.Task.Ticket, " in ", action.Slot))
		case Terminate:
			told = append(told, fmt.Sprint("Terminate ", action.Slot))
		case Kill:
			told = append(told, fmt.Sprint("Kill ", action.Slot))
		case Prepare, Abandon, Leave:
			told = append(told, strings.TrimPrefix(fmt.Sprintf("%T", action), "workercore."))
		}
	}
	return strings.Join(told, ", ")
}

func TestDecisions(t *testing.T) {
	type step struct {
		at    time.Duration
		event Event
		want  string
	}
	one := step{0, tasks(0), "started 1, Start 1 in 0"}
	three := step{0, tasks(0, 0, 0), "started 1, started 2, Start 1 in 0, Start 2 in 1"}
	stop, full := FeedRead{record.Feed{Stop: true}}, errors.New("disk full")
	last := FeedRead{record.Feed{Last: true}}
	halted := Ended{Halted: true, ExitCode: 137, Failure: "killed"}
	starved := Ended{ExitCode: 137, Failure: "killed for memory", EnoughMemory: 1 << 30}
	signalled := Ended{ExitCode: 143, Failure: "terminated"}

	for name, test := range map[string]struct {
		walltime time.Duration
		steps    []step
	}{
		"tasks start in order as slots free": {steps: []step{
			three,
			{second, Ended{Slot: 1}, "succeeded 2, started 3, Start 3 in 1"},
			{second, Ended{Slot: 0, ExitCode: 3, Failure: "exit code 3"}, "failed 1"},
		}},
		"a recall spares what runs": {steps: []step{three, {second, FeedRead{record.Feed{Recall: 3}}, "recalled 3"}}},
		"a recall comes before the tasks of its stretch": {steps: []step{
			{0, FeedRead{record.Feed{Tasks: tasks(0, 0).Feed.Tasks, Recall: 1}}, "recalled 1, started 2, Start 2 in 0"},
		}},
		"a cancellation ends one task, and the others go on": {steps: []step{
			three, {second, FeedRead{record.Feed{Cancel: record.Tickets{1}}}, "Terminate 0"}, {2 * second, FeedRead{}, ""},
			{4 * second, nil, "Kill 0"}, {4 * second, halted, "cancelled 1, started 3, Start 3 in 0"},
		}},
		"a cancellation may come before its task": {steps: []step{
			{0, FeedRead{record.Feed{Cancel: record.Tickets{1}}}, ""}, {0, tasks(0, 0), "recalled 1, started 2, Start 2 in 0"},
		}},
		"a cancellation that comes too late": {steps: []step{
			one, {second, FeedRead{record.Feed{Cancel: record.Tickets{1}}}, "Terminate 0"}, {second, Ended{}, "succeeded 1"},
		}},
		"so does a stop": {steps: []step{
			{0, FeedRead{record.Feed{Tasks: tasks(0).Feed.Tasks, Stop: true}}, "end stopped, Abandon, Leave"},
		}},
		"a task needs its time": {steps: []step{
			{10 * second, tasks(91*second, 90*second), "no_time 1, started 2, Start 2 in 0"},
		}},
		"a task's time runs out in the stock": {steps: []step{
			{0, tasks(0, 0, 90*second, 50*second, 0), three.want},
			{11 * second, FeedRead{}, "no_time 3"},
			{51 * second, Ended{}, "succeeded 1, no_time 4, started 5, Start 5 in 0"},
		}},
		"a stop interrupts, but keeps a finished result": {steps: []step{
			three,
			{second, stop, "Abandon"},
			{second, Ended{Slot: 1}, "succeeded 2"},
			{second, halted, "interrupted 1, end stopped, Leave"},
			{second, tasks(0), ""},
		}},
		"a signal": {steps: []step{one, {second, Dismissed{"TERM"}, "Abandon"}, {second, halted, "interrupted 1, end died, Leave"}}},
		"a signal that the task heard first": {steps: []step{
			one, {second, signalled, ""}, {second + 100*millisecond, Dismissed{"TERM"}, "interrupted 1, end died, Abandon, Leave"},
		}},
		"a signal to the task alone": {steps: []step{
			three, {second, signalled, ""}, {second + 250*millisecond, nil, "failed 1, started 3, Start 3 in 0"},
		}},
		"a kill for memory is beyond doubt": {steps: []step{one, {second, starved, "failed 1"}}},
		"even if the job is ended for it": {steps: []step{
			one, {second, Dismissed{"TERM"}, "Abandon"}, {second, starved, "failed 1, end died, Leave"},
		}},
		"paid time": {steps: []step{
			one, {100*second - 1, nil, ""}, {100 * second, nil, "Abandon"}, {100 * second, halted, "cut 1, end paid_time, Leave"},
		}},
		"nothing starts at the end of the paid time": {steps: []step{
			three, {100 * second, Ended{}, "succeeded 1, Abandon"},
		}},
		"a task that will not die": {steps: []step{
			one, {100 * second, nil, "Abandon"}, {102 * second, nil, "cut 1, end paid_time, Leave"},
		}},
		"walltime": {walltime: 10 * second, steps: []step{
			one, {10*second - 1, nil, ""}, {10 * second, nil, "Terminate 0"}, {13 * second, nil, "Kill 0"},
			{14 * second, nil, ""}, {14 * second, halted, "timed_out 1"},
		}},
		"exit code 0 after TERM": {walltime: second, steps: []step{
			one, {second, nil, "Terminate 0"}, {second, Ended{Halted: true}, "timed_out 1"},
		}},
		"storing outputs is not walltime": {walltime: second, steps: []step{
			one, {second, nil, "Terminate 0"}, {2 * second, Ended{}, "succeeded 1"},
		}},
		"walltime, then paid time": {walltime: 99 * second, steps: []step{
			one, {99 * second, nil, "Terminate 0"}, {100 * second, nil, "Abandon"}, {100 * second, halted, "timed_out 1, end paid_time, Leave"},
		}},
		"patience counts from the last task's end": {steps: []step{
			one, {20 * second, FeedRead{}, ""}, {20 * second, Ended{}, "succeeded 1"},
			{25*second - 1, FeedRead{}, ""}, {25 * second, FeedRead{}, "end idle, Abandon, Leave"},
		}},
		"it leaves as its last task ends": {steps: []step{
			three, {0, last, ""}, {second, Ended{}, "succeeded 1, started 3, Start 3 in 0"}, {second, FeedRead{}, ""},
			{second, Ended{}, "succeeded 3"}, {2 * second, Ended{Slot: 1}, "succeeded 2, end stopped, Abandon, Leave"},
		}},
		"or as it hears that that was the last": {steps: []step{
			one, {second, Ended{}, "succeeded 1"}, {second, last, "end stopped, Abandon, Leave"},
		}},
		"the last tasks run first": {steps: []step{
			{0, FeedRead{record.Feed{Tasks: tasks(0).Feed.Tasks, Last: true}}, one.want},
		}},
		"it looks before it leaves": {steps: []step{{9 * second, nil, ""}, {9 * second, tasks(0), one.want}}},
		"its own error blames no task": {steps: []step{
			three,
			{second, Ended{Err: full}, "interrupted 1, Abandon"},
			{second, Ended{Slot: 1, Halted: true}, "interrupted 2, end site_fault, Leave"},
		}},
		"the first cause stands": {steps: []step{
			one, {second, Failed{full}, "Abandon"}, {second, stop, ""}, {second, halted, "interrupted 1, end site_fault, Leave"},
		}},
		"its folder vanishes": {steps: []step{{second, Vanished{}, "end stopped, Abandon, Leave"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(contract(test.walltime), time.Unix(1000, 0))
			for _, step := range append([]step{{0, nil, "Prepare"}, {0, Prepared{}, ""}}, test.steps...) {
				if got := story(w.Handle(step.at, step.event)); got != step.want {
					t.Fatalf("at %v, %#v gave %q, want %q", step.at, step.event, got, step.want)
				}
			}
		})
	}
}

func TestALateWorkerOnlySaysSo(t *testing.T) {
	if got := story(New(contract(0), time.Unix(1000, 1)).Handle(0)); got != "end expired, Leave" {
		t.Errorf("got %q", got)
	}
}

func TestASlowPreparationIsPaidButNotIdle(t *testing.T) {
	w := New(contract(0), time.Unix(0, 0))
	w.Handle(0)
	if got := story(w.Handle(50*second, FeedRead{})) + story(w.Handle(60*second, tasks(0))); got != "" {
		t.Errorf("got %q", got)
	}
	if got := story(w.Handle(100 * second)); got != "end paid_time, Abandon, Leave" {
		t.Errorf("got %q", got)
	}
}

func TestLooksAtAQuietFeedSlowDown(t *testing.T) {
	terms := contract(0)
	terms.Patience = 60 * second
	w := New(terms, time.Unix(0, 0))
	var looks []time.Duration
	now, actions := time.Duration(0), append(w.Handle(0), w.Handle(0, Prepared{})...)
	for steps := 0; !strings.HasSuffix(story(actions), "Leave"); steps++ {
		if steps > 100_000 {
			t.Fatalf("the worker has not left at %v", now)
		}
		if slices.Contains(actions, Action(ReadFeed{})) {
			looks, actions = append(looks, now), w.Handle(now, FeedRead{})
		} else {
			now = w.Wake()
			actions = w.Handle(now)
		}
	}
	if looks[1] != 10*millisecond || len(looks) > 200 || now != terms.Patience {
		t.Errorf("%d looks, the second at %v; it left at %v", len(looks), looks[1], now)
	}
}

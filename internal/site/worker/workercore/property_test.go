package workercore

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// world is a shell on a virtual clock, with a random agent and random tasks.
// It checks each action against what a worker promises.
type world struct {
	*testing.T
	seed     uint64
	random   *rand.Rand
	contract record.Contract
	now      time.Duration
	coming   []timed

	needs   []time.Duration
	recall  wire.Ticket
	stopped bool
	running map[int]*attempt
	journal []record.Entry
	// latest is the kind of each ticket's latest event.
	latest      map[wire.Ticket]wire.EventKind
	lastStarted wire.Ticket
	end         *wire.End
}

type timed struct {
	at    time.Duration
	event Event
}

type attempt struct {
	since, until time.Duration
	ended        Ended
	signalled    bool
}

func TestPromisesHoldInRandomWorlds(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(500) {
		journal := live(t, seed)
		if seed < 50 && !reflect.DeepEqual(journal, live(t, seed)) {
			t.Fatalf("seed %d gave two journals", seed)
		}
		for _, entry := range journal {
			if entry.Event != nil {
				seen[string(entry.Event.Kind)] = true
			} else if entry.End != nil {
				seen["end "+string(entry.End.Cause)] = true
			}
		}
	}
	if kinds, causes := 8, 5; len(seen) != kinds+causes {
		t.Errorf("the worlds reached only %v", seen)
	}
}

func live(t *testing.T, seed uint64) []record.Entry {
	w := &world{T: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), running: map[int]*attempt{}, latest: map[wire.Ticket]wire.EventKind{}}
	w.contract = record.Contract{Patience: w.upTo(2 * second), Terms: wire.Terms{Slots: 1 + w.random.IntN(4), Paid: 1 + w.upTo(30*second)}}
	if w.oneIn(2) {
		w.contract.Terms.Program.Walltime = 1 + w.upTo(3*second)
	}
	trouble := []Event{Dismissed{"TERM"}, Failed{errors.New("disk full")}, Vanished{}}
	w.after(w.upTo(100*second), trouble[w.random.IntN(len(trouble))])

	worker := New(w.contract, time.Time{})
	for events, steps := []Event(nil), 0; ; steps++ {
		for _, action := range worker.Handle(w.now, events...) {
			w.do(action)
		}
		if w.end != nil {
			return w.journal
		}
		w.check(worker.Wake() > w.now && steps < 100_000, "it spins")
		w.checkRunning()
		events = w.advance(worker.Wake())
	}
}

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(limit)))
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) after(delay time.Duration, event Event) {
	w.coming = append(w.coming, timed{w.now + delay, event})
}

func (w *world) check(holds bool, otherwise ...any) {
	if !holds {
		w.Helper()
		w.Fatalf("seed %d, at %v: %s", w.seed, w.now, fmt.Sprintln(otherwise...))
	}
}

// advance moves the clock to the next thing that happens, and gives its events.
func (w *world) advance(wake time.Duration) (events []Event) {
	slices.SortStableFunc(w.coming, func(a, b timed) int { return cmp.Compare(a.at, b.at) })
	w.now = wake
	if len(w.coming) > 0 {
		w.now = min(w.now, w.coming[0].at)
	}
	for _, a := range w.running {
		w.now = min(w.now, a.until)
	}
	for ; len(w.coming) > 0 && w.coming[0].at == w.now; w.coming = w.coming[1:] {
		if read, isRead := w.coming[0].event.(FeedRead); isRead {
			w.recall, w.stopped = max(w.recall, read.Feed.Recall), w.stopped || read.Feed.Stop
		}
		events = append(events, w.coming[0].event)
	}
	for slot := range w.contract.Terms.Slots {
		if a := w.running[slot]; a != nil && a.until == w.now {
			events = append(events, a.ended)
			delete(w.running, slot)
		}
	}
	return events
}

func (w *world) do(action Action) {
	w.check(w.end == nil, "it acts after leaving")
	switch action := action.(type) {
	case Prepare:
		w.after(w.upTo(300*millisecond), Prepared{})
	case ReadFeed:
		w.after(w.upTo(2*millisecond), FeedRead{w.news()})
	case Write:
		for _, entry := range action.Entries {
			w.write(entry)
		}
	case Start:
		w.start(action)
	case Terminate:
		w.check(w.now-w.running[action.Slot].since == w.contract.Terms.Program.Walltime, "TERM is not on time")
		w.halt(action.Slot, w.upTo(5*second))
	case Kill:
		w.check(w.running[action.Slot].signalled, "KILL comes before TERM")
		w.halt(action.Slot, 0)
	case Abandon:
		for slot := range w.contract.Terms.Slots {
			w.halt(slot, w.upTo(3*second))
		}
	case Leave:
		w.end = w.journal[len(w.journal)-1].End
		w.check(w.end != nil && *w.end == action.End, "it leaves with no last word")
		w.check(w.now <= w.contract.Terms.Paid+2*second, "it overstays")
		for ticket := range wire.Ticket(len(w.needs)) {
			kind := w.latest[ticket+1]
			w.check(kind != wire.EventStarted && (kind != "" || w.end.Cause != wire.EndIdle), "it forgets ticket", ticket+1)
		}
	}
}

func (w *world) news() (feed record.Feed) {
	for w.oneIn(15) || len(feed.Tasks) > 0 && w.oneIn(2) {
		w.needs = append(w.needs, max(w.upTo(40*second)-30*second, 0))
		feed.Tasks = append(feed.Tasks, wire.Task{Ticket: wire.Ticket(len(w.needs)), Needs: w.needs[len(w.needs)-1]})
	}
	if w.oneIn(100) {
		feed.Recall = wire.Ticket(w.random.IntN(len(w.needs) + 1))
	}
	feed.Stop = w.oneIn(3000)
	return feed
}

func (w *world) start(start Start) {
	ticket := start.Task.Ticket
	w.check(start.Slot < w.contract.Terms.Slots && w.running[start.Slot] == nil, "the slot is not free")
	w.check(w.latest[ticket] == wire.EventStarted && ticket > w.lastStarted, "it starts off the record, or out of order")
	w.check(ticket > w.recall && !w.stopped, "it starts what was taken back")
	w.check(w.now+max(start.Task.Needs, 1) <= w.contract.Terms.Paid, "it starts what has no time")
	ended := []Ended{{}, {}, {ExitCode: 1, Failure: "exit code 1"}, {ExitCode: 137, Failure: "killed"}}[w.random.IntN(4)]
	ended.Slot = start.Slot
	if w.oneIn(300) {
		ended.Err = errors.New("disk full")
	}
	w.lastStarted = ticket
	w.running[start.Slot] = &attempt{since: w.now, until: w.now + w.upTo(2*second), ended: ended}
}

func (w *world) halt(slot int, within time.Duration) {
	if a := w.running[slot]; a != nil {
		a.signalled, a.ended.Halted, a.until = true, true, min(a.until, w.now+within)
	}
}

func (w *world) checkRunning() {
	for _, a := range w.running {
		walltime := cmp.Or(w.contract.Terms.Program.Walltime, time.Hour)
		w.check(a.signalled || w.now < min(a.since+walltime, w.contract.Terms.Paid), "a task runs on past its time")
	}
}

func (w *world) write(entry record.Entry) {
	w.check(entry.At == w.now, "an entry has the wrong time")
	if len(w.journal) > 0 {
		last := w.journal[len(w.journal)-1]
		w.check(last.End == nil && entry.At-last.At <= second, "an entry follows the last word, or a long silence")
	}
	w.journal = append(w.journal, entry)
	if entry.Event == nil {
		return
	}
	kind, ticket := entry.Event.Kind, entry.Event.Ticket
	switch before := w.latest[ticket]; kind {
	case wire.EventStarted:
		w.check(before == "", kind, "after", before)
	case wire.EventRecalled:
		w.check(before == "" && ticket <= w.recall, kind, "after", before)
	case wire.EventNoTime:
		w.check(before == "" && w.now+w.needs[ticket-1] > w.contract.Terms.Paid, kind, "after", before)
	default:
		w.check(before == wire.EventStarted, kind, "after", before)
		w.check(kind != wire.EventCut || w.now >= w.contract.Terms.Paid, "a task is cut early")
	}
	w.latest[ticket] = kind
}

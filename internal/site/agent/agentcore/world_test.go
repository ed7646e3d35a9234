package agentcore

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

const tick = 50 * time.Millisecond

var errInjected = errors.New("injected fault")

// world is all that surrounds an agent, on a virtual clock. It fails the test
// as soon as the agent breaks a rule of its actions or of the protocol.
type world struct {
	t      *testing.T
	random *rand.Rand
	now    time.Time
	site   sites.Site
	pace   Pace
	// arraySize is the most jobs that the driver tries at once. With zero it takes no arrays.
	arraySize int
	bell      bell.Name
	// news is the broker's. With zero it has none to give.
	news int64

	agent *Agent
	lives int
	calls []*call
	// asked counts the actions so far, by type.
	asked map[string]int

	folders map[wire.Tag]*fakeFolder
	cache   map[string]bool
	jobs    []*fakeJob
	deals   []*deal
	// downloads counts the inputs that were really fetched.
	downloads int
	report    wire.Report
	// catalogue is the one that the broker has. With none, it asks.
	catalogue *wire.Catalogue
	// wantsOffers has the broker ask for offers until it gets some.
	wantsOffers bool

	// fault picks how an action goes, and delay how long each half of it takes.
	fault func(Action) fault
	delay func(Action) time.Duration
	// queueWait is how long a new job waits.
	queueWait time.Duration
	// deaf workers ignore a stop, and the jobs of a sticky manager survive a cancel.
	deaf, sticky bool
}

// call is an action on its way out, or, once it has an event, on its way back.
type call struct {
	action Action
	event  Event
	at     time.Time
}

// fault is a way for an action to go. The zero value is success.
type fault struct {
	// err fails the action, and anyway says that it takes effect all the same.
	err    error
	anyway bool
	// echo delivers an answer, or another copy of it, so much later.
	echo time.Duration
}

func testPace() Pace {
	return Pace{
		SpoolPoll: 100 * time.Millisecond, ManagerPoll: time.Second, QuietPoll: time.Second, Describe: 10 * time.Second,
		OpenReport: time.Second, IdleReport: 2 * time.Second, WorkerPatience: time.Minute, Linger: 20 * time.Second,
	}
}

// sparingPace is as for OAR or Slurm.
func sparingPace() Pace {
	pace := testPace()
	pace.ManagerPoll, pace.QuietPoll, pace.WorkerSilence = 2*time.Second, 2*time.Minute, 10*time.Second
	pace.Describe, pace.QuietDescribe = 30*time.Second, 15*time.Minute
	return pace
}

func newWorld(t *testing.T, seed uint64, limits sites.Limits) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1_800_000_000, 0), pace: testPace(),
		site:  sites.Site{Name: "lyon", Manager: sites.Slurm, Allow: []string{sites.Everyone}, Limits: limits, Clusters: []sites.Cluster{{Name: "c", Speed: 1, Price: units.Credit}}},
		asked: map[string]int{}, folders: map[wire.Tag]*fakeFolder{}, cache: map[string]bool{},
	}
	w.heal()
	w.restart()
	return w
}

func (w *world) heal() {
	w.fault = func(Action) fault { return fault{} }
	w.delay = func(Action) time.Duration { return 0 }
}

// fail makes the next actions of one type go wrong.
func fail[A Action](w *world, times int, how fault) {
	w.fault = func(action Action) fault {
		if _, is := action.(A); is && times > 0 {
			times--
			return how
		}
		return fault{}
	}
}

const always = 1 << 30

func asked[A Action](w *world) int { return w.asked[fmt.Sprintf("%T", *new(A))] }

// restart kills the agent and starts another. What was under way may have happened.
func (w *world) restart() {
	late := []*call{}
	for _, c := range w.calls {
		if c.event == nil && w.random.IntN(2) == 0 {
			c.event, _ = w.perform(c.action)
		}
		if _, answer := c.event.(Answered); answer {
			late = append(late, &call{event: c.event, at: c.at})
		}
	}
	w.calls = late
	var found []Found
	for _, tag := range slices.Sorted(maps.Keys(w.folders)) {
		found = append(found, w.folders[tag].reopen(tag))
	}
	w.lives++
	w.agent = New(w.now, Options{Site: w.site, Incarnation: fmt.Sprint(w.lives), Pace: w.pace, Arrays: w.arraySize > 0, Bell: w.bell, Found: found})
	w.handle()
}

func (w *world) handle(events ...Event) {
	for _, action := range w.agent.Handle(w.now, events...) {
		for _, other := range w.calls {
			if lane(action) != "" && lane(action) == lane(other.action) {
				w.t.Fatalf("%+v is asked for while %+v is under way", action, other.action)
			}
		}
		w.asked[fmt.Sprintf("%T", action)]++
		w.calls = append(w.calls, &call{action: action, at: w.now.Add(w.delay(action))})
	}
	for _, l := range w.agent.leases {
		if l.steady && !l.isSteady() {
			w.t.Fatalf("lease %s has changed, and is still passed over: %+v", l.tag, l)
		}
	}
	if wake := w.agent.Wake(); !wake.IsZero() && !wake.After(w.now) {
		w.t.Fatalf("the agent spins: it asks to be woken %v ago", w.now.Sub(wake))
	}
}

// lane names the actions that must not overlap.
func lane(action Action) string {
	switch action := action.(type) {
	case Describe, Submit, SubmitArray, List, Cancel:
		return "manager"
	case Create:
		return string(action.Tag)
	case MarkAttempted:
		return string(action.Tag)
	case Feed:
		return string(action.Tag)
	case ReadJournal:
		return string(action.Tag)
	case Revoke:
		return string(action.Tag)
	case SetEnd:
		return string(action.Tag)
	case Remove:
		return string(action.Tag)
	}
	return ""
}

// step moves the clock by a tick. The agent is called only when it asked to be, or has an event.
func (w *world) step() {
	w.now = w.now.Add(tick)
	w.runJobs()
	var events []Event
	calls := w.calls
	w.calls = nil
	for _, c := range calls {
		if c.event == nil && !c.at.After(w.now) {
			c.event, c.at = w.attempt(c.action), w.now.Add(w.delay(c.action))
		}
		if c.event != nil && !c.at.After(w.now) {
			events = append(events, c.event)
		} else {
			w.calls = append(w.calls, c)
		}
	}
	if wake := w.agent.Wake(); len(events) > 0 || !wake.IsZero() && !wake.After(w.now) {
		w.handle(events...)
	}
	w.checkLimits()
}

func (w *world) attempt(action Action) Event {
	how := w.fault(action)
	if how.err != nil && !how.anyway {
		return Failed{Action: action, Err: how.err}
	}
	event, err := w.perform(action)
	if _, answer := event.(Answered); answer && how.echo > 0 {
		w.calls = append(w.calls, &call{event: event, at: w.now.Add(how.echo)})
	}
	if err = errors.Join(how.err, err); err != nil {
		return Failed{Action: action, Err: err}
	}
	return event
}

func (w *world) perform(action Action) (Event, error) {
	switch action := action.(type) {
	case Describe, Submit, SubmitArray, List, Cancel:
		return w.manage(action), nil
	case Exchange:
		orders := w.reconcile(action.Report)
		orders.News = w.news
		return Answered{Orders: orders}, nil
	case AwaitNews:
		return Heard{News: w.news}, nil
	case Fetch:
		for _, checksum := range action.Checksums {
			if !w.cache[checksum] {
				w.cache[checksum] = true
				w.downloads++
			}
		}
	case Upload:
		w.deal(action.Tag).files[action.Checksum] = true
	case Probe:
	default:
		return w.useFolder(wire.Tag(lane(action)), action)
	}
	return Done{Action: action}, nil
}

func (w *world) pass(d time.Duration) {
	for range d / tick {
		w.step()
	}
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for limit := w.now.Add(30 * time.Minute); !holds(); w.step() {
		if w.now.After(limit) {
			w.t.Fatalf("it never came about that %s; the last report is %+v", what, w.report)
		}
	}
}

// finish waits until every lease is settled, and nothing of any is left.
func (w *world) finish() {
	w.t.Helper()
	w.until("all is settled and gone", func() bool {
		open := slices.ContainsFunc(w.deals, func(d *deal) bool { return d.end == nil })
		return !open && len(w.folders)+len(w.jobs)+len(w.agent.leases)+len(w.agent.fetching) == 0
	})
}

package core

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// harness is a core with the real planner, scripted sites, a fake clock and a store in memory.
// By default a task takes a minute and a core costs a credit a minute, so a task costs one credit.
type harness struct {
	*Core
	t     *testing.T
	now   time.Time
	sites []*scriptedSite
	// script says how long an attempt takes, and how it ends.
	script func(stage string, task wire.Task) (time.Duration, wire.EventKind)
	// used has the CPU and the Memory that each attempt reports.
	used  wire.Event
	store memoryStore
	// stagesPlanned adds up the stages of all the snapshots that were planned.
	stagesPlanned int
}

const clockStep = time.Second

func newHarness(t *testing.T, sites ...*scriptedSite) *harness {
	h := &harness{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), sites: sites, store: newMemoryStore()}
	h.tasksTake(time.Minute)
	h.restart()
	h.step()
	return h
}

func (h *harness) tasksTake(length time.Duration) {
	h.script = func(string, wire.Task) (time.Duration, wire.EventKind) { return length, wire.EventSucceeded }
}

func (h *harness) failWhen(fails func(stage string, task wire.Task) bool) {
	h.script = func(stage string, task wire.Task) (time.Duration, wire.EventKind) {
		if fails(stage, task) {
			return time.Minute, wire.EventFailed
		}
		return time.Minute, wire.EventSucceeded
	}
}

// restart opens a new core on what has been stored.
func (h *harness) restart() {
	h.t.Helper()
	stored := Stored{Balances: maps.Clone(h.store.balances), Progress: map[ApplicationID]*Progress{}, Now: h.now}
	for _, id := range slices.Sorted(maps.Keys(h.store.applications)) {
		stored.Applications = append(stored.Applications, h.store.applications[id])
	}
	for _, l := range h.leases() {
		stored.LastLease = l.ID
		if !l.Settled() {
			stored.Leases = append(stored.Leases, l)
		}
	}
	for _, record := range stored.ToReplay() {
		stored.Progress[record.ID] = h.replay(record, false)
	}
	core, err := Open(Options{Serving: true, Incarnation: h.now.Format("150405")}, stored)
	h.must(err)
	h.Core = core
}

func (h *harness) replay(record Application, reopening bool) *Progress {
	h.t.Helper()
	attempts := slices.SortedStableFunc(slices.Values(h.store.attempts), func(a, b Attempt) int { return cmp.Compare(a.Task, b.Task) })
	progress, err := Replay(record, StageSource{
		Definition: h.store.definitions[record.ID], Leases: h.store.leases, Reopening: reopening,
		Added: func(yield func(AddedTask, error) bool) {
			for _, task := range h.store.added {
				if task.Application == record.ID && !yield(*task, nil) {
					return
				}
			}
		},
		Attempts: func(yield func(Attempt, error) bool) {
			for _, attempt := range attempts {
				if attempt.Application == record.ID && !yield(attempt, nil) {
					return
				}
			}
		},
	})
	h.must(err)
	return progress
}

// step does all that a broker's shell does in a second, and then checks the core's promises.
func (h *harness) step() {
	h.t.Helper()
	h.now = h.now.Add(clockStep)
	h.Tick(h.now)
	for _, s := range h.sites {
		s.work(h)
		if !s.silent {
			orders, err := h.Reconcile(h.now, SiteID{s.grid, s.name}, s.report())
			h.must(err)
			s.obey(orders)
		}
	}
	for request := h.NextGathering(h.now); request != nil; request = h.NextGathering(h.now) {
		h.Gathered(h.now, request, Carried{Archives: []string{"outputs-of-" + request.From[0].Name}}, nil)
	}
	for request := h.NextPlan(h.now); request != nil; request = h.NextPlan(h.now) {
		proposal, err := planning.Propose(request.Snapshot)
		h.must(err)
		h.ApplyPlan(h.now, request, proposal, nil)
		h.stagesPlanned += len(request.Snapshot.Stages)
	}
	changes, err := h.TakeChanges()
	h.must(errors.Join(err, h.Check()))
	h.store.save(changes)
}

func (h *harness) wait(length time.Duration) {
	h.t.Helper()
	for range length / clockStep {
		h.step()
	}
}

func (h *harness) until(id ApplicationID, holds func(api.Status) bool) api.Status {
	h.t.Helper()
	for range 4 * time.Hour / clockStep {
		h.step()
		if status := h.statusOf(id); holds(status) {
			return status
		}
	}
	h.t.Fatalf("still waiting after four hours: %+v", h.statusOf(id))
	return api.Status{}
}

func running(status api.Status) bool { return status.Tasks.Running > 0 }

func paused(status api.Status) bool { return status.Paused && status.OpenLeases == 0 }

// finish runs until an application has ended and its bill is final.
func (h *harness) finish(id ApplicationID, want api.State) api.Status {
	h.t.Helper()
	status := h.until(id, func(s api.Status) bool { return (!s.Ended.IsZero() || s.Paused) && s.OpenLeases == 0 })
	if status.State != want {
		h.t.Fatalf("it is %s (%s) with %+v, want %s", status.State, status.Reason, status.Tasks, want)
	}
	return status
}

func (h *harness) statusOf(id ApplicationID) api.Status {
	h.t.Helper()
	status, err := h.Status(h.now, id)
	h.must(err)
	return status
}

// tasks is a stage with an estimate of a minute.
func tasks(count int) api.Stage {
	return api.Stage{Estimate: units.Seconds(time.Minute), Sweep: api.Sweep{Product: []api.Axis{{Name: "n", Range: &api.Range{Step: 1, Count: count}}}}}
}

func budget(credits units.Credits) *units.Credits { return new(credits * units.Credit) }

func within(length time.Duration) units.Deadline { return units.Deadline{After: units.Seconds(length)} }

// submission is the owner's. Each stage has its name for a script, and a program that has never run.
func (h *harness) submission(app api.Application) *Submission {
	s := &Submission{Application: app, Account: Owner, At: h.now}
	for i, stage := range app.AllStages() {
		s.Programs = append(s.Programs, Program(ApplicationID(len(h.applications)).String()+stage.Name))
		if stage.Name != "" {
			s.Stages[i].Script = stage.Name
		}
	}
	return s
}

func (h *harness) submit(app api.Application, changes ...func(*Submission)) ApplicationID {
	h.t.Helper()
	s := h.submission(app)
	for _, change := range changes {
		change(s)
	}
	quote, err := planning.Admit(h.Preview(s))
	h.must(err)
	if !quote.Feasible {
		h.t.Fatalf("it is refused: %s", quote.Reason)
	}
	s.Quote = quote
	id, err := h.Submit(s)
	h.must(err)
	h.store.definitions[id] = &s.Application
	return id
}

func as(account market.Account) func(*Submission) { return func(s *Submission) { s.Account = account } }

func (h *harness) openAccount(name market.Account, credits units.Credits) {
	h.t.Helper()
	h.must(h.OpenAccount(name))
	h.must(h.Grant(name, credits*units.Credit))
}

func (h *harness) resume(r Resumption) {
	h.t.Helper()
	if record, needed := h.ToReplay(r); needed {
		r.Progress = h.replay(record, r.Lost != nil)
	}
	h.must(h.Resume(h.now, r))
}

// leases lists the stored leases in the order that they were bought.
func (h *harness) leases() []Lease {
	return slices.SortedFunc(maps.Values(h.store.leases), func(a, b Lease) int { return cmp.Compare(a.ID, b.ID) })
}

func (h *harness) wantAttempts(outcome Outcome, want int) {
	h.t.Helper()
	if got := len(slices.DeleteFunc(slices.Clone(h.store.attempts), func(a Attempt) bool { return a.Outcome != outcome })); got != want {
		h.t.Errorf("%d attempts are %s, want %d", got, outcome, want)
	}
}

func (h *harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) wantRefusal(err error, code api.ErrorCode) {
	h.t.Helper()
	if refusal, refused := errors.AsType[*api.Error](err); !refused || refusal.Code != code {
		h.t.Errorf("the error is %v, want a refusal as %s", err, code)
	}
}

func (h *harness) wantText(got, want string) {
	h.t.Helper()
	if !strings.Contains(got, want) {
		h.t.Errorf("%q does not say %q", got, want)
	}
}

func (h *harness) wantCredits(what string, got units.Credits, least, most float64) {
	h.t.Helper()
	if got.Float() < least || got.Float() > most {
		h.t.Errorf("%s is %s credits, want %v to %v", what, got, least, most)
	}
}

// memoryStore keeps copies of what the core has asked to store, and of nothing else.
type memoryStore struct {
	definitions  map[ApplicationID]*api.Application
	applications map[ApplicationID]Application
	leases       map[market.LeaseID]Lease
	balances     map[market.Account]units.Credits
	attempts     []Attempt
	added        []*AddedTask
}

func newMemoryStore() memoryStore {
	return memoryStore{
		definitions: map[ApplicationID]*api.Application{}, applications: map[ApplicationID]Application{},
		leases: map[market.LeaseID]Lease{}, balances: map[market.Account]units.Credits{},
	}
}

func (m *memoryStore) save(changes Changes) {
	for _, app := range changes.Applications {
		saved := *app
		saved.Stages, saved.Sites = slices.Clone(app.Stages), slices.Clone(app.Sites)
		m.applications[app.ID] = saved
	}
	for _, l := range changes.Leases {
		saved := *l
		saved.Assignments = slices.Clone(l.Assignments)
		m.leases[l.ID] = saved
	}
	maps.Copy(m.balances, changes.Balances)
	m.attempts, m.added = append(m.attempts, changes.Attempts...), append(m.added, changes.Added...)
}

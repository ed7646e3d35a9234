package world

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/sites"
)

// Options describes a world.
type Options struct {
	Seed uint64
	Grid sites.Grid
	// GridID, if set, makes the grid a user's own.
	GridID core.GridID
	// StartDelay is the time from a job's place in the queue to its worker.
	StartDelay time.Duration
	Ablations  core.Ablations
	// Start is the first moment of virtual time. Zero is a Monday morning.
	Start time.Time
	// Large is for days of a whole grid. Agents report less often, spools and managers answer
	// at once, workers do not poll, and the whole state is audited only now and then.
	Large bool
}

// World is a broker and its sites.
type World struct {
	clock
	Random  *rand.Rand
	Network Network
	Broker  *Broker
	Sites   []*Site

	options Options
	// models has the tasks of each stage, by its command.
	models map[string]Model
	// checkpoints has all that tasks have saved, by checksum.
	checkpoints map[string]*checkpoint
	auditor     *auditor
	broken      error
}

// Program gives the time at speed 1, and the exit code, of an attempt at a task on so many ranks.
type Program func(task, attempt, ranks int) (runtime time.Duration, exitCode int)

// pace gives the polling and reporting intervals of agents that are far from their broker.
func (o Options) pace() agentcore.Pace {
	if o.Large {
		return agentcore.Pace{
			SpoolPoll: 20 * time.Second, ManagerPoll: time.Minute, QuietPoll: 2 * time.Minute, Describe: 2 * time.Minute,
			OpenReport: 40 * time.Second, IdleReport: 20 * time.Second, ReportGap: 20 * time.Second, WorkerPatience: 2 * time.Minute, Linger: time.Minute,
		}
	}
	return agentcore.Pace{
		SpoolPoll: 500 * time.Millisecond, ManagerPoll: 2 * time.Second, QuietPoll: 2 * time.Second, Describe: 30 * time.Second,
		OpenReport: 2 * time.Second, IdleReport: 2 * time.Second, WorkerPatience: 20 * time.Second, Linger: 15 * time.Second,
	}
}

// New makes a world whose broker has heard from every site.
func New(options Options) (*World, error) {
	w := &World{
		clock:  clock{now: cmp.Or(options.Start, time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))},
		Random: rand.New(rand.NewPCG(options.Seed, 0)), options: options, models: map[string]Model{}, checkpoints: map[string]*checkpoint{},
	}
	w.Broker = newBroker(w)
	w.auditor = newAuditor(w)
	w.Broker.Start()
	w.Broker.tick()
	for _, description := range options.Grid.Sites {
		site, err := newSite(w, description)
		if err != nil {
			return nil, err
		}
		w.Sites = append(w.Sites, site)
		site.StartAgent()
	}
	return w, w.RunFor(time.Second)
}

// RunFor lets time pass. It gives the first promise that is broken.
func (w *World) RunFor(duration time.Duration) error {
	over := false
	w.After(duration, func() { over = true })
	for !over && w.broken == nil && w.step() {
	}
	return w.broken
}

// RunToRest lets time pass until every application is at rest and every site
// is empty, and then checks all that must hold at the end.
func (w *World) RunToRest(timeout time.Duration) error {
	for giveUp := w.now.Add(timeout); !w.atRest(); {
		if err := w.RunFor(5 * time.Second); err != nil {
			return err
		}
		if w.now.After(giveUp) {
			return fmt.Errorf("nothing is at rest after %s:\n%s", timeout, w.Broker.describe())
		}
	}
	return w.Audit()
}

// Audit checks the whole state, and gives the first promise that is broken. It may be called at any time.
// Once all is at rest, it also checks what must hold at the end.
func (w *World) Audit() error {
	w.Broker.audit()
	if w.atRest() {
		w.fail(w.auditor.checkEnd())
	}
	return w.broken
}

func (w *World) atRest() bool {
	return !slices.ContainsFunc(w.Sites, (*Site).busy) && w.Broker.atRest()
}

// fail notes a broken promise, which stops the world.
func (w *World) fail(err error) {
	if err != nil {
		w.broken = cmp.Or(w.broken, fmt.Errorf("at %s: %w", w.now.Format(time.TimeOnly), err))
	}
}

// UpTo gives a random duration below a limit.
func (w *World) UpTo(limit time.Duration) time.Duration {
	return time.Duration(w.Random.Int64N(max(int64(limit), 1)))
}

func (w *World) chance(probability float64) bool { return w.Random.Float64() < probability }

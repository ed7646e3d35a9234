package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/agent/agentcore"
	"github.com/gridbroker/gridbroker/sites"
)

// actionTime is the longest that a use of the spool, or a call to the local manager, takes.
const actionTime = 10 * time.Millisecond

// Site is an agent, its spool and its local manager. Its exported fields are faults.
type Site struct {
	sites.Site
	// CutOff loses every message to and from the broker.
	CutOff bool
	// Skew is how far the site's clock is ahead of the broker's.
	Skew time.Duration
	// DiskFull fails the writes to the spool.
	DiskFull bool
	// NoRoomFor lists the tasks that fill the disk.
	NoRoomFor []int
	// ManagerDown fails the calls to the local manager. A submission that fails may still be queued.
	ManagerDown bool
	// QueueWait is added to the wait of each job, unknown to the offers.
	QueueWait time.Duration
	// Lateness is added to the start of each worker.
	Lateness time.Duration
	// Slowdown multiplies the runtime of the tasks that start from now on. Zero is 1.
	Slowdown float64

	world   *World
	spool   spool
	manager *manager
	// agent is nil while it is down.
	agent        *agent
	incarnations int
	dead         bool
}

func newSite(w *World, description sites.Site) (site *Site, err error) {
	if len(description.Allow) == 0 {
		description.Allow = []string{sites.Everyone}
	}
	site = &Site{Site: description, world: w, spool: spool{}}
	site.manager, err = newManager(site)
	return site, err
}

func (s *Site) now() time.Time { return s.world.now.Add(s.Skew) }

// busy reports whether the site still has a lease's folder or job.
func (s *Site) busy() bool { return !s.dead && len(s.spool)+len(s.manager.jobs) > 0 }

// agent runs the core of one incarnation of a site's agent.
type agent struct {
	site *Site
	core *agentcore.Agent
	wake timer
}

// StartAgent starts an agent on the spool, unless one is running or the site is dead.
func (s *Site) StartAgent() {
	if s.agent != nil || s.dead {
		return
	}
	s.incarnations++
	for _, f := range s.spool {
		f.read = 0
	}
	options := agentcore.Options{Site: s.Site, Incarnation: fmt.Sprint(s.incarnations), Pace: s.world.options.pace(), Found: s.spool.found()}
	a := &agent{site: s, core: agentcore.New(s.now(), options)}
	a.wake = timer{clock: &s.world.clock, fire: func() { a.handle() }}
	s.agent = a
	a.handle()
}

// CrashAgent kills the agent. Its jobs go on.
func (s *Site) CrashAgent() { s.agent = nil }

// Die is a power cut: the agent and all jobs go, those of local users too. The spool stays.
func (s *Site) Die() {
	s.dead, s.agent = true, nil
	s.manager.loseAll()
}

// Revive brings back a dead site, with empty queues.
func (s *Site) Revive() {
	s.dead = false
	s.StartAgent()
}

func (a *agent) alive() bool { return a.site.agent == a }

func (a *agent) handle(events ...agentcore.Event) {
	if !a.alive() {
		return
	}
	w := a.site.world
	for first := true; first || len(events) > 0; first = false {
		actions := a.core.Handle(a.site.now(), events...)
		events = slices.Grow(events[:0], len(actions))
		for _, action := range actions {
			if exchange, is := action.(agentcore.Exchange); is {
				a.exchange(exchange)
			} else if w.options.Large {
				events = append(events, a.outcome(action))
			} else {
				w.After(w.UpTo(actionTime), func() {
					if a.alive() {
						a.handle(a.outcome(action))
					}
				})
			}
		}
	}
	if wake := a.core.Wake(); !wake.IsZero() {
		a.wake.set(wake.Sub(a.site.now()))
	}
}

func (a *agent) outcome(action agentcore.Action) agentcore.Event {
	event, err := a.perform(action)
	if err != nil {
		return agentcore.Failed{Action: action, Err: err}
	}
	if event == nil {
		return agentcore.Done{Action: action}
	}
	return event
}

var errManagerDown = errors.New("the manager does not answer")

// perform carries out an action. The event is nil if the action has no result to report.
func (a *agent) perform(action agentcore.Action) (agentcore.Event, error) {
	m, down := a.site.manager, error(nil)
	if a.site.ManagerDown {
		down = errManagerDown
	}
	switch action := action.(type) {
	case agentcore.Describe:
		return agentcore.Described{Capacities: m.schedule.Capacities(a.site.world.now)}, down
	case agentcore.List:
		return agentcore.Listed{Jobs: m.list(action.Jobs)}, down
	case agentcore.Submit:
		if down == nil || a.site.world.chance(0.5) {
			return nil, cmp.Or(down, m.submit(action.Job))
		}
		return nil, down
	case agentcore.Cancel:
		if down == nil {
			m.cancel(action.Job.ID)
		}
		return nil, down
	}
	return a.useSpool(action)
}

package worker

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/confine"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/site/spool/bell"
	"github.com/gridbroker/gridbroker/internal/site/worker/attempt"
	"github.com/gridbroker/gridbroker/internal/site/worker/workercore"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// upkeepInterval is the least time between syncs of the journal, and the time between polls of a suspended lease.
	upkeepInterval = 200 * time.Millisecond
	// ringPause is the least time between two reads of the feed for its bell.
	ringPause = 2 * time.Millisecond
)

// shell carries out the decisions of a [workercore.Worker]. Whichever goroutine
// has an event also takes the step, so a slot goes from one task to the next
// without waking another thread.
type shell struct {
	claim   *spool.Claim
	journal *journal
	family  *process.Family
	clock   clock
	// enclosure is nil for a lease that is not confined.
	enclosure *confine.Enclosure
	// cpus is empty for a lease that is not pinned.
	cpus []int
	// tasks is the context of all attempts. abandon cancels it, which kills them.
	tasks   context.Context
	abandon context.CancelFunc
	// left receives the lease's end when the core decides that the worker should exit.
	left chan wire.End
	// Only the goroutine that calls run uses these two.
	suspension spool.Suspension
	suspended  bool

	mu     sync.Mutex
	core   *workercore.Worker
	alarm  *time.Timer
	wake   time.Duration
	runner *attempt.Runner
	slots  []slot
	// sessions has all that were ever opened.
	sessions map[wire.SessionID]bool
}

// slot is a goroutine that runs one attempt after another.
type slot struct {
	next    chan *attempt.Attempt
	current *attempt.Attempt
}

// work claims a lease and runs it to its end.
func work(ctx context.Context, family *process.Family, folder string) error {
	enclosure, err := enterView(folder)
	if err != nil {
		return err
	}
	claim, err := spool.Take(folder)
	if errors.Is(err, spool.ErrTaken) || errors.Is(err, spool.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	s := &shell{claim: claim, journal: &journal{claim: claim, unsynced: make(chan struct{}, 1)}, family: family, enclosure: enclosure, suspension: spool.Suspension(folder), left: make(chan wire.End, 1)}
	s.cpus, s.sessions = spool.CPUs(folder), map[wire.SessionID]bool{}
	s.core = workercore.New(claim.Contract(), time.Now())
	s.slots = make([]slot, claim.Contract().Terms.Slots)
	s.tasks, s.abandon = context.WithCancel(context.WithoutCancel(ctx))
	defer s.abandon()
	if claim.Contract().Batch {
		watching, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		s.clock.skipFreezes(watching)
	}
	s.clock.start()
	go family.Watch(s.tasks)

	end := s.run(untilKeeperDies(ctx))
	err = s.journal.close()
	if end.Cause == wire.EndSiteFault || end.Cause == wire.EndDied {
		return errors.Join(errors.New(end.Detail), err)
	}
	return err
}

func (s *shell) run(ctx context.Context) wire.End {
	continues := make(chan os.Signal, 1)
	signal.Notify(continues, syscall.SIGCONT)
	defer signal.Stop(continues)
	s.applySuspension()
	s.handle(s.listen()...)
	defer context.AfterFunc(ctx, func() { s.handle(workercore.Dismissed{Reason: context.Cause(ctx).Error()}) })()
	var synced time.Time
	var syncDue, pollDue <-chan time.Time
	for ending, unsynced := s.tasks.Done(), s.journal.unsynced; ; {
		if s.suspended && pollDue == nil {
			pollDue = time.After(upkeepInterval)
		}
		select {
		case end := <-s.left:
			return end
		case <-continues:
			s.applySuspension()
		case <-ending:
			ending = nil
			s.applySuspension()
		case <-pollDue:
			if pollDue = nil; s.suspended {
				s.pollWhileSuspended()
			}
		case <-unsynced:
			unsynced, syncDue = nil, time.After(upkeepInterval-time.Since(synced))
		case <-syncDue:
			unsynced, synced = s.journal.unsynced, time.Now()
			if err := s.journal.sync(); err != nil {
				s.handle(workercore.Failed{Err: err})
			}
		}
	}
}

// listen has the lease's bell ring the core, if the agent rings it. It gives the event by which the core learns of that.
func (s *shell) listen() []workercore.Event {
	if s.claim.Contract().Bell == "" || bell.For(string(s.claim.Tag())).Listen(s.tasks, ringPause, func() { s.handle(workercore.Rung{}) }) != nil {
		return nil
	}
	return []workercore.Event{workercore.Rung{}}
}

func (s *shell) handle(events ...workercore.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.step(events...)
}

// step passes events to the core and carries out its actions, until those give no more events. Its caller holds mu.
func (s *shell) step(events ...workercore.Event) {
	for again := true; again; again = len(events) > 0 {
		actions := s.core.Handle(s.clock.now(), events...)
		events = nil
		for _, action := range actions {
			if event := s.do(action); event != nil {
				events = append(events, event)
			}
		}
	}
	s.setAlarm(s.core.Wake())
}

func (s *shell) setAlarm(wake time.Duration) {
	if wake == s.wake {
		return
	}
	s.wake = wake
	if s.alarm == nil {
		s.alarm = time.AfterFunc(wake-s.clock.now(), s.ring)
	} else {
		s.alarm.Reset(wake - s.clock.now())
	}
}

// ring takes the step that the alarm was set for. If the clock has stood still meanwhile, that is yet to come.
func (s *shell) ring() {
	const soonest = 10 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	wake := s.wake
	s.step()
	if s.wake == wake {
		s.alarm.Reset(max(wake-s.clock.now(), soonest))
	}
}

// do carries out an action, and gives its answer if that is known at once.
func (s *shell) do(action workercore.Action) workercore.Event {
	switch action := action.(type) {
	case workercore.Prepare:
		go s.prepare()
	case workercore.ReadFeed:
		return s.readFeed()
	case workercore.Write:
		if err := s.journal.append(action.Entries); err != nil {
			return workercore.Failed{Err: err}
		}
	case workercore.Start:
		s.start(action.Slot, action.Task)
	case workercore.Save:
		s.slots[action.Slot].current.Save(attempt.SaveRequest{
			Grace: action.Grace, Leaving: action.Urgency >= workercore.Leaving, Preempted: action.Urgency == workercore.Preempted,
		})
	case workercore.Terminate:
		s.slots[action.Slot].current.Signal(syscall.SIGTERM)
	case workercore.Kill:
		s.slots[action.Slot].current.Signal(syscall.SIGKILL)
	case workercore.Abandon:
		s.abandon()
	case workercore.Leave:
		s.left <- action.End
	}
	return nil
}

func (s *shell) prepare() {
	// Check for room before any task starts. A task that then keeps finding the disk full must be helping to fill it.
	err := cmp.Or(s.journal.reserve(), attempt.CheckRoom(s.claim.Scratch()))
	if err == nil {
		s.runner, err = attempt.NewRunner(s.claim, s.family, s.enclosure, os.Environ(), s.clock.now)
	}
	if err != nil {
		s.handle(workercore.Failed{Err: err})
		return
	}
	s.handle(workercore.Prepared{Hosts: s.runner.Hosts})
}

func (s *shell) readFeed() workercore.Event {
	switch feed, err := s.claim.ReadFeed(); {
	case errors.Is(err, spool.ErrGone):
		return workercore.Vanished{}
	case err != nil:
		return workercore.Failed{Err: err}
	default:
		s.openSessions(feed.Sessions)
		return workercore.FeedRead{Feed: feed}
	}
}

func (s *shell) start(number int, task wire.Task) {
	slot := &s.slots[number]
	if slot.next == nil {
		slot.next = make(chan *attempt.Attempt, 1)
		go s.serve(number, slot.next)
	}
	slot.current = s.runner.Attempt(task, number)
	slot.next <- slot.current
}

func (s *shell) serve(slot int, attempts <-chan *attempt.Attempt) {
	pinThread(shareOf(s.cpus, slot, len(s.slots)))
	for next := range attempts {
		outcome, err := next.Run(s.tasks)
		s.handle(workercore.Ended{
			Slot: slot, ExitCode: outcome.ExitCode, Failure: outcome.Failure, Files: outcome.Files, Halted: outcome.Halted, Err: err,
			Result: outcome.Result, Memory: outcome.Memory, MemoryBound: outcome.MemoryBound, CPU: outcome.CPU, EnoughMemory: outcome.EnoughMemory, DiskFull: attempt.IsDiskFull(err),
			Checkpoint: outcome.Checkpoint, SaveTime: outcome.SaveTime, Unsaved: outcome.Unsaved,
		})
	}
}

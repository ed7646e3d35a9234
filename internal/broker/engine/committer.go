package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
)

const (
	// These limit the size of a transaction, and so how long a user's request waits behind one.
	maxBatch, maxBatchAttempts = 256, 4000
	// tickInterval is how often the broker looks for silent leases, and how often a daemon tries to reopen a failed store.
	tickInterval = time.Second
)

// now gives the wall-clock time without its monotonic reading, so deadlines still pass while a laptop sleeps.
func now() time.Time { return time.Now().Round(0) }

// committer is the one goroutine that touches the core.
type committer struct {
	*Engine
	core *core.Core
	// failure is set, and core is nil, from a failed commit until the state has been loaded again.
	failure      error
	batch        []*call
	planUnderWay bool
	// planned says that a plan was applied since the last commit. It may change orders without changing what is stored.
	planned     bool
	completions chan completion
	// freed lists the checkpoints whose files have yet to be deleted.
	freed []core.FreedCheckpoint
}

// completion applies the result of background work to the core. It runs on the committer's goroutine.
type completion func()

func (m *committer) run(ctx context.Context) {
	ticks := time.Tick(tickInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-m.calls:
			m.apply(ctx, c)
		case c := <-m.reports:
			m.apply(ctx, c)
			m.drain(ctx, m.reports)
		case apply := <-m.completions:
			apply()
		case <-m.planDue():
		case <-ticks:
			m.tick(ctx)
		}
		m.startPlan(ctx)
		m.commit(ctx)
		m.drain(ctx, m.calls)
		m.commit(ctx)
		m.startGathering(ctx)
	}
}

// drain adds to the batch the calls that are waiting in a queue.
func (m *committer) drain(ctx context.Context, queue <-chan *call) {
	for len(queue) > 0 && len(m.batch) < maxBatch && (m.core == nil || m.core.UnsavedAttempts() < maxBatchAttempts) {
		m.apply(ctx, <-queue)
	}
}

func (m *committer) tick(ctx context.Context) {
	m.indexes.dropIdle(now())
	if m.core != nil {
		m.core.Tick(now())
		return
	}
	if !m.Serving {
		return
	}
	// Only the store knows whether the commit that failed went through.
	if reopened, err := m.load(ctx); err == nil {
		m.Log.Info().Msg("the store works again")
		m.core, m.failure = reopened, nil
	}
}

func (m *committer) apply(ctx context.Context, c *call) {
	if c.readsStore {
		m.commit(ctx)
	}
	c.err = m.failure
	if c.err == nil {
		c.err = c.apply(m.core, now())
	}
	m.batch = append(m.batch, c)
}

// commit stores what the batch has changed, and then wakes the batch's callers.
func (m *committer) commit(ctx context.Context) {
	if m.core != nil {
		changes, err := m.core.TakeChanges()
		if err == nil && !changes.Empty() {
			began := time.Now()
			err = m.Store.Commit(context.WithoutCancel(ctx), now(), changes)
			m.indexes.noteAttempts(changes.Attempts)
			if m.Committed != nil {
				m.Committed(time.Since(began), len(changes.Attempts), err)
			}
		}
		if err != nil {
			m.Log.Error().Err(err).Msg("the state cannot be stored")
			m.core, m.failure = nil, &api.Error{Code: api.CodeUnavailable,
				Message: "the state cannot be stored: " + err.Error() + "; what was stored before is whole"}
		} else {
			m.removeCheckpoints(changes.Freed)
			m.postNews(!changes.Empty() || m.planned)
			m.planned = false
		}
		for _, app := range changes.Applications {
			m.noteActivity(app.Account)
			if app.Open {
				m.watches.wake(m.core, app.ID)
			}
		}
	}
	m.restWaits.wake(m.core, now())
	for _, c := range m.batch {
		if m.failure != nil {
			c.err = m.failure
		}
		close(c.done)
	}
	m.batch = m.batch[:0]
}

// planDue fires when the planner is free and has something to do.
func (m *committer) planDue() <-chan time.Time {
	if m.planUnderWay || m.core == nil {
		return nil
	}
	at, some := m.core.NextPlanAt()
	if !some {
		return nil
	}
	return time.After(at.Sub(now()))
}

// inBackground runs work on its own goroutine, and hands the completion to the committer. The completion
// updates the core that asked for the work. If that core has been replaced meanwhile, the update has no effect.
func (m *committer) inBackground(ctx context.Context, work func() completion) {
	go func() {
		select {
		case m.completions <- work():
		case <-ctx.Done():
		}
	}()
}

func (m *committer) startPlan(ctx context.Context) {
	if m.planUnderWay || m.core == nil {
		return
	}
	requester, request := m.core, m.core.NextPlan(now())
	m.planUnderWay = request != nil
	if !m.planUnderWay {
		return
	}
	m.inBackground(ctx, func() completion {
		began := time.Now()
		proposal, err := planning.Propose(request.Snapshot)
		m.Log.Debug().Err(err).Dur("took", time.Since(began)).Int("stages", len(proposal.Parts)).Msg("planned")
		return func() {
			m.planUnderWay, m.planned = false, true
			requester.ApplyPlan(now(), request, proposal, err)
		}
	})
}

// startGathering starts to collect the outputs of earlier stages as the inputs of a later one, if the core asks for that.
func (m *committer) startGathering(ctx context.Context) {
	if m.core == nil {
		return
	}
	requester, request := m.core, m.core.NextGathering(now())
	if request != nil {
		m.inBackground(ctx, func() completion {
			carried, err := m.gather(ctx, request)
			return func() { requester.Gathered(now(), request, carried, err) }
		})
	}
}

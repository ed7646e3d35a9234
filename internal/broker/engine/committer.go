package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/planning"
)

const (
	// These bound a transaction, and so how long a user waits behind it.
	maxBatch, maxBatchAttempts = 256, 4000
	// tickInterval is how often a broker looks for silent leases, and one that serves tries its store again.
	tickInterval = time.Second
)

// now has no monotonic reading: deadlines go on while a laptop sleeps.
func now() time.Time { return time.Now().Round(0) }

// committer is the one goroutine that touches the core.
type committer struct {
	*Engine
	core *core.Core
	// failure is why there is no core.
	failure  error
	batch    []*call
	planning bool
	answers  chan answer
}

// answer applies the outcome of work that was done beside the committer.
type answer func()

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
		case apply := <-m.answers:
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
	if c.err = m.failure; c.err == nil {
		c.err = c.apply(m.core, now())
	}
	m.batch = append(m.batch, c)
}

// commit stores what the batch has changed, and then answers it.
func (m *committer) commit(ctx context.Context) {
	if m.core != nil {
		changes, err := m.core.TakeChanges()
		if err == nil && !changes.Empty() {
			began := time.Now()
			err = m.Store.Commit(context.WithoutCancel(ctx), now(), changes)
			if m.Committed != nil {
				m.Committed(time.Since(began), len(changes.Attempts), err)
			}
		}
		if err != nil {
			m.Log.Error().Err(err).Msg("the state cannot be stored")
			m.core, m.failure = nil, &api.Error{Code: api.CodeUnavailable,
				Message: "the state cannot be stored: " + err.Error() + "; what was stored before is whole"}
		}
	}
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
	if m.planning || m.core == nil {
		return nil
	}
	at, some := m.core.NextPlanAt()
	if !some {
		return nil
	}
	return time.After(at.Sub(now()))
}

// aside does some work on a goroutine of its own. Its answer goes to the core
// that asked, which nothing reads any more if it has been replaced meanwhile.
func (m *committer) aside(ctx context.Context, work func() answer) {
	go func() {
		select {
		case m.answers <- work():
		case <-ctx.Done():
		}
	}()
}

func (m *committer) startPlan(ctx context.Context) {
	if m.planning || m.core == nil {
		return
	}
	asker, request := m.core, m.core.NextPlan(now())
	m.planning = request != nil
	if !m.planning {
		return
	}
	m.aside(ctx, func() answer {
		began := time.Now()
		proposal, err := planning.Propose(request.Snapshot)
		m.Log.Debug().Err(err).Dur("took", time.Since(began)).Int("stages", len(proposal.Parts)).Msg("planned")
		return func() {
			m.planning = false
			asker.Commit(now(), request, proposal, err)
		}
	})
}

func (m *committer) startGathering(ctx context.Context) {
	if m.core == nil {
		return
	}
	if asker, request := m.core, m.core.NextGathering(now()); request != nil {
		m.aside(ctx, func() answer {
			carried, err := m.gather(ctx, request)
			return func() { asker.Gathered(now(), request, carried, err) }
		})
	}
}

package engine

import (
	"context"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/core"
	"github.com/gridbroker/gridbroker/internal/core/planning"
)

// maxBatch bounds the calls of one transaction, and so how long the first of them waits.
const maxBatch = 256

// call is one use of the core.
type call struct {
	apply func(c *core.Core, now time.Time) error
	// readsStore says that all earlier changes must be stored before it is applied.
	readsStore bool
	err        error
	done       chan struct{}
}

var errClosed = &api.Error{Code: api.CodeUnavailable, Message: "the broker is shutting down"}

// do applies a function to the core, and returns once what it changed, and all that it saw, is stored.
func (e *Engine) do(ctx context.Context, apply func(*core.Core, time.Time) error) error {
	return e.send(ctx, &call{apply: apply})
}

// ask is do for a function that has an answer.
func ask[Answer any](ctx context.Context, e *Engine, question func(*core.Core, time.Time) (Answer, error)) (Answer, error) {
	var answer, none Answer
	if err := e.do(ctx, func(c *core.Core, now time.Time) (err error) {
		answer, err = question(c, now)
		return err
	}); err != nil {
		return none, err
	}
	return answer, nil
}

func (e *Engine) send(ctx context.Context, c *call) error {
	c.done = make(chan struct{})
	select {
	case e.calls <- c:
	case <-ctx.Done():
		return ctx.Err()
	case <-e.stopped:
		return errClosed
	}
	select {
	case <-c.done:
		return c.err
	case <-e.stopped:
		return errClosed
	}
}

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
	plans    chan planned
}

// planned is the planner's answer to a request of one core.
type planned struct {
	core     *core.Core
	request  *core.PlanRequest
	proposal planning.Proposal
	err      error
}

func (m *committer) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-m.calls:
			m.apply(ctx, c)
			for len(m.calls) > 0 && len(m.batch) < maxBatch {
				m.apply(ctx, <-m.calls)
			}
		case p := <-m.plans:
			m.planning = false
			if p.core == m.core {
				m.core.Commit(now(), p.request, p.proposal, p.err)
			}
		case <-m.planDue():
		}
		m.startPlan()
		m.commit(ctx)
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
			err = m.Store.Commit(context.WithoutCancel(ctx), now(), changes)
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

func (m *committer) startPlan() {
	if m.planning || m.core == nil {
		return
	}
	p := planned{core: m.core, request: m.core.NextPlan(now())}
	if m.planning = p.request != nil; !m.planning {
		return
	}
	go func() {
		began := time.Now()
		p.proposal, p.err = planning.Propose(p.request.Snapshot)
		m.Log.Debug().Err(p.err).Dur("took", time.Since(began)).Int("unstarted", p.request.Snapshot.Unstarted.Len()).
			Int("kinds", len(p.proposal.Kinds)).Int("purchases", len(p.proposal.Purchases)).Msg("planned")
		m.plans <- p
	}()
}

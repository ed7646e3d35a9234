package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// Options are the parts that an engine works with. It closes none of them.
type Options struct {
	Store *store.Store
	Files files.Store
	Log   zerolog.Logger
	// Serving is for a broker that stays up. It goes on with applications unasked,
	// writes off silent leases, and opens the store again after a failure.
	Serving bool
	// Committed, if set, hears of each transaction.
	Committed func(took time.Duration, attempts int, err error)
}

// Engine is a running broker. It is safe for concurrent use.
type Engine struct {
	Options
	// calls go before reports, so that no user waits behind a crowd of agents.
	calls, reports chan *call
	stop           context.CancelFunc
	stopped        chan struct{}
	definitions    definitionCache
	predictors     sitePredictors
	// cleaning keeps inputs from going between the check that they are there and the record that needs them.
	cleaning sync.RWMutex
	// beatFailed says that the store did not take the latest heartbeat.
	beatFailed atomic.Bool
}

// Start opens the core on the store, and starts the committer.
func Start(ctx context.Context, options Options) (*Engine, error) {
	e := &Engine{Options: options, calls: make(chan *call, maxBatch), reports: make(chan *call, maxBatch), stopped: make(chan struct{})}
	opened, err := e.load(ctx)
	if err != nil {
		return nil, err
	}
	ctx, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(e.stopped)
		(&committer{Engine: e, core: opened, answers: make(chan answer)}).run(ctx)
	}()
	return e, nil
}

// Close stops the committer, after the batch that it is on.
func (e *Engine) Close() {
	e.stop()
	<-e.stopped
}

// NoteBeat takes the outcome of a heartbeat, by which an idle broker knows whether its store works.
func (e *Engine) NoteBeat(err error) {
	if failedBefore := e.beatFailed.Swap(err != nil); err != nil && !failedBefore {
		e.Log.Error().Err(err).Msg("the store does not answer")
	}
}

// Health gives nil if the store works.
func (e *Engine) Health(ctx context.Context) error {
	if e.beatFailed.Load() {
		return &api.Error{Code: api.CodeUnavailable, Message: "the store does not answer"}
	}
	return e.do(ctx, func(*core.Core, time.Time) error { return nil })
}

// load opens a core on what is stored.
func (e *Engine) load(ctx context.Context) (*core.Core, error) {
	stored, err := e.Store.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the state: %w", err)
	}
	stored.Now, stored.Progress = now(), map[core.ApplicationID]*core.Progress{}
	for _, app := range stored.ToReplay() {
		source, err := e.loadWork(ctx, app)
		if damage := api.Damage(err); damage != nil {
			e.Log.Error().Err(damage).Stringer("application", app.ID).Msg("an application is stopped")
			source, err = e.withAttempts(ctx, app, core.StageSource{Damage: damage.Message})
		}
		if err != nil {
			return nil, err
		}
		if stored.Progress[app.ID], err = core.Replay(app, source); err != nil {
			return nil, err
		}
	}
	return core.Open(core.Options{Broker: e.Store.Broker, Incarnation: strings.ToLower(rand.Text()[:8]), Serving: e.Serving}, stored)
}

func (e *Engine) loadWork(ctx context.Context, app core.Application) (work core.StageSource, err error) {
	if work.Definition, err = e.definition(app.Definition); err != nil {
		return work, fmt.Errorf("reading application %s: %w", app.ID, err)
	}
	s := &core.Submission{Application: *work.Definition, Account: app.Account, At: app.Submitted}
	for _, stage := range app.Stages {
		s.Programs = append(s.Programs, stage.Program)
	}
	if _, err := e.recall(ctx, s); err != nil {
		return work, err
	}
	work.Past, work.Priors = s.Past, s.Priors
	return e.withAttempts(ctx, app, work)
}

func (e *Engine) withAttempts(ctx context.Context, app core.Application, work core.StageSource) (_ core.StageSource, err error) {
	work.Attempts = e.Store.Attempts(ctx, store.AttemptQuery{Application: app.ID, Last: app.Total})
	work.Leases, err = byID(e.Store.Leases(ctx, app.ID))
	return work, err
}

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
	"github.com/gridbroker/gridbroker/internal/broker/relay"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
)

// Options are the parts that an engine works with. It closes none of them.
type Options struct {
	Store *store.Store
	Files files.Store
	Log   zerolog.Logger
	// Serving marks a daemon. It continues stored applications without being asked,
	// writes off silent leases, and opens the store again after a failure.
	Serving bool
	// Committed, if set, is called after each transaction.
	Committed func(took time.Duration, attempts int, err error)
}

// Engine is a running broker. It is safe for concurrent use.
type Engine struct {
	Options
	// Sessions connects users to running tasks.
	Sessions relay.Relay
	// calls come from users, and reports from agents. The queues are separate so that no user waits behind many agents.
	calls, reports chan *call
	stop           context.CancelFunc
	stopped        chan struct{}
	definitions    definitionCache
	batches        batchCache
	predictors     sitePredictors
	indexes        taskIndexes
	// searchTurns has an entry for each step of a search that is under way.
	searchTurns chan struct{}
	// cleaning is held for reading from the check that inputs exist until their application is stored,
	// so that Clean cannot remove them in between.
	cleaning sync.RWMutex
	// heartbeatFailed says that the leader's latest heartbeat could not be written to the store.
	heartbeatFailed atomic.Bool
	watches         watchList
	restWaits       restWaits
	news            newsBoard
	firstSends      firstSends
	// attendants has those that run an application. Only the committer touches it.
	attendants []*Attendant
	// meters has a *meter for each account. active has those whose storage may have changed since it was measured.
	meters, active sync.Map
}

// Start opens the core on the store, and starts the committer.
func Start(ctx context.Context, options Options) (*Engine, error) {
	e := &Engine{Options: options, calls: make(chan *call, maxBatch), reports: make(chan *call, maxBatch), stopped: make(chan struct{})}
	e.searchTurns, e.restWaits = make(chan struct{}, searchesAtOnce), restWaits{}
	opened, err := e.load(ctx)
	if err != nil {
		return nil, err
	}
	ctx, e.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, account := range opened.ActiveAccounts() {
		e.noteActivity(account)
	}
	go e.watchStorage(ctx)
	go func() {
		defer close(e.stopped)
		(&committer{Engine: e, core: opened, completions: make(chan completion)}).run(ctx)
	}()
	return e, nil
}

// Close stops the committer once its current batch is stored.
func (e *Engine) Close() {
	e.stop()
	<-e.stopped
}

// RecordHeartbeat records whether the leader's heartbeat was written. An idle broker has no other way to know that its store works.
func (e *Engine) RecordHeartbeat(err error) {
	failedBefore := e.heartbeatFailed.Swap(err != nil)
	if err != nil && !failedBefore {
		e.Log.Error().Err(err).Msg("the store does not answer")
	}
}

// Health gives nil if the store works.
func (e *Engine) Health(ctx context.Context) error {
	if e.heartbeatFailed.Load() {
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
		source, err := e.loadStageSource(ctx, app)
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

func (e *Engine) loadStageSource(ctx context.Context, app core.Application) (source core.StageSource, err error) {
	if source.Definition, err = e.definition(app.Definition); err != nil {
		return source, fmt.Errorf("reading application %s: %w", app.ID, err)
	}
	s := &core.Submission{Application: *source.Definition, Account: app.Account, At: app.Submitted}
	for _, stage := range app.Stages {
		s.Programs = append(s.Programs, stage.Program)
	}
	if _, err := e.loadEvidence(ctx, s); err != nil {
		return source, err
	}
	source.Past, source.Priors = s.Past, s.Priors
	return e.withAttempts(ctx, app, source)
}

func (e *Engine) withAttempts(ctx context.Context, app core.Application, source core.StageSource) (_ core.StageSource, err error) {
	source.Attempts = e.Store.Attempts(ctx, store.AttemptQuery{Application: app.ID, Last: app.Total})
	source.Added = e.Store.AddedTasks(ctx, store.AttemptQuery{Application: app.ID, Last: app.Total})
	source.Leases, err = byID(e.Store.Leases(ctx, app.ID))
	return source, err
}

package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/server"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/instance"
)

const (
	heartbeatInterval = 2 * time.Second
	// storeTimeout keeps a database that hangs from delaying the next heartbeat or a shutdown.
	storeTimeout = 3 * time.Second
)

// lead waits until this broker is the leader, and then serves until ctx ends or another broker takes over.
func (d *daemon) lead(ctx context.Context) error {
	err := d.store.Lead(ctx, processName(), func(leader string) {
		d.Notify(fmt.Sprintf("Standing by: %s leads.", leader))
		d.frontend.announce()
	})
	if err != nil {
		return err
	}
	defer d.resign()
	// The heartbeat must go on while a large state loads.
	ctx, stepDown := context.WithCancelCause(ctx)
	defer stepDown(nil)
	broker := make(chan *instance.Instance, 1)
	go d.sendHeartbeats(ctx, stepDown, broker)
	if err := d.serve(ctx, broker); ctx.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}

func (d *daemon) sendHeartbeats(ctx context.Context, stepDown context.CancelCauseFunc, started <-chan *instance.Instance) {
	var broker *instance.Instance
	for ticks := time.Tick(heartbeatInterval); ; {
		select {
		case <-ctx.Done():
			return
		case broker = <-started:
		case <-ticks:
			beat, cancel := context.WithTimeout(ctx, storeTimeout)
			err := d.store.Beat(beat)
			cancel()
			if errors.Is(err, store.ErrFenced) {
				stepDown(err)
			} else if broker != nil && ctx.Err() == nil {
				broker.Engine.RecordHeartbeat(err)
			}
		}
	}
}

func (d *daemon) resign() {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	// If this fails, the next broker takes over when it sees that the heartbeat has stopped.
	_ = d.store.Resign(ctx)
}

func (d *daemon) serve(ctx context.Context, started chan<- *instance.Instance) error {
	broker, err := instance.Start(ctx, instance.Options{Dir: d.dir, Store: d.store, Serving: true, Secrets: d.Secrets, Log: d.Log})
	if errors.Is(err, fs.ErrNotExist) {
		return badSettings(fmt.Errorf("%s lacks files that the database names; is it the right --state? %w", d.dir, err))
	}
	if err != nil {
		return err
	}
	if d.DB != "" {
		defer d.releaseFolder()
	}
	defer broker.Close()
	started <- broker
	if err := errors.Join(d.bind(), d.makeFirstToken(ctx, broker.Tokens), d.startSites(ctx, broker)); err != nil {
		return err
	}
	d.frontend.serve(broker.WithDashboard(ctx))
	defer d.frontend.serve(server.Standby("this broker no longer leads"))
	// An earlier leader that is frozen keeps the folder's lock and socket until it wakes, so keep trying to get them.
	for ticks, listening := time.Tick(heartbeatInterval), false; ; {
		if !listening {
			if listening, err = d.listenOnSocket(broker); err != nil {
				return err
			}
		}
		d.frontend.announce()
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

func (d *daemon) listenOnSocket(broker *instance.Instance) (listening bool, err error) {
	if d.lock == nil {
		d.lock, _, err = d.dir.TryLock()
		if d.lock == nil {
			return false, err
		}
	}
	socket, err := broker.Listen(d.lock, broker.API)
	if err != nil {
		return false, err
	}
	return true, d.lock.Announce(statedir.Owner{Socket: socket, Serving: true})
}

// startSites starts the agents of the broker's own sites, and of the grids that applications were submitted with.
func (d *daemon) startSites(ctx context.Context, broker *instance.Instance) error {
	if err := broker.Agents.StartShared(ctx, d.Grid); err != nil {
		return err
	}
	grids, err := broker.Engine.AttendedGrids(ctx)
	for _, grid := range grids {
		if err := broker.Agents.Start(ctx, grid); err != nil {
			d.Log.Error().Err(err).Msg("the grid of an application cannot be started")
		}
	}
	return err
}

func (d *daemon) makeFirstToken(ctx context.Context, tokens *access.Tokens) error {
	for _, token := range tokens.List() {
		if token.Role == api.RoleAdmin {
			return nil
		}
	}
	// Write the file first. If the token were stored and the file then failed, nobody would know the secret.
	secret := access.NewSecret()
	if err := os.WriteFile(d.dir.AdminToken(), []byte(secret+"\n"), 0o600); err != nil {
		return err
	}
	if _, err := tokens.Issue(ctx, api.Caller{Role: api.RoleAdmin}, secret); err != nil {
		return err
	}
	d.Notify("The admin token is in " + d.dir.AdminToken())
	return nil
}

package broker

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/internal/engine"
	"github.com/gridbroker/gridbroker/internal/localagents"
	"github.com/gridbroker/gridbroker/internal/server"
	"github.com/gridbroker/gridbroker/internal/statedir"
	"github.com/gridbroker/gridbroker/internal/store"
)

// shutdownPatience is how long requests under way may take to finish.
const shutdownPatience = 2 * time.Second

// embedded is a broker in this process.
type embedded struct {
	engine *engine.Engine
	// closers are in the order in which the parts were opened.
	closers []func() error
}

func embed(ctx context.Context, options Options, dir statedir.Dir, lock *statedir.Lock) (*Broker, error) {
	e := &embedded{closers: []func() error{lock.Release}}
	socket, err := e.open(ctx, options, dir, lock)
	if err == nil && options.Buy {
		err = lock.Announce(socket)
	}
	if err != nil {
		return nil, errors.Join(err, e.close())
	}
	b := connect(socket)
	b.embedded = e
	return b, nil
}

func (e *embedded) open(ctx context.Context, options Options, dir statedir.Dir, lock *statedir.Lock) (socket string, err error) {
	if options.Executable == "" {
		if options.Executable, err = os.Executable(); err != nil {
			return "", err
		}
	}
	database, err := store.OpenSQLite(ctx, dir.Database())
	if err != nil {
		return "", err
	}
	e.closers = append(e.closers, database.Close)
	if err := dir.Files().Sweep(); err != nil {
		return "", err
	}
	if e.engine, err = engine.Start(ctx, engine.Options{Store: database, Files: dir.Files(), Log: options.Log}); err != nil {
		return "", err
	}
	agents := localagents.New(localagents.Options{Engine: e.engine, Spools: dir.Spools(), Executable: options.Executable, Log: options.Log})
	e.closers = append(e.closers, func() error {
		agents.Close()
		e.engine.Close()
		return nil
	})
	listener, err := lock.Listen()
	if err != nil {
		return "", err
	}
	api := &http.Server{Handler: server.New(server.Options{Engine: e.engine, StartGrid: agents.Start, Log: options.Log})}
	go api.Serve(listener)
	e.closers = append(e.closers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownPatience)
		defer cancel()
		_ = api.Shutdown(ctx)
		return api.Close()
	})
	return listener.Addr().String(), nil
}

func (e *embedded) close() (err error) {
	for _, closePart := range slices.Backward(e.closers) {
		err = errors.Join(err, closePart())
	}
	e.closers = nil
	return err
}

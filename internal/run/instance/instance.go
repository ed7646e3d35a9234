package instance

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/broker/server"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/internal/broker/server/metrics"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/run/localagents"
)

// shutdownTimeout is how long requests under way may take to finish.
const shutdownTimeout = 3 * time.Second

// Options are what an instance is made of. The caller owns the folder and the store.
type Options struct {
	Dir   statedir.Dir
	Store *store.Store
	// Serving marks a daemon, as in [engine.Options].
	Serving bool
	// Secrets lists the files and folders that no confined task may see, wherever they lie.
	Secrets []string
	// Executable is the program that runs workers. Empty is this one.
	Executable string
	Log        zerolog.Logger
}

// Instance is a running broker.
type Instance struct {
	Engine *engine.Engine
	Agents *localagents.Agents
	Tokens *access.Tokens
	// API asks every caller for a token.
	API    http.Handler
	socket *http.Server
}

// Start starts a broker.
func Start(ctx context.Context, options Options) (i *Instance, err error) {
	if options.Executable == "" {
		if options.Executable, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	if err := options.Dir.Files().Recover(); err != nil {
		return nil, err
	}
	i = &Instance{}
	if i.Tokens, err = access.Load(ctx, options.Store); err != nil {
		return nil, err
	}
	meters := metrics.New()
	i.Engine, err = engine.Start(ctx, engine.Options{
		Store: options.Store, Files: options.Dir.Files(), Log: options.Log, Serving: options.Serving, Committed: meters.Committed,
	})
	if err != nil {
		return nil, err
	}
	i.Agents = localagents.New(localagents.Options{
		Engine: i.Engine, Spools: options.Dir.Spools(), Executable: options.Executable, Handler: server.ForAgent, Log: options.Log,
		Secrets: append([]string{string(options.Dir)}, options.Secrets...),
	})
	i.API = meters.Count(server.New(server.Options{
		Engine: i.Engine, Agents: i.Agents, Tokens: i.Tokens, Metrics: meters.Handler(i.Engine.Totals), Log: options.Log,
	}))
	i.socket = new(http.Server)
	return i, nil
}

// Listen serves a handler, such as API, on the state folder's socket, without tokens, and returns the socket's path.
func (i *Instance) Listen(lock *statedir.Lock, handler http.Handler) (socket string, err error) {
	listener, err := lock.Listen(statedir.APISocket)
	if err != nil {
		return "", err
	}
	i.socket.Handler = server.As(api.Caller{Role: api.RoleAdmin}, handler)
	go i.socket.Serve(listener)
	return listener.Addr().String(), nil
}

// Close stops the broker. Open leases go on, within their paid time.
func (i *Instance) Close() {
	Drain(i.socket)
	i.Agents.Close()
	i.Engine.Close()
}

// Drain stops a server, after a short wait for the requests under way.
func Drain(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
}

package sshsite

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/agent/standalone"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/sites"
)

// handoverTimeout is how long the agent of a link that was cut may take to leave.
const handoverTimeout = time.Minute

// Agent asks the program to be a site's agent, for as long as the link lasts.
type Agent struct {
	// Site has the spool that is this broker's own.
	Site  sites.Site `json:"site"`
	Cache string     `json:"cache"`
	// Grid tells it from the other agents of the connection.
	Grid string `json:"grid"`
}

// serveAgents runs the agents that the broker orders, until the connection ends.
func serveAgents(ctx context.Context, conn net.Conn) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	var agents sync.WaitGroup
	defer agents.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go overssh.KeepProgram(ctx, executable)
	broker, host := remote.Endpoint{URL: "http://broker", HTTP: overssh.Client(conn, stop)}, new(drivers.Host)
	for {
		next, err := remote.Get[order](ctx, broker, nextPath)
		if err != nil {
			return nil // The broker knows that the connection has ended.
		}
		own := remote.Endpoint{URL: broker.URL + next.Prefix, HTTP: broker.HTTP}
		agents.Go(func() {
			if err := next.run(ctx, stop, host, standalone.Options{Broker: own, Executable: executable, Log: zerolog.Nop()}); err != nil {
				_, _ = remote.Call[struct{}](ctx, own, remote.Request{Method: http.MethodPost, Path: endedPath, Document: err.Error()})
			}
		})
	}
}

// run runs the agent until ctx ends. It calls replaced if a later connection takes its spool.
func (a Agent) run(ctx context.Context, replaced context.CancelFunc, host *drivers.Host, options standalone.Options) error {
	site := a.Site
	site.Spool = homedir.Expand(site.Spool)
	for name, path := range site.Data {
		site.Data[name] = homedir.Expand(path)
	}
	if command := site.Manager.Submitter(); command != "" {
		findCommands(ctx, command)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := spool.TakeOver(ctx, site.Spool, handoverTimeout, replaced); err != nil {
		return err
	}
	driver, err := drivers.OpenOnHost(site, drivers.Placement{GridCores: site.CoresOnSale(), Host: host, Grid: a.Grid, Environment: os.Environ()})
	if err != nil {
		return err
	}
	defer driver.Close()
	options.Driver, options.Cache = driver, homedir.Expand(a.Cache)
	// The site's folder for spools holds those of other grids too.
	options.Secrets = []string{filepath.Dir(filepath.Dir(site.Spool))}
	return standalone.RunForOwner(ctx, site, options)
}

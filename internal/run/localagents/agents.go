package localagents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/sites"
)

const (
	// tidyPatience is how long Close waits for settled leases to leave the spools.
	tidyPatience = time.Second
	// leavePatience is how long it waits for the agents, which a hung file system can hold for ever.
	leavePatience = 10 * time.Second
)

// unreachedError says why no site of a grid could be reached.
type unreachedError struct{ error }

func (e unreachedError) Unwrap() error { return e.error }

// Options are what the agents work with.
type Options struct {
	Engine *engine.Engine
	// Spools is the folder for their spools.
	Spools string
	// Executable is the program that runs as a worker.
	Executable string
	// Handler serves a link to an agent that runs over ssh.
	Handler func(engine.AgentLink) http.Handler
	Log     zerolog.Logger
}

// Agents starts each grid's agents when the grid is first needed. It is safe for concurrent use.
type Agents struct {
	Options
	life context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	running map[core.SiteID]*agent
}

// agent is one running agent.
type agent struct {
	link *watchedLink
	// err is set when ended is closed.
	ended chan struct{}
	err   error
	// unreached is set when missed is closed: the first login has failed, and more are tried.
	missed    chan struct{}
	unreached error
}

// New makes a set with no agent yet.
func New(options Options) *Agents {
	life, stop := context.WithCancel(context.Background())
	return &Agents{Options: options, life: life, stop: stop, running: map[core.SiteID]*agent{}}
}

// Start runs the agents of a stored grid, and returns once each has described its site.
func (a *Agents) Start(ctx context.Context, id core.GridID) error {
	if id == core.SharedGrid {
		return nil
	}
	grid, known, err := a.Engine.Store.Grid(ctx, id)
	if err != nil {
		return err
	}
	if !known {
		return &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("there is no grid %q", id)}
	}
	return a.start(ctx, id, grid)
}

// Try is Start for a grid that may be down altogether. Its logins go on being tried.
func (a *Agents) Try(ctx context.Context, id core.GridID) error {
	err := a.Start(ctx, id)
	if _, down := errors.AsType[unreachedError](err); down {
		return nil
	}
	return err
}

// StartShared is Start for sites that every account sees.
func (a *Agents) StartShared(ctx context.Context, grid sites.Grid) error {
	return a.start(ctx, core.SharedGrid, grid)
}

// Runs reports whether a site's agent is one of these.
func (a *Agents) Runs(id core.SiteID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.running[id] != nil
}

func (a *Agents) start(ctx context.Context, id core.GridID, grid sites.Grid) error {
	agents := make([]*agent, len(grid.Sites))
	for i, site := range grid.Sites {
		agents[i] = a.launch(core.SiteID{Grid: id, Name: site.Name}, site)
	}
	// One cluster's maintenance must not keep a run off the others.
	var unreached []error
	for _, agent := range agents {
		select {
		case <-agent.link.heard:
		case <-agent.missed:
			if !agent.link.wasHeard() {
				unreached = append(unreached, agent.unreached)
			}
		case <-agent.ended:
			return agent.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if len(unreached) > 0 && len(unreached) == len(agents) && id != core.SharedGrid {
		return unreachedError{&api.Error{Code: api.CodeInvalid, Message: errors.Join(unreached...).Error()}}
	}
	return nil
}

// launch gives the agent of a site, starting it if it does not run.
func (a *Agents) launch(id core.SiteID, site sites.Site) *agent {
	a.mu.Lock()
	defer a.mu.Unlock()
	if running, found := a.running[id]; found {
		return running
	}
	started := &agent{link: watch(a.Engine.Link(id), site.SSH), ended: make(chan struct{}), missed: make(chan struct{})}
	a.running[id] = started
	go func() {
		defer close(started.ended)
		if started.err = a.run(id, site, started); started.err == nil {
			started.err = context.Canceled
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.running, id)
	}()
	return started
}

func (a *Agents) run(id core.SiteID, site sites.Site, started *agent) error {
	// Whoever starts the broker has chosen these sites, so they need no list to admit anyone.
	if len(site.Allow) == 0 {
		site.Allow = []string{sites.Everyone}
	}
	site.Allow = append(slices.Clone(site.Allow), string(core.Owner))
	var cache string
	site.Spool, cache = a.folders(id.Grid, site)
	if site.SSH != "" {
		a.runOverSSH(sshsite.Agent{Site: site, Cache: cache}, started)
		return nil
	}
	driver, err := drivers.Open(site)
	if err != nil {
		return err
	}
	defer driver.Close()
	return agentloop.Run(a.life, agentloop.Options{
		Site: site, Spool: site.Spool, Cache: cache, Driver: driver, Link: started.link,
		Executable: a.Executable, Pace: agentloop.PaceFor(site.Manager, false), Log: a.Log,
	})
}

// folders keeps apart the brokers and the grids that use one site's folder: an agent ends whatever lease its
// broker does not know. The cache is that of all the broker's grids, so an edit of the file sends nothing again.
func (a *Agents) folders(grid core.GridID, site sites.Site) (spool, cache string) {
	root := a.Spools
	if site.SSH != "" {
		root = "~/.local/state/gridbroker/spools"
	}
	own := filepath.Join(cmp.Or(site.Spool, root), a.Engine.Store.Broker)
	return filepath.Join(own+"-"+cmp.Or(string(grid), "shared"), site.Name), filepath.Join(own+"-inputs", site.Name)
}

// Close stops the agents. Leases that are open go on, within their paid time.
func (a *Agents) Close() {
	a.mu.Lock()
	agents := slices.Collect(maps.Values(a.running))
	a.mu.Unlock()
	giveUp := time.Now().Add(tidyPatience)
	for _, agent := range agents {
		for agent.link.tidying.Load() && time.Now().Before(giveUp) {
			time.Sleep(5 * time.Millisecond)
		}
	}
	a.stop()
	tooLate := time.After(leavePatience)
	for _, agent := range agents {
		select {
		case <-agent.ended:
		case <-tooLate:
			return
		}
	}
}

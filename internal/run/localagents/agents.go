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
	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/engine"
	"github.com/gridbroker/gridbroker/internal/broker/store"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/sites"
)

const (
	// cleanupTimeout is how long Close waits for the agents to remove settled leases from their spools.
	cleanupTimeout = 5 * time.Second
	// stopTimeout is how long Close waits for the agents to stop. A hung file system can block them for ever.
	stopTimeout = 10 * time.Second
)

// unreachableError says why no site of a grid could be reached.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

// Options are what the agents work with.
type Options struct {
	Engine *engine.Engine
	// Spools is the folder for the agents' spools.
	Spools string
	// Executable is the program that runs as a worker.
	Executable string
	// Secrets lists the files and folders that no confined task may see, wherever they lie.
	Secrets []string
	// Handler serves a link to an agent that runs over ssh.
	Handler func(engine.AgentLink) http.Handler
	Log     zerolog.Logger
}

// Agents starts each grid's agents when the grid is first needed. It is safe for concurrent use.
type Agents struct {
	Options
	ctx  context.Context
	stop context.CancelFunc

	own  ownTerminal
	host drivers.Host

	mu sync.Mutex
	// runners has the terminal that last started or resumed each application.
	runners map[core.ApplicationID]Terminal
	running map[core.SiteID]*siteAgent
	// logins has the ssh connections, by their host, its arguments and the name of their site.
	logins map[string]*login
}

// siteAgent is one running agent.
type siteAgent struct {
	link *watchedLink
	// variables are those of its grid.
	variables environ.List
	// err is set when ended is closed.
	ended chan struct{}
	err   error
	// users is never empty, and is guarded by the lock of Agents. newUser has a value after one was added.
	users   []*user
	newUser chan struct{}
}

// New makes an Agents that runs no agent yet.
func New(options Options) *Agents {
	ctx, stop := context.WithCancel(context.Background())
	return &Agents{Options: options, ctx: ctx, stop: stop, running: map[core.SiteID]*siteAgent{}, runners: map[core.ApplicationID]Terminal{}, logins: map[string]*login{}}
}

// Start runs the agents of a stored grid, and returns once each has described its site.
func (a *Agents) Start(ctx context.Context, id core.GridID) error {
	if id == core.SharedGrid {
		return nil
	}
	grid, err := a.storedGrid(ctx, id)
	if err != nil {
		return err
	}
	return a.start(ctx, id, grid)
}

func (a *Agents) storedGrid(ctx context.Context, id core.GridID) (store.Grid, error) {
	grid, known, err := a.Engine.Store.Grid(ctx, id)
	if err == nil && !known {
		err = &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("there is no grid %q", id)}
	}
	return grid, err
}

// AddGrid stores a grid, with the variables of ctx's terminal that change its offers. So runs that differ in
// those, as in SBATCH_ACCOUNT, get agents of their own.
func (a *Agents) AddGrid(ctx context.Context, grid sites.Grid) (core.GridID, error) {
	if a.Engine.Serving {
		return a.Engine.Store.AddGrid(ctx, grid)
	}
	return a.Engine.Store.AddGrid(ctx, grid, drivers.Variables(grid, a.terminalOf(ctx).Environment())...)
}

// GridFor gives the grid that has the sites of a stored one, and the variables of ctx's terminal.
func (a *Agents) GridFor(ctx context.Context, id core.GridID) (core.GridID, error) {
	if id == core.SharedGrid || a.Engine.Serving {
		return id, nil
	}
	grid, err := a.storedGrid(ctx, id)
	if err != nil || slices.Equal(grid.Variables, drivers.Variables(grid.Grid, a.terminalOf(ctx).Environment())) {
		return id, err
	}
	return a.AddGrid(ctx, grid.Grid)
}

// TryStart is like Start, but it is no error if no site can be reached. The logins are tried again in the background.
func (a *Agents) TryStart(ctx context.Context, id core.GridID) error {
	err := a.Start(ctx, id)
	if _, down := errors.AsType[unreachableError](err); down {
		return nil
	}
	return err
}

// StartShared is like Start, for the broker's own sites, which every account sees.
func (a *Agents) StartShared(ctx context.Context, grid sites.Grid) error {
	return a.start(ctx, core.SharedGrid, store.Grid{Grid: grid})
}

// Runs reports whether the agent of a site was started here and still runs.
func (a *Agents) Runs(id core.SiteID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.running[id] != nil
}

func (a *Agents) start(ctx context.Context, id core.GridID, grid store.Grid) error {
	agents, users := make([]*siteAgent, len(grid.Sites)), make([]*user, len(grid.Sites))
	for i, site := range grid.Sites {
		agents[i], users[i] = a.launch(core.SiteID{Grid: id, Name: site.Name}, site, grid, a.terminalOf(ctx))
	}
	// A site that is down must not keep an application from running on the other sites.
	var unreached []error
	for i, agent := range agents {
		select {
		case <-agent.link.ready:
		case <-users[i].loginFailed:
			if !agent.link.isReady() {
				unreached = append(unreached, users[i].loginErr)
			}
		case <-agent.ended:
			return agent.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if len(unreached) > 0 && len(unreached) == len(agents) && id != core.SharedGrid {
		return unreachableError{&api.Error{Code: api.CodeInvalid, Message: errors.Join(unreached...).Error()}}
	}
	return nil
}

// launch gives the agent of a site, starting it if it does not run.
func (a *Agents) launch(id core.SiteID, site sites.Site, grid store.Grid, terminal Terminal) (*siteAgent, *user) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if running, found := a.running[id]; found {
		return running, running.addUser(terminal)
	}
	started := &siteAgent{link: watch(a.Engine.Link(id), site.SSH), variables: grid.Variables, ended: make(chan struct{}), newUser: make(chan struct{}, 1)}
	first := started.addUser(terminal)
	a.running[id] = started
	go func() {
		defer close(started.ended)
		started.err = a.run(id, site, grid.HostCores(), started, terminal)
		if started.err == nil {
			started.err = context.Canceled
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.running, id)
	}()
	return started, first
}

func (a *Agents) run(id core.SiteID, site sites.Site, hostCores int, started *siteAgent, first Terminal) error {
	// Whoever starts the broker has chosen these sites, so a site with no allow list admits everyone.
	if len(site.Allow) == 0 {
		site.Allow = []string{sites.Everyone}
	}
	site.Allow = append(slices.Clone(site.Allow), string(core.Owner))
	// A grid that came with an application is theirs alone.
	if id.Grid != core.SharedGrid {
		site.Allow = []string{string(core.Owner)}
	}
	// They may also work in any folder. Other accounts may only where the site says so.
	workdirs := map[string][]string{}
	maps.Copy(workdirs, site.Workdirs)
	site.Workdirs, workdirs[string(core.Owner)] = workdirs, []string{"/"}
	secrets := append([]string{site.Spool}, a.Secrets...)
	var cache string
	site.Spool, cache = a.folders(id.Grid, site)
	if site.SSH != "" {
		a.runOverSSH(sshsite.Agent{Site: site, Cache: cache, Grid: string(id.Grid)}, started)
		return nil
	}
	driver, err := drivers.OpenOnHost(site, drivers.Placement{GridCores: hostCores, Host: &a.host, Grid: string(id.Grid), Environment: started.environment(first)})
	if err != nil {
		return err
	}
	defer driver.Close()
	return agentloop.Run(a.ctx, agentloop.Options{
		Site: site, Spool: site.Spool, Cache: cache, Driver: a.shareDriver(driver, started), Link: started.link,
		Environment: func() environ.List { return environ.From(runDriver{agents: a, site: started}.forSite(a.ctx)) },
		Executable:  a.Executable, Pace: agentloop.PaceFor(site.Manager, false), Log: a.Log,
		Trusted: string(core.Owner), Secrets: secrets,
	})
}

// folders gives a site's spool and input cache. Each broker and grid has its own spool, because an agent ends
// every lease that its broker does not know. All grids of a broker share the cache, so no input is sent again
// after the grid file is edited.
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
	giveUp := time.Now().Add(cleanupTimeout)
	for _, agent := range agents {
		for agent.link.cleaningUp.Load() && time.Now().Before(giveUp) {
			time.Sleep(time.Millisecond)
		}
	}
	a.stop()
	tooLate := time.After(stopTimeout)
	for _, agent := range agents {
		select {
		case <-agent.ended:
		case <-tooLate:
			return
		}
	}
}

package standalone

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/agent/agentloop"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Options describes an agent's process.
type Options struct {
	// Spools takes the place of the spool of a site that names none.
	Spools string
	// Cache, if set, is a folder for the inputs that outlasts the spool.
	Cache  string
	Broker remote.Endpoint
	// Executable is the absolute path of the program that runs workers.
	Executable string
	// Secrets lists the files and folders that no confined task may see, wherever they lie.
	Secrets []string
	// Driver, if set, is used in place of gridbroker's own driver for the site's manager.
	Driver agent.Driver
	Log    zerolog.Logger
	// trusted is as in [agentloop.Options].
	trusted string
}

// spoolOf keeps apart the sites that name the same folder.
func (o Options) spoolOf(site sites.Site) string {
	return filepath.Join(cmp.Or(site.Spool, o.Spools), site.Name)
}

// Run serves a site until ctx ends, and leaves its running leases alone. It
// waits for a broker that is away, for ever, but not for a token to become the
// site's: that error wraps ErrToken.
func Run(ctx context.Context, site sites.Site, options Options) error {
	log := options.Log.With().Str("site", site.Name).Logger()
	options.Secrets = append([]string{site.Spool}, options.Secrets...)
	site.Spool = options.spoolOf(site)
	log.Info().Str("manager", string(site.Manager)).Str("spool", site.Spool).Msg("the agent starts")
	if len(site.Allow) == 0 {
		log.Warn().Msg(admitsNobody + "; " + allowAdvice)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	link := &link{broker: options.Broker, site: site.Name, log: log, giveUp: giveUp}
	if err := options.runAgent(ctx, site, link, agentloop.PaceFor(site.Manager, true)); err != nil {
		return err
	}
	if cause := context.Cause(ctx); errors.Is(cause, ErrToken) {
		return cause
	}
	log.Info().Msg("the agent stops; running leases go on, and its next start takes them over")
	return nil
}

// RunForOwner is Run for the broker that has started this process, and chosen the site's spool. It needs no token.
func RunForOwner(ctx context.Context, site sites.Site, options Options) error {
	link := &link{broker: options.Broker, site: site.Name, log: options.Log, verified: true}
	options.trusted = api.AdminAccount
	pace := agentloop.PaceFor(site.Manager, true)
	// Its user waits for the first lease, and its broker has few sites. It still rests while nothing happens.
	pace.IdleReport = agentloop.PaceFor(site.Manager, false).IdleReport
	return options.runAgent(ctx, site, link, pace)
}

const (
	admitsNobody = "the site admits no account, so it will get no work"
	allowAdvice  = "list the accounts that it trusts in the site's file, as in `allow: [lab-a]`"
)

func (o Options) runAgent(ctx context.Context, site sites.Site, to wire.Link, pace agentloop.Pace) error {
	driver := o.Driver
	if driver == nil {
		own, err := drivers.OpenOnHost(site, drivers.Placement{GridCores: site.CoresOnSale(), Environment: environ.From(ctx)})
		if err != nil {
			return err
		}
		defer own.Close()
		driver = own
	}
	_, overHTTP := to.(*link)
	return agentloop.Run(ctx, agentloop.Options{
		Site: site, Cache: o.Cache, Driver: driver, Link: to, Executable: o.Executable, Pace: pace, Remote: overHTTP && site.SSH == "", Log: o.Log,
		Trusted: o.trusted, Secrets: o.Secrets,
	})
}

package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/site/agent/standalone"
	"github.com/gridbroker/gridbroker/internal/site/worker"
	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Options says how an agent reaches its broker, and what its jobs run.
type Options struct {
	// Broker is the URL of a `gridbroker serve`, or several with commas between.
	Broker string
	// Token is the secret that `gridbroker token create --site` gave.
	Token string
	// CAFile, if set, holds the certificate authority of the broker's certificate.
	CAFile string
	// Executable is the path of the program that runs as the worker on the nodes, such as a
	// gridbroker binary of the same version. Empty is this program, which must then call [RunWorker].
	Executable string
	Log        zerolog.Logger
}

// Run is the agent of a site until ctx ends. The site comes from [sites.LoadSiteFor].
// Running leases go on afterwards, and the next Run takes them over.
// Run waits for a broker that is away, but fails if the broker refuses the token.
func Run(ctx context.Context, site sites.Site, driver agent.Driver, options Options) error {
	switch {
	case driver == nil || options.Broker == "" || options.Token == "":
		return errors.New("an agent needs a driver, a broker's URL and the site's token")
	case site.SSH != "":
		return fmt.Errorf("site %s: an agent runs at its site, so it takes no ssh; run it on %s", site.Name, site.SSH)
	case !filepath.IsAbs(site.Spool):
		return fmt.Errorf("site %s: the spool must be an absolute path, not %q", site.Name, site.Spool)
	}
	broker, err := remote.Connect(remote.Options{URLs: options.Broker, Token: options.Token, CAFile: options.CAFile})
	if err != nil {
		return err
	}
	executable, err := options.executable()
	if err != nil {
		return err
	}
	return standalone.Run(ctx, site, standalone.Options{Broker: broker, Executable: executable, Driver: driver, Log: options.Log})
}

func (o Options) executable() (string, error) {
	if o.Executable == "" {
		return os.Executable()
	}
	return filepath.Abs(o.Executable)
}

// RunWorker runs a lease on a node. A program that is its own [Options.Executable] must call it,
// and then exit, when its first argument is "worker". The args are those that follow that word.
func RunWorker(ctx context.Context, args []string) error { return worker.Main(ctx, args) }

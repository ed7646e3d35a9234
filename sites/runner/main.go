package runner

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/transport/remote"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Main is the whole main function of an agent for one manager, and of its workers.
// Like `gridbroker agent`, the program takes --site, --broker, --token-file and --ca-file,
// and runs until Ctrl-C or TERM. With --worker, another program runs on the nodes.
//
// The site's file must name the manager. If the driver that open makes has a Close() method, Main calls it at the end.
func Main(manager sites.Manager, open func(sites.Site) (agent.Driver, error)) {
	var err error
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		err = RunWorker(context.Background(), os.Args[2:])
	} else {
		err = runAgent(manager, open)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func runAgent(manager sites.Manager, open func(sites.Site) (agent.Driver, error)) error {
	options := Options{Log: zerolog.New(os.Stderr).Level(zerolog.InfoLevel).With().Timestamp().Logger()}
	siteFile := flag.String("site", "", "the `FILE` that describes the site")
	tokenFile := flag.String("token-file", "", "the `FILE` that holds the site's token")
	flag.StringVar(&options.Broker, "broker", "", "the `URL` of the broker")
	flag.StringVar(&options.CAFile, "ca-file", "", "trust the certificate authority in this `FILE`")
	flag.StringVar(&options.Executable, "worker", "", "run the gridbroker binary at this `PATH` on the nodes, not this program")
	flag.Parse()
	if *siteFile == "" || options.Broker == "" || *tokenFile == "" || flag.NArg() > 0 {
		return errors.New("an agent needs --site FILE, --broker URL and --token-file FILE, and takes no other words; see --help")
	}
	site, err := sites.LoadSiteFor(manager, *siteFile)
	if err != nil {
		return err
	}
	if options.Token, err = remote.ReadToken(*tokenFile); err != nil {
		return err
	}
	driver, err := open(site)
	if err != nil {
		return err
	}
	if closer, ok := driver.(interface{ Close() }); ok {
		defer closer.Close()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return Run(ctx, site, driver, options)
}

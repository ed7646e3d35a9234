package sshsite

import (
	"context"
	"net"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/base/homedir"
	"github.com/gridbroker/gridbroker/internal/site/agent/standalone"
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
}

func (a Agent) run(ctx context.Context, conn net.Conn) error {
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
	if err := spool.TakeOver(ctx, site.Spool, handoverTimeout, stop); err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	go overssh.KeepProgram(ctx, executable)
	return standalone.RunForOwner(ctx, site, standalone.Options{
		Broker: remote.Endpoint{URL: "http://broker", HTTP: overssh.Client(conn, stop)}, Cache: homedir.Expand(a.Cache), Executable: executable, Log: zerolog.Nop(),
	})
}

package cli

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/broker/server"
	"github.com/gridbroker/gridbroker/internal/broker/server/access"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/present/web"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/spf13/cobra"
)

func (c *cli) uiCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the dashboard on your own applications",
		Long: `Serve the dashboard on loopback until Ctrl-C, and print a link with a token that is good for that long.
It shows the grid of --grid, or else that of the latest application. Other commands go on working beside it.
What you start from it runs until then, as with run. A shared broker has its own, at its address.`,
		Example: `  gridbroker ui --grid grid.yaml
  ssh -t -L 8471:127.0.0.1:8471 login-node gridbroker ui --port 8471`,
		Args: takes(),
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.ui(ctx, port) }),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` of 127.0.0.1 (default: any that is free)")
	return cmd
}

func (c *cli) ui(ctx context.Context, port uint16) error {
	if urls := c.settings.remote.urls; urls != "" {
		return usagef("a shared broker serves its own dashboard: open %s, and log in with your token", urls)
	}
	grid, err := c.chosenGrid()
	if err != nil {
		return err
	}
	if _, err := statedir.Prepare(c.settings.state); err != nil {
		return badInput(err)
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return badInput(err)
	}
	local, token := &uiBroker{cli: c}, access.NewSecret()
	var started atomic.Bool
	pages := server.Guarded(web.New(web.Options{
		Connect: func(ctx context.Context, given string, buy bool) (*client.Client, func(), error) {
			if subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
				return nil, nil, &api.Error{Code: api.CodeUnauthorized, Message: "that is not the token that `gridbroker ui` printed"}
			}
			if buy {
				started.Store(true)
			}
			return local.acquire(ctx)
		},
		Grid: func(ctx context.Context, broker *client.Client) (string, error) {
			return c.gridToShow(ctx, broker, grid, local.shared())
		},
	}))
	go pages.Serve(listener)
	link := fmt.Sprintf("http://%s/login#%s", listener.Addr(), token)
	if err := c.answer(map[string]string{"url": link}, "Open "+link+"\nCtrl-C closes it.\n"); err != nil {
		return errors.Join(err, pages.Close())
	}
	<-ctx.Done()
	return errors.Join(pages.Close(), local.shutDown(started.Load()))
}

// gridToShow gives the id of the grid that the dashboard shows. Like run, it refuses to use a login node by
// default.
func (c *cli) gridToShow(ctx context.Context, broker *client.Client, chosen sites.Grid, shared bool) (string, error) {
	if shared && !c.namesGrid() {
		return "", nil
	}
	if c.settings.grid == "" && !c.settings.gridOnCommandLine {
		latest, err := broker.ApplicationPage(ctx, client.ApplicationQuery{Limit: 1, NewestFirst: true})
		switch {
		case err != nil:
			return "", err
		case len(latest.Applications) > 0:
			return latest.Applications[0].Grid, nil
		case !c.settings.local && loginNodeEvidence() != "":
			return "", &api.Error{Code: api.CodeInvalid, Message: loginNodeEvidence() + "; start `gridbroker ui` with --grid FILE, or --local"}
		}
	}
	return broker.AddGrid(ctx, chosen)
}

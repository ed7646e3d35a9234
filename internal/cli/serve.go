package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/run/daemon"
	"github.com/gridbroker/gridbroker/sites"
)

type serveSettings struct {
	listen, db, tlsCert, tlsKey string
	insecure                    bool
}

func (s *serveSettings) load(source *viper.Viper) (err error) {
	s.listen, s.db = source.GetString("listen"), source.GetString("db")
	s.tlsCert, s.tlsKey = source.GetString("tls-cert"), source.GetString("tls-key")
	s.insecure, err = boolSetting(source, "insecure")
	return err
}

func (c *cli) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a broker that accounts and sites share",
		Long: `Run a broker that accounts and sites share, until Ctrl-C or TERM. Its first start
writes an admin's token to admin.token in the state folder. Its address is also that of the dashboard.

Agents add their sites from outside. The sites of --grid or --local run in this process, and
admit every account unless they have an allow list. With neither, this machine is a site for
the admin alone, unless it looks like a login node.`,
		Example: `  gridbroker serve
  gridbroker serve --listen :8470 --tls-cert broker.crt --tls-key broker.key`,
		Args: takesAtMost(0),
	}
	cmd.RunE = c.action(func(ctx context.Context, _ []string) error {
		if cmd.Flags().Changed("broker") {
			return usagef("serve is the broker, so it takes no --broker; --listen sets its address")
		}
		c.settings.remote = remoteSettings{}
		return c.serve(ctx)
	})
	flags := cmd.Flags()
	flags.String("listen", "127.0.0.1:8470", "listen on this `ADDRESS`; beyond loopback it needs TLS or --insecure")
	flags.String("tls-cert", "", "serve TLS with the certificate in this `FILE`")
	flags.String("tls-key", "", "the `FILE` with the certificate's key")
	flags.Bool("insecure", false, "listen beyond loopback without TLS, as behind a proxy that adds it")
	addDatabaseFlag(cmd)
	return cmd
}

func addDatabaseFlag(cmd *cobra.Command) {
	cmd.Flags().String("db", "", "keep the state in the MySQL or MariaDB of this `DSN` (default: SQLite in the state folder)")
}

func (c *cli) serve(ctx context.Context) error {
	grid, err := c.servedGrid()
	if err != nil {
		return err
	}
	s := c.settings.serve
	err = daemon.Serve(ctx, daemon.Options{
		State: c.settings.state, Listen: s.listen, DB: s.db, TLSCert: s.tlsCert, TLSKey: s.tlsKey, Insecure: s.insecure,
		Grid: grid, Secrets: c.settings.secrets, Log: c.log,
		Notify: func(line string) { c.notef("%s", line) },
		Listening: func(url string) {
			c.notef("Listening on %s", url)
			_ = c.answer(map[string]string{"url": url}, "")
		},
	})
	if errors.Is(err, daemon.ErrSettings) {
		return badInput(err)
	}
	return err
}

// servedGrid gives the sites that run in serve's own process. Accounts other than the admin's
// may use them only if --grid or --local was given.
func (c *cli) servedGrid() (sites.Grid, error) {
	admitted := sites.Everyone
	if c.settings.grid == "" && !c.settings.local {
		if sign := loginNodeEvidence(); sign != "" {
			c.notef("%s. The broker has no site until an agent connects; --grid FILE or --local would give it one.", sign)
			return sites.Grid{}, nil
		}
		c.notef("This machine is a site for the account %s only; --local opens it to every account.", api.AdminAccount)
		admitted = api.AdminAccount
	}
	grid, err := c.chosenGrid()
	for i, site := range grid.Sites {
		if site.Allow == nil {
			grid.Sites[i].Allow = []string{admitted}
		}
	}
	return grid, err
}

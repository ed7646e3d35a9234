package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/site/agent/standalone"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

func (c *cli) agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent --site SITE.yaml",
		Short: "Sell a site's clusters to a shared broker",
		Long: `Sell a site's clusters to a shared broker, until Ctrl-C or TERM. The agent dials out, needs
no root, and keeps to the site's allow list and limits whatever the broker asks.
Running leases go on while it is stopped, and its next start takes them over.`,
		Example: `  gridbroker agent --site lyon.yaml check
  gridbroker agent --site lyon.yaml --broker https://broker.example.org:8470 --token-file lyon.token`,
		Args: takes(),
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.agent(ctx) }),
	}
	cmd.PersistentFlags().String("site", "", "the `FILE` that describes the site")
	_ = cmd.MarkPersistentFlagFilename("site", "yaml", "yml")
	cmd.AddCommand(c.checkCommand())
	return cmd
}

func (c *cli) agentOptions() (options standalone.Options, err error) {
	if c.settings.site == "" {
		return options, usagef("an agent needs --site FILE, which describes its site")
	}
	if c.namesGrid() {
		return options, usagef("an agent takes its site from --site; leave out --grid")
	}
	if c.settings.remote.urls != "" {
		if options.Broker, err = c.settings.remote.endpoint(); err != nil {
			return options, err
		}
	}
	if options.Spools, err = filepath.Abs(filepath.Join(c.settings.state, "agents")); err != nil {
		return options, err
	}
	options.Log, options.Secrets = c.log, append([]string{c.settings.state}, c.settings.secrets...)
	options.Executable, err = os.Executable()
	return options, err
}

func (c *cli) agent(ctx context.Context) error {
	options, err := c.agentOptions()
	if err != nil {
		return err
	}
	site, err := sites.LoadSite(c.settings.site)
	switch {
	case err != nil:
		return badInput(err)
	case site.SSH != "":
		return usagef("%s: an agent runs at its site, so it takes no ssh; run it on %s, or put the site in a --grid", c.settings.site, site.SSH)
	case c.settings.remote.urls == "":
		return usagef("an agent needs --broker URL, the address of a `gridbroker serve`")
	case options.Broker.Token == "":
		return usagef("an agent needs --token-file FILE; the broker's admin makes the token with `gridbroker token create --site %s`", site.Name)
	}
	for _, warning := range (sites.Grid{Sites: []sites.Site{site}}).Warnings() {
		c.log.Warn().Msg(warning)
	}
	if err = standalone.Run(ctx, site, options); errors.Is(err, standalone.ErrToken) {
		return badInput(err)
	} else if err != nil {
		return err
	}
	return c.answer(map[string]string{"site": site.Name}, "")
}

func (c *cli) checkCommand() *cobra.Command {
	var timeout string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Try a site with one tiny real job, and explain what is wrong",
		Long: `Check the site's file, its spool and each of its queues; with --broker, the broker and the token.
Then run one tiny real job, setup included. It disturbs no running agent, costs no credits and
leaves nothing behind. Exit 1 if anything fails.`,
		Example: "  gridbroker agent --site lyon.yaml check --broker https://broker.example.org:8470 --token-file lyon.token",
		Args:    takes(),
		RunE:    c.action(func(ctx context.Context, _ []string) error { return c.check(ctx, timeout) }),
	}
	cmd.Flags().StringVar(&timeout, "timeout", "5m", "take the job back after this `DURATION`")
	return cmd
}

// checkDocument is the answer of `agent check`.
type checkDocument struct {
	OK       bool                 `json:"ok"`
	Findings []standalone.Finding `json:"findings"`
}

func (c *cli) check(ctx context.Context, typedTimeout string) error {
	timeout, err := units.ParseDuration(typedTimeout)
	if err != nil || timeout <= 0 {
		return usagef("--timeout: %q is not a duration above zero, such as 90s or 10m", typedTimeout)
	}
	options, err := c.agentOptions()
	if err != nil {
		return err
	}
	document := checkDocument{OK: true}
	standalone.Check(ctx, standalone.CheckOptions{
		Options: options, SiteFile: c.settings.site, Timeout: timeout,
		Notify: func(line string) { c.notef("%-8s %s", "...", line) },
		Tell: func(finding standalone.Finding) {
			document.OK, document.Findings = document.OK && finding.Verdict != standalone.Failed, append(document.Findings, finding)
			fmt.Fprintf(c.textOutput(), "%-8s %s: %s\n", finding.Verdict, finding.Step, display.Text(finding.Detail))
			if finding.Advice != "" {
				fmt.Fprintf(c.textOutput(), "%-8s What to do: %s\n", "", display.Line(finding.Advice))
			}
		},
	})
	if err := c.answer(document, ""); err != nil || document.OK {
		return err
	}
	return errors.New("the site is not ready")
}

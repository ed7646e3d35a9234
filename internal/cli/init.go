package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/cli/starter"
	"github.com/gridbroker/gridbroker/internal/site/agent/sshsite"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
	"github.com/spf13/cobra"
)

func (c *cli) initCommand() *cobra.Command {
	var hosts, sshArgs []string
	cmd := &cobra.Command{
		Use:   "init [--ssh HOST]...",
		Short: "Ask a cluster what it has, and write a grid file and a starter application",
		Long: `Ask OAR or Slurm, here or on each --ssh host, for its queues, limits, nodes and accounts. Write them
to grid.yaml (or the file of --grid), with a starter app.yaml and schemas for your editor beside it.
New sites are added to a grid file that is there; nothing that you wrote is changed.`,
		Example: `  gridbroker init --ssh login.curie.example.org --ssh ada@nancy
  gridbroker run app.yaml --grid grid.yaml`,
		Args: takes(),
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.initialise(ctx, hosts, sshArgs) }),
	}
	cmd.Flags().StringArrayVar(&hosts, "ssh", nil, "ask the cluster at this `HOST`, as ssh knows it; may be repeated")
	cmd.Flags().StringArrayVar(&sshArgs, "ssh-arg", nil, "give ssh this `WORD` too, as in --ssh-arg=-p2222; may be repeated")
	return cmd
}

// initDocument is the answer of `init`.
type initDocument struct {
	Files []starter.Written `json:"files"`
}

func (c *cli) initialise(ctx context.Context, hosts, sshArgs []string) error {
	if len(hosts) == 0 && len(sshArgs) > 0 {
		return usagef("--ssh-arg needs --ssh HOST")
	}
	found, err := c.survey(ctx, hosts, sshArgs)
	if err != nil {
		return badInput(err)
	}
	var text strings.Builder
	for _, site := range found {
		fmt.Fprintf(&text, "%s (%s)\n", site.Name, site.Manager)
		for _, cluster := range site.Clusters {
			line := starter.Describe(cluster)
			if cluster.Doubt != "" {
				line += "; left out, as " + cluster.Doubt
			}
			fmt.Fprintf(&text, "  %-12s %s\n", cluster.Cluster.Name, display.Line(line))
		}
		for _, account := range site.Accounts {
			fmt.Fprintf(&text, "  account %s\n", display.Line(account.Name+": "+starter.DescribeAccount(account)))
		}
	}
	if found = slices.DeleteFunc(found, func(site starter.Site) bool { return !site.Usable() }); len(found) == 0 {
		return usagef("no cluster takes jobs from this account now:\n%s", strings.TrimRight(text.String(), "\n"))
	}
	path := "grid.yaml"
	if c.settings.gridOnCommandLine {
		path = cmp.Or(c.settings.grid, path)
	}
	written, err := starter.Write(path, found)
	if err != nil {
		return badInput(err)
	}
	fmt.Fprintln(&text)
	for _, file := range written {
		fmt.Fprintf(&text, "%-8s %s\n", file.Action, display.Line(file.Path))
	}
	next := display.Step{Command: c.commandLine("run", written[1].Path, "--grid", path), Purpose: "try it; then put in your own command"}
	return c.answer(initDocument{written}, text.String()+"\nNext:\n"+display.Steps(next))
}

func (c *cli) survey(ctx context.Context, hosts, sshArgs []string) (all []starter.Site, _ error) {
	if len(hosts) == 0 {
		found, err := drivers.Survey(ctx)
		return starter.Sites(overssh.Host{}, found), err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, name := range hosts {
		host := overssh.Host{Name: name, Args: sshArgs, Terminal: new(overssh.OwnTerminal)}
		c.notef("Asking %s.", name)
		found, err := sshsite.Ask[[]drivers.Found](ctx, host, executable, sshsite.Request{Survey: true})
		if err != nil {
			return nil, err
		}
		all = append(all, starter.Sites(host, found)...)
	}
	return all, nil
}

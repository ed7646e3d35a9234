package cli

import (
	"context"
	"os/exec"

	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/sites"
)

// chosenGrid gives the sites of --grid, or else this machine.
func (c *cli) chosenGrid() (sites.Grid, error) {
	if c.settings.grid == "" || c.settings.remote.urls != "" {
		return sites.Local(), nil
	}
	grid, err := sites.LoadGrid(c.settings.grid)
	if err != nil {
		return grid, badInput(err)
	}
	for _, warning := range grid.Warnings() {
		c.notef("warning: %s", warning)
	}
	return grid, nil
}

// bringsGrid reports whether the command runs on chosenGrid. A shared broker has sites of
// its own, and the grid of a config file is most likely the one that it serves.
func (c *cli) bringsGrid() bool { return !c.shared || c.namesGrid() }

func (c *cli) namesGrid() bool { return c.settings.gridOnCommandLine && c.settings.grid != "" }

// addGrid gives the broker the grid that the command brings. The id of its own sites is empty.
func (c *cli) addGrid(ctx context.Context, broker *client.Client, grid sites.Grid) (string, error) {
	if !c.bringsGrid() {
		return "", nil
	}
	return broker.AddGrid(ctx, grid)
}

// refuseLoginNode keeps tasks off a machine that many people share, unless they are meant for it.
func (c *cli) refuseLoginNode() error {
	if sign := loginNodeSign(); sign != "" && c.bringsGrid() && c.settings.grid == "" && !c.settings.local {
		return usagef("%s; pass --grid FILE, or --local to run the tasks right here", sign)
	}
	return nil
}

// loginNodeSign says why this machine seems to be a login node, if it does.
func loginNodeSign() string {
	for _, program := range drivers.Submitters() {
		if _, err := exec.LookPath(program); err == nil {
			return program + " is on PATH, so this machine is probably a login node"
		}
	}
	return ""
}

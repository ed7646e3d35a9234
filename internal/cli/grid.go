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

// usesOwnGrid reports whether the command runs on chosenGrid rather than on a shared broker's sites. With a shared
// broker only a typed --grid counts: the grid of a config file is most likely the one that the broker already
// serves.
func (c *cli) usesOwnGrid() bool { return !c.shared || c.namesGrid() }

func (c *cli) namesGrid() bool { return c.settings.gridOnCommandLine && c.settings.grid != "" }

// addGrid registers the command's grid with the broker, and gives its id. An empty id means the broker's own
// sites.
func (c *cli) addGrid(ctx context.Context, broker *client.Client, grid sites.Grid) (string, error) {
	if !c.usesOwnGrid() {
		return "", nil
	}
	return broker.AddGrid(ctx, grid)
}

// refuseLoginNode refuses to run tasks on a cluster's login node, which many people share, unless --local asks for
// that.
func (c *cli) refuseLoginNode() error {
	if sign := loginNodeEvidence(); sign != "" && c.usesOwnGrid() && c.settings.grid == "" && !c.settings.local {
		return usagef("%s; pass --grid FILE, or --local to run the tasks right here", sign)
	}
	return nil
}

// loginNodeEvidence says why this machine seems to be a login node, if it does.
func loginNodeEvidence() string {
	for _, program := range drivers.Submitters() {
		if _, err := exec.LookPath(program); err == nil {
			return program + " is on PATH, so this machine is probably a login node"
		}
	}
	return ""
}

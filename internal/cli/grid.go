package cli

import (
	"os/exec"

	"github.com/gridbroker/gridbroker/sites"
)

// chosenGrid gives the sites of --grid, or else this machine.
func (c *cli) chosenGrid() (sites.Grid, error) {
	if c.settings.grid == "" {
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

// refuseLoginNode keeps tasks off a machine that many people share, unless they are meant for it.
func (c *cli) refuseLoginNode() error {
	if c.settings.grid != "" || c.settings.local {
		return nil
	}
	for _, program := range []string{"sbatch", "oarsub"} {
		if _, err := exec.LookPath(program); err == nil {
			return usagef("%s is on PATH, so this machine is probably a login node; pass --grid FILE, or --local to run the tasks right here", program)
		}
	}
	return nil
}

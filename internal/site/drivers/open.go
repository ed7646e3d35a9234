package drivers

import (
	"fmt"

	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin"
	"github.com/gridbroker/gridbroker/internal/site/drivers/oar"
	"github.com/gridbroker/gridbroker/internal/site/drivers/slurm"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Driver is an [agent.Driver] that its owner closes.
type Driver interface {
	agent.Driver
	// Close releases what the driver holds. Running jobs go on.
	Close()
}

// Open returns the driver of the site's manager. It does not call the manager.
func Open(site sites.Site) (Driver, error) {
	switch site.Manager {
	case sites.Builtin:
		return opened(builtin.New(site))
	case sites.OAR:
		return opened(oar.New(site))
	case sites.Slurm:
		return opened(slurm.New(site))
	}
	return nil, fmt.Errorf("site %s: there is no driver for the manager %q", site.Name, site.Manager)
}

// opened keeps a nil pointer from becoming a Driver that is not nil.
func opened(driver Driver, err error) (Driver, error) {
	if err != nil {
		return nil, err
	}
	return driver, nil
}

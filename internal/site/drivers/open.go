package drivers

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin"
	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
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
func Open(site sites.Site) (Driver, error) { return open(site, os.Environ()) }

func open(site sites.Site, environment environ.List) (Driver, error) {
	switch site.Manager {
	case sites.Builtin:
		return opened(builtin.New(site))
	case sites.OAR:
		return opened(oar.New(site))
	case sites.Slurm:
		return opened(slurm.NewFor(site, environment))
	}
	return nil, fmt.Errorf("site %s: there is no driver for the manager %q", site.Name, site.Manager)
}

// DedicatedVariable, if true, says that the host is there for gridbroker alone.
const DedicatedVariable = "GRIDBROKER_DEDICATED"

// Host is a machine that the built-in sites of several grids share. Its zero value is ready for use.
type Host = schedule.Host

// Placement says where an agent runs, and for whom.
type Placement struct {
	// GridCores counts the cores that the site and the rest of its grid sell of the host.
	GridCores int
	// Host, if set, is shared with the agents of other grids than Grid.
	Host        *Host
	Grid        string
	Environment environ.List
}

// OpenOnHost is [Open] for an agent. A built-in site then gives way to the host's other programs,
// unless the host is dedicated.
func OpenOnHost(site sites.Site, place Placement) (Driver, error) {
	value := cmp.Or(place.Environment.Get(DedicatedVariable), "false")
	dedicated, err := strconv.ParseBool(value)
	if err != nil {
		return nil, fmt.Errorf("%s is %.40q; set it to true or false", DedicatedVariable, value)
	}
	driver, err := open(site, place.Environment)
	local, isBuiltin := driver.(*builtin.Driver)
	if isBuiltin && !dedicated {
		local.ShareHost(place.GridCores)
	}
	if isBuiltin && place.Host != nil {
		local.JoinHost(place.Host, place.Grid, place.GridCores)
	}
	return driver, err
}

// opened keeps a nil pointer from becoming a Driver that is not nil.
func opened(driver Driver, err error) (Driver, error) {
	if err != nil {
		return nil, err
	}
	return driver, nil
}

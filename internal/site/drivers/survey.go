package drivers

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/internal/site/drivers/oar"
	"github.com/gridbroker/gridbroker/internal/site/drivers/slurm"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// Found is what one local manager of this machine has.
type Found struct {
	Manager  sites.Manager
	Clusters []batch.Finding
	Accounts []batch.Account
}

var managers = []struct {
	name   sites.Manager
	survey func(context.Context) ([]batch.Finding, error)
}{{sites.OAR, oar.Survey}, {sites.Slurm, slurm.Survey}}

// Submitters lists the programs that show that a machine has a manager.
func Submitters() (programs []string) {
	for _, manager := range managers {
		programs = append(programs, manager.name.Submitter())
	}
	return programs
}

// Survey asks each manager whose commands are on PATH. With none, the machine itself is a built-in site.
func Survey(ctx context.Context) (found []Found, _ error) {
	var failures []error
	for _, manager := range managers {
		if _, err := exec.LookPath(manager.name.Submitter()); err != nil {
			continue
		}
		clusters, err := manager.survey(ctx)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", manager.name, err))
			continue
		}
		site := Found{Manager: manager.name, Clusters: clusters}
		if manager.name == sites.Slurm {
			site.Accounts = slurm.Accounts(ctx)
		}
		found = append(found, site)
	}
	if len(found) > 0 {
		return found, nil
	} else if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	memory, err := process.HostMemory()
	machine := batch.Finding{Cluster: sites.Cluster{Name: "main"}, Kind: batch.Kind{Nodes: 1, Size: units.Resources{Cores: runtime.NumCPU(), Memory: memory}}}
	return []Found{{Manager: sites.Builtin, Clusters: []batch.Finding{machine}}}, err
}

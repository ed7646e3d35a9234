package drivers

import (
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/drivers/slurm"
	"github.com/gridbroker/gridbroker/sites"
)

// serverVariables say which server a manager's commands talk to.
var serverVariables = map[sites.Manager][]string{
	sites.Slurm: {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS"},
	sites.OAR:   {"OARCONFFILE"},
}

// Variables gives, sorted, the variables of an environment that change what a grid's sites on this host offer.
// Two runs can share an agent only if they agree on them.
func Variables(grid sites.Grid, environment environ.List) (variables environ.List) {
	for _, site := range grid.Sites {
		names := serverVariables[site.Manager]
		if site.Manager == sites.Slurm {
			names = slices.Concat(names, slurm.OptionVariables())
		}
		for _, name := range names {
			if value := environment.Get(name); value != "" && site.SSH == "" {
				variables = append(variables, name+"="+value)
			}
		}
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}

// WithVariables gives an environment with a grid's [Variables] in place of its own options for jobs.
func WithVariables(environment, variables environ.List) environ.List {
	options := slurm.OptionVariables()
	return append(slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(options, name)
	}), variables...)
}

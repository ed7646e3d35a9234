package batch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/sites"
)

// Cluster finds the cluster of a job, and puts the site's SubmitArgs before its own.
func Cluster(site sites.Site, name string) (sites.Cluster, error) {
	cluster, known := site.Cluster(name)
	if !known {
		return cluster, fmt.Errorf("site %s has no cluster %q", site.Name, name)
	}
	cluster.SubmitArgs = slices.Concat(site.SubmitArgs, cluster.SubmitArgs)
	return cluster, nil
}

// Reserved is a group of options of the submit command that a site may not give.
type Reserved struct {
	Options []string
	Why     string
}

// CheckSubmitArgs reports submit_args with which the driver would lose track of
// its jobs, or sell what it does not get.
func CheckSubmitArgs(site sites.Site, reserved []Reserved) error {
	args := slices.Clone(site.SubmitArgs)
	for _, cluster := range site.Clusters {
		args = append(args, cluster.SubmitArgs...)
	}
	for _, arg := range args {
		option, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(option, "--") && len(option) > 2 {
			option = option[:2] // As in -N2.
		}
		for _, group := range reserved {
			if slices.Contains(group.Options, option) {
				return fmt.Errorf("site %s: submit_args cannot have %s: %s", site.Name, option, group.Why)
			}
		}
	}
	return nil
}

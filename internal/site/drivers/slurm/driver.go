package slurm

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites"
)

// Driver is the agent's way to Slurm.
type Driver struct {
	site sites.Site
	// user is the option that keeps a command to the jobs of our account.
	user   string
	jobs   batch.Jobs
	arrays batch.Arrays
	// requests has what the user asks of each cluster of the site's file.
	requests map[string]request
	// settings is read once, and queues, by the name of each offer, at each description.
	settings   *settings
	queues     map[string]queue
	accounting accounting
	// recalled says that the accounting has been asked for the jobs of an earlier agent.
	recalled bool
	// memoryForm has the form that each partition last took.
	memoryForm map[string]memoryForm
}

// New returns the driver of a site. It does not call Slurm.
func New(site sites.Site) (*Driver, error) { return NewFor(site, os.Environ()) }

// NewFor is like New, with the options for jobs that are in another process's environment.
func NewFor(site sites.Site, environment environ.List) (*Driver, error) {
	site, err := withEnvironment(site, environment)
	if err != nil {
		return nil, fmt.Errorf("site %s: %w", site.Name, err)
	}
	d := &Driver{site: site, user: "--user=" + strconv.Itoa(os.Getuid()), requests: map[string]request{}, memoryForm: map[string]memoryForm{}}
	for _, cluster := range site.Clusters {
		if d.requests[cluster.Name], err = readRequest(slices.Concat(site.SubmitArgs, cluster.SubmitArgs)); err != nil {
			return nil, fmt.Errorf("site %s: %w", site.Name, err)
		}
		if _, err := satisfies(nil, cluster.Properties); err != nil {
			return nil, fmt.Errorf("site %s: cluster %s: %w", site.Name, cluster.Name, err)
		}
	}
	return d, nil
}

// Close does nothing: the jobs are Slurm's to run.
func (d *Driver) Close() {}

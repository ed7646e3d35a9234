package slurm

import (
	"fmt"
	"os"
	"strconv"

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
	// settings is read once, and queues, by cluster, at each description.
	settings *settings
	queues   map[string]queue
}

// New returns the driver of a site. It does not call Slurm.
func New(site sites.Site) (*Driver, error) {
	err := batch.CheckSubmitArgs(site, []batch.Reserved{
		{Options: []string{"-p", "--partition"}, Why: "give it as the cluster's queue"},
		{Options: []string{"-C", "--constraint"}, Why: "give it as the cluster's properties"},
		{Options: []string{"-G", "--gpus", "--gpus-per-node", "--gpus-per-task"}, Why: "applications ask for GPUs under resources"},
		{Options: []string{"-M", "--clusters", "--cluster"}, Why: "run an agent on that cluster, or point SLURM_CONF at it"},
		{Options: []string{"-a", "--array", "-W", "--wait", "--wrap", "--test-only", "--requeue", "-Q", "--quiet"}, Why: "a lease is one plain job"},
		{Options: []string{
			"-J", "--job-name", "-t", "--time", "--time-min", "-N", "--nodes", "-n", "--ntasks", "--ntasks-per-node",
			"-c", "--cpus-per-task", "--mem", "--mem-per-cpu", "--tmp", "-D", "--chdir", "-o", "--output", "-e", "--error", "--export",
		}, Why: "it is set for each lease"},
	})
	if err != nil {
		return nil, err
	}
	for _, cluster := range site.Clusters {
		if _, err := satisfies(nil, cluster.Properties); err != nil {
			return nil, fmt.Errorf("site %s: cluster %s: %w", site.Name, cluster.Name, err)
		}
	}
	return &Driver{site: site, user: "--user=" + strconv.Itoa(os.Getuid())}, nil
}

// Close does nothing: the jobs are Slurm's to run.
func (d *Driver) Close() {}

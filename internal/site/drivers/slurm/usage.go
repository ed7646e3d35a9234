package slurm

import (
	"context"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// readUsage reads the columns of a job's time, QOS and allotted resources. It gives nil for a job that has had no node.
func (d *Driver) readUsage(status agent.JobStatus, cluster string, columns []string) *agent.Usage {
	if len(columns) < 3 || len(status.Nodes) == 0 || status.State == agent.JobQueued {
		return nil
	}
	elapsed, known := duration(columns[0])
	if !known {
		return nil
	}
	tres := tresAmounts(columns[2])
	usage := &agent.Usage{Elapsed: elapsed, Units: float64(count(tres["billing"])) * d.accounting.usageFactor(columns[1])}
	if q, described := d.queues[cluster]; described {
		usage.Cores = count(tres["cpu"]) / q.billedCPUsPerCore
	}
	return usage
}

// recall asks the accounting database for the jobs that have ended and that squeue has forgotten, as it may have while no agent ran.
// Without an answer, their leases are charged by their workers' clocks.
func (d *Driver) recall(ctx context.Context, tags []string, listed []agent.JobStatus, clusterOf map[string]string) []agent.JobStatus {
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		return slices.ContainsFunc(listed, func(status agent.JobStatus) bool { return status.Tag == tag })
	})
	if len(tags) == 0 {
		return nil
	}
	output, _ := batch.RunWithin(ctx, accountingWait, "sacct", "--allocations", "--noheader", "--parsable2", d.user, "--name="+strings.Join(jobNames(tags), ","),
		"--starttime=now-14days", "--format=JobID,JobName,State,NodeList,Reason,Elapsed,QOS,AllocTRES")
	statuses, _, _ := d.readJobs("JOBID\n"+output, clusterOf)
	return slices.DeleteFunc(statuses, func(status agent.JobStatus) bool {
		return !slices.Contains(tags, status.Tag) || status.State != agent.JobEnded && status.State != agent.JobLost
	})
}

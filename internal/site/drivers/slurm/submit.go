package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// switchWaitMinutes is how long a job waits for one switch before it takes any nodes.
// It is well within the time that a lease has to start.
const switchWaitMinutes = 2

var (
	// jobIDPattern is "id" or "id;cluster", or what sbatch prints if a wrapper drops --parsable.
	jobIDPattern = lazy.Regexp(`(?m)^(?:Submitted batch job )?([0-9]+)(?:;\S+| on cluster \S+)?\s*$`)
	// refusal is an answer of the controller, or a complaint about the options. After
	// any other failure, such as a time-out, the job may still run.
	refusal = lazy.Regexp(`(?i)Batch job submission failed: (Invalid|Requested|Required|Job violates|Access/permission|User's group|` +
		`More processors|Node count|Memory|Unspecified error)|sbatch: (unrecognized|invalid) option|sbatch: error: Invalid --|cli_filter plugin terminated`)
)

// Submit queues a job with sbatch.
func (d *Driver) Submit(ctx context.Context, job agent.Job) error {
	return d.submit(ctx, []agent.Job{job})
}

// SubmitArray queues jobs with one sbatch --array, if Slurm allows their indexes.
func (d *Driver) SubmitArray(ctx context.Context, jobs []agent.Job) (int, error) {
	if err := d.readSettings(ctx); err != nil {
		return 1, batch.Refuse(err)
	}
	fits := func(_ agent.Job, element batch.Element) bool { return element.Index < d.settings.maxArraySize }
	return d.arrays.Submit(jobs, fits, func(jobs []agent.Job) error { return d.submit(ctx, jobs) })
}

// submit asks for memory in one form after another, while the site seems to forbid the last.
func (d *Driver) submit(ctx context.Context, jobs []agent.Job) error {
	q, err := d.queueOf(ctx, jobs[0])
	if err != nil {
		return batch.Outdated(err)
	}
	var first error
	forms := d.memoryForms(q, jobs[0])
	for _, form := range forms {
		memory, err := q.memoryOptions(jobs[0], form)
		if err != nil {
			// Later leases take the cores that bring enough memory.
			d.memoryForm[q.partition] = form
			return batch.Outdated(errors.Join(first, err))
		}
		err = d.jobs.Submit(ctx, jobs, q.sbatch(jobs, memory), func(stdout string) []string { return readIDs(stdout, jobs) })
		if err == nil && len(forms) > 1 {
			d.memoryForm[q.partition] = form
		}
		if !mayForbidForm(batch.AsFailure(err)) {
			return markRefusal(err)
		}
		first = cmp.Or(first, err)
	}
	return markRefusal(first)
}

// markRefusal marks the error of an sbatch that has certainly queued nothing.
func markRefusal(err error) error {
	if failure := batch.AsFailure(err); refusal().MatchString(failure.Stderr) && !jobIDPattern().MatchString(failure.Stdout) {
		return batch.Refuse(err)
	}
	return err
}

// readIDs gives the ids that squeue will show for the jobs of one sbatch.
func readIDs(stdout string, jobs []agent.Job) (ids []string) {
	matches := jobIDPattern().FindAllStringSubmatch(stdout, -1)
	if matches == nil {
		return nil
	}
	id := matches[len(matches)-1][1]
	if len(jobs) == 1 {
		return []string{id}
	}
	for _, job := range jobs {
		element, _ := batch.ElementOf(job.Tag)
		ids = append(ids, fmt.Sprint(id, "_", element.Index))
	}
	return ids
}

// queueOf gives the queue of a job, if that can take it.
func (d *Driver) queueOf(ctx context.Context, job agent.Job) (queue, error) {
	if _, err := batch.Cluster(d.site, job.Cluster); err != nil {
		return queue{}, err
	}
	if _, described := d.queues[job.Cluster]; !described {
		if _, err := d.Describe(ctx); err != nil {
			return queue{}, err
		}
	}
	q, open := d.queues[job.Cluster]
	switch {
	case !open:
		return q, fmt.Errorf("cluster %s: %w", job.Cluster, batch.ErrClosed)
	case strings.ContainsAny(job.Output, "\\\n"):
		return q, fmt.Errorf("sbatch cannot write to %q: choose a spool with no backslash or line break in its path", job.Output)
	}
	return q, q.admits(job)
}

func (q queue) sbatch(jobs []agent.Job, memory []string) batch.Command {
	options, script := launch(jobs)
	words := []string{"sbatch"}
	// It comes before submit_args, so that a site can choose another wait.
	if q.switches.Gathers(jobs[0]) {
		words = append(words, fmt.Sprint("--switches=1@", switchWaitMinutes))
	}
	// With no time, Slurm sends it only at a preemption, if the site has preempt_send_user_signal. That
	// gives the worker all of GraceTime. Otherwise a batch script is signalled only when that is over.
	if jobs[0].Notice > 0 {
		words = append(words, "--signal=B:TERM@0")
	}
	return batch.Command{Words: slices.Concat(words, q.request.words(), q.options(jobs[0]), memory, options), Input: "#!/bin/sh\n" + setHosts + "\n" + script + "\n"}
}

// launch gives the options and the shell text that name the jobs, and start each one's command in its folder.
func launch(jobs []agent.Job) (options []string, script string) {
	if job := jobs[0]; len(jobs) == 1 {
		options = []string{"--job-name=" + job.Tag, "--chdir=" + job.Folder, "--output=" + strings.ReplaceAll(job.Output, "%", "%%")}
		return options, "exec " + shellescape.QuoteCommand(job.Command)
	}
	var element batch.Element
	var indexes, cases []string
	for _, job := range jobs {
		element, _ = batch.ElementOf(job.Tag)
		indexes = append(indexes, strconv.Itoa(element.Index))
		cases = append(cases, fmt.Sprintf("%d) set -- %s;;\n", element.Index, shellescape.QuoteCommand(batch.Arguments(job))))
	}
	options = []string{"--job-name=" + element.Array, "--array=" + strings.Join(indexes, ","), "--chdir=" + filepath.Dir(jobs[0].Folder), "--output=/dev/null"}
	return options, "case $SLURM_ARRAY_TASK_ID in\n" + strings.Join(cases, "") + "esac\n" + batch.EnterFolder + `exec "$@"`
}

// setHosts needs scontrol only for a list of several nodes.
const setHosts = `hosts=$SLURM_JOB_NODELIST; case $hosts in *[],]*) hosts=$(scontrol show hostnames "$hosts" | paste -s -d ' ' -);; esac; ` +
	`export ` + agent.HostsVariable + `="$hosts"`

// admits reports a job past the partition's limits, which Slurm would accept and never start.
func (q queue) admits(job agent.Job) error {
	switch {
	case q.MaxWalltime > 0 && job.Walltime > q.MaxWalltime:
		return fmt.Errorf("it needs %v, and the partition %s allows %v", job.Walltime, q.partition, q.MaxWalltime)
	case q.MaxNodes > 0 && job.Nodes > q.MaxNodes:
		return fmt.Errorf("it needs %d nodes, and the partition %s allows %d", job.Nodes, q.partition, q.MaxNodes)
	case job.Resources.Cores > q.NodeSize.Cores:
		return fmt.Errorf("it needs %d cores of a node, and the partition %s offers %d", job.Resources.Cores, q.partition, q.NodeSize.Cores)
	case job.Nodes > len(q.Nodes):
		return fmt.Errorf("it needs %d nodes, and the partition %s has %d to offer", job.Nodes, q.partition, len(q.Nodes))
	}
	return nil
}

func (q queue) options(job agent.Job) []string {
	options := []string{
		"--parsable", "--partition=" + q.partition, "--no-requeue", "--open-mode=append",
		fmt.Sprint("--time=", batch.RoundUp(job.Walltime, time.Minute)),
		// With a Slurm task for each core, a bare srun or mpirun starts one process on each.
		fmt.Sprint("--nodes=", max(job.Nodes, 1)), fmt.Sprint("--ntasks-per-node=", job.Resources.Cores),
		// sbatch has a clean environment already. NONE would also empty that of a task's srun.
		"--export=ALL",
	}
	// A hint does the same, and Slurm would ignore it beside this option.
	if _, hinted := q.request.value("hint"); !hinted {
		options = append(options, "--ntasks-per-core=1")
	}
	if q.constraint != "" {
		options = append(options, "--constraint="+q.constraint)
	}
	// With a node's GPUs of another type, which --exclusive brings, a task could not tell its own. It has all the cores anyway.
	if job.Exclusive && (!q.mixesGPUs || job.Resources.Cores < q.nodeCores) {
		options = append(options, "--exclusive")
	}
	gres := q.request.gres
	if job.Resources.GPUs > 0 {
		gpu := strings.TrimSuffix("gpu:"+string(q.GPUType), ":")
		gres = append([]string{fmt.Sprint(gpu, ":", job.Resources.GPUs)}, gres...)
	}
	if len(gres) > 0 {
		options = append(options, "--gres="+strings.Join(gres, ","))
	}
	if q.knowsDisk && job.Resources.Disk > 0 {
		options = append(options, fmt.Sprint("--tmp=", batch.RoundUp(job.Resources.Disk, units.MiB), "M"))
	}
	return append(options, q.placement.options(job)...)
}

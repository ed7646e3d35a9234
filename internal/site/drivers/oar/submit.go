package oar

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gridbroker/gridbroker/internal/base/lazy"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites/agent"
)

var (
	jobIDPattern = lazy.Regexp(`(?m)^OAR_JOB_ID=([1-9][0-9]*)\s*$`)
	// refusal is what oarsub says when it has stored no job. It also says "Job is
	// killed" when its server is down, and yet that job runs later. OAR 3 prints a number and a text, as (-8, 'queue x does not exist').
	refusal = lazy.Regexp(`(?m)^OAR_JOB_ID=(0|-[0-9]+)\s*$|\[ADMISSION RULE\] (?i:error)|The queue \S+ does not exist|^\(-?[1-9][0-9]*, ['"]|` +
		`Unknown option|No such option|^Usage: |(?i:not enough resources|admission rule .*failed)`)
)

// launcher sets the hosts, in the order of OAR's node file, and the key with which
// oarsh reaches them on a site without cpusets, and has mpirun use oarsh unless the site says otherwise. It is one
// line with no "!", because the account's login shell, which may be csh, reads it first.
const launcher = `export ` + agent.HostsVariable + `="$(awk 'seen[$0]++ == 0' "$OAR_NODEFILE" | paste -s -d ' ' -)"; ` +
	`if [ -s "` + keyPrefix + `$OAR_JOB_ID" ]; then export OAR_JOB_KEY_FILE="$PWD/` + keyPrefix + `$OAR_JOB_ID"; fi; ` +
	`export HYDRA_LAUNCHER="${HYDRA_LAUNCHER:-ssh}" HYDRA_LAUNCHER_EXEC="${HYDRA_LAUNCHER_EXEC:-oarsh}" ` +
	`OMPI_MCA_plm_rsh_agent="${OMPI_MCA_plm_rsh_agent:-oarsh}"; exec "$@"`

// setGPUs names the job's devices on its first node. Where OAR hides the others, CUDA numbers those that are left from zero.
const setGPUs = `gpus=$(grep -F "network_address = '$(head -n 1 "$OAR_NODEFILE")'" "$OAR_RESOURCE_PROPERTIES_FILE" | sed -n "s/.*gpudevice = '\([0-9][0-9]*\)'.*/\1/p" | sort -un); ` +
	`count=$(echo "$gpus" | grep -c .); if [ "$(nvidia-smi -L 2>/dev/null | grep -c '^GPU')" = "$count" ]; then gpus=$(seq 0 $((count - 1))); fi; ` +
	`export ` + agent.GPUsVariable + `="$(echo "$gpus" | paste -s -d , -)"; `

const keyPrefix = "oar-key."

// linuxTERM is the number by which oarsub names that signal.
const linuxTERM = 15

// Submit queues a job with oarsub.
func (d *Driver) Submit(ctx context.Context, job agent.Job) error {
	return d.submit(ctx, []agent.Job{job})
}

func (d *Driver) submit(ctx context.Context, jobs []agent.Job) error {
	// OAR 2.5 gives these statuses to what an admission rule refuses, whatever the rule prints.
	const byRule, unknownQueue = 254, 248
	command, err := d.oarsub(jobs)
	if err != nil {
		return batch.Refuse(err)
	}
	err = d.jobs.Submit(ctx, jobs, command, readIDs)
	failure := batch.AsFailure(err)
	said := failure.Stdout + "\n" + failure.Stderr
	// A reservation that is refused has an id, but its job has ended.
	if strings.Contains(said, "Reservation not valid") || !jobIDPattern().MatchString(said) && (refusal().MatchString(said) || failure.Status == byRule || failure.Status == unknownQueue) {
		return batch.Refuse(err)
	}
	return err
}

func readIDs(stdout string) (ids []string) {
	for _, match := range jobIDPattern().FindAllStringSubmatch(stdout, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func (d *Driver) oarsub(jobs []agent.Job) (batch.Command, error) {
	job := jobs[0]
	cluster, err := batch.Cluster(d.site, job.Cluster)
	if err != nil {
		return batch.Command{}, err
	}
	// OAR accepts such a folder, pastes it into Perl and shell text, fails, and takes the node out of service.
	if strings.ContainsAny(job.Folder, "'\"\\$`\n") {
		return batch.Command{}, fmt.Errorf("OAR cannot run a job in %q: choose a spool with no quote, backslash, $ or line break in its path", job.Folder)
	}
	words := slices.Concat([]string{"oarsub"}, cluster.SubmitArgs, []string{"-l", d.request(job)})
	route := d.routes[job.Cluster]
	if queue := cmp.Or(cluster.Queue, route.queue); queue != "" {
		words = append(words, "-q", queue)
	}
	if route.addsExotic {
		words = append(words, "-t", exoticType)
	}
	switch hosts := route.hosts; {
	case hosts == "" && job.Cluster != cluster.Name:
		return batch.Command{}, fmt.Errorf("cluster %s: %w", job.Cluster, batch.ErrClosed)
	case hosts != "" && cluster.Properties != "":
		words = append(words, "-p", "("+cluster.Properties+") AND "+hosts)
	case hosts != "" || cluster.Properties != "":
		words = append(words, "-p", hosts+cluster.Properties)
	}
	if job.Class == market.BestEffort {
		words = append(words, "-t", "besteffort")
	}
	// OAR lets a best-effort job live that long after the signal. It gives other jobs no notice but that of their walltime.
	if job.Notice > 0 && slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "besteffort") }) {
		words = append(words, fmt.Sprint("--checkpoint=", batch.RoundUp(job.Notice, time.Second)), fmt.Sprint("--signal=", linuxTERM))
	}
	if !job.Start.IsZero() {
		words = append(words, "-r", job.Start.UTC().Format(time.DateTime))
	}
	if job.Nodes > 1 {
		words = append(words, "-k", "-e", keyPrefix+"%jobid%")
	}
	script := launcher
	if job.Resources.GPUs > 0 {
		script = setGPUs + launcher
	}
	if len(jobs) > 1 {
		return asArray(words, script, jobs), nil
	}
	// OAR allows few characters in the path of an output file, so it gets only the name.
	output := filepath.Base(job.Output)
	words = append(words, "--name", job.Tag, "-d", job.Folder, "-O", output, "-E", output,
		"exec "+shellescape.QuoteCommand(append([]string{"/bin/sh", "-c", script, "sh"}, job.Command...)))
	// oarsub hands the key's path to a shell unquoted, so that is relative to where it runs.
	return batch.Command{Words: words, Folder: job.Folder, InUTC: !job.Start.IsZero()}, nil
}

// request uses the two properties that every OAR has; "host" and "core" are a site's own.
func (d *Driver) request(job agent.Job) string {
	shape := fmt.Sprint("/network_address=", max(job.Nodes, 1))
	if d.routes[job.Cluster].switches.Gathers(job) {
		shape = "/switch=1" + shape
	}
	switch {
	case job.Exclusive:
	case job.Resources.GPUs > 0:
		// With only some of a GPU's cores, another job could get the same device.
		shape += fmt.Sprint("/gpu=", job.Resources.GPUs)
	default:
		shape += fmt.Sprint("/resource_id=", job.Resources.Cores)
	}
	seconds := batch.RoundUp(job.Walltime, time.Second)
	return fmt.Sprintf("%s,walltime=%d:%02d:%02d", shape, seconds/3600, seconds/60%60, seconds%60)
}

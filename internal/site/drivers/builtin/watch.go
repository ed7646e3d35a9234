package builtin

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// sweepInterval spaces out the looks for orphans, each of which reads every process of the host.
const sweepInterval = 200 * time.Millisecond

// reap waits for a job's first process. A worker that outlives it is left to
// end its tasks and write its end record.
func (d *Driver) reap(tag string, r *run, command *exec.Cmd) {
	exit := command.Wait()
	// A keeper exits with success only after its worker, which saves a look at every process of the host.
	var alive map[string]bool
	var err error
	if exit != nil {
		alive, err = process.Alive([]string{tag})
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.running[tag] != r {
		return
	}
	if exit != nil {
		r.reason = cmp.Or(r.reason, "its process ended with "+exit.Error())
	}
	r.orphan = true
	if err == nil && !alive[tag] {
		d.kill(tag, "")
	}
}

// sweep adopts the jobs that it does not know and finds running, and clears
// away the orphans that have ended.
func (d *Driver) sweep(now time.Time, asked []agent.Job) error {
	var tags []string
	for _, job := range asked {
		if !d.site.Knows(job.Tag) {
			tags = append(tags, job.Tag)
		}
	}
	if len(tags) == 0 && now.Before(d.nextSweep) {
		return nil
	}
	for tag, r := range d.running {
		if r.orphan && !r.killed {
			tags = append(tags, tag)
		}
	}
	if len(tags) == 0 {
		return nil
	}
	alive, err := process.Alive(tags)
	if err != nil {
		return err
	}
	d.nextSweep = now.Add(sweepInterval)
	var adopted []string
	for _, job := range asked {
		if _, found := alive[job.Tag]; found && !d.site.Knows(job.Tag) {
			d.site.Adopt(now, job, readRecorded(job, nodesName))
			d.running[job.Tag] = &run{orphan: true, suspension: spool.Suspension(job.Folder), cpus: spool.CPUs(job.Folder), gpus: readRecorded(job, gpusName)}
			adopted = append(adopted, job.Tag)
		}
	}
	for _, tag := range tags {
		if d.running[tag] != nil && !alive[tag] {
			d.kill(tag, "")
		}
	}
	if len(adopted) > 0 {
		// The earlier driver may have left them suspended.
		d.resume(adopted)
		d.startJobs()
	}
	return nil
}

// readRecorded gives the nodes or the devices with which an earlier driver started a job, if it left that file.
func readRecorded(job agent.Job, file string) []string {
	if job.Folder == "" {
		return nil
	}
	names, _ := os.ReadFile(filepath.Join(job.Folder, file))
	return strings.Fields(string(names))
}

// kill sets out to kill whatever is left of a running job, and ends the job when
// nothing is. That takes long if a file system hangs, so nobody waits for it.
func (d *Driver) kill(tag, reason string) {
	r := d.running[tag]
	if r.killed {
		return
	}
	r.killed, r.reason = true, cmp.Or(r.reason, reason)
	go func() {
		err := process.Kill(tag)
		d.mutex.Lock()
		defer d.mutex.Unlock()
		if err != nil {
			r.killed, r.orphan = false, true // A later sweep tries again.
			return
		}
		d.end(tag, r.reason)
	}()
}

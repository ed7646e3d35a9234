package builtin

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/builtin/schedule"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// nodesName is the file, in a job's folder, that tells a later driver its nodes.
const nodesName = "nodes"

// startJobs gives the running jobs their turns, and starts every job that has room.
func (d *Driver) startJobs() {
	now := time.Now()
	for again := !d.closed; again; {
		again = false
		starts := d.site.Schedule(now)
		for _, tag := range d.site.Preempted() {
			if d.running[tag] != nil {
				d.kill(tag, "")
			} else { // It lost its room in the pass that gave it.
				d.site.End(tag, "")
				starts = slices.DeleteFunc(starts, func(start schedule.Start) bool { return start.Job.Tag == tag })
			}
		}
		d.switchTurns()
		for _, start := range starts {
			tag := start.Job.Tag
			r := &run{suspension: spool.Suspension(start.Job.Folder), cpus: d.pins.choose(start, d.running), gpus: d.gpus.choose(start, d.running)}
			command, err := d.launch(start, r)
			delete(d.environments, tag)
			if err != nil {
				d.site.End(tag, "it could not be started: "+err.Error())
				again = true
				continue
			}
			d.running[tag] = r
			go d.reap(tag, r, command)
		}
	}
	d.setAlarm(now)
}

func (d *Driver) launch(start schedule.Start, r *run) (*exec.Cmd, error) {
	job := start.Job
	if err := os.WriteFile(filepath.Join(job.Folder, nodesName), []byte(strings.Join(start.Nodes, "\n")), 0o600); err != nil {
		return nil, err
	}
	if len(r.gpus) > 0 {
		if err := os.WriteFile(filepath.Join(job.Folder, gpusName), []byte(strings.Join(r.gpus, "\n")), 0o600); err != nil {
			return nil, err
		}
	}
	if len(r.cpus) > 0 {
		if err := spool.SetCPUs(job.Folder, r.cpus); err != nil {
			return nil, err
		}
	}
	if d.nice != (spool.Nice{}) {
		if err := spool.SetNice(job.Folder, d.nice); err != nil {
			return nil, err
		}
	}
	output, err := os.OpenFile(job.Output, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := exec.Command(job.Command[0], job.Command[1:]...)
	command.Dir, command.Stdout, command.Stderr = job.Folder, output, output
	hosts := strings.Join(slices.Repeat([]string{"localhost"}, len(start.Nodes)), " ")
	command.Env = append(d.environments[job.Tag], process.LeaseVariable+"="+job.Tag, agent.HostsVariable+"="+hosts)
	if len(d.gpus) > 0 {
		command.Env = append(command.Env, agent.GPUsVariable+"="+strings.Join(r.gpus, ","))
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command, command.Start()
}

// private reports whether a variable of the agent is kept from its jobs. Any
// but those that describe the account may hold a secret.
func private(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE":
		return false
	default:
		return !strings.HasPrefix(name, "LC_")
	}
}

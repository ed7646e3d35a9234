// This program is an agent for a made-up manager, "background", which has no
// queue: each job starts at once, as a process group on this machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/sites/runner"
	"github.com/gridbroker/gridbroker/units"
)

func main() { runner.Main("background", open) }

// driver keeps a file for each job, so that it finds its jobs after a restart.
// The file holds the job's process id, and is locked for as long as the job runs.
type driver struct {
	clusters []sites.Cluster
	folder   string
}

func open(site sites.Site) (agent.Driver, error) {
	d := driver{site.Clusters, filepath.Join(site.Spool, site.Name+".jobs")}
	return d, os.MkdirAll(d.folder, 0o700)
}

func (d driver) Describe(context.Context) (all []agent.Capacity, _ error) {
	for _, cluster := range d.clusters {
		capacity := agent.Capacity{Cluster: cluster.Name, NodeSize: units.Resources{Cores: cluster.CoresPerNode}, StartDelay: time.Second}
		for i := range cluster.Nodes {
			capacity.Nodes = append(capacity.Nodes, market.Node{Name: fmt.Sprint("node", i)})
		}
		all = append(all, capacity)
	}
	return all, nil
}

func (d driver) Submit(_ context.Context, job agent.Job) error {
	if !slices.ContainsFunc(d.clusters, func(c sites.Cluster) bool {
		return c.Name == job.Cluster && job.Nodes <= c.Nodes && job.Resources.Cores <= c.CoresPerNode
	}) {
		return fmt.Errorf("%w: it fits no cluster", agent.ErrRefused)
	}
	output, err := os.OpenFile(job.Output, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	record, err := os.OpenFile(filepath.Join(d.folder, job.Tag), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer record.Close()
	if err := syscall.Flock(int(record.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return err
	}
	hosts := strings.Join(slices.Repeat([]string{"localhost"}, max(job.Nodes, 1)), " ")
	cmd := exec.Command(job.Command[0], job.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = job.Folder, output, output
	cmd.Env = []string{"PATH=/usr/bin:/bin", agent.HostsVariable + "=" + hosts}
	cmd.ExtraFiles = []*os.File{record} // The job inherits the lock.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%w: %w", agent.ErrRefused, err)
	}
	go cmd.Wait()
	_, err = fmt.Fprintln(record, cmd.Process.Pid)
	return err
}

func (d driver) List(_ context.Context, jobs []agent.Job) (statuses []agent.JobStatus, _ error) {
	for _, job := range jobs {
		pid, err := d.runningProcess(job.Tag)
		if err != nil {
			return nil, err
		}
		if pid != 0 {
			statuses = append(statuses, agent.JobStatus{Tag: job.Tag, ID: strconv.Itoa(pid), State: agent.JobRunning})
		}
	}
	return statuses, nil
}

func (d driver) Cancel(_ context.Context, job agent.JobStatus) error {
	pid, err := d.runningProcess(job.Tag)
	if err != nil || pid == 0 {
		return err
	}
	if err := syscall.Kill(-pid, syscall.SIGTERM); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// runningProcess gives a job's process id, or 0 if the job has ended or is unknown.
func (d driver) runningProcess(tag string) (pid int, _ error) {
	record, err := os.Open(filepath.Join(d.folder, tag))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer record.Close()
	if err := syscall.Flock(int(record.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return 0, err
	}
	_, err = fmt.Fscan(record, &pid)
	return pid, err
}

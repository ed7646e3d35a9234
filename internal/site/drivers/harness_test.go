package drivers_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// site gives a site whose one cluster is named "c".
func site(manager sites.Manager, cluster sites.Cluster) sites.Site {
	cluster.Name, cluster.Speed = "c", 1
	return sites.Site{Name: "test", Manager: manager, Clusters: []sites.Cluster{cluster}}
}

// realSite gives a site on a real manager. With no queue and no properties it has 4 nodes of 4 cores.
func realSite(t *testing.T, manager sites.Manager, cluster sites.Cluster) sites.Site {
	t.Helper()
	if manager == sites.Builtin {
		cluster.Nodes, cluster.CoresPerNode = 4, 4
	} else {
		needs.Variable(t, "GRIDBROKER_TEST_"+strings.ToUpper(string(manager)))
	}
	return site(manager, cluster)
}

// driver is a driver whose calls must succeed.
type driver struct {
	drivers.Driver
	t *testing.T
}

func open(t *testing.T, site sites.Site) driver {
	t.Helper()
	opened, err := drivers.Open(site)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return driver{opened, t}
}

// newJob gives a job of one core that runs a script, in a folder with an awkward name.
func newJob(t *testing.T, script string, args ...string) agent.Job {
	folder := filepath.Join(t.TempDir(), "a spool é%j;&(")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	return agent.Job{
		Tag: "test-" + strings.ToLower(rand.Text()), Cluster: "c", Resources: units.Resources{Cores: 1}, Walltime: 2 * time.Minute,
		Command: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Folder: folder, Output: filepath.Join(folder, "output"),
	}
}

// submit queues a job, and sees that it is gone when the test ends.
func (d driver) submit(job agent.Job) agent.Job {
	d.t.Helper()
	d.t.Cleanup(func() {
		for _, status := range d.list(job) {
			d.cancel(status)
		}
	})
	if err := d.Submit(context.Background(), job); err != nil {
		d.t.Fatal(err)
	}
	return job
}

func (d driver) list(jobs ...agent.Job) []agent.JobStatus {
	d.t.Helper()
	statuses, err := d.List(context.Background(), jobs)
	if err != nil {
		d.t.Fatal(err)
	}
	return statuses
}

func (d driver) cancel(status agent.JobStatus) {
	d.t.Helper()
	if err := d.Cancel(context.Background(), status); err != nil {
		d.t.Fatal(err)
	}
}

func (d driver) describe() agent.Capacity {
	d.t.Helper()
	capacities, err := d.Describe(context.Background())
	if err != nil || len(capacities) != 1 {
		d.t.Fatalf("described %+v, %v", capacities, err)
	}
	return capacities[0]
}

// await waits until a job is listed once, in this state.
func (d driver) await(job agent.Job, state agent.JobState) agent.JobStatus {
	d.t.Helper()
	var statuses []agent.JobStatus
	if !eventually(func() bool {
		statuses = d.list(job)
		return len(statuses) == 1 && statuses[0].State == state
	}) {
		d.t.Fatalf("the job is %+v, never %s; it printed %q", statuses, state, output(job))
	}
	return statuses[0]
}

// run gives what a job prints.
func (d driver) run(job agent.Job) string {
	d.t.Helper()
	d.await(d.submit(job), agent.JobEnded)
	return output(job)
}

func output(job agent.Job) string {
	text, _ := os.ReadFile(job.Output)
	return string(text)
}

// eventually is patient, because other packages' tests share the managers.
func eventually(holds func() bool) bool {
	for giveUp := time.Now().Add(3 * time.Minute); time.Now().Before(giveUp); time.Sleep(300 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

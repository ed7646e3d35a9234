package builtin

import (
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

func TestEachPolicyOrdersTheQueueInItsOwnWay(t *testing.T) {
	// The first job leaves two of eight cores free. The long one delays the third, but not the second.
	queue := []struct {
		name  string
		cores int
		hours time.Duration
	}{{"first", 6, 2}, {"second", 4, 2}, {"third", 8, 2}, {"long", 1, 9}, {"short", 1, 1}}
	for policy, want := range map[oar.Policy]string{
		oar.FCFS:         " first",
		oar.EASY:         " first long short",
		oar.Conservative: " first short",
	} {
		d, err := New(sites.Site{Policy: policy, Clusters: []sites.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 8}}})
		must(t, err)
		got := ""
		for _, next := range queue {
			job := newJob(t, "exec sleep 600")
			job.Resources.Cores, job.Walltime = next.cores, next.hours*time.Hour
			must(t, d.Submit(t.Context(), job))
			if hasProcess(t, job) {
				got += " " + next.name
			}
		}
		d.Close()
		if got != want {
			t.Errorf("%s starts%s, want%s", policy, got, want)
		}
	}
}

func TestMPFSStartsTheWidestJobFirst(t *testing.T) {
	d, err := New(sites.Site{Policy: oar.MPFS, Clusters: []sites.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 2}}})
	must(t, err)
	defer d.Close()
	first, narrow, wide := newJob(t, untilReleased), newJob(t, untilReleased), newJob(t, untilReleased)
	first.Resources.Cores, wide.Resources.Cores = 2, 2
	for _, job := range []agent.Job{first, narrow, wide} {
		must(t, d.Submit(t.Context(), job))
	}
	release(t, first)
	await(t, d, wide, agent.JobRunning)
	await(t, d, narrow, agent.JobQueued)
}

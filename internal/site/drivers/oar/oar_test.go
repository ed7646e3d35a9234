package oar

import (
	"strconv"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestErrorsAreToldApartByEvents(t *testing.T) {
	byRoot := event{"FRAG_JOB_REQUEST", "User root requested to frag the job 3"}
	byUs := event{"FRAG_JOB_REQUEST", "User ada requested to frag the job 3"}
	for _, c := range []struct {
		events []event
		want   agent.JobState
	}{
		{[]event{byRoot, {Type: "WALLTIME"}}, agent.JobEnded},
		{[]event{{Type: "BESTEFFORT_KILL"}, byRoot}, agent.JobLost},
		{[]event{byUs, {Type: "EXTERMINATE_JOB"}}, agent.JobEnded},
		{[]event{byRoot}, agent.JobLost},
		{[]event{{Type: "EXIT_VALUE_OAREXEC"}}, agent.JobLost},
		{[]event{{Type: "WORKING_DIRECTORY"}}, agent.JobEnded},
		{nil, agent.JobEnded},
	} {
		if got, reason := (job{State: "Error", Events: c.events}).explain("ada"); got != c.want || reason == "" {
			t.Errorf("%v: got %s, %q", c.events, got, reason)
		}
	}
}

func TestNodesOnStandbyAreUp(t *testing.T) {
	nodes := nodesOf([]resource{
		{Host: "asleep", State: "Absent", AvailableUpTo: 200}, {Host: "absent", State: "Absent"},
		{Host: "partly", State: "Alive"}, {Host: "partly", State: "Dead"},
	}, nil, time.Unix(100, 0))
	if len(nodes) != 3 || nodes[0].Down || !nodes[1].Down || !nodes[2].Down {
		t.Errorf("got %+v", nodes)
	}
}

// OAR 3 kept the tables that this query reads, so OAR 2.5 can check it.
func TestLoadQueryOfOAR3(t *testing.T) {
	needs.Variable(t, "GRIDBROKER_TEST_OAR")
	d := &Driver{site: sites.Site{Clusters: []sites.Cluster{{Name: "c"}}}}
	folder := t.TempDir()
	job := agent.Job{Tag: "test-load-" + strconv.FormatInt(time.Now().UnixNano(), 36), Cluster: "c", Resources: units.Resources{Cores: 1},
		Walltime: 5 * time.Minute, Command: []string{"sleep", "300"}, Folder: folder, Output: folder + "/output"}
	if err := d.Submit(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	id := d.jobs.IDs()[0]
	defer d.Cancel(t.Context(), agent.JobStatus{Tag: job.Tag, ID: id})
	var held []number
	poll.Until(t, "the job to run", 300*time.Millisecond, func() bool {
		output, err := batch.Run(t.Context(), "oarstat", "-J", "-j", id)
		jobs, _ := readJobs(output)
		if len(jobs) != 1 || jobs[0].State == "Error" {
			t.Fatal(output, err)
		}
		if jobs[0].State == "Running" {
			held = jobs[0].Resources
		}
		return len(held) > 0
	})
	ours, err := d.load3(t.Context())
	theirs, otherErr := new(Driver).load3(t.Context())
	if err != nil || otherErr != nil || ours[held[0]] != 0 || theirs[held[0]] == 0 {
		t.Errorf("the job holds %v; its driver sees %v, %v, and another %v, %v", held, ours, err, theirs, otherErr)
	}
}

// Whatever OAR prints, the result is an error or an offer that the broker accepts.
func FuzzOutput(f *testing.F) {
	f.Add(`{"1": {"resource_id": "1", "network_address": "a", "state": "Alive"}, "9": null}`, int64(-5))
	f.Add("hello\n"+`[{"id": 1, "network_address": "a", "state": "Alive"}]`, int64(5))
	f.Add(`{"3": {"state": "Error", "walltime": null, "events": [{"type": "WALLTIME"}]}}`, int64(0))
	f.Fuzz(func(t *testing.T, output string, left int64) {
		jobs, _ := readJobs(output)
		for _, j := range jobs {
			j.explain("ada")
		}
		resources, _ := readResources(output)
		c, err := batch.Offer(sites.Cluster{}, nodesOf(resources, load{1: time.Duration(left)}, time.Unix(0, 0)))
		if err == nil {
			if err := (market.Offer{Speed: 1, NodeSize: c.NodeSize, Nodes: c.Nodes}).Check(); err != nil {
				t.Error(err)
			}
		}
	})
}

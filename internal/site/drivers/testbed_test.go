package drivers_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/internal/site/drivers/oar"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// onTestbed turns the real OAR's commands to the resources that are like those of Grid'5000.
// Their nodes do not exist, so jobs are of the type that OAR places and does not start.
func onTestbed(t *testing.T) {
	realSite(t, sites.OAR, sites.Cluster{})
	const rewrite = `for word; do shift; set -- "$@" "$(printf %%s "$word" | sed "%s")"; done; exec $real %s "$@"`
	wrap(t, "oarnodes", fmt.Sprintf(rewrite, `s/type = 'default'/type = 'testbed'/`, ""))
	wrap(t, "oarsub", fmt.Sprintf(rewrite, `s|^/network_address=|{type = 'testbed'}&|`, "-t noop"))
}

func TestGrid5000(t *testing.T) {
	onTestbed(t)
	harness.Together(t, map[string]func(*testing.T){
		"init proposes what works": proposesWhatWorks,
		"offers what jobs can get": offersWhatJobsCanGet,
		"routes each job":          routesEachJob,
	}, func(t *testing.T, test func(*testing.T)) { test(t) })
}

// placedOn gives the node on which OAR puts a job of a cluster that has been described.
func placedOn(d harness.Driver, cluster string, walltime time.Duration) string {
	job := harness.NewJob(d.T, "true")
	job.Cluster, job.Walltime = cluster, walltime
	d.MustSubmit(job)
	var statuses []agent.JobStatus
	harness.Eventually(func() bool {
		statuses = d.MustList(job)
		return len(statuses) != 1 || statuses[0].State != agent.JobQueued
	})
	d.MustCancel(statuses[0])
	// oarstat names the hosts of default resources only.
	output, err := batch.Run(d.T.Context(), "oarnodes", "-J", "--sql", "resource_id IN (SELECT a.resource_id FROM assigned_resources a, jobs j"+
		" WHERE a.moldable_job_id = j.assigned_moldable_job AND j.job_id = "+statuses[0].ID+")")
	if err != nil {
		d.T.Error(err)
	}
	return append(regexp.MustCompile(`"network_address" *: *"(.*?)"`).FindStringSubmatch(output), "", "")[1]
}

func proposesWhatWorks(t *testing.T) {
	found, err := oar.Survey(t.Context())
	want := map[string]string{
		"daily": `queue "abaca", [], 2 kinds of 2048 MiB, 1h0m0s`,
		"plain": `queue "", [], 2 kinds of 8192 MiB, 0s`,
		"rare":  `queue "", [-t exotic], 1 kinds of 8192 MiB, 0s`,
		"power": "its processors are ppc64le",
		"trial": "under maintenance",
	}
	if err != nil || len(found) != len(want) {
		t.Fatalf("found %+v, %v", found, err)
	}
	for _, f := range found {
		c := f.Cluster
		got := fmt.Sprintf("queue %q, %v, %d kinds of %d MiB, %v; %s", c.Queue, c.SubmitArgs, 1+len(f.Others), f.Size.Memory/units.MiB, f.MaxWalltime, f.Doubt)
		if !strings.Contains(got, want[c.Name]) {
			t.Errorf("%s: got %s, want %s", c.Name, got, want[c.Name])
		}
		if f.Doubt == "" {
			d := open(t, site(sites.OAR, c))
			if _, err := d.Describe(t.Context()); err != nil {
				t.Fatal(err)
			}
			if node := placedOn(d, "c", time.Minute); node != c.Name+"-1" {
				t.Errorf("a job of %+v is on %q", c, node)
			}
		}
	}
}

func offersWhatJobsCanGet(t *testing.T) {
	for _, r := range []struct {
		cluster sites.Cluster
		want    string
	}{
		{sites.Cluster{}, "c: plain-1, 8192 MiB, 4096 a core, 0s, reserves true. c.gpu: plain-3,"},
		{sites.Cluster{CoresPerNode: 1}, "c: plain-1, 4096 MiB, 4096 a core"},
		{sites.Cluster{Queue: "abaca"}, "c: daily-1, 2048 MiB, 1024 a core, 1h0m0s, reserves false. c.2c-2h: daily-2, 2048 MiB, 1024 a core, 2h0m0s"},
		{sites.Cluster{SubmitArgs: []string{"--typ=exotic"}}, "c: plain-1 rare-1,"},
		{sites.Cluster{Queue: "default", Properties: "cluster = 'daily'"}, "its nodes are in the queue abaca, not in default"},
		{sites.Cluster{Queue: "abaca", Properties: "cluster = 'plain'"}, "remove the queue"},
		{sites.Cluster{Properties: "cluster = 'power'"}, "its processors are ppc64le"},
	} {
		capacities, err := open(t, site(sites.OAR, r.cluster)).Describe(t.Context())
		got := ""
		for _, c := range capacities {
			got += c.Cluster + ":"
			for _, node := range c.Nodes {
				got += " " + node.Name
			}
			got += fmt.Sprintf(", %d MiB, %d a core, %v, reserves %v. ", c.NodeSize.Memory/units.MiB, c.CoreMemory/units.MiB, c.MaxWalltime, c.Reserves)
		}
		if got += fmt.Sprint(err); !strings.Contains(got, r.want) {
			t.Errorf("%+v: got %s, want %s", r.cluster, got, r.want)
		}
	}
}

func routesEachJob(t *testing.T) {
	for _, r := range []struct {
		properties, cluster string
		walltime            time.Duration
		want                string
	}{
		{"cluster = 'daily'", "c.2c-2h", 2 * time.Hour, "daily-2"},
		{"cluster = 'plain'", "c.gpu", time.Minute, "plain-3"},
		{"cluster IN ('power', 'rare')", "c", time.Minute, "rare-1"},
	} {
		d := open(t, site(sites.OAR, sites.Cluster{Properties: r.properties}))
		if _, err := d.Describe(t.Context()); err != nil {
			t.Fatal(err)
		}
		if node := placedOn(d, r.cluster, r.walltime); node != r.want {
			t.Errorf("with %s a job is on %q, want %s", r.properties, node, r.want)
		}
	}
}

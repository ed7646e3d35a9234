package drivertest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// Suite describes a driver, and the cluster to test it on.
type Suite struct {
	// Site has one cluster, of at least two nodes.
	Site sites.Site
	// Open makes a driver. It is called many times, as by an agent that restarts, and the
	// drivers are used side by side. A driver's Close() method, if it has one, is called at the end.
	Open func(sites.Site) (agent.Driver, error)
	// Nodes and CoresPerNode are what Describe must find.
	Nodes, CoresPerNode int
	// OneHost says that all nodes are really one machine, so a job's hosts are not its nodes' names.
	OneHost bool
	// ForgetsEndedJobs says that List may leave out a job that has ended. Otherwise it must
	// list the job's nodes, and give "it was cancelled" as the reason after Cancel.
	ForgetsEndedJobs bool
}

// Run runs the suite as subtests of t, which must not be a parallel test.
func (s Suite) Run(t *testing.T) {
	if s.Open == nil || len(s.Site.Clusters) != 1 || s.Nodes < 2 || s.CoresPerNode < 1 {
		t.Fatal("the suite needs Open, a Site with one cluster, at least 2 Nodes, and CoresPerNode")
	}
	// The agent's environment may hold its token, so no job may inherit it.
	t.Setenv("AGENT_SECRET", "hidden")
	harness.Together(t, map[string]func(*testing.T){
		"describes its nodes":             s.describesNodes,
		"runs the command as given":       s.runsCommand,
		"starts once on many nodes":       s.spansNodes,
		"finds and cancels after restart": s.cancelsAfterRestart,
		"runs an array":                   s.runsArray,
		"refuses what cannot run":         s.refuses,
	}, func(t *testing.T, test func(*testing.T)) { test(t) })
}

func (s Suite) open(t *testing.T) harness.Driver {
	t.Helper()
	driver, err := s.Open(s.Site)
	if err != nil {
		t.Fatal(err)
	}
	if closer, ok := driver.(interface{ Close() }); ok {
		t.Cleanup(closer.Close)
	}
	return harness.Driver{Driver: driver, T: t, ForgetsEndedJobs: s.ForgetsEndedJobs}
}

func (s Suite) newJob(t *testing.T, script string, args ...string) agent.Job {
	job := harness.NewJob(t, script, args...)
	job.Cluster = s.Site.Clusters[0].Name
	return job
}

func (s Suite) describesNodes(t *testing.T) {
	c := s.open(t).MustDescribe()
	if c.Cluster != s.Site.Clusters[0].Name || len(c.Nodes) != s.Nodes || c.NodeSize.Cores != s.CoresPerNode || c.StartDelay <= 0 {
		t.Errorf("described %+v", c)
	}
}

func (s Suite) runsCommand(t *testing.T) {
	const awkward = "it's \"$(id)\" `id` \\ %j !a\n#SBATCH é"
	job := s.newJob(t, `printf '%s|%s|%s|' "$1" "$(pwd -P)" "$AGENT_SECRET"; echo stderr >&2; exit 3`, awkward)
	if err := os.WriteFile(job.Output, []byte("earlier|"), 0o600); err != nil {
		t.Fatal(err)
	}
	folder, err := filepath.EvalSymlinks(job.Folder)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.open(t).Run(job), "earlier|"+awkward+"|"+folder+"||stderr\n"; got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}
}

func (s Suite) spansNodes(t *testing.T) {
	d, job := s.open(t), s.newJob(t, `echo "$`+agent.HostsVariable+`"`)
	job.Nodes, job.Resources.Cores = 2, min(2, s.CoresPerNode)
	status := d.Await(d.MustSubmit(job), agent.JobEnded)
	hosts := strings.Fields(harness.Output(job))
	if len(hosts) != 2 || strings.Count(harness.Output(job), "\n") != 1 {
		t.Fatalf("it printed %q", harness.Output(job))
	}
	slices.Sort(hosts)
	if !s.OneHost && !s.ForgetsEndedJobs && !slices.Equal(hosts, slices.Sorted(slices.Values(status.Nodes))) {
		t.Errorf("it was told %v, and ran on %v", hosts, status.Nodes)
	}
}

func (s Suite) cancelsAfterRestart(t *testing.T) {
	first := s.open(t)
	job, bystander := first.MustSubmit(s.newJob(t, "echo up; exec sleep 100")), first.MustSubmit(s.newJob(t, "exec sleep 100"))
	if !harness.Eventually(func() bool { return harness.Output(job) != "" }) {
		t.Fatalf("it did not start: %+v", first.MustList(job))
	}
	other := first.Await(bystander, agent.JobRunning)

	second := s.open(t)
	if statuses := second.MustList(s.newJob(t, "never submitted")); len(statuses) != 0 {
		t.Errorf("listed %+v", statuses)
	}
	status := second.Await(agent.Job{Tag: job.Tag}, agent.JobRunning)
	// The manager has given this id to another job, which must not be cancelled.
	second.MustCancel(agent.JobStatus{Tag: "test-gone", ID: other.ID})
	second.MustCancel(status)
	second.MustCancel(status)
	if ended := second.Await(job, agent.JobEnded); !s.ForgetsEndedJobs && ended.Reason != "it was cancelled" {
		t.Errorf("it ended as %+v", ended)
	}
	second.MustCancel(status)
	if statuses := first.MustList(bystander); len(statuses) != 1 || statuses[0].State != agent.JobRunning {
		t.Errorf("the other job is %+v", statuses)
	}
}

func (s Suite) refuses(t *testing.T) {
	d := s.open(t)
	for name, spoil := range map[string]func(*agent.Job){
		"too many cores":  func(job *agent.Job) { job.Resources.Cores = 16 * s.CoresPerNode },
		"too many nodes":  func(job *agent.Job) { job.Nodes = 2*s.Nodes + 1 },
		"unknown cluster": func(job *agent.Job) { job.Cluster = "nowhere" },
	} {
		job := s.newJob(t, "true")
		spoil(&job)
		if err := d.Submit(t.Context(), job); !errors.Is(err, agent.ErrRefused) {
			t.Errorf("%s: got %v", name, err)
		}
		if statuses := d.MustList(job); len(statuses) != 0 {
			t.Errorf("%s: listed %+v", name, statuses)
		}
	}
}

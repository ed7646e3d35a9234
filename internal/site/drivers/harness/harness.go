package harness

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// Driver is a driver under test. Its own methods fail the test at an error.
type Driver struct {
	agent.Driver
	T *testing.T
	// ForgetsEndedJobs says that List may leave out a job that has ended.
	ForgetsEndedJobs bool
}

// NewJob gives a job of one core that runs a script, in a folder with an awkward name.
func NewJob(t *testing.T, script string, args ...string) agent.Job {
	folder := filepath.Join(t.TempDir(), "a spool é%j;&(")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	return agent.Job{
		Tag: "test-" + strings.ToLower(rand.Text()), Cluster: "c", Resources: units.Resources{Cores: 1}, Walltime: 2 * time.Minute,
		Command: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Folder: folder, Output: filepath.Join(folder, "output"),
	}
}

// MustSubmit queues a job, and sees that it is gone when the test ends.
func (d Driver) MustSubmit(job agent.Job) agent.Job {
	d.T.Helper()
	d.T.Cleanup(func() {
		for _, status := range d.MustList(job) {
			d.MustCancel(status)
		}
	})
	if err := d.Submit(context.Background(), job); err != nil {
		d.T.Fatal(err)
	}
	return job
}

func (d Driver) MustList(jobs ...agent.Job) []agent.JobStatus {
	d.T.Helper()
	statuses, err := d.List(context.Background(), jobs)
	if err != nil {
		d.T.Fatal(err)
	}
	return statuses
}

func (d Driver) MustCancel(status agent.JobStatus) {
	d.T.Helper()
	if err := d.Cancel(context.Background(), status); err != nil {
		d.T.Fatal(err)
	}
}

func (d Driver) MustDescribe() agent.Capacity {
	d.T.Helper()
	capacities, err := d.Describe(context.Background())
	if err != nil || len(capacities) != 1 {
		d.T.Fatalf("described %+v, %v", capacities, err)
	}
	return capacities[0]
}

// Await waits until a job is listed once, in this state. A job that the driver may forget has ended once it is not listed.
func (d Driver) Await(job agent.Job, state agent.JobState) agent.JobStatus {
	d.T.Helper()
	var statuses []agent.JobStatus
	if !Eventually(func() bool {
		statuses = d.MustList(job)
		if len(statuses) == 0 && d.ForgetsEndedJobs {
			statuses = []agent.JobStatus{{Tag: job.Tag, State: agent.JobEnded}}
		}
		return len(statuses) == 1 && statuses[0].State == state
	}) {
		d.T.Fatalf("the job is %+v, never %s; it printed %q", statuses, state, Output(job))
	}
	return statuses[0]
}

// Run gives what a job prints.
func (d Driver) Run(job agent.Job) string {
	d.T.Helper()
	d.Await(d.MustSubmit(job), agent.JobEnded)
	return Output(job)
}

func Output(job agent.Job) string {
	text, _ := os.ReadFile(job.Output)
	return string(text)
}

// Eventually is patient, because other packages' tests share the managers.
func Eventually(holds func() bool) bool {
	for giveUp := time.Now().Add(3 * time.Minute); time.Now().Before(giveUp); time.Sleep(300 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// Together runs subtests at once, however few the cores: they mostly wait.
func Together[T any](t *testing.T, cases map[string]T, test func(*testing.T, T)) {
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

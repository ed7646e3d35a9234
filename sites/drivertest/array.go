package drivertest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// runsArray checks that the jobs of an array are as separate as any others.
func (s Suite) runsArray(t *testing.T) {
	first := s.open(t)
	arrays, takesArrays := first.Driver.(agent.ArrayDriver)
	if !takesArrays {
		return
	}
	const awkward = "it's \"$(id)\" `id` \\ %j é"
	stem := s.newJob(t, "").Tag
	var jobs []agent.Job
	want := map[string]string{}
	// Like an agent's, the tags end in numbers that have gaps.
	for _, number := range []int{1200, 1203, 1230} {
		job := s.newJob(t, `printf '%s|%s|%s|' "$1" "$(pwd -P)" "$AGENT_SECRET" >&2; exec sleep 100`, fmt.Sprint(awkward, number))
		job.Tag = fmt.Sprint(stem, "-", number)
		if err := os.WriteFile(job.Output, []byte("earlier|"), 0o600); err != nil {
			t.Fatal(err)
		}
		folder, err := filepath.EvalSymlinks(job.Folder)
		if err != nil {
			t.Fatal(err)
		}
		jobs, want[job.Tag] = append(jobs, job), fmt.Sprint("earlier|", awkward, number, "|", folder, "||")
	}
	t.Cleanup(func() {
		for _, status := range first.MustList(jobs...) {
			first.MustCancel(status)
		}
	})
	for rest := jobs; len(rest) > 0; {
		tried, err := arrays.SubmitArray(t.Context(), rest)
		if err != nil || tried < 1 || tried > len(rest) {
			t.Fatalf("it tried %d of %d jobs: %v", tried, len(rest), err)
		}
		rest = rest[tried:]
	}

	second := s.open(t)
	if statuses := second.MustList(jobs...); len(statuses) != len(jobs) {
		t.Fatalf("after a restart, listed %+v", statuses)
	}
	if statuses := second.MustList(agent.Job{Tag: stem + "-1201"}); len(statuses) != 0 {
		t.Errorf("for a job that was never submitted, listed %+v", statuses)
	}
	// One at a time, so that a small cluster will do.
	for i, job := range jobs {
		status := second.Await(agent.Job{Tag: job.Tag}, agent.JobRunning)
		if !harness.Eventually(func() bool { return harness.Output(job) == want[job.Tag] }) {
			t.Fatalf("it printed %q, want %q", harness.Output(job), want[job.Tag])
		}
		for _, other := range second.MustList(jobs[i+1:]...) {
			second.MustCancel(agent.JobStatus{Tag: job.Tag, ID: other.ID})
		}
		second.MustCancel(status)
		second.Await(job, agent.JobEnded)
		second.MustCancel(status)
	}
}

package drivers_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
)

// numbered gives jobs whose tags differ in their last number, as an agent's do.
func numbered(t *testing.T, numbers ...int) (jobs []agent.Job) {
	stem := harness.NewJob(t, "").Tag
	for _, number := range numbers {
		job := harness.NewJob(t, "true")
		job.Tag = fmt.Sprint(stem, "-", number)
		jobs = append(jobs, job)
	}
	return jobs
}

// submitAll offers jobs until each has been tried, and gives how many each call took.
func submitAll(d harness.Driver, jobs []agent.Job) (sizes []int, err error) {
	for len(jobs) > 0 {
		tried, failure := d.Driver.(agent.ArrayDriver).SubmitArray(d.T.Context(), jobs)
		jobs, sizes, err = jobs[tried:], append(sizes, tried), errors.Join(err, failure)
	}
	return sizes, err
}

// acceptAll is a script for either submitter. Its last job is the job 7.
const acceptAll = `echo 7; echo OAR_JOB_ID=5; echo OAR_JOB_ID=6; echo OAR_JOB_ID=7`

func TestAnArrayIsOneCall(t *testing.T) {
	withSubstitutes(t, func(t *testing.T, s substitute) {
		s.program(s.submitter, acceptAll)
		s.calls()
		sizes, err := submitAll(s.Driver, numbered(t, 1, 2, 9, 100, 101, 160, 250))
		// The index 60 is past Slurm's MaxArraySize.
		want := map[string][]int{"sbatch": {3, 2, 1, 1}, "oarsub": {3, 3, 1}}[s.submitter]
		if calls := s.calls(); err != nil || !slices.Equal(sizes, want) || len(calls) != len(want) {
			t.Errorf("submitted %v in %d calls, want %v: %v", sizes, len(calls), want, err)
		}
	})
}

func TestASiteThatRefusesArraysGetsPlainJobs(t *testing.T) {
	const refusal = `echo 'Batch job submission failed: Invalid job array specification' >&2; exit 254`
	for name, answer := range map[string]string{"clear": refusal, "vague": `echo 'Not here, please' >&2; exit 1`} {
		t.Run(name, func(t *testing.T) {
			withSubstitutes(t, func(t *testing.T, s substitute) {
				s.program(s.submitter, `case "$*" in *--array*) `+answer+`;; esac; `+acceptAll)
				jobs := numbered(t, 1, 2, 3)
				sizes, err := submitAll(s.Driver, jobs)
				inDoubt := err != nil && !errors.Is(err, agent.ErrRefused) && len(sizes) == 1
				if answer == refusal && (err != nil || len(sizes) != 3) || answer != refusal && !inDoubt {
					t.Errorf("submitted %v: %v", sizes, err)
				}
				s.calls()
				if _, err := submitAll(s.Driver, jobs); err != nil || strings.Contains(fmt.Sprint(s.calls()), "--array") {
					t.Errorf("the next submission was an array again, or failed: %v", err)
				}
			})
		})
	}
}

func TestAnElementThatCanNeverStartEndsWithItsReason(t *testing.T) {
	s, job := substituteFor(t, sites.Slurm), agent.Job{Tag: "test-103"}
	s.program("squeue", `echo 'JOBID|NAME|STATE|NODELIST|REASON
7_3|test-100.array|PENDING||QOSMaxWallDurationPerJobLimit'`)
	s.calls()
	statuses, calls := s.MustList(job), s.calls()
	if len(statuses) != 1 || statuses[0].State != agent.JobEnded || !strings.Contains(statuses[0].Reason, "QOS") || !strings.HasSuffix(calls[len(calls)-1], " 7_3") {
		t.Errorf("listed %+v with %q", statuses, calls)
	}
}

func TestAWaitingElementIsCancelledAlone(t *testing.T) {
	harness.Together(t, batchManagers(), func(t *testing.T, manager sites.Manager) {
		held := realSite(t, manager, sites.Cluster{SubmitArgs: []string{"--hold"}})
		d, jobs := open(t, held), numbered(t, 0, 4, 5, 99)
		waiting := func() (tags []string) {
			for _, status := range d.MustList(jobs...) {
				if status.State != agent.JobEnded {
					tags = append(tags, status.Tag)
				}
			}
			return slices.Sorted(slices.Values(tags))
		}
		t.Cleanup(func() {
			for _, status := range d.MustList(jobs...) {
				d.MustCancel(status)
			}
		})
		if sizes, err := submitAll(open(t, held), jobs); err != nil || len(sizes) != 1 {
			t.Fatalf("submitted %v: %v", sizes, err)
		}
		want := waiting()
		if len(want) != len(jobs) {
			t.Fatalf("listed %v", want)
		}
		for _, i := range []int{1, 3, 0, 2} {
			status := d.Await(jobs[i], agent.JobQueued)
			d.MustCancel(status)
			want = slices.DeleteFunc(want, func(tag string) bool { return tag == jobs[i].Tag })
			harness.Eventually(func() bool { return len(waiting()) <= len(want) })
			d.MustCancel(status)
			if got := waiting(); !slices.Equal(got, want) {
				t.Fatalf("after %+v was cancelled, %v wait, want %v", status, got, want)
			}
		}
	})
}

func TestARunningElementIsNotTakenForAnothersJob(t *testing.T) {
	s := substituteFor(t, sites.Slurm)
	s.program("sbatch", "echo 7")
	if _, err := submitAll(s.Driver, numbered(t, 1, 2)); err != nil {
		t.Fatal(err)
	}
	s.program("squeue", `echo 'JOBID|TIME_LEFT|NODELIST|TRES_ALLOC|
7_2|10:00|n1|cpu=2|
8_2|10:00|n1|cpu=1|'`)
	if busy := s.MustDescribe().Nodes[0].Busy; len(busy) != 1 || busy[0].Cores != 1 {
		t.Errorf("the node's load is %+v", busy)
	}
}

func TestAnElementWithNoFolderSaysSo(t *testing.T) {
	d, jobs := open(t, realSite(t, sites.OAR, sites.Cluster{})), numbered(t, 1, 2)
	jobs[0].Folder += "/gone"
	if _, err := submitAll(d, jobs); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"its node cannot write to the spool", ""} {
		if status := d.Await(jobs[i], agent.JobEnded); status.Reason != want {
			t.Errorf("it ended as %+v, want the reason %q", status, want)
		}
	}
}

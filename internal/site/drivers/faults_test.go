package drivers_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// substitute is a manager whose programs are scripts on PATH. It has one node,
// of which the job 7 holds 2 cores.
type substitute struct {
	harness.Driver
	folder string
	// submitter and lister are the names of its programs.
	submitter, lister string
	// listing gives a script for lister that shows the job 7.
	listing func(tag, state string) string
}

func substituteFor(t *testing.T, manager sites.Manager) substitute {
	s := substitute{Driver: open(t, site(manager, sites.Cluster{})), folder: t.TempDir()}
	t.Setenv("PATH", s.folder+":"+os.Getenv("PATH"))
	if manager == sites.Slurm {
		s.submitter, s.lister = "sbatch", "squeue"
		s.listing = func(tag, state string) string {
			return fmt.Sprintf("echo 'JOBID|NAME|STATE|NODELIST|REASON\n7|%s|%s|n1|None'", tag, strings.ToUpper(state))
		}
		s.program("scontrol", `echo 'MaxArraySize = 50
PartitionName=p Default=YES State=UP MaxTime=UNLIMITED
NodeName=n1 CPUTot=4 CPUAlloc=2 State=MIXED Partitions=p'`)
		s.program("squeue", `echo 'JOBID|TIME_LEFT|NODELIST|TRES_ALLOC|
7|10:00|n1|cpu=2|'`)
		s.program("scancel", "")
	} else {
		s.submitter, s.lister = "oarsub", "oarstat"
		s.listing = func(tag, state string) string {
			return fmt.Sprintf(`echo '{"7": {"name": %q, "state": %q}}'`, tag, state)
		}
		s.program("oarnodes", `echo '{"1": {"resource_id": "1", "network_address": "n1", "state": "Alive"},
"2": {"resource_id": 2, "network_address": "n1", "state": "Alive"}}'`)
		s.program("oarstat", `echo 'OAR version : 2.5.9 (Canicule)
{"7": {"state": "Running", "assigned_resources": [1, "2"]}}'`)
		s.program("oardel", "")
	}
	if busy := s.MustDescribe().Nodes[0].Busy; len(busy) != 1 || busy[0].Cores != 2 {
		t.Fatalf("the node's load is %+v", busy)
	}
	return s
}

// program installs a script that greets, as sites' wrappers do, and logs its call.
func (s substitute) program(name, script string) {
	text := fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>'%s/calls'\necho '[NOTICE] 2027\n12 nodes are new | see the wiki'\n%s\n", name, s.folder, script)
	// A new file, since the old one may still be running.
	path := filepath.Join(s.folder, name)
	if err := errors.Join(os.RemoveAll(path), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		s.T.Fatal(err)
	}
}

// calls gives the calls since it was last asked.
func (s substitute) calls() []string {
	path := filepath.Join(s.folder, "calls")
	text, _ := os.ReadFile(path)
	os.Remove(path)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func withSubstitutes(t *testing.T, test func(*testing.T, substitute)) {
	for name, manager := range batchManagers() {
		t.Run(name, func(t *testing.T) { test(t, substituteFor(t, manager)) })
	}
}

func TestAnswersToSubmission(t *testing.T) {
	const queued, refused, unknown = "queued", "refused", "unknown"
	for _, c := range []struct {
		manager      sites.Manager
		script, want string
	}{
		{sites.Slurm, `echo '7;alpha'; echo 'You have used 80%'`, queued},
		{sites.Slurm, `echo 2027; echo Submitted batch job 7`, queued},
		{sites.Slurm, `true`, unknown},
		{sites.Slurm, `echo 7; echo 'Batch job submission failed: Invalid qos' >&2; exit 1`, unknown},
		{sites.Slurm, `echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1`, unknown},
		{sites.Slurm, `echo 'sbatch: error: Batch job submission failed: Job violates accounting/QOS policy' >&2; exit 1`, refused},
		{sites.Slurm, `kill -9 $$`, unknown},
		{sites.OAR, `echo '[ADMISSION RULE] Set 2 defaults'; echo OAR_JOB_ID=7`, queued},
		{sites.OAR, `echo OAR_JOB_ID=7; echo '[ERROR] Cannot connect to executor. Job is killed.' >&2; exit 9`, unknown},
		{sites.OAR, `echo 'Cannot connect to the database' >&2; exit 25`, unknown},
		{sites.OAR, `echo OAR_JOB_ID=-5; exit 8`, refused},
		{sites.OAR, `echo 'Not on Sundays' >&2; exit 254`, refused},
		{sites.OAR, `echo "(-3, 'Bad resources name: gpu')" >&2; exit 1`, refused},
		{sites.OAR, `echo "(-8, 'queue nope does not exist')" >&2; exit 1`, refused},
		{sites.OAR, `echo 'OperationalError: (2002, "no server")' >&2; exit 1`, unknown},
	} {
		t.Run(c.script, func(t *testing.T) {
			s := substituteFor(t, c.manager)
			s.program(s.submitter, c.script)
			err, got := s.Submit(t.Context(), harness.NewJob(t, "true")), queued
			if errors.Is(err, agent.ErrRefused) {
				got = refused
			} else if err != nil {
				got = unknown
			}
			if got != c.want {
				t.Fatalf("the job is %s (%v), want %s", got, err, c.want)
			}
			if busy := s.MustDescribe().Nodes[0].Busy; got == queued && len(busy) > 0 {
				t.Errorf("our own job is taken for another's: %+v", busy)
			}
		})
	}
}

func TestSubmissionThatCannotBeKilled(t *testing.T) {
	needs.Program(t, "setsid")
	withSubstitutes(t, func(t *testing.T, s substitute) {
		job := harness.NewJob(t, "true")
		// Like a setuid oarsub, it outlives our kill. It ends when its file goes.
		alive := filepath.Join(s.folder, "alive")
		s.program(s.submitter, fmt.Sprintf(`setsid sh -c 'touch "$0"; while [ -e "$0" ]; do sleep 0.1; done' '%s' & wait`, alive))
		s.program(s.lister, s.listing("another", "Running"))
		ctx, giveUp := context.WithCancel(t.Context())
		go func() {
			harness.Eventually(func() bool { _, err := os.Stat(alive); return err == nil })
			giveUp()
		}()
		if err := s.Submit(ctx, job); err == nil || errors.Is(err, agent.ErrRefused) {
			t.Fatalf("got %v, want a doubt", err)
		}
		statuses := s.MustList(job)
		if len(statuses) != 1 || statuses[0].State != agent.JobUnknown {
			t.Fatalf("while it hangs, listed %+v", statuses)
		}
		s.MustCancel(statuses[0])
		os.Remove(alive)
		if !harness.Eventually(func() bool { return len(s.MustList(job)) == 0 }) {
			t.Errorf("once it has ended, listed %+v", s.MustList(job))
		}
	})
}

func TestQueueCommandFaults(t *testing.T) {
	withSubstitutes(t, func(t *testing.T, s substitute) {
		job := harness.NewJob(t, "true")
		s.program(s.lister, s.listing(job.Tag, "Hibernating"))
		if statuses := s.MustList(job); len(statuses) != 1 || statuses[0].State != agent.JobUnknown {
			t.Errorf("listed %+v", statuses)
		}
		for script, words := range map[string]string{
			`echo 'no answer from the server' >&2; exit 1`: "no answer from the server",
			`echo 'Try again later'`:                       "printed no list of jobs",
			`printf 'JOBID|\n7|t\n{"7": {"na'`:             s.lister + " printed",
		} {
			s.program(s.lister, script)
			_, err := s.List(t.Context(), []agent.Job{job})
			wantError(t, err, words)
		}
		s.program(s.lister, "sleep 600")
		ctx, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer stop()
		_, err := s.List(ctx, []agent.Job{job})
		wantError(t, err, s.lister)
	})
}

func TestListingIsOneCall(t *testing.T) {
	withSubstitutes(t, func(t *testing.T, s substitute) {
		jobs := []agent.Job{{Tag: "x') OR ('1' = '1"}}
		for i := range 2000 {
			jobs = append(jobs, agent.Job{Tag: fmt.Sprint("test-", i)})
		}
		s.program(s.lister, s.listing("test-1999", "Running"))
		s.calls()
		statuses, calls := s.MustList(jobs...), s.calls()
		if len(statuses) != 1 || statuses[0].State != agent.JobRunning || len(calls) != 1 || strings.Contains(calls[0], "'1'") {
			t.Errorf("listed %+v in %d calls", statuses, len(calls))
		}
	})
}

func TestOAR3(t *testing.T) {
	s := substituteFor(t, sites.OAR)
	s.Driver = open(t, site(sites.OAR, sites.Cluster{}))
	s.program("oarstat", `case "$*" in
-V) echo 'OAR version : 3.0.0';;
*--gantt*) echo '{"8": {"id": 8, "name": "test-a", "user": "u", "state": "Terminated", "exit_code": 768, "start_time": 5, "message": ""},
  "10": {"id": 10, "name": "test-b", "user": "u", "state": "Running", "exit_code": null, "start_time": 9, "message": "R=1"}}';;
esac`)
	want := []agent.JobStatus{{Tag: "test-a", ID: "8", State: agent.JobEnded}, {Tag: "test-b", ID: "10", State: agent.JobRunning}}
	if got := s.MustList(agent.Job{Tag: "test-a"}, agent.Job{Tag: "test-b"}); !reflect.DeepEqual(got, want) {
		t.Errorf("listed %+v", got)
	}

	s.program("oarnodes", `case "$*" in
*'NOT IN (10, 8)'*) echo '[{"id": 2}]';;
*) echo '[{"id": 1, "network_address": "a", "state": "Alive", "drain": "NO"}, {"id": 2, "network_address": "a", "state": "Alive"},
  {"id": 3, "network_address": "b", "state": "Suspected"}, {"id": 4, "network_address": "c", "state": "Alive", "drain": "YES"}]';;
esac`)
	nodes := []market.Node{{Name: "a", Busy: []market.Use{{Resources: units.Resources{Cores: 1}, For: time.Hour}}}}
	if got := s.MustDescribe(); got.NodeSize.Cores != 2 || !reflect.DeepEqual(got.Nodes, nodes) {
		t.Errorf("described %+v", got)
	}
}

func TestOpenExplainsWhatCannotWork(t *testing.T) {
	for words, s := range map[string]sites.Site{
		`no driver for the manager "pbs"`:             site("pbs", sites.Cluster{}),
		"cannot have -p: give it as the cluster's qu": site(sites.Slurm, sites.Cluster{SubmitArgs: []string{"-pdebug"}}),
		"cannot have --clusters":                      site(sites.Slurm, sites.Cluster{SubmitArgs: []string{"--clusters=b"}}),
		"features joined by":                          site(sites.Slurm, sites.Cluster{Properties: "[a*2&b]"}),
		"cannot have -l":                              site(sites.OAR, sites.Cluster{SubmitArgs: []string{"-l", "/core=1"}}),
		"cannot be the name of a queue":               site(sites.OAR, sites.Cluster{Queue: "it's"}),
	} {
		_, err := drivers.Open(s)
		wantError(t, err, words)
	}
}

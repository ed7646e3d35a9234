//go:build linux

package main

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/units"
)

// TestFederation runs its parts at once, however few the cores: they mostly wait.
func TestFederation(t *testing.T) {
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"spans three sites":    spansThreeSites,
		"outlives every fault": outlivesEveryFault,
		"oar":                  func(t *testing.T) { testBatchSite(t, realOAR(t)) },
		"slurm":                func(t *testing.T) { testBatchSite(t, realSlurm(t)) },
	} {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func testBatchSite(t *testing.T, m manager) {
	alone := func(test func(*federated, *site)) func(*testing.T) {
		return func(t *testing.T) {
			f := federate(t, mysqltest.Database(t), m)
			test(f, f.sites[0])
		}
	}
	t.Run("packs short tasks", func(t *testing.T) { packsShortTasks(newSite(newUser(t), m)) })
	t.Run("spans two nodes", func(t *testing.T) { spansTwoNodes(newSite(newUser(t), m)) })
	t.Run("submission fails", alone(submissionFailsAfterQueueing))
	t.Run("submission hangs", alone(submissionHangsAfterQueueing))
	t.Run("cancel during a submission", alone(cancelDuringSubmission))
	t.Run("cancel while the agent is away", alone(cancelWhileAgentIsAway))
	t.Run("charges what the manager records", func(t *testing.T) { chargesWhatManagerRecords(t, m) })
}

func spansThreeSites(t *testing.T) {
	oar, slurm := realOAR(t), realSlurm(t)
	f := federate(t, mysqltest.Database(t), oar, slurm, builtinManager())
	// No task ends until one runs on each site. The long estimate makes even a crowded site worth the wait.
	_, rows := f.finish(f.member.runShared(`sweep: {n: 1..60}
estimate: 2m
script: |
  cd ` + f.member.home + `
  touch on-$GRIDBROKER_SITE
  until [ -e on-oar -a -e on-slurm -a -e on-builtin ]; do sleep 0.2; done
  echo $PARAM_n
`))
	f.member.checkEchoes(rows)
	for _, s := range f.sites {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.Site == s.name }) {
			t.Errorf("no result came from %s: %+v", s.name, rows)
		}
		s.checkFewJobs()
	}
}

func (s *site) checkFewJobs() {
	s.Helper()
	jobs := s.jobs(s)
	s.Logf("60 tasks took %d batch jobs on %s", len(jobs), s.name)
	// Each of the 16 cores may get a job, and on a crowded manager the plans replace some that wait too long.
	if len(jobs) > 30 || len(jobs) == 0 && s.submitter != "" {
		s.Errorf("want 1 to 30: %+v", jobs)
	}
}

// runEmbedded runs an application as on a login node, with no daemon.
func (s *site) runEmbedded(app string) []row {
	s.Helper()
	s.write("grid.yaml", "sites: ["+s.describe("")+"]")
	s.write("app.yaml", app)
	status := decode[api.Status](s.startHere(binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json").exits(0))
	s.awaitEmptyQueue()
	return s.settled(status)
}

func packsShortTasks(s *site) {
	s.checkEchoes(s.runEmbedded("script: sleep 0.5; echo $PARAM_n\nsweep: {n: 1..60}\n"))
	s.checkFewJobs()
}

func spansTwoNodes(s *site) {
	// It prints its node file, and then where the manager finds its cores.
	cores := map[string]string{"slurm": "srun printenv SLURMD_NODENAME", "oar": `cat "$OAR_NODEFILE"`}[s.name]
	s.runEmbedded("resources: {nodes: 2, cores_per_node: 2}\nestimate: 10s\nscript: sort $GRIDBROKER_NODEFILE; " + cores + " | sort\n")
	hosts := strings.Fields(s.read("out/tasks/1/stdout"))
	if len(hosts) != 8 || hosts[0] == hosts[2] || !slices.Equal(hosts, slices.Repeat([]string{hosts[0], hosts[0], hosts[2], hosts[2]}, 2)) {
		s.Errorf("it printed %q\n%s", hosts, s.read("out/tasks/1/stderr"))
	}
}

// A manager's record includes its own launch and clean-up, which a loaded machine
// stretches. So a lease that is charged too little gets two more tries.
func chargesWhatManagerRecords(t *testing.T, m manager) {
	for range 3 {
		charged, recorded := timeLongLease(federate(t, mysqltest.Database(t), m))
		t.Logf("%v are charged, and %s records %v", charged, m.name, recorded)
		// The record is in whole seconds.
		if charged < 30*time.Second || charged > recorded+time.Second {
			t.Fatal("the charge is below the task's time, or above the job's")
		}
		if recorded-charged <= 5*time.Second {
			return
		}
	}
	t.Error("no charge is within 5 s of the record")
}

func timeLongLease(f *federated) (charged, recorded time.Duration) {
	receipt, _ := f.finish(f.member.runShared("command: sleep 30\nestimate: 30s\n"))
	jobs := f.sites[0].jobs(f.sites[0])
	if len(jobs) != 1 || len(receipt.Leases) != 1 || receipt.Leases[0].Job != jobs[0].id {
		f.Fatalf("the jobs are %+v, and the leases %+v", jobs, receipt.Leases)
	}
	// It is one core, at one credit an hour.
	return time.Duration(receipt.Spent) * (time.Hour / time.Duration(units.Credit)), jobs[0].ran
}

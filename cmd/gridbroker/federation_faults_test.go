//go:build linux

package main

import (
	"bufio"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
)

func outlivesEveryFault(t *testing.T) {
	oar, slurm := realOAR(t), realSlurm(t)
	database := mysqltest.StartServer(t)
	f := federate(t, database.DSN, oar, slurm, builtinManager())
	// There is work for over twenty minutes, until the file "hurry" appears. So a site that other tests have filled is worth the wait.
	run := f.member.runShared("sweep: {n: 1..4000}\nestimate: 2s\nscript: test -e " + f.member.path("hurry") + " || sleep 2; echo $PARAM_n\n")
	f.awaitWorkEverywhere("the start")

	f.leader.crash()
	f.awaitTakeover("killed")
	f.standby = f.standby.again(f.serveFlags()...)
	f.awaitWorkEverywhere("the broker's death")

	f.freezeLeader()
	f.awaitWorkEverywhere("the broker's freeze")

	for _, s := range f.sites {
		s.agent.crash()
		s.startAgent()
	}
	f.awaitWorkEverywhere("the agents' death")

	for _, s := range f.sites {
		s.killWorkers()
	}
	f.awaitWorkEverywhere("the workers' death")

	database.Kill()
	f.poll("the broker to miss its database", func() bool { return !f.leader.healthy() })
	database.Restart()
	f.awaitWorkEverywhere("the database's death")

	cutOff := f.sites[0]
	cutOff.agent.saysAgain("trying", func() { cutOff.link.cut.Store(true) })
	cutOff.link.cut.Store(false)
	f.awaitWorkEverywhere("the cut")

	f.member.write("hurry", "")
	_, rows := f.finish(run)
	f.member.checkEchoes(rows)
}

// awaitWorkEverywhere waits for a new result from each site.
func (f *federated) awaitWorkEverywhere(after string) {
	f.Helper()
	results := func() map[string]int {
		bySite := map[string]int{}
		for _, share := range f.member.status().Sites {
			bySite[share.Name] = share.Tasks
		}
		return bySite
	}
	f.poll("a leader after "+after, func() bool { return f.leader.healthy() || f.standby.healthy() })
	began, before := time.Now(), results()
	f.poll("a result from every site after "+after, func() bool {
		now := results()
		return !slices.ContainsFunc(f.sites, func(s *site) bool { return now[s.name] <= before[s.name] })
	})
	f.Logf("every site has a new result %.0f s after %s", time.Since(began).Seconds(), after)
}

func (s *served) healthy() bool {
	response, err := (&http.Client{Timeout: patience}).Get(s.url + "/v1/health")
	if err != nil {
		return false
	}
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// saysAgain waits for a process to say something once more than it had before the cause.
func (c *command) saysAgain(phrase string, cause func()) {
	c.Helper()
	before := strings.Count(c.output(), phrase)
	cause()
	c.waitFor(phrase, func() bool { return strings.Count(c.output(), phrase) > before })
}

func (f *federated) awaitTakeover(fate string) {
	f.Helper()
	began := time.Now()
	f.poll("the takeover", f.standby.healthy)
	f.Logf("the standby leads %.1f s after the leader was %s", time.Since(began).Seconds(), fate)
	f.leader, f.standby = f.standby, f.leader
}

// freezeLeader lets it wake to a grant, while it still believes that it leads.
func (f *federated) freezeLeader() {
	frozen := f.leader
	frozen.must(frozen.Process.Signal(syscall.SIGSTOP))
	f.awaitTakeover("frozen")

	grant, err := http.NewRequest(http.MethodPost, frozen.url+"/v1/accounts/lab-a/grants", strings.NewReader(`{"amount": 5}`))
	frozen.must(err)
	grant.Header.Set("Authorization", "Bearer "+strings.TrimSpace(f.admin.read("token")))
	grant.Header.Set("Content-Type", "application/json")
	connection, err := net.Dial("tcp", grant.Host)
	frozen.must(err)
	defer connection.Close()
	frozen.must(grant.Write(connection))

	frozen.saysAgain("Standing by", func() { frozen.must(frozen.Process.Signal(syscall.SIGCONT)) })
	frozen.must(connection.SetDeadline(time.Now().Add(patience)))
	answer, err := http.ReadResponse(bufio.NewReader(connection), grant)
	frozen.must(err)
	// That nothing was granted shows when the books are closed.
	if answer.StatusCode != http.StatusServiceUnavailable || frozen.healthy() {
		f.Errorf("the old leader answers %q to a grant, or calls itself healthy", answer.Status)
	}
}

// afterSubmission has the site's submit command queue the job, say nothing, and then run a script.
func (s *site) afterSubmission(script string) {
	wrapper := "#!/bin/sh\n" + needs.Program(s, s.submitter) + " \"$@\" >/dev/null\n" + script
	s.must(os.WriteFile(s.path("bin/"+s.submitter), []byte(wrapper), 0o700))
}

// hang is a script that lasts until its keeper has the file "answer".
const hang = `echo >$HOME/hanging; until [ -e $HOME/answer ]; do sleep 0.1; done; exit 1`

// startCounted starts one task, which adds a line to the member's file "runs" and then runs a script.
func (f *federated) startCounted(script string) *command {
	return f.member.runShared("estimate: 10m\nscript: echo ran >>" + f.member.path("runs") + "; " + script + "\n")
}

func (f *federated) awaitRun() {
	f.Helper()
	f.member.waitFor("the task", func() bool { return f.member.read("runs") != "" })
}

func (f *federated) finishOnce(run *command, s *site) {
	f.Helper()
	receipt, _ := f.finish(run)
	if runs, jobs := f.member.read("runs"), s.jobs(s); runs != "ran\n" || len(jobs) != 1 || len(receipt.Leases) != 1 || receipt.Spent == 0 {
		f.Errorf("the task says %q, the jobs are %+v, and the leases %+v", runs, jobs, receipt.Leases)
	}
}

func submissionFailsAfterQueueing(f *federated, s *site) {
	s.afterSubmission("echo Connection reset >&2; exit 1")
	f.finishOnce(f.startCounted("true"), s)
}

func submissionHangsAfterQueueing(f *federated, s *site) {
	s.afterSubmission(hang)
	run := f.startCounted("true")
	f.awaitRun()
	s.write("answer", "")
	f.finishOnce(run, s)
}

func cancelDuringSubmission(f *federated, s *site) {
	s.afterSubmission(hang)
	run := f.startCounted("sleep 600")
	s.waitFor("the submission", func() bool { return s.read("hanging") != "" })
	f.cancel(run, func() { s.write("answer", "") })
}

func cancelWhileAgentIsAway(f *federated, s *site) {
	run := f.startCounted("sleep 600")
	f.awaitRun()
	s.agent.crash()
	f.cancel(run, func() {
		if status, jobs := f.member.status(), s.unfinishedJobs(); status.Held == 0 || len(jobs) != 1 {
			f.Errorf("with the agent away the jobs are %+v, and the status is %+v", jobs, status)
		}
		s.startAgent()
	})
}

// cancel cancels the run while its site cannot act, and then lets the site recover.
func (f *federated) cancel(run *command, restore func()) {
	f.Helper()
	cancel := f.member.start("cancel", "1")
	f.poll("the cancellation", func() bool { return f.member.status().State == api.Cancelled })
	restore()
	cancel.end()
	run.exits(1)
	if receipt := f.closeBooks(); receipt.Tasks.Done != 0 || len(receipt.Leases) != 1 {
		f.Errorf("it ends as %+v", receipt)
	}
}

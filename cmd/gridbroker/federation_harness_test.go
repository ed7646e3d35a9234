//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// granted is what the member of a federation starts with.
const granted = 1000 * units.Credit

// federated is a broker on MariaDB with a standby, a member, and sites that have an agent process each.
type federated struct {
	*testing.T
	dsn             string
	leader, standby *served
	admin, member   *user
	sites           []*site
}

func federate(t *testing.T, dsn string, managers ...manager) *federated {
	f, host := &federated{T: t, dsn: dsn}, newUser(t)
	f.leader = host.serve(f.serveFlags()...)
	f.standby = host.serve(f.serveFlags()...)
	both := &served{f.leader.command, f.leader.url + "," + f.standby.url}
	both.run(0, "account", "add", "lab-a")
	both.run(0, "account", "grant", "lab-a", granted.String())
	f.admin, f.member = both.guest("--admin"), both.guest("--account", "lab-a")
	for _, m := range managers {
		both.run(0, "account", "add", "lab-"+m.name)
		s := newSite(both.guest("--site", m.name), m)
		s.write("site.yaml", m.describe(fmt.Sprintf("allow: [lab-a], owner: lab-%s, limits: {cores: 2}, %s", m.name, s.openHomes())))
		s.link = newLink(t, f.leader.url, f.standby.url)
		s.startAgent()
		f.sites = append(f.sites, s)
	}
	f.poll("the sites' offers", func() bool {
		offering := slices.DeleteFunc(decode[[]api.Site](f.member.run(0, "sites", "--json")), func(s api.Site) bool {
			return len(s.Clusters) == 0 || !slices.ContainsFunc(managers, func(m manager) bool { return m.name == s.Name })
		})
		return len(offering) == len(managers)
	})
	t.Cleanup(f.explainFailure)
	return f
}

func (f *federated) serveFlags() []string { return []string{"--local=false", "--db", f.dsn} }

func (f *federated) poll(what string, condition func() bool) {
	f.Helper()
	f.member.poll(what, condition)
}

// poll is waitFor for a condition that takes a process to find out.
func (u *user) poll(what string, condition func() bool) {
	u.Helper()
	u.waitFor(what, func() bool {
		time.Sleep(300 * time.Millisecond)
		return condition()
	})
}

func (f *federated) explainFailure() {
	if !f.Failed() {
		return
	}
	f.Logf("the leader:\n%s\nthe standby:\n%s", f.leader.output(), f.standby.output())
	for _, s := range f.sites {
		f.Logf("the agent of %s:\n%s", s.name, s.agent.output())
	}
	for _, question := range []string{"why", "receipt"} {
		answer := f.member.start(question, "1")
		answer.end()
		f.Log(answer.output())
	}
}

// finish waits for the member's run to succeed, and checks all that must hold then.
func (f *federated) finish(run *command) (api.Receipt, []row) {
	f.Helper()
	run.exits(0)
	receipt := f.closeBooks()
	return receipt, f.member.settled(receipt.Status)
}

// closeBooks waits for the first application to come to rest, and checks the ledger and the queues.
func (f *federated) closeBooks() api.Receipt {
	f.Helper()
	f.poll("the last settlement", func() bool { return f.member.status().AtRest() })
	receipt := decode[api.Receipt](f.member.run(0, "receipt", "1", "--json"))
	charges := map[string]units.Credits{}
	var revenue units.Credits
	for _, s := range f.sites {
		s.awaitEmptyQueue()
		statement := f.statement("lab-" + s.name)
		revenue += statement.Account.Balance
		for _, entry := range statement.Entries {
			if _, twice := charges[entry.Lease]; twice || entry.Site != s.name {
				f.Errorf("the owner of %s is paid twice, or for another site: %+v", s.name, entry)
			}
			charges[entry.Lease] = entry.Amount
		}
	}
	for _, lease := range receipt.Leases {
		if charges[lease.ID] != lease.Charge || lease.Charge > lease.Hold {
			f.Errorf("the owner got %s for %+v", charges[lease.ID], lease)
		}
	}
	if left := f.statement("lab-a").Account.Balance; revenue != receipt.Spent || left != granted-receipt.Spent {
		f.Errorf("%s of %s were spent, but %s are left and the owners have %s", receipt.Spent, granted, left, revenue)
	}
	return receipt
}

// statement gives that of an account, which must add up and have no hold.
func (f *federated) statement(account string) api.StatementPage {
	f.Helper()
	statement := decode[api.StatementPage](f.admin.run(0, "account", "statement", account, "--json"))
	var sum units.Credits
	for _, entry := range statement.Entries {
		sum += entry.Amount
	}
	if sum != statement.Account.Balance || statement.Account.Held != 0 {
		f.Errorf("the entries add up to %s: %+v", sum, statement)
	}
	return statement
}

// site is the keeper of a site that is named after its manager.
type site struct {
	*user
	manager
	link  *link
	agent *command
}

func newSite(keeper *user, m manager) *site {
	s := &site{user: keeper, manager: m}
	s.must(os.Mkdir(s.path("bin"), 0o700))
	// A job whose folder has gone would take a node out of service for the other tests.
	s.Cleanup(func() {
		s.kill(func(process) bool { return true })
		for _, job := range s.unfinishedJobs() {
			s.startHere(s.canceller, job.id).end()
		}
		s.awaitEmptyQueue()
	})
	return s
}

// startHere starts a program that can reach the manager, with the keeper's own programs first on its PATH.
func (s *site) startHere(program string, args ...string) *command {
	variables := []string{"PATH=" + s.path("bin") + ":" + os.Getenv("PATH"), "SLURM_CONF=" + os.Getenv("SLURM_CONF"), "SLURM_TIME_FORMAT=%s"}
	return s.startProgram("env", slices.Concat(variables, []string{program}, args)...)
}

func (s *site) startAgent() {
	s.agent = s.startHere(binary, "agent", "--site", "site.yaml", "--broker", s.link.urls)
	s.agent.waitToHear("connected to the broker")
}

func (c *command) crash() {
	c.Helper()
	c.must(c.Process.Kill())
	c.end()
}

// workers finds them by their spool, since OAR gives them another HOME.
func (s *site) workers() []process {
	return slices.DeleteFunc(allProcesses(), func(p process) bool {
		return !p.isWorker() || !slices.ContainsFunc(p.args, func(arg string) bool { return strings.HasPrefix(arg, s.home+"/") })
	})
}

func (s *site) killWorkers() {
	s.Helper()
	s.poll("a worker to kill at "+s.name, func() (killed bool) {
		for _, worker := range s.workers() {
			killed = syscall.Kill(worker.pid, syscall.SIGKILL) == nil || killed
		}
		return killed
	})
}

func (s *site) unfinishedJobs() []batchJob {
	return slices.DeleteFunc(s.jobs(s), func(job batchJob) bool { return job.ended })
}

func (s *site) awaitEmptyQueue() {
	s.Helper()
	s.poll("an empty queue at "+s.name, func() bool { return len(s.workers()) == 0 && len(s.unfinishedJobs()) == 0 })
}

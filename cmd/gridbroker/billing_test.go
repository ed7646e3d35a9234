//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

// slurmBill is what sacct says of one job.
type slurmBill struct{ units, seconds float64 }

var billingTRES = regexp.MustCompile(`\bbilling=([0-9]+)`)

// sacct gives the site's jobs that ran, by id, once the database has the end of all.
func (s *site) sacct(receipt api.Receipt) (bills map[string]slurmBill) {
	s.poll("the accounts of all jobs", func() bool {
		bills = map[string]slurmBill{}
		rows := s.startHere("sacct", "-XnP", "--starttime=now-1hour", "--format=JobID,End,ElapsedRaw,AllocTRES,WorkDir").exits(0)
		for line := range strings.Lines(rows.stdout.String()) {
			row := strings.SplitN(line, "|", 5)
			if !strings.HasPrefix(row[4], s.home+"/") {
				continue
			}
			if row[1] == "Unknown" {
				return false
			}
			if billing := billingTRES.FindStringSubmatch(row[3]); billing != nil {
				units, _ := strconv.ParseFloat(billing[1], 64)
				seconds, _ := strconv.ParseFloat(row[2], 64)
				bills[row[0]] = slurmBill{units, seconds}
			}
		}
		for _, lease := range receipt.Leases {
			if _, known := bills[lease.Job]; !known && lease.Elapsed > 0 {
				return false
			}
		}
		return true
	})
	return bills
}

// lateness gives the seconds by which Slurm took longer to start and end a job than the 4 that its lease holds money
// for. No broker can foresee those. It counts no more than a crowded machine explains.
func (b slurmBill) lateness(lease api.Lease) float64 {
	return min(max(b.seconds-lease.Elapsed.Duration().Seconds()-4, 0), 10)
}

// checkAgainstSacct compares each lease with its job. A billing unit costs price. It gives the receipt, and Slurm's
// total without the lateness that a budget had no room for.
func (s *site) checkAgainstSacct(name string, price float64) (_ api.Receipt, total float64) {
	s.Helper()
	receipt := decode[api.Receipt](s.run(0, "receipt", "1", "--json"))
	bills := s.sacct(receipt)
	for _, bill := range bills {
		total += price * bill.units * bill.seconds / 3600
	}
	for _, lease := range receipt.Leases {
		bill := bills[lease.Job]
		delete(bills, lease.Job)
		second := price * bill.units / 3600
		due := second * bill.seconds
		if receipt.Budget != nil && receipt.Spent == *receipt.Budget {
			unpaid := min(max(due-lease.Charge.Float(), 0), second*bill.lateness(lease))
			due, total = due-unpaid, total-unpaid
		}
		if math.Abs(lease.Charge.Float()-due) > 2*second {
			s.Errorf("%s: Slurm bills %+v at %v, and the receipt has %+v", name, bill, price, lease)
		}
	}
	for id, bill := range bills {
		if bill.seconds > 0 {
			s.Errorf("%s: the job %s was billed %+v, and is not on the receipt", name, id, bill)
		}
	}
	return receipt, total
}

func (s *site) runInPartition(cluster, app string) *command {
	s.write("grid.yaml", fmt.Sprintf("sites: [{name: s, manager: slurm, spool: spool, clusters: [{name: c, %s}]}]", cluster))
	s.write("app.yaml", app)
	return s.startHere(binary, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json")
}

func TestTheReceiptIsWhatSlurmBills(t *testing.T) {
	t.Parallel()
	cases := []struct {
		cluster, resources string
		// rate is the credits an hour of one task's lease, and price those of one of sacct's units.
		rate, price float64
		*site
		run *command
	}{
		{cluster: "queue: plain", resources: "memory: 1500M", rate: 1, price: 1},
		{cluster: "queue: threads", resources: "cores: 2", rate: 4, price: 1},
		{cluster: "queue: threads, submit_args: [--hint=nomultithread]", rate: 2, price: 1},
		{cluster: "queue: weighted", resources: "memory: 700M", rate: 3, price: 1},
		{cluster: "queue: weighted", rate: 4, price: 1},
		{cluster: "queue: whole", rate: 4, price: 1},
		{cluster: "queue: whole, cores_per_node: 2, price: 3", rate: 12, price: 3},
		{cluster: "queue: plain, submit_args: [--qos=double]", rate: 2, price: 2},
	}
	for i := range cases {
		c := &cases[i]
		c.site = newSite(newUser(t), realSlurm(t))
		c.run = c.runInPartition(c.cluster, fmt.Sprintf("command: sleep 4\nestimate: 4s\nresources: {%s}", c.resources))
	}
	for _, c := range cases {
		c.site.settled(decode[api.Status](c.run.exits(0)))
		receipt, _ := c.checkAgainstSacct(c.cluster, c.price)
		for _, lease := range receipt.Leases {
			if lease.BilledCores*lease.Price.Float() != c.rate || lease.Attempts > 0 && (lease.Manager == nil || lease.Manager.Billed != lease.BilledCores) {
				t.Errorf("%s: a rate of %v was not foreseen: %+v, and the manager has %+v", c.cluster, c.rate, lease, lease.Manager)
			}
		}
	}
}

func TestABudgetHoldsInSlurmsAccounts(t *testing.T) {
	t.Parallel()
	const outOfBudget = 3
	runs := map[string]*command{}
	sites := map[string]*site{}
	for partition, units := range map[string]float64{"plain": 1, "threads": 2, "weighted": 4, "whole": 4} {
		sites[partition] = newSite(newUser(t), realSlurm(t))
		app := fmt.Sprintf("command: sleep 600\nestimate: 1s\nsample_budget: 0\nbudget: %.6f", units*14/3600)
		runs[partition] = sites[partition].runInPartition("queue: "+partition, app)
	}
	for partition, run := range runs {
		status := decode[api.Status](run.exits(outOfBudget))
		if _, billed := sites[partition].checkAgainstSacct(partition, 1); billed > status.Budget.Float()+1e-9 || billed < status.Budget.Float()/3 {
			t.Errorf("%s: Slurm bills %v of a budget of %s", partition, billed, status.Budget)
		}
	}
}

// A submit filter may give a job more than any setting tells.
func TestLaterLeasesUseSlurmsRate(t *testing.T) {
	t.Parallel()
	s := newSite(newUser(t), realSlurm(t))
	s.write("bin/sbatch", "#!/bin/sh\nPATH=${PATH#*:} exec sbatch \"$@\" --qos=double\n")
	s.must(os.Chmod(s.path("bin/sbatch"), 0o700))
	run := s.runInPartition("queue: threads", fmt.Sprintf(`stages:
- {name: a, command: "true", estimate: 1s}
- {name: b, after: a, script: "until [ -e %s ]; do sleep 0.1; done", estimate: 1s}
- {name: c, after: b, command: "true", estimate: 1s}`, s.path("go")))
	s.poll("the first charge", func() bool { return s.status().Spent > 0 })
	s.write("go", "")
	run.exits(0)
	receipt, _ := s.checkAgainstSacct("filter", 2)
	first, last := receipt.Leases[0], receipt.Leases[len(receipt.Leases)-1]
	if first.BilledCores != 2 || first.Manager == nil || first.Manager.Billed != 4 || last.BilledCores != 4 {
		t.Errorf("the first lease is %+v, with the record %+v, and the last %+v", first, first.Manager, last)
	}
	s.run(0, "receipt", "1").says("record differs")
}

func TestSuspendedTimeIsFree(t *testing.T) {
	t.Parallel()
	const walltime = 12 * time.Second
	s := newSite(newUser(t), realSlurm(t))
	run := s.runInPartition("queue: yielding", fmt.Sprintf("script: touch %s; until [ -e %s ]; do sleep 0.1; done\nwalltime: %s\nretries: 0",
		s.path("started"), s.path("go"), walltime))
	s.waitFor("the task", func() bool { _, err := os.Stat(s.path("started")); return err == nil })
	s.startHere("sbatch", "--partition=urgent", "--ntasks=4", "--mem=1", "--output=/dev/null", "--chdir=/",
		fmt.Sprintf("--wrap=sleep %v; touch %s", walltime.Seconds()+2, s.path("go"))).exits(0)
	s.settled(decode[api.Status](run.exits(0)))
	if receipt, _ := s.checkAgainstSacct("suspended", 1); len(receipt.Leases) != 1 || receipt.Leases[0].Attempts != 1 {
		t.Errorf("the leases are %+v", receipt.Leases)
	}
}

func TestInitOffersSlurmsAccounts(t *testing.T) {
	t.Parallel()
	s := newSite(newUser(t), realSlurm(t))
	s.startHere("SBATCH_ACCOUNT=grant", binary, "init").exits(0).says(
		"account lab: no limit; QOS double (billed x 2), normal", "billing-unit-hours left, jobs of up to 2h, 20 jobs at a time",
		"given out whole", "billed 2 a core", "billed 1 a core + 4 a GiB")
	if grid := s.read("grid.yaml"); !regexp.MustCompile(`\n +submit_args: \["--account=grant"\]\n +allocation: (6000|59[0-9.]+)\n`).MatchString(grid) {
		t.Errorf("the grid has no allocation:\n%s", grid)
	}
}

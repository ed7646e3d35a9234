package main

import (
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestCapsBySiteStopARunUntilOneIsRaised(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	stopped := decode[api.Status](u.runApp("command: sleep 0.5\nsweep: {n: 1..24}\nestimate: 10ms\nbudget: {cheap: 3, dear: 6}\noptimize: cost\n").exits(3).says("resume 1 --budget cheap="))
	u.settled(stopped)
	for _, site := range stopped.Sites {
		if site.Budget == nil || site.Spent > *site.Budget || *stopped.Budget != 9*units.Credit {
			t.Errorf("%+v", stopped)
		}
	}
	u.run(0, "why", "1").says("of the budget for cheap")
	u.run(2, "amend", "1", "--budget", "500").says("add up to 9", "cheap=3,dear=6")
	u.run(2, "resume", "1", "--budget", "chaep=500").says(`no site "chaep"`, `"cheap"`)
	done := decode[api.Status](u.run(0, "resume", "1", "--budget", "cheap=500", "--json"))
	if u.settled(done); *done.Budget != 506*units.Credit {
		t.Errorf("%+v", done)
	}
	u.run(0, "receipt", "1").says("BUDGET", "506")
}

func TestAnAllocationOutlivesRunsAndChangesToTheGrid(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	allot := func(allocation units.Credits) (left units.Credits) {
		u.write("grid.yaml", strings.Replace(twoSites, "name: cheap,", "name: cheap, allocation: "+allocation.String()+",", 1))
		return *decode[[]api.Site](u.run(0, "sites", "--grid", "grid.yaml", "--json"))[0].Clusters[0].AllocationLeft
	}
	allot(1000 * units.Credit)
	const app = "command: sleep 0.2\nsweep: {n: 1..4}\nestimate: 1s\nbudget: {cheap: 500}\nsample_budget: 0\n"
	spent := decode[api.Status](u.runApp(app).exits(0)).Spent
	if left := allot(spent + units.Credit); spent == 0 || left != units.Credit {
		t.Errorf("%s are left, after %s were spent", left, spent)
	}
	u.run(3, "run", "app.yaml", "--grid", "grid.yaml", "--out", "again", "--estimate", "1m").says("1 credits of the allocation of cheap")
}

func TestARunThatAnAllocationStopsIsNotToldToRaiseItsBudget(t *testing.T) {
	t.Parallel()
	for name, sample := range map[string]string{"out of budget": "0", "refused": "10%"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			allot := func(credits string) {
				u.write("grid.yaml", strings.Replace(twoSites, "name: cheap,", "name: cheap, allocation: "+credits+",", 1))
			}
			allot("6")
			estimate := map[string]string{"out of budget": "10ms", "refused": "1s"}[name]
			u.write("app.yaml", "command: sleep 0.5\nsweep: {n: 1..24}\nbudget: {cheap: 500}\nestimate: "+estimate+"\nsample_budget: "+sample+"\n")
			stopped := decode[api.Status](u.run(3, "run", "app.yaml", "--grid", "grid.yaml", "--out", "out", "--json").says("resume 1 --grid FILE", "raise one, or add a site"))
			if !stopped.NeedsAllocation {
				t.Errorf("%+v", stopped)
			}
			allot("500")
			if done := decode[api.Status](u.run(0, "resume", "1", "--grid", "grid.yaml", "--json")); done.NeedsAllocation {
				t.Errorf("%+v", done)
			}
		})
	}
}

func TestWrongCapsAreRefusedUnspent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.runApp("command: date\nbudget: {curie: 5}\n").exits(2).says(`no site "curie"`, "cheap, dear")
	u.runApp("command: date\n", "--budget", "cheap=5,curie=5").exits(2).says(`no site "curie"`, "cheap, dear")
	u.runApp("command: date\nbudget:\n  cheap: -5\n").exits(2).says("app.yaml:3", "negative")
	u.write("grid.yaml", strings.Replace(twoSites, "name: cheap,", "name: cheap, allocation: -1,", 1))
	u.runApp("command: date\n").exits(2).says("allocation", "negative")
	if status := u.status(); status.ID != "" {
		t.Errorf("something was submitted: %+v", status)
	}
}

//go:build linux

package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/units"
)

// measure starts `quote --measure` on twoSites.
func (u *user) measure(app string, flags ...string) *command {
	u.Helper()
	u.write("app.yaml", app)
	u.write("grid.yaml", twoSites)
	return u.start(append([]string{"quote", "app.yaml", "--measure", "--grid", "grid.yaml", "--out", "out", "--json"}, flags...)...)
}

// counted is an application whose tasks each add a line to the file "starts" in a user's home.
func counted(u *user) string {
	return "command: [sh, -c, 'echo $0 >> " + u.path("starts") + "; sleep 1', '{{n}}']\nsweep: {n: 1..16}\n"
}

// buyCheapest resumes a measured application with the flags of its first row, and checks that each task ran once.
func (u *user) buyCheapest(quote api.Quote) {
	u.Helper()
	sampled := u.status()
	if quote.Basis != api.BasisMeasured || quote.ID != sampled.ID || quote.Spent == nil || *quote.Spent != sampled.Spent || len(quote.Plans) == 0 {
		u.Fatalf("the quote %+v is not firm for %+v", quote, sampled)
	}
	if !sampled.Paused || sampled.Held != 0 || sampled.Tasks.Done != 4 || u.read("out/results.csv") != "" {
		u.Fatalf("it does not rest after a sample of 4: %+v", sampled)
	}
	row := quote.Plans[0]
	bought := u.start(append([]string{"resume", quote.ID, "--json"}, display.FlagsToBuy(row)...)...)
	bought.end()
	status := decode[api.Status](bought)
	if status.Budget == nil || *status.Budget != row.Budget || status.Deadline.IsZero() {
		u.Fatalf("the limits of %+v are not those of %+v", status, row)
	}
	// A row holds nine times in ten, and less often on a loaded machine. Only a task that lost its money may start twice.
	mayRepeat := status.State == api.OutOfBudget
	if mayRepeat {
		status = decode[api.Status](u.run(0, "resume", quote.ID, "--json", "--budget", (10 * row.Budget).String()))
	}
	if u.settled(status); status.State != api.Done {
		u.Errorf("%+v", status)
	}
	starts := strings.Fields(u.read("starts"))
	for i, task := range starts {
		if (i < sampled.Tasks.Done || !mayRepeat) && slices.Contains(starts[i+1:], task) {
			u.Fatalf("task %s ran again: %v", task, starts)
		}
	}
}

func TestResumeBuysARowOfAFirmQuote(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.buyCheapest(decode[api.Quote](u.measure(counted(u)).exits(0).says("gridbroker resume 1 --budget")))
}

func TestASharedBrokerSellsAFirmQuote(t *testing.T) {
	t.Parallel()
	admin := newUser(t)
	admin.write("grid.yaml", "sites: [{name: one, "+admin.openHomes()+", clusters: [{name: all, cores_per_node: 4, price: 1}]}]")
	u := admin.serve("--grid", "grid.yaml").member("lab")
	u.write("app.yaml", counted(u))
	u.buyCheapest(decode[api.Quote](u.run(0, "quote", "app.yaml", "--measure", "--out", "out", "--json")))
}

func TestAFirmQuoteBeyondTheBudgetIsKeptForResume(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The work costs over 1,000 credits, and its sample under ten. So the sample fits however slowly it goes.
	quote := decode[api.Quote](u.measure("command: sleep 0.1\nsweep: {n: 1..10000}\nbudget: 200\nsample_budget: 100%\n").exits(3))
	if quote.Feasible || quote.SampleFirst || quote.ID != "1" || !u.status().Paused {
		t.Errorf("%+v", quote)
	}
	u.run(2, "resume", "1", "--budget", "0.001").says("already spent")
	if status := u.status(); !status.Paused || status.Budget.String() != "200" {
		t.Errorf("a refused budget has changed it: %+v", status)
	}
}

func TestWhatCannotBeSampledIsRefusedUnspent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.measure("command: date\n").exits(2).says("lone task")
	u.measure(gated, "--sample-budget", "0").exits(2).says("sample_budget of 0")
	u.measure(gated, "--sample-budget", "110%").exits(2).says("--sample-budget", "up to 100")
	if status := u.status(); status.ID != "" {
		t.Errorf("something was submitted: %+v", status)
	}
}

func TestAFailedSampleGivesNoQuote(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	status := decode[api.Status](u.measure("script: exit 7\nsweep: {n: 1..16}\n").exits(1).says("logs 1 --failed"))
	if status.Tasks.Failed == 0 || status.Tasks.Unfinished() == 0 || !status.AtRest() {
		t.Errorf("%+v", status)
	}
}

func TestASampleKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	status := decode[api.Status](u.measure(gated, "--sample-budget", "3").exits(3).says("--sample-budget"))
	if status.Spent > 3*units.Credit || status.Held != 0 {
		t.Errorf("%+v", status)
	}
}

func TestAnInterruptedSampleCanBeResumed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	sample := u.measure(gated)
	sample.waitToHear("Measuring")
	u.waitForRunningTasks()
	if status := decode[api.Status](sample.terminate(1).says("no firm quote", "resume 1")); !status.AtRest() {
		t.Errorf("%+v", status)
	}
	u.write("go", "")
	u.settled(decode[api.Status](u.run(0, "resume", "1", "--json")))
}

// runtimes gives the seconds that each finished task of the user's first application took, by index.
func (u *user) runtimes() map[int]float64 {
	u.Helper()
	u.run(0, "fetch", "1")
	seconds := map[int]float64{}
	for line := range strings.Lines(u.read("out/results.jsonl")) {
		var task struct {
			row
			Runtime float64 `json:"runtime_s"`
		}
		u.must(json.Unmarshal([]byte(line), &task))
		if task.State == api.TaskDone {
			seconds[task.Index] = task.Runtime
		}
	}
	return seconds
}

// Other load on the machine changes the speed of these tasks after their sample, which no quote can foresee. So the
// cost is scaled by that change. A range may also miss by chance, so one of a few tries must hold.
func TestTheFirmQuoteOfTheReadmeExampleHoldsItsCost(t *testing.T) {
	app, _ := filepath.Abs("../../configs/examples/primes/app.yaml")
	for range 5 {
		u := newUser(t)
		u.write("grid.yaml", "sites: [{name: one, clusters: [{name: pair, cores_per_node: 2, price: 1}]}]")
		quote := decode[api.Quote](u.run(0, "quote", app, "--measure", "--grid", "grid.yaml", "--out", "out", "--json"))
		sample := u.runtimes()
		status := decode[api.Status](u.run(0, "resume", "1", "--json"))
		var before, after float64
		for index, seconds := range u.runtimes() {
			if _, sampled := sample[index]; sampled {
				before += seconds / float64(len(sample))
			} else {
				after += seconds / float64(quote.Tasks)
			}
		}
		cost := *quote.Spent + units.Credits(float64(status.Spent-*quote.Spent)*before/after)
		plan := quote.Plans[slices.IndexFunc(quote.Plans, func(plan api.Plan) bool { return plan.Chosen })]
		if plan.CostLower <= cost && cost <= plan.CostUpper {
			return
		}
		t.Logf("it was quoted %s to %s, and cost %s, or %s at the sample's speed", plan.CostLower, plan.CostUpper, status.Spent, cost)
	}
	t.Error("no quote held")
}

func TestRunExitsThreeWhenItsSampleRefusesIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The work costs 150 credits. That is far enough beyond the budget for a noisy sample to leave no doubt.
	// The sample costs 16, so it fits even if the machine stalls.
	app := "script: test -e ~/hurry || sleep 0.5\nsweep: {n: 1..300}\nestimate: 0.5s\nbudget: 60\nsample_budget: 100%\n"
	status := decode[api.Status](u.runApp(app).exits(3).says("resume 1 --budget "))
	if u.settled(status); status.Admission != api.Refused || !status.Paused {
		t.Fatalf("%+v", status)
	}
	u.write("hurry", "")
	u.settled(decode[api.Status](u.run(0, "resume", "1", "--budget", "1000", "--json")))
}

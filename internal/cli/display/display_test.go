package display

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

func testNow() time.Time { return time.Date(2027, 1, 15, 9, 0, 0, 0, time.FixedZone("CET", 3600)) }

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEscapes(t *testing.T) {
	wantEqual(t, Line("é 語 'a'\n\x1b[0m\u202e"), `é 語 'a'\n\x1b[0m\u202e`)
	// An emoji with a joiner, a Persian word with a non-joiner, and the flag of Wales.
	const joined = "👩\u200d🔬 می\u200cرود 🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
	wantEqual(t, Line(joined), joined)
	wantEqual(t, Text("a\n\tb\r"), "a\n\tb\\r")
}

func TestRoughAmounts(t *testing.T) {
	for amount, want := range map[units.Credits]string{0: "0", 7: "0.000007", 5_556: "0.00556", 999_999: "1", 1234_567_891: "1234.57"} {
		wantEqual(t, wording.Rough(amount), want)
	}
}

func TestColumnsLineUpWithWideLetters(t *testing.T) {
	table := newTable("lr", "SITE", "N")
	table.add("東京", "10")
	wantEqual(t, table.String(), "  SITE   N\n  東京  10\n")
}

func TestAPlanThatTheAccountCannotPayIsNotCalledLate(t *testing.T) {
	wantEqual(t, planRemark(api.Plan{Cost: 20 * units.Credit}, api.Quote{}), "costs too much")
}

func TestAChosenPlanSaysThatItIsOverBudget(t *testing.T) {
	quote := api.Quote{Feasible: true, Budget: new(2 * units.Credit)}
	wantEqual(t, planRemark(api.Plan{Cost: 5 * units.Credit, Chosen: true}, quote), "<- chosen, but over budget")
}

func TestWhatTheAdminsHoldsLeftIsNotShownAsALimit(t *testing.T) {
	admin := api.Account{Name: api.AdminAccount, Balance: 12 * units.Credit}
	for _, text := range []string{Accounts([]api.Account{admin}), Statement(api.StatementPage{Account: admin}, testNow())} {
		if !strings.Contains(text, "no limit") || strings.Contains(text, "12") {
			t.Error(text)
		}
	}
}

func TestQuote(t *testing.T) {
	minute := units.Seconds(time.Minute)
	quote := api.Quote{
		Feasible: true, Tasks: 1200, Budget: new(5 * units.Credit), Deadline: testNow().Add(10 * time.Minute).UTC(),
		Optimize: api.OptimizeCost, Basis: api.BasisEstimate, Note: "your estimate",
		Plans: []api.Plan{
			{Cost: 400_000, CostLower: 300_000, DurationLower: 9 * minute, Chance: 0.918, CostUpper: 800_000, Duration: 12 * minute, DurationUpper: 24 * minute, Budget: 410_000, Deadline: 13 * minute, PastDeadline: true,
				Clusters: []api.PlanShare{{Site: "lyon", Tasks: 1000}, {Site: "lyon", Tasks: 200}}},
			{Cost: 1_234_567, CostLower: 1_000_000, DurationLower: 2 * minute, Chance: 1, CostUpper: 2_500_000, Duration: 3 * minute, DurationUpper: 6 * minute, WithinLimits: true, Chosen: true,
				Budget: 1_250_000, Deadline: 3*minute + units.Seconds(1500*time.Millisecond), Gap: 0.01101, GapIn: api.OptimizeCost,
				Clusters: []api.PlanShare{{Site: "lyon", Tasks: 300}, {Site: "nancy", Tasks: 900}}},
		},
	}
	wantEqual(t, Quote("primes", quote, Plot(quote), testNow()), `Quote for primes: 1,200 tasks
  budget    5 credits
  deadline  Fri 2027-01-15 09:10:00 CET (in 10m)
  optimize  cost

  PLAN      CREDITS  RANGE       TIME  RANGE      TO BUY IT                        CHANCE  TASKS BY SITE
  cheapest      0.4  0.3 to 0.8   12m  9m to 24m  --budget 0.41 --deadline 13m        91%  lyon 1200            past the deadline
  fastest      1.23  1 to 2.5      3m  2m to 6m   --budget 1.25 --deadline 3m1.5s     99%  lyon 300, nancy 900  <- chosen

     1.23 |*
          |
          |
          |
  credits |
          |
          |
          |
      0.4 |                                                       o
          +--------------------------------------------------------
           3m            o a plan, * the chosen one             12m

The chosen plan is within 1.2% of the best possible cost.
Runtimes: your estimate.
`)
}

func TestQuoteWithNothingToRestOn(t *testing.T) {
	got := Quote("x", api.Quote{Basis: api.BasisUnknown, Note: "a few tasks run first"}, "", testNow())
	if !strings.HasSuffix(got, "\n\nThe cost and the end are unknown.\nRuntimes: a few tasks run first.\n") {
		t.Fatal(got)
	}
}

func running() api.Status {
	return api.Status{
		ID: "7", Name: "primes", State: api.Running, Tasks: api.TaskCounts{Total: 200, Done: 50, Running: 4},
		Budget: new(5 * units.Credit), Spent: 120_000, Held: 900_000, Accrued: 300_000, OpenLeases: 2,
		Submitted: testNow().Add(-time.Minute), Deadline: testNow().Add(time.Minute), ExpectedEnd: testNow().Add(90 * time.Second),
		Sites: []api.SiteShare{{Name: "lyon", Tasks: 45, Spent: 100_000}, {Name: "nancy", Tasks: 5, Spent: 20_000}},
	}
}

func TestBillingUnitsAreShownOnlyWhereTheyAreNotCores(t *testing.T) {
	for billed, want := range map[float64]string{2: "2", 4: "2 (units: 4)", 1: "2 (units: 1)"} {
		if got := cores(api.Lease{Cores: 2, BilledCores: billed, InBillingUnits: true}); got != want {
			t.Errorf("%v units are shown as %q, want %q", billed, got, want)
		}
	}
}

func TestStatus(t *testing.T) {
	wantEqual(t, Status(running(), testNow()), `Application 7 (primes): running
  tasks         50 of 200 done, 4 running
  spent         0.12 of 5 credits
  held          0.9 credits for 2 leases, of which 0.3 are used
  expected end  Fri 2027-01-15 09:01:30 CET (in 1m30s)
  deadline      Fri 2027-01-15 09:01:00 CET (in 1m), in danger

  SITE   TASKS   CREDITS
  lyon      45  0.100000
  nancy      5  0.020000
  total     50  0.120000
`)
	wantEqual(t, Summary(running(), testNow()), "50 of 200 done, 4 running; 0.42 of 5 credits; ends in 1m30s, 30s after the deadline")
}

func TestPlainProgressIsSparseAndGivesAReasonOnce(t *testing.T) {
	var out strings.Builder
	progress, status := NewProgress(&out, false, testNow()), running()
	status.Reason = "lyon is full"
	for second := range 3600 {
		progress.Show(status, testNow().Add(time.Duration(second)*time.Second))
	}
	if lines := strings.Count(out.String(), "\n"); lines < 10 || lines > 40 || strings.Count(out.String(), "lyon is full") != 1 {
		t.Fatalf("an hour gave:\n%s", &out)
	}
}

func TestFailuresKeepABoundedNumberOfReasons(t *testing.T) {
	var failures Failures
	for i := range 100 {
		failures.Add(api.Task{Index: i + 1, Reason: fmt.Sprint("reason ", i)}, nil)
	}
	failures.Add(api.Task{Index: 101, Reason: "reason 3"}, nil)
	got := failures.String()
	if !strings.HasPrefix(got, "2 tasks failed: reason 3\n  such as task 4\n") || !strings.HasSuffix(got, "92 tasks failed for other reasons\n") {
		t.Fatal(got)
	}
}

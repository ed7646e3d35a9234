package planning

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
)

// figure reads one number from what the planner makes of a snapshot.
type figure func(testing.TB, Snapshot) float64

func oneIf(holds func(testing.TB, Snapshot) bool) figure {
	return func(t testing.TB, s Snapshot) float64 {
		if holds(t, s) {
			return 1
		}
		return 0
	}
}

// A number of the policy that changes nothing should go. So each must move a figure that a user can see.
func TestEveryNumberOfThePolicyHasItsEffect(t *testing.T) {
	var (
		cost      figure = func(t testing.TB, s Snapshot) float64 { return proposalOf(t, s).Outlook.Cost.Float() }
		costUpper figure = func(t testing.TB, s Snapshot) float64 { return chosenRow(t, s).CostUpper.Float() }
		endUpper  figure = func(t testing.TB, s Snapshot) float64 { return chosenRow(t, s).DurationUpper.Duration().Hours() }
		flag      figure = func(t testing.TB, s Snapshot) float64 { return chosenRow(t, s).Budget.Float() }
		slots     figure = func(t testing.TB, s Snapshot) float64 { return float64(bought(t, s).slots) }
		leases    figure = func(t testing.TB, s Snapshot) float64 { return float64(bought(t, s).leases) }
		jobLength figure = func(t testing.TB, s Snapshot) float64 { return firstPurchase(t, s).Longest.Hours() }

		admitted = oneIf(func(t testing.TB, s Snapshot) bool { return quoteOf(t, s).Admission == api.Admitted })
		feasible = oneIf(func(t testing.TB, s Snapshot) bool { return quoteOf(t, s).Feasible })
		sampled  = oneIf(func(t testing.TB, s Snapshot) bool { return quoteOf(t, s).SampleFirst })
		warned   = oneIf(func(t testing.TB, s Snapshot) bool { return proposalOf(t, s).Outlook.Remedy != nil })
		waits    = oneIf(func(t testing.TB, s Snapshot) bool { return proposalOf(t, s).Resume > 0 })

		guess    = application(guessedTasks(200, time.Hour), plainSite(8))
		measured = application(measuredTasks(200, time.Hour, 0.3), plainSite(8))
		lone     = application(guessedTasks(1, time.Hour), plainSite(1))
		unknown  = application(unknownTasks(200), plainSite(8))
		queued   = application(measuredTasks(8, time.Minute, 0.1), plainSite(1).changed(func(c *Cluster) { c.Queue = time.Hour }))
		busy     = application(measuredTasks(8, time.Minute, 0.1), plainSite(1).busyFor(time.Hour))
		slow     = application(measuredTasks(200, time.Minute, 0.1), plainSite(8).changed(func(c *Cluster) { c.Startup = time.Minute }))
		night    = application(measuredTasks(8, time.Hour, 0.1), plainSite(1).changed(func(c *Cluster) { c.Later = []market.Change{{In: time.Hour, Price: c.Price / 2}} }))
	)
	const hour = float64(time.Hour)
	// In each case the figure must rise as the field goes from one value to the other.
	cases := map[string]struct {
		from, to float64
		snapshot Snapshot
		figure   figure
	}{
		"TargetChance":    {0.3, 0.95, application(guessedTasks(16, time.Hour), idleSite("slow", 2, 1, 1), idleSite("fast", 2, 20, 10)).withDeadline(3 * time.Hour), cost},
		"BudgetChance":    {0.9, 1, application(measuredTasks(400, time.Hour, 0.5), cheapAndDear()...).withBudget(700).hurried(), endUpper},
		"SpeedDoubt":      {0.01, 0.4, measured, costUpper},
		"Drift":           {0, 0.4, measured, costUpper},
		"PromiseChance":   {0.99, 0.1, guess.withBudget(300).withDeadline(24 * time.Hour).promised(), admitted},
		"WarningChance":   {0.01, 0.95, measured.withBudget(200), warned},
		"FairChance":      {0.6, 0.01, lone.withBudget(0.5), feasible},
		"SampleChance":    {0.6, 0.01, guess.withBudget(100), sampled},
		"FlagsChance":     {0.6, 0.99, guess, flag},
		"EstimateDoubt":   {0.2, 1, guess, costUpper},
		"UnknownDoubt":    {0.1, 2, unknown.withRunningTask(time.Hour), jobLength},
		"UsualScatter":    {0.05, 1, guess, endUpper},
		"LastingDoubt":    {0.01, 1, application(guessedTasks(1000, time.Minute), cheapAndDear()...).withDeadline(3 * time.Hour), cost},
		"RiskShare":       {0.01, 0.5, guess.withBudget(1000).hurried(), slots},
		"Quiet.Wait":      {0, 1, queued, endUpper},
		"Quiet.Cost":      {0, 0.5, queued, costUpper},
		"Quiet.CostDoubt": {0, 0.5, queued, costUpper},
		"Quiet.Setback":   {0, 0.5, queued, endUpper},
		"Busy.Wait":       {0, 1, busy, endUpper},
		"Busy.Cost":       {0, 0.5, busy, costUpper},
		"Busy.CostDoubt":  {0, 0.5, busy, costUpper},
		"Busy.Setback":    {0, 0.5, busy, endUpper},
		"JobCost":         {2, 0.001, measured, leases},
		"StartupShare":    {0.01, 0.5, slow, slots},
		"WorstCase":       {1, 4, lone, jobLength},
		"MeasuredSlack":   {hour, 50 * hour, measured, jobLength},
		"EstimateSlack":   {hour, 50 * hour, guess, jobLength},
		"UnknownSlack":    {hour, 50 * hour, unknown, jobLength},
		"LateWorth":       {5, 0, application(guessedTasks(1, time.Hour), idleSite("slow", 1, 1, 1), idleSite("fast", 1, 12, 4)).withBudget(3).withDeadline(30 * time.Minute), cost},
		"WorthwhileGain":  {0.9, 0.01, night, waits},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			at := func(value float64) float64 {
				field := reflect.ValueOf(&c.snapshot.Policy).Elem()
				for part := range strings.SplitSeq(name, ".") {
					field = field.FieldByName(part)
				}
				field.Set(reflect.ValueOf(value).Convert(field.Type()))
				return c.figure(t, c.snapshot)
			}
			if before, after := at(c.from), at(c.to); !(after > before*1.02) {
				t.Errorf("the figure is %.4g at %v, and %.4g at %v", before, c.from, after, c.to)
			}
		})
	}
	for _, name := range fieldNames(reflect.TypeFor[Policy](), "") {
		if cases[name].figure == nil {
			t.Errorf("no case shows what Policy.%s is good for", name)
		}
	}
}

func fieldNames(of reflect.Type, prefix string) (names []string) {
	for _, field := range reflect.VisibleFields(of) {
		if field.Type.Kind() == reflect.Struct {
			names = append(names, fieldNames(field.Type, field.Name+".")...)
		} else {
			names = append(names, prefix+field.Name)
		}
	}
	return names
}

func TestASampleIsASmallPartOfAStage(t *testing.T) {
	if SampleSize(1) != 0 {
		t.Error("a lone task has a sample")
	}
	for tasks := 2; tasks < 5000; tasks++ {
		if size := SampleSize(tasks); size < max(SampleSize(tasks-1), 1) || size > min(tasks/2, 100) {
			t.Fatalf("%d tasks have a sample of %d", tasks, size)
		}
	}
}

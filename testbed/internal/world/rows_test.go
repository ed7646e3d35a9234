package world

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/sites"
)

var shapes = flag.Uint64("shapes", 45, "how many applications to buy with a row's own flags")

// scattered is a sweep whose times are log-normal, with a mean that is estimated right.
// Every start draws anew, so that past runs tell only the distribution.
func scattered(random *rand.Rand, tasks int, mean time.Duration, sigma float64) Submission {
	submission := sweep(tasks, mean, 0)
	submission.Program = func(_, _, _ int) (time.Duration, int) {
		return time.Duration(float64(mean) * math.Exp(sigma*random.NormFloat64()-sigma*sigma/2)), 0
	}
	return submission
}

func chosen(quote api.Quote) api.Plan {
	return quote.Plans[slices.IndexFunc(quote.Plans, func(plan api.Plan) bool { return plan.Chosen })]
}

func (s scenario) expectNoBeatenRow(quote api.Quote) {
	s.Helper()
	for i, row := range quote.Plans {
		for j, other := range quote.Plans {
			if i != j && other.Cost <= row.Cost && other.Duration <= row.Duration {
				s.Errorf("%+v is no better than %+v", row, other)
			}
		}
	}
}

// randomShape makes a quiet grid, and an application for it.
func randomShape(t *testing.T, seed uint64) (s scenario, submission Submission, sigma float64) {
	random := rand.New(rand.NewPCG(seed, 2))
	options, tasks, mean := Options{Seed: seed, StartDelay: 2 * time.Second}, oneOf(random, 12, 24, 24, 48), oneOf(random, 2*time.Second, 15*time.Second)
	nodes, quick := 1, site("quick", 1, 4, 3)
	if random.IntN(8) == 0 {
		options.Large, tasks, mean, nodes = true, 400, 5*time.Minute, 8
	}
	quick.Clusters[0].Speed, quick.Clusters[0].Nodes = oneOf(random, 1.0, 2), nodes
	options.Grid.Sites = oneOf(random, []sites.Site{site("only", 2*nodes, 4, 1)}, []sites.Site{site("cheap", nodes, 4, 1), quick})
	w, err := New(options)
	s, sigma = scenario{t, w}, oneOf(random, 0, 0.3, 0.3, 0.6, 1)
	s.must(err)
	submission = scattered(random, tasks, mean, sigma)
	submission.Resources.Cores = oneOf(random, 1, 1, 1, 2, 3)
	if graph := oneOf(random, nil, nil, nil, nil, []string{"map", "reduce map"}, []string{"left", "right", "join left right"}); graph != nil {
		submission.Tasks /= 2
		submission = staged(submission, graph...)
	}
	return s, submission, sigma
}

// buyARow buys one row of a quote with its own flags, after it has checked that all of them could be bought.
func (s scenario) buyARow(submission Submission, basis api.Basis) (api.Plan, api.Status) {
	s.Helper()
	var id core.ApplicationID
	quoteAt := func(row *api.Plan) (api.Quote, error) {
		if row != nil {
			submission.Budget, submission.Deadline.After = &row.Budget, row.Deadline
		}
		if id == 0 {
			return s.Broker.Quote(submission)
		}
		if row != nil {
			s.must(s.Broker.Amend(id, api.Amendment{Budget: submission.Budget, Deadline: submission.Deadline}))
		}
		return s.Broker.Review(id)
	}
	switch basis {
	case api.BasisHistory:
		submission = s.rehearse(submission, min(submission.Tasks, 48))
	case api.BasisMeasured:
		submission.Measure = true
		id = s.submit(submission)
		s.rest(id)
	}
	quote, err := quoteAt(nil)
	s.must(err)
	s.expectNoBeatenRow(quote)
	s.Random.Shuffle(len(quote.Plans), func(i, j int) { quote.Plans[i], quote.Plans[j] = quote.Plans[j], quote.Plans[i] })
	for _, row := range quote.Plans {
		again, err := quoteAt(&row)
		s.must(err)
		if !again.Feasible || again.SampleFirst || *again.Chance < 0.9 || row.Chance < 0.9 {
			s.Errorf("%+v quotes again at %v: %s %s", row, *again.Chance, again.Reason, again.Warnings)
		}
	}
	if id == 0 {
		id = s.submit(submission)
	} else {
		s.must(s.Broker.Resume(id, false))
	}
	return quote.Plans[len(quote.Plans)-1], s.rest(id)
}

func TestARowHoldsWhenBoughtWithItsOwnFlags(t *testing.T) {
	bases := []api.Basis{api.BasisEstimate, api.BasisHistory, api.BasisMeasured}
	runs, held := map[api.Basis]int{}, map[api.Basis]int{}
	for seed := *firstSeed; seed < *firstSeed+*shapes; seed++ {
		basis := bases[seed%3]
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, submission, sigma := randomShape(t, seed)
			row, status := s.buyARow(submission, basis)
			s.expect(status.Admission != api.Refused, status)
			runs[basis]++
			if inTime(status) {
				held[basis]++
				return
			}
			t.Logf("missed on %s, sigma %v, %d tasks of %s on %d cores in %d stages: %s with %d done, spent %s of %s (quoted %s), %s past %s (quoted %s)",
				basis, sigma, status.Tasks.Total, submission.AllStages()[0].Estimate.Duration(), submission.AllStages()[0].Resources.Cores, len(submission.Stages), status.State, status.Tasks.Done,
				status.Spent, row.Budget, row.Cost, status.Ended.Sub(status.Deadline).Round(time.Second), row.Deadline.Duration(), row.Duration.Duration())
		})
	}
	allRuns, allHeld := 0, 0
	for _, basis := range bases {
		t.Logf("on %s, %d of %d held", basis, held[basis], runs[basis])
		allRuns, allHeld = allRuns+runs[basis], allHeld+held[basis]
		// One basis must not hide behind the others. It may fall short by two standard errors.
		if count := float64(runs[basis]); float64(held[basis]) < 0.9*count-2*math.Sqrt(0.9*0.1*count) {
			t.Errorf("too few held on %s", basis)
		}
	}
	if 10*allHeld < 9*allRuns {
		t.Errorf("%d of %d held", allHeld, allRuns)
	}
}

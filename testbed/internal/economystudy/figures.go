package economystudy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// figures gives the metrics of a run. Its arguments are the runs of MCT and DBC with the same settings, or nil where there is none.
func (r *result) figures(mct, dbc *result) metrics.Summary {
	return slices.Concat(
		r.promiseFigures(), r.feasibleFigures(), r.costFigures(mct), metrics.Summary{r.endAgainst(dbc), r.chanceError()},
		r.quoteFigures("quote", "First quote", firstQuote), r.quoteFigures("firm_quote", "Firm quote", firmQuote),
		r.marketFigures(),
	)
}

func count(key, label string, value float64) metrics.Figure {
	return metrics.Figure{Key: key, Label: label, Unit: metrics.Count, Value: &value}
}

func (r *result) promiseFigures() metrics.Summary {
	submitted, admitted := float64(len(r.outcomes)), r.count(outcome.admitted)
	kept := r.count(func(o outcome) bool { return o.admitted() && o.inTime() })
	return metrics.Summary{
		count("submitted", "Submitted", submitted),
		count("admitted", "Admitted", admitted),
		count("in_time", "Admitted and in time", kept),
		count("refused", "Refused at submission", r.count(func(o outcome) bool { return !o.accepted })),
		count("refused_after_trial", "Refused after a trial", r.count(func(o outcome) bool { return o.status.Admission == api.Refused })),
		count("ended_on_trial", "Ended on trial", r.count(func(o outcome) bool { return o.status.Admission == api.OnTrial })),
		count("unpromised", "Run with no promise", r.count(outcome.unpromised)),
		count("unpromised_in_time", "Unpromised and in time", r.count(func(o outcome) bool { return o.unpromised() && o.inTime() })),
		count("out_of_budget", "Stopped by its budget", r.count(func(o outcome) bool { return o.status.State == api.OutOfBudget })),
		count("over_budget", "Over budget", r.count(func(o outcome) bool { return o.accepted && o.status.Spent > *o.status.Budget })),
		metrics.Quotient("admitted_share", "Given a promise", metrics.Fraction, admitted, submitted),
		metrics.Quotient("refused_share", "Refused", metrics.Fraction, r.count(outcome.refused), submitted),
		metrics.Quotient("admitted_in_time_share", "In time, of admitted", metrics.Fraction, kept, admitted),
		metrics.Quotient("accepted_in_time_share", "In time, of those not refused", metrics.Fraction, r.count(outcome.inTime), submitted-r.count(outcome.refused)),
		metrics.Quotient("submitted_in_time_share", "In time, of submitted", metrics.Fraction, r.count(outcome.inTime), submitted),
	}
}

// feasibleFigures tells apart the applications that could keep their limits on the idle grid, and those that could not.
func (r *result) feasibleFigures() metrics.Summary {
	var feasible, parallels result
	var untold []float64
	for _, o := range r.outcomes {
		if !o.feasible {
			untold = append(untold, o.spentUntold)
			continue
		}
		feasible.outcomes = append(feasible.outcomes, o)
		if o.kind == parallel {
			parallels.outcomes = append(parallels.outcomes, o)
		}
	}
	all, inTime, refused := float64(len(feasible.outcomes)), feasible.count(outcome.inTime), feasible.count(outcome.refused)
	allParallel, parallelInTime := float64(len(parallels.outcomes)), parallels.count(outcome.inTime)
	return metrics.Summary{
		count("feasible", "Feasible", all),
		count("feasible_in_time", "Feasible and in time", inTime),
		count("feasible_refused", "Feasible and refused", refused),
		count("parallel_feasible", "Feasible parallel tasks", allParallel),
		count("parallel_in_time", "Feasible parallel tasks in time", parallelInTime),
		metrics.Quotient("feasible_in_time_share", "In time, of feasible", metrics.Fraction, inTime, all),
		metrics.Quotient("feasible_refused_share", "Refused, of feasible", metrics.Fraction, refused, all),
		metrics.Quotient("parallel_in_time_share", "In time, of feasible parallel tasks", metrics.Fraction, parallelInTime, allParallel),
		median("infeasible_spent_share", "Spent before an infeasible one is told, median", untold),
	}
}

func median(key, label string, shares []float64) metrics.Figure {
	figure := metrics.Figure{Key: key, Label: label, Unit: metrics.Fraction}
	if len(shares) > 0 {
		figure.Value = new(stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(shares)), nil))
	}
	return figure
}

// endAgainst compares the times from submission to the end, for the applications that both runs finish.
// The mean of the ratios is geometric, so that half the time and twice the time cancel out.
func (r *result) endAgainst(dbc *result) metrics.Figure {
	var ratios []float64
	for i, o := range r.outcomes {
		if dbc != nil && o.done() && dbc.outcomes[i].done() {
			ratios = append(ratios, o.took().Seconds()/dbc.outcomes[i].took().Seconds())
		}
	}
	figure := metrics.Figure{Key: "end_against_dbc", Label: "Time to the end, of DBC's", Unit: metrics.Fraction}
	if len(ratios) > 0 {
		figure.Value = new(stat.GeometricMean(ratios, nil))
	}
	return figure
}

func (r *result) costFigures(mct *result) metrics.Summary {
	var shares, ours, theirs float64
	for i, o := range r.outcomes {
		if o.done() && *o.status.Budget > 0 {
			shares += o.status.Spent.Float() / o.status.Budget.Float()
		}
		if mct != nil && o.inTime() && mct.outcomes[i].inTime() {
			ours, theirs = ours+o.status.Spent.Float(), theirs+mct.outcomes[i].status.Spent.Float()
		}
	}
	return metrics.Summary{
		metrics.Quotient("spent_share", "Spent, of the budget", metrics.Fraction, shares, r.count(outcome.done)),
		metrics.Quotient("useful_share", "Useful, of the core time billed", metrics.Fraction, r.usefulHours, r.billedHours),
		metrics.Quotient("cost_against_mct", "Cost, of MCT's", metrics.Fraction, ours, theirs),
	}
}

func firstQuote(o outcome) *api.Forecast { return o.quoted }

func firmQuote(o outcome) *api.Forecast { return o.status.Quoted }

// quoteFigures measures quotes on the applications that ran to their end. Widths and errors are relative to the real values.
func (r *result) quoteFigures(key, label string, quoteOf func(outcome) *api.Forecast) metrics.Summary {
	var costs, ends, both, costWidths, endWidths float64
	var errors []float64
	for _, o := range r.outcomes {
		quote, spent, ended := quoteOf(o), o.status.Spent, o.status.Ended
		if !o.done() || quote == nil || spent == 0 {
			continue
		}
		holdsCost, holdsEnd := quote.CostLower <= spent && spent <= quote.CostUpper, !ended.Before(quote.EndLower) && !ended.After(quote.EndUpper)
		costs, ends, both = costs+oneIf(holdsCost), ends+oneIf(holdsEnd), both+oneIf(holdsCost && holdsEnd)
		costWidths += (quote.CostUpper - quote.CostLower).Float() / spent.Float()
		endWidths += quote.EndUpper.Sub(quote.EndLower).Seconds() / o.took().Seconds()
		errors = append(errors, math.Abs(quote.Cost.Float()/spent.Float()-1))
	}
	share := func(suffix, words string, part float64) metrics.Figure {
		return metrics.Quotient(key+suffix, label+": "+words, metrics.Fraction, part, float64(len(errors)))
	}
	return metrics.Summary{
		share("_holds_cost", "holds the cost", costs), share("_holds_end", "holds the end", ends), share("_holds_both", "holds both", both),
		share("_cost_width", "width for the cost", costWidths), share("_end_width", "width for the end", endWidths),
		median(key+"_cost_error", label+": median error of the cost", errors),
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (r *result) marketFigures() metrics.Summary {
	mean := meanOf(r.periods)
	var total float64
	var bySite metrics.Summary
	for _, earned := range r.revenues {
		total += earned.credits.Float()
		bySite = append(bySite, metrics.Figure{Key: revenueKey(earned.site), Label: "Revenue of " + earned.site, Unit: metrics.Credits, Value: new(earned.credits.Float())})
	}
	return append(metrics.Summary{
		count("leases", "Leases", float64(r.leases)),
		metrics.Quotient("mean_price", "Price paid for a core-hour", metrics.Number, mean.credits, mean.coreHours),
		metrics.Quotient("local_load", "Cores used by local jobs", metrics.Fraction, mean.local, 1),
		metrics.Quotient("leased_load", "Cores used by leases", metrics.Fraction, mean.leased, 1),
		{Key: "revenue", Label: "Revenue", Unit: metrics.Credits, Value: &total},
	}, bySite...)
}

func revenueKey(site string) string { return "revenue_" + site }

package economystudy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/testbed/metrics"
)

// figures gives the metrics of a run. Its argument is the run of MCT with the same settings, or nil if there is none.
func (r *result) figures(mct *result) metrics.Summary {
	return slices.Concat(
		r.promiseFigures(), r.costFigures(mct),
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
		metrics.Quotient("refused_share", "Refused", metrics.Fraction, r.count(outcome.refused), submitted),
		metrics.Quotient("admitted_in_time_share", "In time, of admitted", metrics.Fraction, kept, admitted),
		metrics.Quotient("accepted_in_time_share", "In time, of those not refused", metrics.Fraction, r.count(outcome.inTime), submitted-r.count(outcome.refused)),
		metrics.Quotient("submitted_in_time_share", "In time, of submitted", metrics.Fraction, r.count(outcome.inTime), submitted),
	}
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
		endWidths += quote.EndUpper.Sub(quote.EndLower).Seconds() / ended.Sub(o.status.Submitted).Seconds()
		errors = append(errors, math.Abs(quote.Cost.Float()/spent.Float()-1))
	}
	median := metrics.Figure{Key: key + "_cost_error", Label: label + ": median error of the cost", Unit: metrics.Fraction}
	slices.Sort(errors)
	if len(errors) > 0 {
		median.Value = new(stat.Quantile(0.5, stat.Empirical, errors, nil))
	}
	share := func(suffix, words string, part float64) metrics.Figure {
		return metrics.Quotient(key+suffix, label+": "+words, metrics.Fraction, part, float64(len(errors)))
	}
	return metrics.Summary{
		share("_holds_cost", "holds the cost", costs), share("_holds_end", "holds the end", ends), share("_holds_both", "holds both", both),
		share("_cost_width", "width for the cost", costWidths), share("_end_width", "width for the end", endWidths), median,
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

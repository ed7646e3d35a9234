package economystudy

import (
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

// result is what is kept of a run.
type result struct {
	// outcomes are in the order of arrival.
	outcomes []outcome
	revenues []revenue
	leases   int
	// usefulHours is the core time that went into results, and billedHours that of the leases.
	usefulHours, billedHours float64
	// greedyHours is that of the greedy account's leases, which the other two leave out.
	greedyHours float64
	// periods start at the end of the warm-up.
	periods []period
}

// outcome is what became of an application.
type outcome struct {
	// accepted is false if the application was refused at submission. Its status then has only a reason.
	accepted bool
	status   api.Status
	// quoted is the quote at submission.
	quoted *api.Forecast
	// chance is what the quote at submission stated, or nil.
	chance   *float64
	kind     kind
	feasible bool
	// spentUntold is the share of its budget that an infeasible application had used when it was told so.
	spentUntold float64
}

type revenue struct {
	site    string
	credits units.Credits
}

const periodLength = 30 * time.Minute

// period has the use of the whole grid. Local and leased are shares of its cores.
type period struct {
	local, leased float64
	// coreHours were paid for with credits.
	coreHours, credits float64
}

func (o outcome) done() bool { return o.status.State == api.Done }

func (o outcome) inTime() bool { return o.done() && !o.status.Ended.After(o.status.Deadline) }

func (o outcome) took() time.Duration { return o.status.Ended.Sub(o.status.Submitted) }

func (o outcome) admitted() bool { return o.status.Admission == api.Admitted }

func (o outcome) refused() bool { return !o.accepted || o.status.Admission == api.Refused }

func (o outcome) unpromised() bool { return o.status.Admission == api.Unpromised }

func (r *result) count(holds func(outcome) bool) (count float64) {
	for _, o := range r.outcomes {
		if holds(o) {
			count++
		}
	}
	return count
}

func meanOf(periods []period) (mean period) {
	n := float64(len(periods))
	for _, p := range periods {
		mean = period{mean.local + p.local/n, mean.leased + p.leased/n, mean.coreHours + p.coreHours/n, mean.credits + p.credits/n}
	}
	return mean
}

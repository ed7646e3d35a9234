package api

import (
	"time"

	"github.com/gridbroker/gridbroker/units"
)

// Quote is the cost and the end of the best plans for an application.
type Quote struct {
	// Feasible is false when the expected times miss the budget or the deadline, and the chance is too small to try.
	Feasible bool           `json:"feasible"`
	Tasks    int            `json:"tasks"`
	Budget   *units.Credits `json:"budget"`
	Deadline time.Time      `json:"deadline,omitzero"`
	Optimize Objective      `json:"optimize"`
	// SiteBudgets has the application's caps by site. Every plan keeps them, and the sites' allocations, as far as it can.
	SiteBudgets SiteBudgets `json:"site_budgets,omitempty"`

	// Reused counts the tasks whose results are reused. Tasks and the plans leave them out.
	Reused int `json:"reused"`
	// NotReused says why the others run, and Unseen which changes cannot be noticed. The command line fills them in from the results folder.
	NotReused []NotReused `json:"not_reused,omitempty"`
	Unseen    string      `json:"unseen,omitempty"`

	// ID and Spent are set in the quote of an application that has been submitted, as for a sample.
	// The costs of its plans include Spent, and their times count from now.
	ID    string         `json:"id,omitempty"`
	Spent *units.Credits `json:"spent,omitempty"`

	// Chance is the probability of ending by the deadline within the budget, from 0 to 1, or nil.
	Chance *float64 `json:"chance,omitempty"`
	// Admission says whether a shared broker would promise the deadline.
	Admission Admission `json:"admission,omitempty"`
	// SampleFirst says that the limits are missed at the expected times, so that a sample of the tasks decides whether it goes on.
	SampleFirst bool `json:"sample_first,omitempty"`
	// CheaperAt, if set, is the later start that the plans wait for, as prices fall then.
	CheaperAt time.Time `json:"cheaper_at,omitzero"`

	// Basis is the source of the predicted task times. With BasisUnknown there are no plans.
	Basis Basis `json:"basis"`
	// Note says the same in plain words.
	Note string `json:"note"`
	// Warnings tell of what may go wrong, in plain words.
	Warnings []string `json:"warnings,omitempty"`
	// Plans go from the cheapest to the fastest.
	Plans []Plan `json:"plans"`

	// Reason says which limit cannot be kept, and what to pass instead.
	Reason string `json:"reason,omitempty"`
	// Problem and Advice are the same in two parts: which limit cannot be kept, in words that name no flag, and the limits that would work.
	Problem string   `json:"problem,omitempty"`
	Advice  []Advice `json:"advice,omitempty"`
	// NearestBudget and NearestDeadline are given when the quote is not feasible.
	// The two together always work; Reason says when one alone does.
	NearestBudget   *units.Credits `json:"nearest_budget,omitempty"`
	NearestDeadline units.Seconds  `json:"nearest_deadline_s,omitempty"`
	// NearestSiteBudgets goes with them, if caps by site must be raised. No budget is given if an allocation is too small.
	NearestSiteBudgets SiteBudgets `json:"nearest_site_budgets,omitempty"`

	// Unusable lists the clusters that cannot take the tasks at all.
	Unusable []Verdict `json:"unusable,omitempty"`
}

// Basis names the source of a prediction.
type Basis string

const (
	BasisUnknown  Basis = "unknown"
	BasisEstimate Basis = "estimate"
	// BasisSimilar is other programs, or this one before it changed. No application is refused on it.
	BasisSimilar  Basis = "similar"
	BasisProfile  Basis = "profile"
	BasisHistory  Basis = "history"
	BasisMeasured Basis = "measured"
)

// Plan is one way to run an application. Its cost and its duration should each
// lie between their lower and upper figures nine times in ten.
type Plan struct {
	Cost          units.Credits `json:"cost"`
	CostLower     units.Credits `json:"cost_lower"`
	CostUpper     units.Credits `json:"cost_upper"`
	Duration      units.Seconds `json:"duration_s"`
	DurationLower units.Seconds `json:"duration_lower_s"`
	DurationUpper units.Seconds `json:"duration_upper_s"`
	// Budget and Deadline buy this plan: each holds 39 times in 40.
	Budget   units.Credits `json:"budget"`
	Deadline units.Seconds `json:"deadline_s"`
	// SiteBudgets, if set, replaces the application's caps by site, which are too low for that. Budget is then their sum.
	SiteBudgets SiteBudgets `json:"site_budgets,omitempty"`
	// Chance is that of keeping this Budget and this Deadline, from 0 to 1.
	Chance float64 `json:"chance"`
	// Gap is the most, as a fraction, by which any plan could beat this one in
	// GapIn, "cost" or "time", under the same predicted times and with the same margin on its limit.
	Gap   float64   `json:"gap"`
	GapIn Objective `json:"gap_in"`
	// Ranks is the number of ranks of each moldable task, if the application has one stage.
	Ranks int `json:"ranks,omitempty"`
	// PastCap says that the money at the sites, by their budgets and allocations, should not be enough for it.
	PastCap bool `json:"past_cap,omitempty"`
	// PastDeadline says that the plan should end after the application's deadline.
	PastDeadline bool `json:"past_deadline,omitempty"`
	// WithinLimits says that the plan keeps both the budget and the deadline.
	WithinLimits bool `json:"within_limits"`
	// Chosen marks the plan that a run would start with.
	Chosen   bool        `json:"chosen"`
	Clusters []PlanShare `json:"clusters"`
}

// PlanShare is the part of a plan that goes to one cluster.
type PlanShare struct {
	Site    string        `json:"site"`
	Cluster string        `json:"cluster"`
	Tasks   int           `json:"tasks"`
	Cores   int           `json:"cores"`
	Cost    units.Credits `json:"cost"`
}

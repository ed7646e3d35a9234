package planning

import "time"

// Policy holds the numbers by which the broker weighs risk. Deviations are those of logarithms.
type Policy struct {
	// TargetChance is that of keeping both limits which a plan needs to count as safe.
	// Later plans mend some of the other cases, so more applications than this end in time.
	TargetChance float64
	// BudgetChance is that of keeping the budget which it needs too. To run out of money is worse than to be late.
	BudgetChance float64
	// PromiseChance earns a promise. It is above the target since the chance is looked at many times.
	PromiseChance float64
	// WarningChance is that under which the user is warned.
	WarningChance float64
	// FairChance is the least that is worth the whole budget, and SampleChance the least that is worth a sample.
	FairChance, SampleChance float64
	// FlagsChance is that with which each of a quote's TO BUY IT flags holds.
	FlagsChance float64

	// EstimateDoubt says that users miss by several times, both ways. UnknownDoubt is for tasks with no estimate.
	EstimateDoubt, UnknownDoubt float64
	// UsualScatter is that of a stage's tasks about their mean, until some have ended.
	UsualScatter float64
	// Drift is that of the tasks to come against those measured, as machines slow down under load. It fades as the stage ends.
	Drift float64
	// SpeedDoubt is that of a cluster's claimed speed for one program, until experience says better.
	SpeedDoubt float64
	// LastingDoubt is the doubt that a plan allows for where later plans can make up for the rest.
	LastingDoubt float64
	// RiskShare is the part of the money that the running tasks may lose by being longer than believed.
	RiskShare float64

	// Quiet is what a grid adds to a plan when the broker is its only user, and Busy when sites have their own.
	Quiet, Busy Upsets

	// JobCost is what one more job in a queue is worth, as a part of what one of its slots costs.
	JobCost float64
	// StartupShare is the most of a slot's time that should go on starting it, where there is time to use fewer slots.
	StartupShare float64
	// WorstCase is how many deviations above the usual a task may run, and still end within its lease.
	WorstCase float64
	// A lease may outlast its planned work by at least these: on measured tasks, on an estimate, and on nothing.
	// Time that is not used is free, but a manager starts long jobs later.
	MeasuredSlack, EstimateSlack, UnknownSlack time.Duration

	// LateWorth is the worth of an application that ends late, against one that ends in time.
	LateWorth float64
	// WorthwhileGain is the least that is worth a search, or a wait for lower prices.
	WorthwhileGain float64
}

// Upsets are the ways in which a grid departs from its offers.
type Upsets struct {
	// Wait is the deviation of the wait for a slot.
	Wait float64
	// Cost is the mean, and CostDoubt the deviation, of the rise in cost as cheap cores are taken by others.
	Cost, CostDoubt float64
	// Setback is the mean delay from leases that fail or never start, as a part of all the application's time.
	Setback float64
}

// DefaultPolicy is the product's. Its numbers were tuned in the economy experiment.
func DefaultPolicy() Policy {
	return Policy{
		TargetChance: 0.9, BudgetChance: 0.98, PromiseChance: 0.95, WarningChance: 0.7, FairChance: 0.05, SampleChance: 0.005, FlagsChance: 0.975,
		EstimateDoubt: 0.9, UnknownDoubt: 1.5, UsualScatter: 0.3, SpeedDoubt: 0.2, Drift: 0.08, LastingDoubt: 0.08, RiskShare: 0.1,
		Quiet: Upsets{Wait: 0.15, CostDoubt: 0.02}, Busy: Upsets{Wait: 0.7, Cost: 0.02, CostDoubt: 0.04, Setback: 0.04},
		JobCost: 0.01, StartupShare: 0.02, WorstCase: 2.5,
		MeasuredSlack: 10 * time.Minute, EstimateSlack: time.Hour, UnknownSlack: 12 * time.Hour,
		LateWorth: 0.3, WorthwhileGain: 0.03,
	}
}

// SampleSize is how many of a stage's tasks make a sample. A lone task has none.
func SampleSize(tasks int) int { return min(max(tasks/8, 4), 32, tasks/2) }

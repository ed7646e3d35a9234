// Package beam places tasks on machines for the earliest end, by beam search.
//
// At the shadow prices, a plan ends later than the bound by what it wastes: on tasks that are not
// on their cheapest machine, and on idle time. Most tasks have only one machine that wastes little.
// The search decides the others one by one, and keeps the most promising partial plans.
//
// To judge a partial plan, it imagines that the undecided tasks choose at random, the less
// wasteful machines more often. The loads are then roughly normal. A plan's score is its waste so
// far, plus the negative logarithm of the chance that the loads come out level.
package beam

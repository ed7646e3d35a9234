// Package planning turns a snapshot of one application and its grid into a
// quote, or into a proposal of leases to buy. It is pure, and runs off the
// core's thread.
//
// Both go the same way: find the slots that the clusters can supply, sort the
// tasks into kinds by predicted time, have ga place the counts, and cut the
// counts into leases. Stages first get their parts of the limits from ga/stages.
// A quote is the price of those very leases.
package planning

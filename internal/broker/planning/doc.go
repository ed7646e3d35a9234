// Package planning turns a snapshot of one application and its grid into a quote, or into
// a proposal of leases to buy. It is pure, and runs off the core's thread.
//
// Both are made in the same way.
//
//  1. Each stage gets a belief: how long its tasks take, and how sure that is (belief.go).
//  2. Each cluster becomes a pool of slots, with the time at which each falls free (supply.go).
//  3. An algorithm of package ga proposes plans, with more or less caution (solve.go, graph.go).
//  4. The forecast plays each plan against the same seeded draws from the belief (forecast.go).
//  5. One rule ranks the plans (pacing.go), and a genetic search improves the best (search.go).
//
// A quote reads its chance, its ranges and its admission from those draws. A proposal cuts the
// best plan into leases (leases.go), limits the money at risk (ration.go) and sets the holds (funding.go).
package planning

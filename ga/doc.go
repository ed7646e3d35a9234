// Package ga places tasks on pools of slots, for the least cost, the earliest
// end or a balance of the two, with a memetic genetic algorithm or a classic
// heuristic. Every plan comes with a lower bound that says how good it is.
//
// Problems and plans are counts: so many tasks of a kind, so many like slots.
// Ten million like tasks are planned about as quickly as ten thousand. A matrix
// of times is the case of one task a kind and one slot a pool.
//
// Times and costs are plain float64, in whatever units of time and money the
// caller chooses. Time zero is now.
package ga

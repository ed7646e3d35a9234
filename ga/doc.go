// Package ga places tasks on pools of slots, for the least cost, the earliest
// end or a balance of the two, with a genetic algorithm or a classic heuristic.
//
// Problems and plans are counts: so many tasks of a kind, so many like slots.
// Nothing is done per task or per slot, so ten million tasks are planned about
// as quickly as ten thousand.
//
// Times and costs are plain float64, in whatever units of time and money the
// caller chooses. Time zero is now.
package ga

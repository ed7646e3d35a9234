// Package patterns solves the configuration linear program of a planning problem, by column
// generation. A pattern is a set of whole tasks that one slot can end by a horizon, and the program
// chooses how many slots get each pattern. It may split slots but never tasks, so it stays close to
// the true optimum even when a slot holds only a task or two.
//
// A solution has two uses. Its dual, a value for each kind, proves a lower bound. Its patterns,
// rounded to whole slots, are a plan.
package patterns

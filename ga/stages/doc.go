// Package stages plans a graph of stages that share pools of cores, a budget
// and a deadline. It chooses the order of the stages, their shapes, and where
// and when their tasks run, with a genetic algorithm or a classic heuristic.
//
// As in package ga, graphs and plans are counts, times and costs are in the
// caller's units, and time zero is now.
package stages

// Package study runs the configurations of an experiment, of whatever kind,
// in parallel, and averages their figures over the seeds.
package study

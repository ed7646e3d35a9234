// Package workload reads, imports and generates the jobs that a simulation replays.
package workload

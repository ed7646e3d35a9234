// Package swf reads and writes the Standard Workload Format of the Parallel
// Workloads Archive: comments that start with a semicolon, and a line of 18
// numbers for each job.
package swf

// Package timeline tells a simulated schedule in the order of time: the state of each job, the job on each core, and
// the memory bandwidth assigned on each node. Traces and plots are both made from it.
package timeline

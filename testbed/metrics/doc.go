// Package metrics measures what a schedule did for its jobs and its machine,
// and compares two schedules of the same jobs, job by job.
package metrics

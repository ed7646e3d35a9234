// Package replay plays a workload on an [oar.Manager], the one that runs
// built-in sites, and tells when and where each job ran.
package replay

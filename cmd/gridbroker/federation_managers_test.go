//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
)

// manager is a local manager, as .ci/services starts it.
type manager struct {
	name                 string
	submitter, canceller string
	// jobs gives the manager's own record of a site's jobs, without asking the driver.
	// Other tests share the queue, so a job counts only if its folder or command is in the site's home.
	jobs func(*site) []batchJob
}

type batchJob struct {
	id    string
	ended bool
	ran   time.Duration
}

func builtinManager() manager {
	return manager{name: "builtin", jobs: func(*site) []batchJob { return nil }}
}

func realOAR(t *testing.T) manager {
	needs.Variable(t, "GRIDBROKER_TEST_OAR")
	return manager{"oar", "oarsub", "oardel", oarJobs}
}

func realSlurm(t *testing.T) manager {
	needs.Variable(t, "GRIDBROKER_TEST_SLURM")
	return slurmManager()
}

func slurmManager() manager { return manager{"slurm", "sbatch", "scancel", slurmJobs} }

// describe gives a site's entry, at one credit per core-hour, with more keys.
func (m manager) describe(keys string) string {
	return fmt.Sprintf("{name: %s, manager: %[1]s, spool: spool, clusters: [{name: c, cores_per_node: 4}], %s}", m.name, keys)
}

func oarJobs(s *site) (jobs []batchJob) {
	oarstat := s.startHere("oarstat", "-J", "-f", "--sql", "command LIKE '%"+s.home+"/%'").exits(0)
	if strings.TrimSpace(oarstat.stdout.String()) == "" {
		return nil
	}
	for id, job := range decode[map[string]struct {
		State               string
		StartTime, StopTime json.Number
	}](oarstat) {
		ended := job.State == "Terminated" || job.State == "Error"
		jobs = append(jobs, batchJob{id, ended, secondsBetween(job.StartTime.String(), job.StopTime.String())})
	}
	return jobs
}

func slurmJobs(s *site) (jobs []batchJob) {
	squeue := s.startHere("squeue", "--noheader", "--states=all", "--format=%i|%T|%S|%e|%Z").exits(0)
	for line := range strings.Lines(squeue.stdout.String()) {
		if fields := strings.SplitN(line, "|", 5); len(fields) == 5 && strings.HasPrefix(strings.TrimSpace(fields[4])+"/", s.home+"/") {
			ended := slices.Contains([]string{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT"}, fields[1])
			jobs = append(jobs, batchJob{fields[0], ended, secondsBetween(fields[2], fields[3])})
		}
	}
	return jobs
}

// secondsBetween takes Unix times. It means nothing for a job that has not ended.
func secondsBetween(start, end string) time.Duration {
	from, _ := time.ParseDuration(start + "s")
	to, _ := time.ParseDuration(end + "s")
	return to - from
}

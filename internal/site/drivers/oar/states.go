package oar

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/sites/agent"
)

const noSpool = "its node cannot write to the spool"

// explain puts the state of one of the user's jobs in our words.
func (j job) explain(user string) (agent.JobState, string) {
	switch j.State {
	case "Waiting", "toAckReservation":
		if start := cmp.Or(j.Scheduled, j.Scheduled3); start > 0 {
			return agent.JobQueued, "it waits for nodes to come free; OAR plans its start for " + time.Unix(int64(start), 0).UTC().Format("2006-01-02 15:04 MST")
		}
		return agent.JobQueued, "it waits in OAR's queue, with no start planned yet"
	case "Hold":
		return agent.JobQueued, "it is on hold"
	case "toLaunch", "Launching", "Running", "Resuming", "Finishing", "toError":
		return agent.JobRunning, ""
	case "Suspended":
		return agent.JobRunning, "the site has suspended it"
	case "Terminated":
		if j.Name != j.tag() && j.Status == batch.NoSpoolStatus<<8 {
			return agent.JobEnded, noSpool
		}
		return agent.JobEnded, ""
	case "Error":
		return j.explainError(user)
	}
	return agent.JobUnknown, "OAR gives its state as " + j.State
}

// explainError goes by the events. Their order matters: a request to kill
// comes with a walltime and a preemption too.
func (j job) explainError(user string) (agent.JobState, string) {
	const kill = "FRAG_JOB_REQUEST"
	had := func(types ...string) bool {
		return slices.ContainsFunc(j.Events, func(e event) bool { return slices.Contains(types, e.Type) })
	}
	byUser := func(e event) bool { return e.Type == kill && strings.HasPrefix(e.Description, "User "+user+" ") }
	switch {
	case had("WALLTIME"):
		return agent.JobEnded, "it ran past its walltime"
	case had("BESTEFFORT_KILL"):
		return agent.JobLost, "it was preempted"
	case had("WORKING_DIRECTORY", "OUTPUT_FILES"):
		return agent.JobEnded, noSpool
	case slices.ContainsFunc(j.Events, byUser):
		return agent.JobEnded, "it was cancelled"
	case had("EXIT_VALUE_OAREXEC", "PING_CHECKER_NODE_SUSPECTED", "PROLOGUE_ERROR", "CPUSET_ERROR",
		"SSH_TRANSFER_TIMEOUT", "LAUNCHING_OAREXEC_TIMEOUT", "EXTERMINATE_JOB"):
		return agent.JobLost, "a node failed"
	case had(kill):
		return agent.JobLost, "the site killed it, as OAR does when a node goes out of service"
	}
	return agent.JobEnded, strings.TrimSpace("OAR ended it with an error. " + j.Message)
}

package slurm

import (
	"cmp"
	"strings"

	"github.com/gridbroker/gridbroker/sites/agent"
)

// explain puts Slurm's state and reason in our words. The exit code is of no
// use: a job that was killed may have any.
func explain(state, reason string) (agent.JobState, string) {
	switch state {
	case "PENDING":
		return agent.JobQueued, cmp.Or(brokenLimit(reason), waitReason(reason))
	case "CONFIGURING":
		return agent.JobRunning, "its nodes are being made ready"
	case "RUNNING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING":
		return agent.JobRunning, ""
	case "SUSPENDED", "STOPPED":
		return agent.JobRunning, "the site has suspended it"
	case "COMPLETED":
		return agent.JobEnded, ""
	case "FAILED":
		return agent.JobEnded, cmp.Or(brokenLimit(reason), "it failed ("+reason+")")
	case "CANCELLED":
		return agent.JobEnded, cmp.Or(brokenLimit(reason), "it was cancelled")
	case "TIMEOUT":
		return agent.JobEnded, "it ran past its walltime"
	case "DEADLINE":
		return agent.JobEnded, "it could not end by its --deadline"
	case "OUT_OF_MEMORY":
		return agent.JobEnded, "it was killed for memory; ask for more under resources.memory"
	case "NODE_FAIL", "BOOT_FAIL":
		return agent.JobLost, "a node failed"
	case "PREEMPTED":
		return agent.JobLost, "it was preempted"
	}
	return agent.JobUnknown, "Slurm gives its state as " + state
}

// brokenLimit explains a reason for which waiting does not help, and no other.
func brokenLimit(reason string) string {
	var why string
	switch {
	case reason == "PartitionTimeLimit":
		why = "it is longer than the partition allows"
	case reason == "PartitionNodeLimit":
		why = "the partition does not allow its number of nodes"
	case reason == "PartitionConfig", reason == "BadConstraints":
		why = "the partition's limits or nodes do not allow it"
	case reason == "InvalidAccount", reason == "InvalidQOS", reason == "AccountNotAllowed", reason == "QOSNotAllowed":
		why = "its account or QOS may not be used there"
	case strings.HasPrefix(reason, "QOSMin"), ofAccount(reason) && (strings.Contains(reason, "PerJob") || strings.Contains(reason, "PerNode")):
		why = "its account or QOS allows no job of its size or length"
	default:
		return ""
	}
	return why + " (" + reason + ")"
}

func ofAccount(reason string) bool {
	return strings.HasPrefix(reason, "QOS") || strings.HasPrefix(reason, "Assoc")
}

func waitReason(reason string) string {
	switch {
	case reason == "None":
		return "Slurm has not yet considered it"
	case reason == "Resources":
		return "it waits for nodes to come free"
	case reason == "Priority":
		return "other jobs are ahead of it in the queue"
	case reason == "BeginTime":
		return "its start time has not come"
	case reason == "PartitionDown", reason == "PartitionInactive":
		return "the partition is down"
	case strings.HasPrefix(reason, "JobHeld"):
		return "someone has put it on hold"
	case strings.HasPrefix(reason, "ReqNodeNotAvail"), strings.HasPrefix(reason, "Nodes required"):
		return "the nodes that it needs are down or reserved"
	case ofAccount(reason):
		return "its account is at one of its limits (" + reason + ")"
	}
	return "it waits in Slurm's queue (" + reason + ")"
}

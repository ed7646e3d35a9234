package process

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// LeaseVariable holds the lease's tag in the environment of its keeper, its
	// worker and its tasks. Whoever starts a keeper and means to find it sets it.
	LeaseVariable = "GRIDBROKER_LEASE"
	// TaskVariable is set for a task and whatever it forks, and must not be set
	// for a keeper or a worker.
	TaskVariable = "GRIDBROKER_TASK"
	// ShellVariable is set, beside the task's, for a user's shell in a task and whatever that forks.
	ShellVariable = "GRIDBROKER_SHELL"
)

// ownerIn names the task, or the shell in a task, that an environment has come from.
func ownerIn(environment []string) (owner string, marked bool) {
	task, marked := Lookup(environment, TaskVariable)
	shell, _ := Lookup(environment, ShellVariable)
	return task + "/" + shell, marked
}

// killTimeout bounds the wait for killed processes, which a hung file system can keep alive.
const killTimeout = 5 * time.Second

// Alive looks up this user's processes of the leases with these tags. A tag maps
// to true while its keeper or its worker lives, to false when only strays of its
// tasks do, and is left out when no process is left.
func Alive(tags []string) (map[string]bool, error) {
	wanted := make(map[string]bool, len(tags))
	byMark := make(map[uint64]string, len(tags))
	for _, tag := range tags {
		wanted[tag], byMark[markFor(tag)] = true, tag
	}
	pids, err := ownProcesses()
	if err != nil {
		return nil, err
	}
	alive := make(map[string]bool)
	for _, pid := range pids {
		environment := environmentOf(pid)
		if tag, tagged := Lookup(environment, LeaseVariable); tagged && wanted[tag] {
			_, ofTask := Lookup(environment, TaskVariable)
			alive[tag] = alive[tag] || !ofTask
		} else if tag, marked := byMark[markOf(pid)]; marked && !alive[tag] {
			alive[tag] = false
		}
	}
	return alive, nil
}

// SendContinue sends CONT, which is harmless to a process that does not yet catch it, to the
// keepers and workers of the leases with these tags. It gives the tags that it reached.
func SendContinue(tags []string) (reached []string) {
	pids, _ := ownProcesses()
	for _, pid := range pids {
		tag := leaseRunBy(pid)
		if slices.Contains(tags, tag) && signalIf(pid, syscall.SIGCONT, func(pid int) bool { return leaseRunBy(pid) == tag }) {
			reached = append(reached, tag)
		}
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}

// leaseRunBy gives the tag of a keeper or a worker, and nothing for any other process.
func leaseRunBy(pid int) string {
	environment := environmentOf(pid)
	if _, ofTask := Lookup(environment, TaskVariable); ofTask {
		return ""
	}
	tag, _ := Lookup(environment, LeaseVariable)
	return tag
}

// Kill kills every process of this user that bears the tag or its [Mark], other than
// the caller, and returns when none is left.
func Kill(tag string) error {
	bearsTag := func(pid int) bool {
		return slices.Contains(environmentOf(pid), LeaseVariable+"="+tag) || markOf(pid) == markFor(tag)
	}
	deadline := time.Now().Add(killTimeout)
	// One look can miss a process that forks and exits meanwhile, so it takes two.
	for emptyLooks := 0; emptyLooks < 2; {
		pids, err := ownProcesses()
		if err != nil {
			return err
		}
		pids = slices.DeleteFunc(pids, func(pid int) bool { return !bearsTag(pid) })
		if len(pids) == 0 {
			emptyLooks++
			continue
		}
		emptyLooks = 0
		for _, pid := range pids {
			signalIf(pid, syscall.SIGKILL, bearsTag) // The next look shows survivors.
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("processes %v of lease %s outlive a KILL; a file system may be hung", pids, tag)
		}
		time.Sleep(2 * time.Millisecond)
	}
	return nil
}

// Lookup gives the value of a variable in a list such as [os.Environ] gives.
func Lookup(environment []string, name string) (value string, found bool) {
	for _, variable := range environment {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value, true
		}
	}
	return "", false
}

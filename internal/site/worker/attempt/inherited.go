package attempt

import (
	"os/user"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/site/host/process"
)

// inherited picks what tasks may see of the worker's environment. A batch job is submitted with a clean one,
// so the rest is what the site gave it, for mpirun or for scratch space. Elsewhere it may be that of whoever submitted the tasks.
func inherited(environment []string) []string {
	_, inSlurm := process.Lookup(environment, "SLURM_JOB_ID")
	_, inOAR := process.Lookup(environment, "OAR_JOB_ID")
	kept := slices.DeleteFunc(slices.Clone(environment), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		if inSlurm || inOAR {
			return notPassedOn(variable) || isSecret(name) || ofWholeJob(name)
		}
		return !ofAccount(name) && !slices.Contains(gpuVariables, name)
	})
	return overlay(accountDefaults(), kept)
}

// accountDefaults gives what a login would set, for a worker that cron or a container started without it.
func accountDefaults() []string {
	defaults := []string{"PATH=" + defaultPath}
	if account, err := user.Current(); err == nil {
		defaults = append(defaults, "USER="+account.Username, "LOGNAME="+account.Username, "HOME="+account.HomeDir)
	}
	return defaults
}

func ofAccount(name string) bool {
	switch name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TZ", "LANG", "LANGUAGE":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}

// isSecret goes by a variable's name. A job may have the account's secrets: OAR starts it through the login shell, and Slurm's plugins add tokens.
func isSecret(name string) bool {
	// oarsh needs these to reach the job's other nodes.
	return name != "OAR_KEY" && name != "OAR_JOB_KEY_FILE" && environ.IsSecret(name)
}

// ofWholeJob reports whether a variable would mislead one task of a job.
func ofWholeJob(name string) bool {
	// To OAR every job is an array of one, and a program would take its index for the task's.
	// The last two are set again for the task, where they apply.
	return strings.HasPrefix(name, "OAR_ARRAY") || strings.HasPrefix(name, "SLURM_ARRAY_") || name == "SLURM_NTASKS_PER_NODE" || name == "OMP_NUM_THREADS"
}

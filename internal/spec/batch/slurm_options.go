package batch

import (
	"errors"
	"strings"

	"github.com/gridbroker/gridbroker/units"
)

// options is the table of sbatch's options: those of Slurm 22.05, and the ones that later versions added.
func (s *slurmReader) options() options {
	var (
		q, script = &s.request, s.Batch

		placement = s.noEffect("the site chooses the nodes and the cores")
		tuning    = s.noEffect("the nodes are used as the site has set them up")
		priority  = s.noEffect("the site's queue decides; --deadline and --class buy an earlier start")
		printing  = s.noEffect(onlyForTheCommand)
		noNodes   = refuse("the sites choose the nodes; remove it, or give a cluster with those nodes a label and use --constraint")
		noBuffer  = refuse("burst buffers cannot be asked for; remove it, and copy the files in the script")
		noUser    = refuse("the job runs under the account that the site's agent has; remove it")
		noJob     = refuse("sbatch would run no job with it; remove it")
		noOCI     = refuse("OCI bundles cannot be run; call apptainer in the script, or use an application file with container")
	)
	return options{
		// Honoured.
		{"array", "a", valued, s.readArray},
		{"begin", "b", valued, parseInto(&s.NotBefore, s.parseBegin)},
		{"chdir", "D", valued, s.setFolder},
		{"constraint", "C", valued, s.readConstraint},
		{"cpus-per-gpu", "", valued, q.count(&q.coresPerGPU)},
		{"cpus-per-task", "c", valued, q.count(&q.coresPerProcess)},
		{"deadline", "", valued, parseInto(&s.Deadline, s.parseDeadline)},
		{"error", "e", valued, func(d directive) error { return s.setFile(&script.Stderr, d) }},
		{"exclusive", "", optional, s.readExclusive},
		{"export", "", valued, parseInto(&s.export, parseExport)},
		{"gpus", "G", valued, q.gpuCount(&q.gpus)},
		{"gpus-per-node", "", valued, s.readGPUsPerNode},
		{"gpus-per-task", "", valued, q.gpuCount(&q.gpusPerProcess)},
		{"gres", "", valued, q.readGenericResources},
		{"ignore-pbs", "", flag, func(directive) error { s.ignoresPBS = true; return nil }},
		{"input", "i", valued, func(d directive) error { return s.setFile(&script.Stdin, d) }},
		{"job-name", "J", valued, parseInto(&script.JobName, asTyped)},
		{"mem", "", valued, q.memoryFor(perNode)},
		{"mem-per-cpu", "", valued, q.memoryFor(perCore)},
		{"mem-per-gpu", "", valued, q.memoryFor(perGPU)},
		{"mincpus", "", valued, q.count(&q.leastCores)},
		{"nodes", "N", valued, q.readNodes},
		{"ntasks", "n", valued, q.count(&q.processes)},
		{"ntasks-per-gpu", "", valued, q.count(&q.processesPerGPU)},
		{"ntasks-per-node", "", valued, q.count(&q.processesPerNode)},
		{"open-mode", "", valued, parseInto(&script.Append, parseOpenMode)},
		{"output", "o", valued, func(d directive) error { return s.setFile(&script.Stdout, d) }},
		{"tasks-per-node", "", valued, q.count(&q.processesPerNode)},
		{"time", "t", valued, parseInto(&s.Walltime, parseSlurmTime)},
		{"tmp", "", valued, parseInto[units.Bytes](&s.Resources.Disk, parseSlurmSize)},

		// Named as having no effect.
		{"account", "A", valued, s.onlySets("SLURM_JOB_ACCOUNT", gridChoosesAccount)},
		{"acctg-freq", "", valued, tuning},
		{"batch", "", valued, placement},
		{"cluster", "", valued, s.noEffect(gridChoosesQueue)},
		{"cluster-constraint", "", valued, s.noEffect(gridChoosesQueue)},
		{"clusters", "M", valued, s.noEffect(gridChoosesQueue)},
		{"comment", "", valued, s.noEffect("the site's job is gridbroker's own")},
		{"contiguous", "", flag, placement},
		{"core-spec", "S", valued, placement},
		{"cores-per-socket", "", valued, placement},
		{"cpu-freq", "", valued, tuning},
		{"delay-boot", "", valued, tuning},
		{"distribution", "m", valued, placement},
		{"exclude", "x", valued, placement},
		{"extra", "", valued, s.noEffect("the site's job is gridbroker's own")},
		{"extra-node-info", "B", valued, placement},
		{"get-user-env", "", optional, s.noEffect("for a login environment, start the script with #!/bin/bash -l")},
		{"gpu-bind", "", valued, placement},
		{"gpu-freq", "", valued, tuning},
		{"gres-flags", "", valued, placement},
		{"hint", "", valued, placement},
		{"kill-on-invalid-dep", "", valued, s.noEffect("the job has no dependency")},
		{"licenses", "L", valued, s.noEffect("licences are not counted; to limit the tasks that run at once, end --array with %N")},
		{"mail-type", "", valued, s.noEffect(noMail)},
		{"mail-user", "", valued, s.noEffect(noMail)},
		{"mcs-label", "", valued, placement},
		{"mem-bind", "", valued, placement},
		{"network", "", valued, tuning},
		{"nice", "", optional, priority},
		{"no-kill", "k", optional, s.noEffect("a task that loses a node runs again")},
		{"no-requeue", "", flag, s.noEffect("a task that a site's fault cuts short runs again; one that fails does not")},
		{"ntasks-per-core", "", valued, placement},
		{"ntasks-per-socket", "", valued, placement},
		{"oom-kill-step", "", optional, tuning},
		{"overcommit", "O", flag, s.noEffect("each process gets cores of its own, and they are paid for")},
		{"oversubscribe", "s", flag, placement},
		{"parsable", "", flag, printing},
		{"partition", "p", valued, s.onlySets("SLURM_JOB_PARTITION", gridChoosesQueue)},
		{"power", "", valued, tuning},
		{"prefer", "", valued, placement},
		{"priority", "", valued, priority},
		{"profile", "", valued, tuning},
		{"propagate", "", optional, s.noEffect("the job has the site's limits; call ulimit in the script")},
		{"qos", "q", valued, s.onlySets("SLURM_JOB_QOS", "the grid file names the QOS at each site")},
		{"quiet", "Q", flag, printing},
		{"reboot", "", flag, tuning},
		{"requeue", "", flag, s.noEffect("a task that a site's fault cuts short runs again anyway")},
		{"reservation", "", valued, s.noEffect("the job queues as the grid file says, outside the reservation")},
		{"resv-ports", "", optional, tuning},
		{"segment", "", valued, placement},
		{"signal", "", valued, s.noEffect(noSignal)},
		{"sockets-per-node", "", valued, placement},
		{"spread-job", "", flag, placement},
		{"stepmgr", "", flag, tuning},
		{"switches", "", valued, placement},
		{"thread-spec", "", valued, placement},
		{"threads-per-core", "", valued, placement},
		{"time-min", "", valued, s.noEffect("the job gets the whole of --time")},
		{"tres-bind", "", valued, placement},
		{"use-min-nodes", "", flag, s.noEffect("of a range of nodes, the fewest are taken anyway")},
		{"verbose", "v", flag, printing},
		{"wait", "W", flag, printing},
		{"wait-all-nodes", "", valued, s.noEffect("the script starts once the job has all its nodes")},
		{"wckey", "", valued, s.noEffect(gridChoosesAccount)},

		// Refused.
		{"bb", "", valued, noBuffer},
		{"bbf", "", valued, noBuffer},
		{"container", "", valued, noOCI},
		{"container-id", "", valued, noOCI},
		{"dependency", "d", valued, refuse(noDependencies)},
		{"export-file", "", valued, refuse("variables cannot come from a file; export them in your shell, or list them in --export")},
		{"gid", "", valued, noUser},
		{"gpus-per-socket", "", valued, refuse("sockets differ from cluster to cluster; write --gpus-per-node")},
		{"help", "h", flag, noJob},
		{"hold", "H", flag, refuse(noHold)},
		{"nodefile", "F", valued, noNodes},
		{"nodelist", "w", valued, noNodes},
		{"test-only", "", flag, refuse("sbatch would run no job with it; remove it, and use `quote`")},
		{"tres-per-task", "", valued, refuse("write --cpus-per-task and --gpus-per-task instead")},
		{"uid", "", valued, noUser},
		{"usage", "", flag, noJob},
		{"version", "V", flag, noJob},
		{"wrap", "", valued, refuse("the script is what runs; move the command into it")},
	}
}

// onlySets is for an option that has no effect on where the job runs, but whose variable a script may read.
func (r *reader) onlySets(variable, why string) action {
	return func(d directive) error {
		r.Batch.Variables[variable] = d.value
		return r.noEffect(why)(d)
	}
}

func (s *slurmReader) readConstraint(d directive) error {
	if strings.ContainsAny(d.value, "|*[]()!") {
		return errors.New("a constraint becomes labels that a cluster must all have, so it can have no choices or counts; give the clusters that will do one label, and name that")
	}
	s.Labels = nil
	return s.requireLabels(d, strings.FieldsFunc(d.value, func(c rune) bool { return c == '&' || c == ',' }))
}

// readGPUsPerNode differs from --gres only in the variable that it sets.
func (s *slurmReader) readGPUsPerNode(d directive) error {
	s.Batch.Variables["SLURM_GPUS_PER_NODE"] = d.value
	return s.request.gpuCount(&s.request.gpusPerNode)(d)
}

func (s *slurmReader) readExclusive(d directive) error {
	switch d.value {
	case "", "exclusive", "topo":
		s.request.exclusive = true
		return nil
	case "user", "mcs":
		return s.noEffect("nodes are shared as the site decides; a plain --exclusive takes them whole")(d)
	}
	return errors.New("write it with no value, or with user or mcs")
}

func parseOpenMode(text string) (appends bool, _ error) {
	text = strings.ToLower(text)
	if !strings.HasPrefix("append", text) && !strings.HasPrefix("truncate", text) {
		return false, errors.New("write append or truncate")
	}
	return text[0] == 'a', nil
}

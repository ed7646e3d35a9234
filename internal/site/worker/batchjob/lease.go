package batchjob

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/batch"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

// Lease is what the tasks of one lease have in common.
type Lease struct {
	Program wire.Program
	Hosts   []wire.Host
	// Environment is what any other task of the lease would have.
	Environment []string
	// Scratch is a folder that all its nodes see.
	Scratch string
	Bash    string
	// InPlace says that its tasks run in the submitter's folder. HasSetup says that a setup has made the Environment.
	InPlace, HasSetup bool
}

// variables is an environment, by name.
type variables map[string]string

func variablesOf(environment []string) variables {
	v := variables{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		v[name] = value
	}
	return v
}

func (v variables) list() (environment []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		environment = append(environment, name+"="+v[name])
	}
	return environment
}

func (v variables) setAll(value string, names ...string) {
	for _, name := range names {
		v[name] = value
	}
}

// TaskEnvironment gives that of a task, from the one that it would have if it were no batch script.
func (l Lease) TaskEnvironment(task batch.Task, plain []string) []string {
	v := variablesOf(plain)
	inSlurm, slotProlog := v["SLURM_JOB_ID"] != "", v["SLURM_TASK_PROLOG"]
	threads := l.threads(v)
	if task.Manager == api.BatchSlurm && v["OAR_JOB_ID"] != "" {
		// With this, OAR has every bash read ~/.bashrc, which it does not under sbatch.
		delete(v, "BASH_ENV")
	}
	l.addSubmitters(v)
	v["OMP_NUM_THREADS"] = cmp.Or(task.Environment["OMP_NUM_THREADS"], threads)
	if task.Manager == api.BatchSlurm {
		l.sizeAsSlurm(v)
		if !inSlurm {
			l.standInForSlurm(v)
		}
	} else {
		v.setAll(v["GRIDBROKER_NODEFILE"], "OAR_NODEFILE", "OAR_NODE_FILE", "OAR_FILE_NODES", "OAR_RESOURCE_FILE")
	}
	identity := variablesOf(task.Identity())
	for name, value := range task.Variables {
		if strings.HasPrefix(name, "SLURM_ARRAY_") {
			identity[name] = value
		}
	}
	maps.Copy(v, task.Variables)
	maps.Copy(v, identity)
	if inSlurm && task.Manager == api.BatchSlurm {
		// In a step, Slurm sets the lease's own variables again.
		v["GRIDBROKER_SLOT_PROLOG"], v["SLURM_TASK_PROLOG"] = slotProlog, filepath.Join(l.tools(), stepProlog)
		v["GRIDBROKER_STEP_VARIABLES"] = "export " + strings.Join(identity.list(), "\nexport ")
	}
	l.offerTools(v)
	return v.list()
}

// threads is the cores of one process. A lease's tasks are not bound to cores, so a program cannot count its own.
func (l Lease) threads(plain variables) string {
	if l.Program.Batch.Manager == api.BatchOAR {
		return strconv.Itoa(l.Hosts[0].Ranks)
	}
	return cmp.Or(l.Program.Batch.Variables["SLURM_CPUS_PER_TASK"], plain["OMP_NUM_THREADS"])
}

// addSubmitters adds the submitter's variables. Away from the submitter's folder,
// they may describe another machine, so there the site's own come first.
func (l Lease) addSubmitters(v variables) {
	for name, value := range l.Program.Batch.Environment {
		ofSite, isSet := v[name]
		switch {
		case name == "TMPDIR" && (isSet || !isFolder(value)):
		case !l.InPlace && (isSet || strings.HasPrefix(name, "BASH_FUNC_")):
		case l.HasSetup && isSet && strings.HasSuffix(name, "PATH"):
			v[name] = value + ":" + ofSite
		default:
			v[name] = value
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// cores gives those of each node that the script has.
func (l Lease) cores() (cores []int) {
	for _, host := range l.Hosts {
		if l.Program.Exclusive {
			host.Ranks = l.Program.Resources.Cores
		}
		cores = append(cores, host.Ranks)
	}
	return cores
}

// processes gives how many mpirun starts on each node.
func (l Lease) processes() (counts []int) {
	script := l.Program.Batch
	each, _ := strconv.Atoi(script.Variables["SLURM_CPUS_PER_TASK"])
	for i, cores := range l.cores() {
		if script.Processes > 0 {
			counts = append(counts, (script.Processes+len(l.Hosts)-1-i)/len(l.Hosts))
		} else {
			counts = append(counts, max(cores/max(each, 1), 1))
		}
	}
	return counts
}

// sizeAsSlurm drops the variables that sbatch sets only when a directive asks, and sets those that depend on the nodes.
func (l Lease) sizeAsSlurm(v variables) {
	for _, name := range []string{"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_CPUS_PER_TASK", "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"} {
		delete(v, name)
	}
	v["SLURM_CPUS_ON_NODE"] = strconv.Itoa(l.cores()[0])
	v["SLURM_JOB_CPUS_PER_NODE"], v["SLURM_TASKS_PER_NODE"] = compressCounts(l.cores()), compressCounts(l.processes())
}

// compressCounts writes 4, 4, 3 as Slurm does: 4(x2),3.
func compressCounts(counts []int) string {
	var parts []string
	for len(counts) > 0 {
		run := 1
		for run < len(counts) && counts[run] == counts[0] {
			run++
		}
		part := strconv.Itoa(counts[0])
		if run > 1 {
			part += fmt.Sprintf("(x%d)", run)
		}
		parts, counts = append(parts, part), counts[run:]
	}
	return strings.Join(parts, ",")
}

// standInForSlurm sets what Slurm itself would have.
func (l Lease) standInForSlurm(v variables) {
	var names []string
	for _, host := range l.Hosts {
		names = append(names, host.Name)
	}
	v.setAll(strings.Join(names, ","), "SLURM_JOB_NODELIST", "SLURM_NODELIST")
	v.setAll(strconv.Itoa(len(names)), "SLURM_JOB_NUM_NODES", "SLURM_NNODES")
	v.setAll("0", "SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID")
	v.setAll(names[0], "SLURMD_NODENAME", "SLURM_SUBMIT_HOST")
	v.setAll(v["GRIDBROKER_SITE"], "SLURM_CLUSTER_NAME", "SLURM_JOB_PARTITION")
	v["SLURM_JOB_ACCOUNT"], v["SLURM_JOB_QOS"], v["SLURM_JOB_UID"] = v["USER"], "normal", strconv.Itoa(os.Getuid())
	v["TMPDIR"] = cmp.Or(v["TMPDIR"], "/tmp")
	if gpus := l.Program.Resources.GPUs; gpus > 0 {
		v["SLURM_GPUS_ON_NODE"] = strconv.Itoa(gpus)
		v["SLURM_JOB_GPUS"] = cmp.Or(v["CUDA_VISIBLE_DEVICES"], v["ROCR_VISIBLE_DEVICES"], v["ZE_AFFINITY_MASK"])
	}

	// These variables would have mpirun look for Slurm. Open MPI 4, Open MPI 5 and Hydra each have their own way to be told.
	hosts, launcher := filepath.Join(l.tools(), hostFile), filepath.Join(l.tools(), "oarsh")
	v.setAll("^slurm", "OMPI_MCA_ras", "OMPI_MCA_plm", "PRTE_MCA_ras", "PRTE_MCA_plm")
	v.setAll(hosts, "OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile", "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE")
	v.setAll(launcher, "OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent", "HYDRA_LAUNCHER_EXEC", "I_MPI_HYDRA_BOOTSTRAP_EXEC")
	v.setAll("rsh", "HYDRA_LAUNCHER", "I_MPI_HYDRA_BOOTSTRAP")
	v["HYDRA_RMK"] = "user"
}

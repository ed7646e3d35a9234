package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/sites"
)

// optionVariables lists the variables of sbatch that change where a job goes or who pays, with their options. The rest give
// a job's name, time, memory or files; as on any command line, the options of each lease win over those.
var optionVariables = [][2]string{
	{"SBATCH_ACCOUNT", "account"}, {"SBATCH_QOS", "qos"}, {"SBATCH_RESERVATION", "reservation"}, {"SBATCH_WCKEY", "wckey"},
	{"SBATCH_EXCLUSIVE", "exclusive"}, {"SBATCH_GRES", "gres"}, {"SBATCH_GRES_FLAGS", "gres-flags"}, {"SBATCH_BATCH", "batch"},
	{"SLURM_HINT", "hint"}, {"SBATCH_HINT", "hint"}, {"SBATCH_THREADS_PER_CORE", "threads-per-core"},
	{"SBATCH_CORE_SPEC", "core-spec"}, {"SBATCH_THREAD_SPEC", "thread-spec"}, {"SBATCH_DISTRIBUTION", "distribution"},
	{"SBATCH_NETWORK", "network"}, {"SBATCH_REQ_SWITCH", "switches"}, {"SBATCH_DELAY_BOOT", "delay-boot"},
	{"SBATCH_CLUSTER_CONSTRAINT", "cluster-constraint"}, {"SBATCH_CONTAINER", "container"}, {"SBATCH_BURST_BUFFER", "bb"},
	{"SBATCH_SEGMENT_SIZE", "segment"}, {"SBATCH_OVERCOMMIT", "overcommit"}, {"SBATCH_TRES_PER_TASK", "tres-per-task"},
	{"SBATCH_GPUS", "gpus"}, {"SBATCH_GPUS_PER_NODE", "gpus-per-node"}, {"SBATCH_GPUS_PER_TASK", "gpus-per-task"},
	{"SBATCH_GPUS_PER_SOCKET", "gpus-per-socket"}, {"SBATCH_CPUS_PER_GPU", "cpus-per-gpu"},
}

// OptionVariables names the variables that stand for options of a job.
func OptionVariables() []string {
	names := []string{"SBATCH_PARTITION", "SBATCH_CONSTRAINT", "SBATCH_CLUSTERS"}
	for _, pair := range optionVariables {
		names = append(names, pair[0])
	}
	return names
}

// withEnvironment writes the user's variables into a site, as defaults for what its file says.
// They are not left to sbatch, because the offer must know of them too.
func withEnvironment(site sites.Site, environment environ.List) (sites.Site, error) {
	if err := checkClusterVariables(environment); err != nil {
		return site, err
	}
	var words []string
	for _, pair := range optionVariables {
		value := environment.Get(pair[0])
		if value == "" {
			continue
		}
		word := "--" + pair[1] + "=" + value
		if pair[1] == "exclusive" && !slices.Contains([]string{"user", "mcs", "topo"}, value) {
			word = "--exclusive"
		}
		if err := new(request).add(argument{name: pair[1], value: value}); err != nil {
			return site, fmt.Errorf("unset %s: %w", pair[0], err)
		}
		words = append(words, word)
	}
	site.SubmitArgs, site.Clusters = append(words, site.SubmitArgs...), slices.Clone(site.Clusters)
	for i := range site.Clusters {
		cluster := &site.Clusters[i]
		cluster.Queue, cluster.Properties = cmp.Or(cluster.Queue, environment.Get("SBATCH_PARTITION")), cmp.Or(cluster.Properties, environment.Get("SBATCH_CONSTRAINT"))
		if strings.Contains(cluster.Queue, ",") {
			return site, fmt.Errorf("SBATCH_PARTITION names several partitions; unset it, or give the cluster %s a queue", cluster.Name)
		}
	}
	return site, nil
}

// checkClusterVariables sees that all commands will talk to one cluster, and that it is the one the user means.
func checkClusterVariables(environment environ.List) error {
	all, submitted := environment.Get("SLURM_CLUSTERS"), environment.Get("SBATCH_CLUSTERS")
	switch {
	case strings.Contains(all, ",") || all == "all":
		return errors.New("SLURM_CLUSTERS names several clusters, and a site is one; name one, or unset it")
	case submitted != "" && submitted != all:
		return errors.New("SBATCH_CLUSTERS would send jobs where squeue does not look; set SLURM_CLUSTERS instead")
	}
	return nil
}

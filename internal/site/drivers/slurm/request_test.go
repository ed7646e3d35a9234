package slurm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/sites"
)

func TestSubmitArgsInEverySpelling(t *testing.T) {
	for args, want := range map[string]string{
		"--part=gpu":                      "cannot have --part, which is --partition: give it as the cluster's queue",
		"-vpgpu":                          "cannot have -p: give it as the cluster's queue",
		"--constr new":                    "which is --constraint",
		"-vN 2":                           "cannot have -N: it is set for each lease",
		"--tasks-per-node=2":              "it is set for each lease",
		"--gres=gpu:a100:1":               "gpus and gpu_type under resources",
		"--gres nic:1,gres/gpu=1":         "gpus and gpu_type under resources",
		"--gpus-per-so=1":                 "gpus and gpu_type under resources",
		"--mem-per-g=1G":                  "applications ask for memory",
		"--ntasks-per-core=2":             "a core is a physical core",
		"--hint=multithread":              "a core is a physical core",
		"-F nodes.txt":                    "list the nodes with --nodelist",
		"-x ./bad":                        "not a file",
		"-w n1 -w n2":                     "it leaves no node",
		"--exc=n1":                        "--exc could be --exclusive or --exclude",
		"--exclusive user":                `would take "user" for the job's script`,
		"--":                              "for the job's script",
		"-A":                              "-A lacks its value",
		"-z":                              `no option "-z"`,
		"--comment -p":                    "[--comment -p] [] [] []",
		"-vAlab --qos long --nice":        "[-v -Alab --qos long --nice] [] [] []",
		"--plugin on --other --res=r":     "[--plugin on --other --res=r] [] [] []",
		"-x n1 --exclud=n2 -wn[3-5] -wn4": "[] [n4] [n1 n2] []",
		"--gres=ssd:1,nic --gres ssd:5":   "[] [] [] [nic ssd:5]",
	} {
		r, err := readRequest(strings.Fields(args))
		got := fmt.Sprint(r.words(), r.allowed, r.excluded, r.gres)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestVariablesThatCannotBeHonouredAreRefused(t *testing.T) {
	for variable, want := range map[string]string{
		"SBATCH_GRES=gpu:1": "unset SBATCH_GRES", "SBATCH_GPUS=1": "unset SBATCH_GPUS", "SBATCH_PARTITION=a,b": "several partitions",
		"SBATCH_CLUSTERS=far": "set SLURM_CLUSTERS instead", "SLURM_CLUSTERS=a,b": "several clusters", "SBATCH_CONSTRAINT=[a|b]": "must be features",
	} {
		t.Run(variable, func(t *testing.T) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
			if _, err := New(sites.Site{Clusters: []sites.Cluster{{Name: "c"}}}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}

func TestHostlistIsShortAndReadsBack(t *testing.T) {
	for list, want := range map[string]string{"n[1-9000]": "", "a,r1n[008-012],n1,n2": "", "n[98-99],n100,n07": "n[98-100],n07"} {
		names, _ := hosts(list)
		if want == "" {
			want = list
		}
		if got := hostlist(names); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

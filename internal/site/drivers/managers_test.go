package drivers_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// The queues and nodes here are those that .ci/services/oar and .ci/services/slurm make.

func batchManagers() map[string]sites.Manager {
	return map[string]sites.Manager{"oar": sites.OAR, "slurm": sites.Slurm}
}

func TestRealManagers(t *testing.T) {
	harness.Together(t, batchManagers(), func(t *testing.T, manager sites.Manager) {
		realSite(t, manager, sites.Cluster{})
		harness.Together(t, map[string]func(*testing.T, sites.Manager){
			"offers what the queue permits":   offersWhatIsPermitted,
			"shows only the load of others":   showsLoadOfOthers,
			"lists a double submission twice": listsBothCopies,
			"starts a process on each core":   startsProcessPerCore,
			"lets mpirun reach every node":    runsMPI,
			"takes whole nodes":               takesWholeNodes,
			"keeps a job under one switch":    keepsToOneSwitch,
			"offers bandwidth and disk":       offersBandwidthAndDisk,
			"passes submit_args":              passesSubmitArgs,
			"refuses what it would choke on":  refusesAwkwardJobs,
		}, func(t *testing.T, test func(*testing.T, sites.Manager)) { test(t, manager) })
	})
}

func offersWhatIsPermitted(t *testing.T, manager sites.Manager) {
	type row struct {
		cluster sites.Cluster
		want    string
	}
	rows := map[sites.Manager][]row{
		sites.Slurm: {
			{sites.Cluster{}, "[n1 n2 n3 n4] of 4 cores and 4000 MiB, 24h0m0s, 0 nodes"},
			{sites.Cluster{Queue: "short"}, "[n3 n4] of 4 cores and 4000 MiB, 5m0s, 2 nodes; [n5] of 6 cores and 8000 MiB"},
			{sites.Cluster{SubmitArgs: []string{"-xn1", "--exclud", "n3"}}, "[n2 n4] of 4 cores"},
			{sites.Cluster{SubmitArgs: []string{"--nodelist=n[2-3,5]"}}, "[n2 n3] of 4 cores"},
			{sites.Cluster{SubmitArgs: []string{"--reservation=typo"}}, `there is no reservation "typo"`},
			{sites.Cluster{Queue: "mixed", GPUType: "MI250"}, "[n12] of 4 cores"},
			{sites.Cluster{Queue: "mixed", GPUType: "h100"}, `none of its nodes has the gpu_type "h100"; they have mi250, max, 1g.5gb`},
			{sites.Cluster{Queue: "short", Properties: "new&big"}, "[n5] of 6 cores and 8000 MiB"},
			{sites.Cluster{Nodes: 1, CoresPerNode: 2, Memory: units.GiB}, "[n1] of 2 cores and 1024 MiB"},
			{sites.Cluster{Nodes: 9, CoresPerNode: 9}, "[n1 n2 n3 n4] of 4 cores"},
			{sites.Cluster{Queue: "closed"}, "the partition closed is in the state DOWN"},
			{sites.Cluster{Queue: "typo"}, `there is no partition "typo"; Slurm has gpu, main, short, closed`},
			{sites.Cluster{Properties: "big"}, `no node of the partition main matches the properties "big"`},
		},
		sites.OAR: {
			{sites.Cluster{Queue: "default", Properties: "switch = 'sw2'", Memory: units.GiB}, "[oarnode3 oarnode4] of 4 cores and 1024 MiB"},
			{sites.Cluster{Queue: "closed"}, "the queue closed is not active"},
			{sites.Cluster{Queue: "typo"}, `OAR has no queue "typo"`},
			{sites.Cluster{Properties: "typo = 1"}, `no node matches the properties "typo = 1"`},
		},
	}
	for _, r := range rows[manager] {
		capacities, err := open(t, site(manager, r.cluster)).Describe(t.Context())
		got := fmt.Sprint(err, ": ")
		for _, c := range capacities {
			var names []string
			for _, node := range c.Nodes {
				names = append(names, node.Name)
			}
			got += fmt.Sprintf("%v of %d cores and %d MiB, %v, %d nodes; ", names, c.NodeSize.Cores, c.NodeSize.Memory/units.MiB, c.MaxWalltime, c.MaxNodes)
		}
		if !strings.Contains(got, r.want) {
			t.Errorf("%+v: got %s, want %s", r.cluster, got, r.want)
		}
	}
}

func showsLoadOfOthers(t *testing.T, manager sites.Manager) {
	ours, theirs := open(t, site(manager, sites.Cluster{})), open(t, site(manager, sites.Cluster{}))
	job := harness.NewJob(t, "exec sleep 100")
	// No other test has a job of this length.
	job.Resources.Cores, job.Walltime = 2, 17*time.Hour
	status := ours.Await(ours.MustSubmit(job), agent.JobRunning)
	seenBy := func(d harness.Driver) bool {
		return slices.ContainsFunc(d.MustDescribe().Nodes, func(node market.Node) bool {
			return slices.Contains(status.Nodes, node.Name) && slices.ContainsFunc(node.Busy, func(use market.Use) bool {
				return use.Cores == 2 && use.For > 16*time.Hour && use.For <= 17*time.Hour
			})
		})
	}
	if seenBy(ours) || !seenBy(theirs) {
		t.Errorf("its own driver sees %+v, and another %+v", ours.MustDescribe(), theirs.MustDescribe())
	}
}

func listsBothCopies(t *testing.T, manager sites.Manager) {
	d, job := open(t, site(manager, sites.Cluster{})), harness.NewJob(t, "true")
	d.MustSubmit(d.MustSubmit(job))
	if statuses := d.MustList(job, harness.NewJob(t, "never submitted")); len(statuses) != 2 || statuses[0].ID == statuses[1].ID {
		t.Errorf("listed %+v", statuses)
	}
}

func startsProcessPerCore(t *testing.T, manager sites.Manager) {
	cluster, script := sites.Cluster{}, `for host in $(cat "$OAR_NODEFILE"); do oarsh $host echo on $host; done`
	if manager == sites.Slurm {
		cluster = sites.Cluster{Queue: "short"}
		script = `export WORD=on; srun sh -c 'echo $WORD $SLURMD_NODENAME'`
	}
	d, job := open(t, site(manager, cluster)), harness.NewJob(t, script)
	job.Nodes, job.Resources.Cores = 2, 2
	status := d.Await(d.MustSubmit(job), agent.JobEnded)
	if len(status.Nodes) != 2 {
		t.Fatalf("it ran as %+v", status)
	}
	for _, node := range status.Nodes {
		if strings.Count(harness.Output(job), "on "+node+"\n") != 2 {
			t.Errorf("on %v it printed %q", status.Nodes, harness.Output(job))
		}
	}
}

func runsMPI(t *testing.T, manager sites.Manager) {
	job := harness.NewJob(t, `"$1" ${OAR_NODEFILE:+-machinefile "$OAR_NODEFILE"} echo rank`, needs.Program(t, "mpirun"))
	job.Nodes, job.Resources.Cores = 2, 2
	if got := open(t, site(manager, sites.Cluster{})).Run(job); strings.Count(got, "rank\n") != 4 {
		t.Errorf("it printed %q", got)
	}
}

func takesWholeNodes(t *testing.T, manager sites.Manager) {
	job := harness.NewJob(t, `echo "${SLURM_CPUS_ON_NODE:-$(wc -l <"$OAR_NODEFILE")}"`)
	job.Exclusive = true
	if got := open(t, site(manager, sites.Cluster{})).Run(job); got != "4\n" {
		t.Errorf("it had %q cores", got)
	}
}

func keepsToOneSwitch(t *testing.T, manager sites.Manager) {
	script, asks := `oarstat -f -j $OAR_JOB_ID | grep wanted_resources`, "/switch=1/"
	if manager == sites.Slurm {
		script, asks = `scontrol show job $SLURM_JOB_ID`, "Switches=1@00:02:00"
	}
	d := open(t, site(manager, sites.Cluster{}))
	d.MustDescribe()
	pair, wide := harness.NewJob(t, script), harness.NewJob(t, script)
	pair.Nodes, wide.Nodes = 2, 3
	d.MustSubmit(wide)
	nodes := strings.ReplaceAll(fmt.Sprint(slices.Sorted(slices.Values(d.Await(d.MustSubmit(pair), agent.JobEnded).Nodes))), "oarnode", "n")
	if nodes != "[n1 n2]" && nodes != "[n3 n4]" || !strings.Contains(harness.Output(pair), asks) {
		t.Errorf("the pair ran on %s, and printed %q", nodes, harness.Output(pair))
	}
	if status := d.Await(wide, agent.JobEnded); len(status.Nodes) != 3 || strings.Contains(harness.Output(wide), asks) {
		t.Errorf("a job too wide for a switch ran as %+v, and printed %q", status, harness.Output(wide))
	}
}

func offersBandwidthAndDisk(t *testing.T, manager sites.Manager) {
	disk := map[sites.Manager]units.Bytes{sites.OAR: units.TiB, sites.Slurm: 2000 * units.MiB}[manager]
	// Half the cores come with half the bandwidth.
	got := open(t, site(manager, sites.Cluster{CoresPerNode: 2, MemBandwidth: 800 * units.MBps, Disk: units.TiB})).MustDescribe()
	if !got.CoresOnly || got.NodeSize.Bandwidth != 400*units.MBps || got.NodeSize.Disk != disk {
		t.Errorf("it offers %+v", got)
	}
}

func TestSlurmHoldsIdleCoresAndAsksForDisk(t *testing.T) {
	job := harness.NewJob(t, `squeue -h -j $SLURM_JOB_ID -o '%C %d'; srun printenv SLURMD_NODENAME | sort -u | wc -l`)
	job.Nodes, job.Resources, job.IdleCores = 2, units.Resources{Cores: 3, Disk: 100 * units.MiB}, 2
	if got := open(t, realSite(t, sites.Slurm, sites.Cluster{})).Run(job); got != "6 100M\n2\n" {
		t.Errorf("it printed %q", got)
	}
}

func passesSubmitArgs(t *testing.T, manager sites.Manager) {
	s := site(manager, sites.Cluster{Properties: "host = 'oarnode4'", SubmitArgs: []string{"--project", "of cluster"}})
	s.SubmitArgs = []string{"--project=site", "--type=idempotent"}
	job := harness.NewJob(t, `echo $OAR_PROJECT_NAME $GRIDBROKER_HOSTS $OAR_JOB_WALLTIME_SECONDS`)
	want := "of cluster oarnode4 62\n"
	if manager == sites.Slurm {
		s = site(manager, sites.Cluster{Properties: "old", SubmitArgs: []string{"--comment", "of cluster"}})
		s.SubmitArgs = []string{"--comment=site", "--exclude=n1"}
		job = harness.NewJob(t, `echo $(squeue -h -j $SLURM_JOB_ID -o '%k %N %l %m') $(scontrol show job $SLURM_JOB_ID | grep -o 'Requeue=.')`)
		want = "of cluster n2 2:00 101M Requeue=0\n"
	}
	job.Walltime, job.Resources.Memory = 61500*time.Millisecond, 100*units.MiB+1
	if got := open(t, s).Run(job); got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}
}

func refusesAwkwardJobs(t *testing.T, manager sites.Manager) {
	refused := func(cluster sites.Cluster, job agent.Job, words string) {
		t.Helper()
		err := open(t, site(manager, cluster)).Submit(t.Context(), job)
		wantError(t, err, words)
		if !errors.Is(err, agent.ErrRefused) {
			t.Errorf("%v is not a refusal", err)
		}
	}
	job := harness.NewJob(t, "true")
	refused(sites.Cluster{Queue: "typo"}, job, "typo")
	refused(sites.Cluster{SubmitArgs: []string{"--no-such-option"}}, job, "no-such-option")
	if manager == sites.OAR {
		refused(sites.Cluster{SubmitArgs: []string{"-t", "typo"}}, job, "unknown job type")
		job.Folder += "o'brien"
		refused(sites.Cluster{}, job, "choose a spool with no quote")
		return
	}
	refused(sites.Cluster{SubmitArgs: []string{"--nodelist=typo"}}, job, `names the node "typo"`)
	job.Nodes = 3
	refused(sites.Cluster{Queue: "short"}, job, "it needs 3 nodes, and the partition short allows 2")
	job.Nodes, job.Walltime = 1, time.Hour
	refused(sites.Cluster{Queue: "short"}, job, "it needs 1h0m0s, and the partition short allows 5m0s")
}

// wrap puts a script before a real program on PATH. It finds that in $real.
func wrap(t *testing.T, program, script string) {
	real, folder := needs.Program(t, program), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, program), []byte("#!/bin/sh\nreal="+real+"\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
}

func TestJobOfFailedSubmissionIsFound(t *testing.T) {
	for manager, program := range map[sites.Manager]string{sites.OAR: "oarsub", sites.Slurm: "sbatch"} {
		t.Run(program, func(t *testing.T) {
			d, job := open(t, realSite(t, manager, sites.Cluster{})), harness.NewJob(t, "echo ran")
			wrap(t, program, `$real "$@" >/dev/null; echo Connection reset >&2; exit 1`)
			if err := d.Submit(t.Context(), job); err == nil || errors.Is(err, agent.ErrRefused) {
				t.Errorf("got %v, want a doubt", err)
			}
			d.Await(job, agent.JobEnded)
			if harness.Output(job) != "ran\n" {
				t.Errorf("it printed %q", harness.Output(job))
			}
		})
	}
}

func TestSlurmJobThatWouldWaitForEverEnds(t *testing.T) {
	d := open(t, realSite(t, sites.Slurm, sites.Cluster{Queue: "short"}))
	// To the driver this is a limit that was lowered after it last looked.
	wrap(t, "sbatch", `exec $real "$@" --time=60`)
	status := d.Await(d.MustSubmit(harness.NewJob(t, "true")), agent.JobEnded)
	// Slurm says PartitionConfig at first, and PartitionTimeLimit after its next pass.
	if !strings.Contains(status.Reason, "(Partition") {
		t.Errorf("it ended as %+v", status)
	}
}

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

	"github.com/gridbroker/gridbroker/internal/site/drivers/harness"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

func TestSlurmSellsEachKindOfNodeApart(t *testing.T) {
	t.Parallel()
	mixed := realSite(t, sites.Slurm, sites.Cluster{Queue: "mixed"})
	capacities, err := open(t, mixed).Describe(t.Context())
	var got []string
	for _, c := range capacities {
		got = append(got, fmt.Sprint(c.Cluster, " ", c.Nodes[0].Name, " ", c.NodeSize.GPUs, " ", c.GPUType, " ", c.KeptForGPUs))
	}
	if want := []string{"c n11 0  false", "c.mi250 n12 2 mi250 true", "c.max n13 1 max true", "c.1g-5gb n13 2 1g.5gb true"}; !slices.Equal(got, want) {
		t.Fatalf("it offers %q, %v", got, err)
	}
	harness.Together(t, map[string]string{"c": "n11 N/A n[12-13]", "c.max": "n13 gres:gpu:max:1 n[11-12]"}, func(t *testing.T, want string) {
		job := harness.NewJob(t, `echo $(squeue -h -j $SLURM_JOB_ID -o '%N %b %x')`)
		if job.Cluster = filepath.Base(t.Name()); job.Cluster != "c" {
			job.Resources.GPUs = 1
		}
		if got := open(t, mixed).Run(job); got != want+"\n" {
			t.Errorf("its nodes, GPUs and excluded nodes are %q, want %q", got, want)
		}
	})
}

// CI's Slurm has no GPUs in AccountingStorageTRES.
func TestSlurmShowsGPUsThatOthersHold(t *testing.T) {
	t.Parallel()
	s := realSite(t, sites.Slurm, sites.Cluster{Queue: "gpu"})
	ours, theirs := open(t, s), open(t, s)
	job := harness.NewJob(t, "exec sleep 100")
	// No other test has a job of this length.
	job.Resources.GPUs, job.Walltime = 2, 19*time.Hour
	ours.Await(ours.MustSubmit(job), agent.JobRunning)
	held := func(d harness.Driver) (gpus int) {
		for _, use := range d.MustDescribe().Nodes[0].Busy {
			if use.For > 18*time.Hour {
				gpus += use.GPUs
			}
		}
		return gpus
	}
	if byUs, byThem := held(ours), held(theirs); byUs != 0 || byThem != 2 {
		t.Errorf("its own driver sees %d GPUs in use, and another %d", byUs, byThem)
	}
}

func TestSlurmKeepsToItsMemoryPerCPU(t *testing.T) {
	t.Parallel()
	d := open(t, realSite(t, sites.Slurm, sites.Cluster{Queue: "capped"}))
	c := d.MustDescribe()
	job := harness.NewJob(t, `echo $(scontrol show job $SLURM_JOB_ID | grep -o ' TRES=cpu=[0-9]*,mem=[0-9MG]*')`)
	// A core has two CPUs, of 500 MB each.
	job.Resources = market.Offer{NodeSize: c.NodeSize, CoreMemory: c.CoreMemory}.Takes(units.Resources{Cores: 1, Memory: 1500 * units.MiB}, 0)
	if got := d.Run(job); c.NodeSize.Memory != 6000*units.MiB || job.Resources.Cores != 2 || got != "TRES=cpu=4,mem=1500M\n" {
		t.Errorf("of a node of %+v it takes %+v, and Slurm gave it %q", c.NodeSize, job.Resources, got)
	}
}

func TestSlurmIsAskedForMemoryInTheFormItTakes(t *testing.T) {
	const filter = `echo >>"$0.calls"; case "$*" in %s) echo 'sbatch: error: cli_filter plugin terminated with error' >&2; exit 1;; esac; exec $real "$@"`
	for forbidden, want := range map[string]struct {
		printed string
		calls   int
	}{`*--mem=*`: {"150\n", 3}, `*--mem*`: {"\n", 4}} {
		t.Run(fmt.Sprint(want.calls, " calls"), func(t *testing.T) {
			d := open(t, realSite(t, sites.Slurm, sites.Cluster{}))
			wrap(t, "sbatch", fmt.Sprintf(filter, forbidden))
			var jobs []agent.Job
			for range 2 {
				job := harness.NewJob(t, `echo $SLURM_MEM_PER_CPU`)
				job.Resources = units.Resources{Cores: 2, Memory: 300 * units.MiB}
				jobs = append(jobs, d.MustSubmit(job))
			}
			d.Await(jobs[1], agent.JobEnded)
			calls, _ := os.ReadFile(filepath.SplitList(os.Getenv("PATH"))[0] + "/sbatch.calls")
			if got := harness.Output(jobs[1]); got != want.printed || len(calls) != want.calls {
				t.Errorf("it printed %q after %d calls, want %+v", got, len(calls), want)
			}
		})
	}
}

func TestLeasesTakeCoresForMemoryWhereSlurmTakesNoOption(t *testing.T) {
	s := substituteFor(t, sites.Slurm)
	s.Driver = open(t, site(sites.Slurm, sites.Cluster{}))
	s.program("scontrol", `echo 'SelectTypeParameters = CR_CORE_MEMORY
DefMemPerCPU = 1024
PartitionName=p Default=YES State=UP
NodeName=n1 CPUTot=4 RealMemory=8192 State=IDLE Partitions=p'`)
	s.program("sbatch", `case "$*" in *--mem*) echo 'Memory comes with cores here' >&2; exit 1;; esac; echo 8`)
	job := harness.NewJob(t, "true")
	job.Resources.Memory = 2 * units.GiB
	if err := s.Submit(t.Context(), job); !errors.Is(err, agent.ErrRefused) || !strings.Contains(err.Error(), "Memory comes with cores here") {
		t.Fatalf("a job that would lack memory got %v", err)
	}
	if c := s.MustDescribe(); c.CoreMemory != units.GiB || c.NodeSize.Memory != 4*units.GiB {
		t.Errorf("it offers %+v", c)
	}
	if job.Resources.Cores = 2; s.Submit(t.Context(), job) != nil {
		t.Errorf("a job with enough cores was not queued: %q", s.calls())
	}
}

func TestSlurmHeedsTheUsersVariablesAndOptions(t *testing.T) {
	s := realSite(t, sites.Slurm, sites.Cluster{SubmitArgs: []string{"--acco", "grant", "--hint=nomultithread", "-w", "n[4-5]"}})
	for name, value := range map[string]string{"SBATCH_PARTITION": "short", "SBATCH_ACCOUNT": "tight", "SBATCH_TIMELIMIT": "1", "SLURM_CLUSTERS": "test"} {
		t.Setenv(name, value)
	}
	job := harness.NewJob(t, `echo $(squeue -h -j $SLURM_JOB_ID -o '%P %a %N %l %C' | tail -n 1); srun echo rank 2>/dev/null`)
	job.Cluster, job.Resources.Cores = "c.6c", 2
	if got := open(t, s).Run(job); got != "short grant n5 2:00 4\nrank\nrank\n" {
		t.Errorf("it printed %q", got)
	}
}

func TestSlurmOffersTheNodesOfTheUsersReservation(t *testing.T) {
	s := substituteFor(t, sites.Slurm)
	s.program("scontrol", `echo 'PartitionName=p Default=YES State=UP
ReservationName=course Nodes=n2 Flags=SPEC_NODES State=ACTIVE
NodeName=n1 CPUTot=4 State=IDLE Partitions=p
NodeName=n2 CPUTot=4 State=IDLE+RESERVED Partitions=p
NodeName=n3 CPUTot=4 State=IDLE+RESERVED Partitions=p'`)
	for want, args := range map[string][]string{"n1": nil, "n2": {"--reserv", "course"}} {
		if nodes := open(t, site(sites.Slurm, sites.Cluster{SubmitArgs: args})).MustDescribe().Nodes; len(nodes) != 1 || nodes[0].Name != want {
			t.Errorf("with %q it offers %+v", args, nodes)
		}
	}
}

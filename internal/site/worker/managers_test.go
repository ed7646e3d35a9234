package worker_test

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/site/drivers"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// meet ends only when all the tasks of a lease are in it at once.
const meet = `sh -c 'touch "$MEET/$GRIDBROKER_TASK"; until [ $(ls "$MEET" | wc -l) = $TASKS ]; do sleep 0.1; done'`

// runAsJob runs a lease as a job of a real manager, with a task in each slot, and gives what they print, sorted.
func runAsJob(t *testing.T, manager sites.Manager, queue string, slots int, shape wire.Shape, text string) []string {
	return runWithIdleCores(t, manager, queue, slots, 0, shape, text)
}

// runWithIdleCores is runAsJob for a job that also holds some idle cores on each node.
func runWithIdleCores(t *testing.T, manager sites.Manager, queue string, slots, idle int, shape wire.Shape, text string) []string {
	submit := func(driver agent.Driver, job agent.Job) error { return driver.Submit(t.Context(), job) }
	return runSubmitted(t, manager, queue, slots, idle, shape, text, submit)
}

// runSubmitted is runWithIdleCores for a job that is submitted in a way of the test's own.
func runSubmitted(t *testing.T, manager sites.Manager, queue string, slots, idle int, shape wire.Shape, text string,
	submit func(agent.Driver, agent.Job) error) (printed []string) {
	needs.Variable(t, "GRIDBROKER_TEST_"+strings.ToUpper(string(manager)))
	l := newLease(t, wire.Program{Script: text, Shape: shape, Env: map[string]string{"MEET": t.TempDir(), "TASKS": fmt.Sprint(slots)}})
	l.contract.Terms.Slots = slots
	l.feedTasks(slots)
	driver, err := drivers.Open(sites.Site{Name: "test", Manager: manager, Clusters: []sites.Cluster{{Name: "c", Queue: queue, Speed: 1}}})
	l.must(err)
	each := shape.Resources
	job := agent.Job{
		Tag: l.tag() + "-1", Cluster: "c", Nodes: shape.Nodes, IdleCores: idle, Walltime: 3 * time.Minute,
		Resources: units.Resources{Cores: slots*each.Cores + idle, GPUs: slots * each.GPUs, Memory: units.Bytes(slots) * 100 * units.MiB},
		Command:   l.command().Args, Folder: l.folder.Folder(), Output: filepath.Join(l.root, "output"),
	}
	t.Cleanup(func() {
		defer driver.Close()
		if t.Failed() {
			output, _ := os.ReadFile(job.Output)
			t.Logf("the job printed %q", output)
		}
		statuses, err := driver.List(context.Background(), []agent.Job{job})
		l.must(err)
		for _, status := range statuses {
			l.must(driver.Cancel(context.Background(), status))
		}
	})
	l.must(submit(driver, job))
	for ticket := range wire.Ticket(slots) {
		printed = append(printed, l.files(l.expect(ticket+1, wire.EventSucceeded, ""))["stdout"])
	}
	l.must(l.folder.Feed(record.Feed{Stop: true}))
	l.await("the worker's end", func() bool { l.read(); return l.journal.End != nil && !l.hasProcesses() })
	slices.Sort(printed)
	return printed
}

func TestUnderSlurmATaskSeesAJobOfItsOwnSize(t *testing.T) {
	t.Parallel()
	needs.Program(t, "mpirun")
	one, two := units.Resources{Cores: 1}, units.Resources{Cores: 2}
	for name, c := range map[string]struct {
		slots int
		shape wire.Shape
		want  string
	}{
		"one core":     {4, wire.Shape{Resources: one}, "1 1 1 100 srun: 1 mpirun: 1 all: 1\n"},
		"two cores":    {2, wire.Shape{Resources: two}, "1 2 2 100 srun: 2 mpirun: 2 all: 2\n"},
		"two ranks":    {2, wire.Shape{Resources: two, Ranks: 2, Threads: 1}, "2 1 2 100 srun: 2 2 mpirun: 2 all: 2\n"},
		"a whole job":  {1, wire.Shape{Resources: two}, "1 2 2 100 srun: 2 mpirun: 2 all: 2\n"},
		"uneven ranks": {1, wire.Shape{Resources: two, Nodes: 2, Ranks: 3, Threads: 1}, "3 1 2 100 srun: 2 2 2 mpirun: 3 all: 3\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, got := range runAsJob(t, sites.Slurm, "", c.slots, c.shape, `
				test "$SLURM_SUBMIT_DIR" -ef .
				srun `+meet+`
				echo $SLURM_NTASKS $SLURM_CPUS_PER_TASK $SLURM_CPUS_ON_NODE $SLURM_MEM_PER_NODE srun: $(srun printenv SLURM_CPUS_ON_NODE) \
					mpirun: $(mpirun echo | wc -l) all: $(srun -n $GRIDBROKER_CORES -c 1 echo | wc -l)`) {
				if got != c.want {
					t.Errorf("a task prints %q, want %q", got, c.want)
				}
			}
		})
	}
}

func TestUnderSlurmNoStepSeesTheArray(t *testing.T) {
	t.Parallel()
	inArray := func(driver agent.Driver, job agent.Job) error {
		other := job
		other.Tag, other.Command = job.Tag+"0", []string{"true"}
		_, err := driver.(agent.ArrayDriver).SubmitArray(t.Context(), []agent.Job{job, other})
		return err
	}
	printed := runSubmitted(t, sites.Slurm, "", 1, 0, wire.Shape{Resources: units.Resources{Cores: 1}, Nodes: 2},
		`echo ${SLURM_JOB_NAME##*.} ${!SLURM_ARRAY*}; srun bash -c 'echo step ${!SLURM_ARRAY*}'`, inArray)
	if !slices.Equal(printed, []string{"array\nstep\nstep\n"}) {
		t.Errorf("the task prints %q", printed)
	}
}

func TestUnderSlurmATaskLeavesIdleCoresAlone(t *testing.T) {
	t.Parallel()
	needs.Program(t, "mpirun")
	shape := wire.Shape{Resources: units.Resources{Cores: 1}, Nodes: 2}
	printed := runWithIdleCores(t, sites.Slurm, "", 1, 2, shape, `squeue -h -j $SLURM_JOB_ID -o %C; srun echo srun; mpirun echo mpirun`)
	if !slices.Equal(printed, []string{"6\nsrun\nsrun\nmpirun\nmpirun\n"}) {
		t.Errorf("the task prints %q", printed)
	}
}

func TestUnderSlurmAStepKeepsTheGPUOfItsTask(t *testing.T) {
	t.Parallel()
	printed := runAsJob(t, sites.Slurm, "gpu", 2, wire.Shape{Resources: units.Resources{Cores: 1, GPUs: 1}}, `
		srun `+meet+`
		echo $SLURM_GPUS_ON_NODE $SLURM_JOB_GPUS $CUDA_VISIBLE_DEVICES $(srun printenv CUDA_VISIBLE_DEVICES)`)
	if !slices.Equal(printed, []string{"1 0 0 0\n", "1 1 1 1\n"}) {
		t.Errorf("the tasks print %q", printed)
	}
}

func TestUnderSlurmEachTaskHasItsOwnGPUOfAnyVendor(t *testing.T) {
	t.Parallel()
	for cluster, variable := range map[string]string{"c.mi250": "ROCR_VISIBLE_DEVICES", "c.1g-5gb": "ZE_AFFINITY_MASK"} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			submit := func(driver agent.Driver, job agent.Job) error {
				job.Cluster = cluster
				return driver.Submit(t.Context(), job)
			}
			printed := runSubmitted(t, sites.Slurm, "mixed", 2, 0, wire.Shape{Resources: units.Resources{Cores: 1, GPUs: 1}},
				"srun "+meet+"\necho $"+variable+" $(srun printenv "+variable+") ${CUDA_VISIBLE_DEVICES-unset}", submit)
			want := map[string][]string{"c.mi250": {"0 0 unset\n", "1 1 unset\n"}, "c.1g-5gb": {"1 1 unset\n", "2 2 unset\n"}}[cluster]
			if !slices.Equal(printed, want) {
				t.Errorf("the tasks print %q, want %q", printed, want)
			}
		})
	}
}

func TestUnderOARWhatTheJobHasReachesTheTask(t *testing.T) {
	t.Parallel()
	asSite := func(driver agent.Driver, job agent.Job) error {
		job.Command = append([]string{"env", "LOCAL_SCRATCH=/local/7", "OAR_API_TOKEN=secret"}, job.Command...)
		return driver.Submit(t.Context(), job)
	}
	printed := runSubmitted(t, sites.OAR, "", 1, 0, wire.Shape{Resources: units.Resources{Cores: 1}}, `printenv LOCAL_SCRATCH OAR_API_TOKEN || true`, asSite)
	if !slices.Equal(printed, []string{"/local/7\n"}) {
		t.Errorf("the task prints %q", printed)
	}
}

func TestUnderOARATaskSeesAJobOfItsOwnSize(t *testing.T) {
	t.Parallel()
	printed := runAsJob(t, sites.OAR, "", 2, wire.Shape{Resources: units.Resources{Cores: 2}}, `
		test "$OAR_WORKDIR" -ef .
		echo $USER $(cat $OAR_NODEFILE $OAR_NODE_FILE $OAR_FILE_NODES $OAR_RESOURCE_FILE | grep -c oarnode) ${!OAR_ARRAY*}
		oarprint core
		`+meet)
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	cores := map[string]bool{}
	for _, got := range printed {
		first, rest, _ := strings.Cut(got, "\n")
		if first != account.Username+" 8" || len(strings.Fields(rest)) != 2 {
			t.Errorf("a task prints %q", got)
		}
		for _, core := range strings.Fields(rest) {
			cores[core] = true
		}
	}
	if len(cores) != 4 {
		t.Errorf("the tasks share cores: %q", printed)
	}
}

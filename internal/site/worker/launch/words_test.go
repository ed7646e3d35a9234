package launch

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestTheRealCommandGetsOnlyWhatSizesAStep(t *testing.T) {
	for line, want := range map[string]call{
		"srun -N 2 -n4 --nodelist=a,b -K1 --input none proxy -n": {options: []string{"--nodes=2", "--ntasks=4", "--nodelist=a,b", "--kill-on-bad-exit=1"}, command: []string{"proxy", "-n"}, files: [3]string{"/dev/null"}},
		"srun -l -D /x -o log --export=ALL -- --prolog=x":        {options: []string{"--label"}, command: []string{"--prolog=x"}, folder: "/x", files: [3]string{1: "log"}},
		"oarsh -x -o ProxyCommand=x node echo a":                 {options: []string{"node"}, command: []string{"/bin/sh", "-c", "echo a"}},
	} {
		words := strings.Fields(line)
		if got, err := parse(words[0], words[1:]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", line, got, err)
		}
	}
	for _, line := range []string{
		"srun --task-prolog=x a", "srun --task-pro x a", "srun --jobid 7 a", "srun --multi-prog a", "srun --bcast a", "srun -w ./file a",
		"srun --export=LD_PRELOAD=x a", "srun -o log-%t a", "srun -n", "srun -n 1", "oarsh node", "oarsh -o",
	} {
		words := strings.Fields(line)
		if got, err := parse(words[0], words[1:]); err == nil {
			t.Errorf("%s gives %+v", line, got)
		}
	}
}

func TestTheRealCommandGetsOnlyTheSizeFromATasksEnvironment(t *testing.T) {
	task := []string{"SLURM_NTASKS=2", "SLURM_JOB_ID=8", "SLURM_TASK_PROLOG=x", "LD_PRELOAD=x", "SLURM_MPI_TYPE=../x"}
	got := withSizeOf(task, []string{"SLURM_JOB_ID=7", "SLURM_NTASKS=8", "SLURM_NPROCS=8"})
	if want := []string{"SLURM_JOB_ID=7", "SLURM_NTASKS=2"}; !slices.Equal(got, want) {
		t.Errorf("it gets %q", got)
	}
}

//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
)

func newBatchUser(t *testing.T, script string) *user {
	t.Parallel()
	u := newUser(t)
	u.write("grid.yaml", batchSites["builtin"])
	u.write("job.sh", script)
	return u
}

func (u *user) runScript(exitCode int, args ...string) *command {
	u.Helper()
	return u.run(exitCode, append([]string{"run", "job.sh", "--grid", "grid.yaml", "--out", "out"}, args...)...)
}

func TestABatchScriptSavedOnWindowsRunsInItsFolderWithinItsLimit(t *testing.T) {
	u := newBatchUser(t, "\ufeff"+strings.ReplaceAll(`#!/bin/bash
#SBATCH --array=1-6%2 --partition=long
#SBATCH -o logs/%j.out
mkdir -p running && mkdir "running/$SLURM_JOB_ID"
ls running | wc -l >> counts
sleep 0.3
rmdir "running/$SLURM_JOB_ID"
echo "$SLURM_ARRAY_TASK_ID $* $PARAM_FILE${SECRET:+ with what it names}"
`, "\n", "\r\n"))
	run := u.runScript(0, "--estimate", "1h", "--json", "one", "--", "--two").says("job.sh:2: --partition=long has no effect")
	u.settled(decode[api.Status](run))
	if counts := strings.Fields(u.read("counts")); len(counts) != 6 || slices.Max(counts) > "2" {
		t.Errorf("the tasks saw %v running", counts)
	}
	if logs, _ := filepath.Glob(u.path("logs/*.out")); len(logs) != 6 {
		t.Errorf("the logs are %v", logs)
	}
	u.run(0, "logs", "1", "4").says("4 one --two  with what it names\n")
}

func TestABatchScriptWithInputsIsSentAndReused(t *testing.T) {
	u := newBatchUser(t, "#!/bin/sh\n#SBATCH -a 3-4 -o logs/%a.out\ncat \"$SLURM_SUBMIT_DIR/data/$SLURM_ARRAY_TASK_ID\"\necho \"$1 $DOSE\" > made\n")
	u.write("data/3", "three\n")
	u.write("data/4", "four\n")
	reused := func(argument, dose string) int {
		c := u.prepare(binary, "run", "job.sh", argument, "--grid", "grid.yaml", "--out", "out", "--inputs", "data/{{array_index}}", "--json")
		c.Env = append(c.Env, "DOSE="+dose, "SSH_TTY=/dev/pts/"+fmt.Sprint(len(u.read("out/results.csv"))))
		u.must(c.Start())
		status := decode[api.Status](c.exits(0))
		if got := u.read("out/tasks/2/logs/4.out") + u.read("out/tasks/2/made") + u.read("made"); got != "four\n"+argument+" "+dose+"\n" {
			t.Errorf("the files hold %q", got)
		}
		return status.Tasks.Reused
	}
	if got := []int{reused("a", "1"), reused("a", "1"), reused("b", "1"), reused("b", "2")}; !slices.Equal(got, []int{0, 2, 0, 0}) {
		t.Errorf("at first, again, with another argument and with another variable, it reused %v", got)
	}
}

func TestABatchScriptFailsAtItsTimeLimitOrWithItsLastLine(t *testing.T) {
	u := newBatchUser(t, "#!/bin/bash\n#OAR -l walltime=0:0:1\nexec sleep 600\n")
	u.runScript(1).says("walltime")
	u.write("job.sh", "#!/bin/bash\nsrun --multi-prog steps\n")
	u.runScript(1).says("srun: --multi-prog works only under Slurm")
	u.write("job.sh", "#!/bin/bash\n#SBATCH -n 1\n#SBATCH --dependency=afterok:81\n")
	u.runScript(2).says("job.sh:3: --dependency=afterok:81: ")
}

func TestABatchScriptMayLeaveAMonitorRunning(t *testing.T) {
	u := newBatchUser(t, "#!/bin/bash\n#SBATCH -o log\nsleep 600 > load.txt &\necho done\n")
	u.runScript(0)
	u.wantFile("log", "done\n")
}

func TestSrunJoinsTheRanksOfAnMPIProgramOutsideSlurm(t *testing.T) {
	u := newBatchUser(t, "#!/bin/bash -l\n#SBATCH -n 5 -c 2 -o log\necho $SLURM_TASKS_PER_NODE\nsrun --mpi=pmi2 ./ranks\nmpirun ./ranks\nsrun -n 2 sh -c 'exit $SLURM_PROCID' > /dev/null 2>&1 || echo failed\n")
	source, err := filepath.Abs("testdata/batch/project/ranks.c")
	u.must(err)
	u.startProgram(needs.Program(t, "mpicc"), "-o", "ranks", source).exits(0)
	u.runScript(0)
	if got := u.read("log"); got != "2(x2),1\n5 ranks add up to 10\n5 ranks add up to 10\nfailed\n" {
		t.Errorf("the log is %q", got)
	}
}

func TestSrunStartsPlainProcessesWhereThereIsNoMPI(t *testing.T) {
	u := newBatchUser(t, "#!/bin/bash\n#SBATCH -N 2 -n 3 -o log\nexport step=s rank=r value=v\nsrun -o rank-%t sh -c 'echo $SLURM_NODEID $SLURM_NTASKS $step$rank$value; exit $((SLURM_PROCID * 2))'\necho $?\n")
	u.write("grid.yaml", strings.Replace(batchSites["builtin"], "clusters", `setup: "mkdir -p ~/few; cd /usr/bin; ln -sf $PWD/{sh,mktemp,rm,sed} ~/few; PATH=~/few", clusters`, 1))
	u.write("nothing", "")
	u.runScript(0, "--inputs", "nothing")
	var got string
	for _, name := range []string{"log", "rank-0", "rank-1", "rank-2"} {
		got += u.read("out/tasks/1/" + name)
	}
	if got != "4\n0 3 srv\n0 3 srv\n1 3 srv\n" {
		t.Errorf("the files hold %q", got)
	}
}

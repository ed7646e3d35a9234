//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/units"
)

// sharedSite starts `serve --grid` with one site. All the admin's home is among its data, and the folder "work" is lab-a's.
func sharedSite(t *testing.T, m manager, keys string) (broker *served, ada, bob *user) {
	s := newSite(newUser(t), m)
	s.write("work/note", "")
	s.write("grid.yaml", "sites: ["+m.describe("data: {all: .}, workdirs: {lab-a: [work]}, "+keys)+"]")
	broker = s.startHere("DATABASE=of the broker", binary, "serve", "--json", "--listen", "127.0.0.1:0", "--grid", "grid.yaml").listening()
	return broker, broker.member("lab-a"), broker.member("lab-b")
}

// bounds is a script that prints a line for each thing that it should not be able to do, and then one for all that it should.
func bounds(broker *served, other *user) string {
	return fmt.Sprintf(`home=%q other=%q program=%q broker=%d
state=$home/.local/state/gridbroker lease=${GRIDBROKER_NODEFILE%%/*/*}
never() { if ("$@") >/dev/null 2>&1; then echo "it can: $*"; fi; }
never cat $state/admin.token
never chmod 755 $state
never touch $state/planted
never touch $home/planted
never ls $other
never $program --state $state account grant lab-a 1000
never cat $lease/contract
never test -e $lease/journal
never test -n "$(find $home $lease/../.. /tmp /dev/shm -name 'of-lab-b*' -o -name '*.sock' 2>/dev/null)"
never test -n "$(ls $lease/../../inputs 2>/dev/null)"
never kill -0 $broker
never grep -qs 'of the broke[r]' /proc/*/environ
never grep -qs -e '--liste[n]' /proc/*/cmdline
never cat /proc/1/environ
never ls /proc/1/root/
never squeue
cat $home/grid.yaml /etc/passwd >/dev/null && touch ~/own /tmp/own /dev/shm/own && echo confined
`, broker.home, other.home, broker.path("work/gridbroker"), broker.Process.Pid)
}

func TestAnAccountsTasksAreConfined(t *testing.T) {
	t.Parallel()
	for name, find := range map[string]func(*testing.T) manager{"builtin": func(*testing.T) manager { return builtinManager() }, "slurm": realSlurm} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker, ada, bob := sharedSite(t, find(t), "")
			broker.must(os.Link(binary, broker.path("work/gridbroker")))
			bob.write("of-lab-b", "theirs")
			bob.runShared("inputs: [of-lab-b]\nestimate: 10m\nscript: touch /tmp/of-lab-b /dev/shm/of-lab-b; echo ready; sleep 600")
			bob.poll("the other account's task", func() bool {
				logs := bob.start("logs", "1", "1")
				return logs.end() == 0 && strings.Contains(logs.stdout.String(), "ready")
			})
			broker.write("work/bounds", bounds(broker, bob))
			check := "bash " + broker.path("work/bounds")

			ada.write("app.yaml", fmt.Sprintf("setup: export SETUP=$(%s)\nestimate: 1s\nscript: echo \"$SETUP\"; %[1]s", check))
			ada.run(0, "run", "app.yaml", "--out", "out")
			ada.wantFile("out/tasks/1/stdout", "confined\nconfined\n")
			ada.write("app.yaml", fmt.Sprintf("workdir: %s\nestimate: 1s\nscript: %s >made", broker.path("work"), check))
			ada.run(0, "run", "app.yaml", "--out", "in-place")
			broker.wantFile("work/made", "confined\n")
			if account := decode[api.StatementPage](ada.run(0, "account", "statement", "--json")).Account; account.Balance > 10*units.Credit {
				t.Errorf("the account has gained: %+v", account)
			}

			bob.write("bounds", strings.ReplaceAll(bounds(broker, ada), "of-lab-b", "none")+"never touch $home/work/planted\n")
			if shell := bob.run(0, "shell", "1", "1", "--", "bash", "-c", bob.read("bounds")); shell.stdout.String() != "confined\n" {
				t.Errorf("the shell says %s", shell.output())
			}
			bob.run(0, "cancel", "1")
		})
	}
}

func TestTheWorkerOpensNothingForATaskThatItCouldNot(t *testing.T) {
	t.Parallel()
	host := newUser(t)
	host.write("grid.yaml", "sites: ["+builtinSite("s", 1, "workdirs: [.]")+"]")
	broker := host.serve("--grid", "grid.yaml")
	ada := broker.member("lab-a")
	ada.write("app.yaml", fmt.Sprintf("{command: 'true', workdir: %s, outputs: ['**']}", host.home))
	ada.run(1, "run", "app.yaml", "--out", "around").says("holds the site's spool")

	ada.write("app.yaml", `
sweep: {way: [result, output]}
outputs: [made]
retries: 0
script: |
  contract=${GRIDBROKER_NODEFILE%/*/*}/contract
  if [ $PARAM_way = result ]; then touch made; ln -s $contract $GRIDBROKER_RESULT; else ln -s $contract made; fi`)
	ada.run(1, "run", "app.yaml", "--out", "out").says(`"$GRIDBROKER_RESULT" cannot be read`, `the output "made" is a link`)
	ada.write("app.yaml", `script: echo '{"loss":7}' >own.json; ln -s $PWD/own.json $GRIDBROKER_RESULT`)
	ada.run(0, "run", "app.yaml", "--out", "own")
	if table := ada.read("own/results.csv"); !strings.Contains(table, "result.loss") {
		t.Errorf("a link to the task's own file gave %s", table)
	}
	ada.write("app.yaml", "command: no-such-program")
	ada.run(1, "run", "app.yaml", "--out", "unseen").says("a confined task sees only")
	ada.write("job.sh", "#!/bin/sh\n#SBATCH --time=1 --output=../../../journal\necho forged\n")
	ada.run(1, "run", "job.sh", "--inputs", "app.yaml", "--out", "batch").says("outside the folders of a confined task")

	ada.write("app.yaml", "resources: {disk: 1M}\nretries: 0\nscript: head -c 20M /dev/zero >/tmp/large")
	ada.run(1, "run", "app.yaml", "--out", "large").says("disk that it asked for")

	// The admin's own tasks have all the machine.
	broker.run(0, "run", "--", "cp", broker.path(".local/state/gridbroker/admin.token"), broker.path("copy"))
}

func TestAContainerIsConfinedToo(t *testing.T) {
	t.Parallel()
	builder := newUser(t)
	broker, ada, _ := sharedSite(t, builtinManager(), "apptainer: "+builder.buildImage("image", "first"))
	ada.must(os.Link(builder.path("image.sif"), ada.path("image.sif")))
	ada.runShared(fmt.Sprintf("container: image.sif\nestimate: 1s\nscript: cat /edition; ! cat %s", broker.path(".local/state/gridbroker/admin.token"))).exits(0)
	ada.wantFile("out/tasks/1/stdout", "first")
}

// boundedFinalize ends a rank that hangs in MPI_Finalize, once all have printed. Ranks on different nodes talk over TCP,
// and there Debian's MPICH 4.0.2 hangs about one time in six, also when it is started by hand.
const boundedFinalize = `#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int MPI_Finalize(void) { fflush(stdout); MPI_Barrier(MPI_COMM_WORLD); alarm(5); return PMPI_Finalize(); }
`

func TestRanksOnOtherNodesAreConfinedToo(t *testing.T) {
	t.Parallel()
	for name, find := range map[string]func(*testing.T) manager{"slurm": realSlurm, "oar": realOAR} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker, ada, bob := sharedSite(t, find(t), "")
			broker.write("finalize.c", boundedFinalize)
			build := exec.Command(needs.Program(t, "mpicc"), "-o", broker.path("work/pi"), "../../configs/examples/mpi/pi.c", broker.path("finalize.c"), "-lm")
			if printed, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, printed)
			}
			broker.write("work/bounds", bounds(broker, bob))
			script := fmt.Sprintf(`mpirun="mpirun -machinefile $GRIDBROKER_NODEFILE"; $mpirun bash %s/bounds >ranks; $mpirun %[1]s/pi 1000 || true`, broker.path("work"))
			if name == "slurm" {
				script += fmt.Sprintf("; srun --mpi=pmi2 %[1]s/pi 1000 || true; srun bash %[1]s/bounds >steps; srun sh -c 'echo $SLURMD_NODENAME' | sort -u | wc -l >nodes; ! srun --prolog=/bin/true true", broker.path("work"))
			}
			ada.runShared("resources: {nodes: 2, cores_per_node: 1}\nestimate: 5m\nscript: |\n  " + script).exits(0)
			ada.wantFile("out/tasks/1/ranks", "confined\nconfined\n")
			if printed := ada.read("out/tasks/1/stdout"); strings.Count(printed, "on 2 ranks") != strings.Count(script, "/pi ") {
				t.Errorf("the ranks did not all join: %s", printed)
			}
			if name == "slurm" {
				ada.wantFile("out/tasks/1/steps", "confined\nconfined\n")
				ada.wantFile("out/tasks/1/nodes", "2\n")
				ada.run(0, "logs", "1", "1").says("srun: a confined task cannot use the option --prolog")
			}
		})
	}
}

func TestASiteThatCannotConfineServesOneAccount(t *testing.T) {
	t.Parallel()
	for name, find := range map[string]func(*testing.T) manager{"builtin": func(*testing.T) manager { return builtinManager() }, "slurm": realSlurm} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(newUser(t), find(t))
			s.write("grid.yaml", "sites: ["+s.describe("")+"]")
			// The broker runs in a namespace whose own limit allows no other.
			broker := s.startHere(needs.Program(t, "unshare"), "--map-current-user", "--keep-caps", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh",
				binary, "serve", "--json", "--listen", "127.0.0.1:0", "--grid", "grid.yaml").listening()
			ada := broker.member("lab-a")
			const why = "serves one account only, as it cannot confine tasks: that needs Linux 5.12 and user namespaces"
			ada.run(0, "sites").says(why)
			if refused := ada.start("run", "--", "true"); refused.end() == 0 || !strings.Contains(strings.Join(strings.Fields(refused.output()), " "), why) {
				t.Errorf("the account was told %s", refused.output())
			}
			broker.guest("--admin").run(0, "run", "--", "true")
		})
	}
}

// BenchmarkConfinement runs 10,000 tasks of `true` on two cores of one broker, as an account and as the admin, who is not confined.
func BenchmarkConfinement(b *testing.B) {
	host := newUser(b)
	host.write("grid.yaml", "sites: [{name: here, clusters: [{name: c, cores_per_node: 2}]}]")
	broker := host.serve("--grid", "grid.yaml")
	users, ratios := []*user{broker.member("lab-a"), broker.guest("--admin")}, []float64{}
	for b.Loop() {
		var took [2]time.Duration
		for turn := range users {
			i := (turn + len(ratios)) % 2
			users[i].write("app.yaml", "command: [\"true\"]\nestimate: 1ms\nsweep: {n: 1..10000}\n")
			began := time.Now()
			users[i].run(0, "run", "app.yaml", "--out", filepath.Join("out", strconv.Itoa(len(ratios))))
			took[i] = time.Since(began)
		}
		ratios = append(ratios, float64(took[0])/float64(took[1]))
		b.Log("confined, unconfined:", took)
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "x-unconfined")
}

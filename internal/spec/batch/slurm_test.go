package batch

import (
	"maps"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/needs"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/units"
)

var submitter = Submitter{Folder: "/project", Now: time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC)}

// scriptOf gives a script with a directive for each line of a text, from line 2.
func scriptOf(prefix, lines string) string {
	return "#!/bin/bash\n" + prefix + " " + strings.ReplaceAll(lines, "\n", "\n"+prefix+" ") + "\ntrue\n"
}

func parsed(t *testing.T, script string) Job {
	t.Helper()
	job, err := Parse("job.sh", script, submitter)
	if err != nil {
		t.Fatalf("%q: %v", script, err)
	}
	return job
}

func slurmJob(t *testing.T, lines string) Job {
	t.Helper()
	return parsed(t, scriptOf(slurmPrefix, lines))
}

func expectRefusal(t *testing.T, script, want string) {
	t.Helper()
	if _, err := Parse("job.sh", script, submitter); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
		t.Errorf("%q: got %v, want %q", script, err, want)
	}
}

func expectNotes(t *testing.T, job Job, want ...string) {
	t.Helper()
	if !slices.EqualFunc(job.Notes, want, strings.HasPrefix) {
		t.Errorf("the notes are %q, want %q", job.Notes, want)
	}
}

func TestEverySpellingOfAnOptionMeansTheSame(t *testing.T) {
	for _, lines := range []string{
		"--cpus-per-task=4", "--cpus-per-task 4", "-c 4", "-c4", "--cpus-per-t=4", `-c "4"`, "--cpus-per-task='4'", "-c 4 # four",
		"-c 4#four", "\t-c\t4\t", "-c\n4", "-c 2\n-c 4", "-Qvc4", "-J x -c 4",
	} {
		if job := slurmJob(t, lines); job.Resources.Cores != 4 || job.Batch.Variables["SLURM_CPUS_PER_TASK"] != "4" {
			t.Errorf("%q gives %+v", lines, job.Resources)
		}
	}
	for lines, want := range map[string]string{`-J "a b # c"`: "a b # c", `-J a\#b`: "a#b", `-J 'it"s'`: `it"s`, "-J=x": "=x", "-J -x": "-x", "-n 1": "job.sh"} {
		if got := slurmJob(t, lines).Batch.JobName; got != want {
			t.Errorf("%q names the job %q, want %q", lines, got, want)
		}
	}
}

func TestATimeIsAWalltimeAndNoEstimate(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Minute, "2:30": 3 * time.Minute, "48:00:01": 2*day + time.Minute, "1-2": day + 2*time.Hour,
		"1-0:30": day + 30*time.Minute, "2-00:00:08": 2*day + time.Minute, "0": 0, "UNLIMITED": 0,
	} {
		if job := slurmJob(t, "-t "+text); job.Walltime.Duration() != want || job.Estimate != 0 {
			t.Errorf("%s gives a walltime of %v and an estimate of %v", text, job.Walltime, job.Estimate)
		}
	}
}

func TestBeginIsReadAsSlurmDoes(t *testing.T) {
	at := func(day, hour int) units.Deadline {
		return units.Deadline{At: time.Date(2030, 1, day, hour, 0, 0, 0, time.UTC)}
	}
	for text, want := range map[string]units.Deadline{
		"now": {}, "now+60": {After: units.Seconds(time.Minute)}, "now+2hours": {After: units.Seconds(2 * time.Hour)}, "teatime": at(1, 16), "09:00": at(2, 9),
		"tomorrow": at(2, 0), "2030-01-05": at(5, 0), "2030-01-05T07:00": at(5, 7), "01/05/30": at(5, 0), "2020-01-01": {},
	} {
		if got := slurmJob(t, "--begin="+text).NotBefore; got != want {
			t.Errorf("%s gives %+v, want %+v", text, got, want)
		}
	}
}

func TestAnArrayIsASweep(t *testing.T) {
	for text, want := range map[string]string{"0-3": "0 1 2 3", "1-8:3%2": "1 4 7", "9,1-2,2,4-8:4": "1 2 4 8 9", "5": "5", "[1-2]": "1 2", "008-010": "8 9 10"} {
		job := slurmJob(t, "--array="+text)
		var got []string
		for i := range sweep.Len(job.Sweep) {
			got = append(got, sweep.Values(job.Sweep, i+1)[0])
		}
		if strings.Join(got, " ") != want || job.Batch.Variables["SLURM_ARRAY_TASK_MAX"] != got[len(got)-1] || (job.MaxRunning == 2) != strings.Contains(text, "%") {
			t.Errorf("%s gives %v, at most %d at once, and %v", text, got, job.MaxRunning, job.Batch.Variables)
		}
	}
}

type size struct {
	units.Resources
	api.Spread
}

func TestResourcesLieOnNodesAsUnderSlurm(t *testing.T) {
	type r = units.Resources
	type s = api.Spread
	for lines, want := range map[string]size{
		"--mem=2000 --tmp=1G":                        {r{Cores: 1, Memory: 2000 * units.MiB, Disk: units.GiB}, s{}},
		"-c 4 --mem-per-cpu=2G":                      {r{Cores: 4, Memory: 8 * units.GiB}, s{}},
		"-n 6 -c 2 --mem-per-cpu=1G":                 {r{}, s{Ranks: 12, Each: api.RankSize{Group: 2, Memory: units.GiB}}},
		"-N 2 --ntasks-per-node=3 -c 2":              {r{Cores: 6}, s{Nodes: 2, Ranks: 12}},
		"-n 7 --ntasks-per-node=4":                   {r{Cores: 4}, s{Nodes: 2, Ranks: 8}},
		"-N 4 -n 2":                                  {r{Cores: 1}, s{Nodes: 2}},
		"-N 2-8 --exclusive":                         {r{}, s{Nodes: 2, Exclusive: true}},
		"--mem=0":                                    {r{}, s{Exclusive: true}},
		"--gres=gpu":                                 {r{Cores: 1, GPUs: 1}, s{}},
		"-N 2 --gpus=4 --cpus-per-gpu=3":             {r{Cores: 6, GPUs: 2}, s{Nodes: 2}},
		"-n 2 --gpus-per-task=2 --mem-per-gpu=1G":    {r{Cores: 2, GPUs: 4, Memory: 4 * units.GiB}, s{Nodes: 1, Ranks: 2}},
		"--gpus-per-node=2 --ntasks-per-gpu=2 -N 1 ": {r{Cores: 4, GPUs: 2}, s{Nodes: 1, Ranks: 4}},
	} {
		if job := slurmJob(t, lines); (size{job.Resources, job.Spread}) != want {
			t.Errorf("%s gives %+v and %+v, want %+v", lines, job.Resources, job.Spread, want)
		}
	}
	for lines, want := range map[string]int{"--gres=gpu:a100:2": 2, "--gres=gpu:a100": 1, "-G a100:3": 3} {
		if job := slurmJob(t, lines); job.GPUType != "a100" || job.Resources.GPUs != want {
			t.Errorf("%s gives %d of %q", lines, job.Resources.GPUs, job.GPUType)
		}
	}
}

func TestWhatHasNoEffectIsNamedWithItsLine(t *testing.T) {
	job := parsed(t, `#!/bin/bash
#SBATCH -p gpu --account=lab
#SBATCH --qos=long
#SBATCH -C Skylake&ib
  #SBATCH -n 2
# SBATCH -n 3
#sbatch -n 4
##SBATCH -n 5
#OAR -l core=6
sbatch next.sh
#SBATCH -n 7
`)
	expectNotes(t, job, "job.sh:2: -p gpu has no effect", "job.sh:2: --account=lab has no effect", "job.sh:3: --qos=long has no effect",
		"job.sh:4: -C Skylake&ib keeps the job to the clusters with labels: [skylake, ib]", `job.sh:5: "#SBATCH -n 2" has no effect`, "job.sh:6: ", "job.sh:7: ", "job.sh:9: ",
		"job.sh:10: jobs that the script submits with sbatch are outside", `job.sh:11: "#SBATCH -n 7" has no effect: as under sbatch, directives end at the first command, on line 10`)
	if job.Batch.Processes != 0 || !slices.Equal(job.Labels, []string{"skylake", "ib"}) {
		t.Errorf("it has %d processes, and the labels %v", job.Batch.Processes, job.Labels)
	}
}

func TestABadDirectiveIsRefusedWithItsLineAndCause(t *testing.T) {
	for lines, want := range map[string]string{
		"--tiem=5": "did you mean --time", "--nt=2": "could be --ntasks or", "-Z": "-Z is not an option", "-time=5": "needs two dashes", "-- time=5": "remove the space",
		"--time = 5": "spaces around the =", "--time= 5": "spaces around the =", "--time\n-n 2": "needs a value", "--time=1h": "write minutes", "-t 99999999-0": "longer than the limit",
		"–-time=5": "typographic dash", "-J “x”": "typographic quote", "-t\u00a05": "no-break space", `-J "x`: "not closed", `-n 2 \`: "cannot go on", "-J my job": "put a value with spaces in quotes",
		"--mem=1.5G": "whole number", "--mem=1G --mem-per-cpu=1G": "exclude each other", "-n 0": "from 1 to", "-N 4-2": "a range such as", "-N 1 -n 9 --ntasks-per-node=2": "do not fit",
		"-a 5-1": "lower end", "-a 1-9:0": "step", "-a 1-$N": "no variable is expanded", "-a 1-99999999999": "above the limit", "-a 1-9%x": "after %", "--requeue=1": "takes no value",
		"-d afterok:12": "cannot wait", "-w n1": "sites choose", "--gres=fpga:1": "only GPUs", "--gres=gpu:-1": "from 1 to", "-C a|b": "no choices", "hetjob": "unlike parts",
		"-o ~/log": "no shell", "-D $HOME": "no shell", "--cpus-per-gpu=2": "no GPU", "--deadline=2020-01-01": "past", "--export=A-B": "not a variable",
	} {
		expectRefusal(t, scriptOf(slurmPrefix, lines), "^job.sh:2: .*"+regexp.QuoteMeta(want))
	}
	expectRefusal(t, "\n#!/bin/bash\n#SBATCH -n 1\n", "^job.sh:1: the very first line")
	expectRefusal(t, "#!/bin/bash\n#PBS -l nodes=2\n", "^job.sh:2: only #SBATCH and #OAR")
	parsed(t, "#!/bin/bash\n#PBS -l nodes=2\n#SBATCH --ignore-pbs\n")
}

func TestTheSubmittersVariablesArePassedOnExceptSecretsAndThoseOfItsSession(t *testing.T) {
	by := submitter
	by.Environment = []string{"N=5", "PATH=/bin", "API_TOKEN=x", "SSH_AUTH_SOCK=/s", "SLURM_JOB_ID=7", "GRIDBROKER_TOKEN=y", "SBATCH_TIMELIMIT=9"}
	for lines, want := range map[string][]string{
		"-n 1": {"N", "PATH"}, "--export=NONE": nil, "--export=N,M=2": {"N"}, "--export=ALL,API_TOKEN": {"API_TOKEN", "N", "PATH"},
	} {
		job, err := Parse("job.sh", scriptOf(slurmPrefix, lines), by)
		if err != nil || !slices.Equal(slices.Sorted(maps.Keys(job.Batch.Environment)), want) {
			t.Fatalf("%s passes %v, want %v; %v", lines, job.Batch, want, err)
		}
		if notes := strings.Join(job.Notes, "\n"); !strings.Contains(notes, "SBATCH_TIMELIMIT") || strings.Contains(notes, "API_TOKEN") != (lines == "-n 1") {
			t.Errorf("%s has the notes %q", lines, notes)
		}
	}
}

func TestFileNames(t *testing.T) {
	task := Task{BatchScript: &api.BatchScript{Manager: api.BatchSlurm, JobID: 100, JobName: "%j"}, Number: 3, ArrayIndex: "7", User: "ada", Host: "n1.lab"}
	for pattern, want := range map[string]string{
		"%A_%a-%j": "100_7-102", "%3a %5j %2A %4u": "007 00102 100 ada", "%x.%N.%t%n": "%j.n1.00", "5%%j%q%": "5%j%q%", `a\%j`: "a%j",
	} {
		if got := task.FileName(pattern); got != want {
			t.Errorf("%s gives %q, want %q", pattern, got, want)
		}
	}
}

func TestIsScript(t *testing.T) {
	for text, want := range map[string]bool{
		"#!/bin/sh\ntrue\n": true, "#SBATCH -n 1\n": true, "true\n#OAR -l core=1\n": true, "# notes\r #sbatch -n 1\r": true,
		"script: |\n  #!/bin/sh\n  #SBATCH -n 1\n": false, "# OAR runs this\ncommand: true\n": false,
	} {
		if IsScript("job", text) != want || IsScript("job.yaml", text) {
			t.Errorf("%q: want %v, and false for job.yaml", text, want)
		}
	}
}

func TestNoOptionIsDroppedSilently(t *testing.T) {
	tables := map[string]options{slurmPrefix: (&slurmReader{reader: blankReader()}).options(), oarPrefix: (&oarReader{reader: blankReader()}).options()}
	for prefix, table := range tables {
		plain := parsed(t, scriptOf(prefix, ""))
		for _, o := range table {
			line := "--" + o.long
			if o.arity == valued {
				line += "=2"
			}
			job, err := Parse("job.sh", scriptOf(prefix, line), submitter)
			job.Script = plain.Script
			// These two only say how to read the script.
			if err == nil && reflect.DeepEqual(job, plain) && o.long != "ignore-pbs" && o.long != "scanscript" {
				t.Errorf("%s %s changes nothing and says nothing", prefix, line)
			}
		}
	}
}

func blankReader() *reader {
	r := &reader{}
	r.Batch = &api.BatchScript{}
	return r
}

func TestTheTableHasEveryOptionOfTheRealSbatch(t *testing.T) {
	needs.Variable(t, "GRIDBROKER_TEST_SLURM")
	help, err := exec.Command("sbatch", "--help").Output()
	listed := regexp.MustCompile(`(?m)^ +(?:-(\w),? +)?--([\w-]+)`).FindAllStringSubmatch(string(help), -1)
	if err != nil || len(listed) < 50 {
		t.Fatalf("sbatch lists %d options: %v", len(listed), err)
	}
	table := (&slurmReader{reader: blankReader()}).options()
	for _, match := range listed {
		if o, err := table.findLong(match[2]); err != nil || o.long != match[2] || match[1] != "" && o.short != match[1] {
			t.Errorf("%q is read as --%s, -%s: %v", match[0], o.long, o.short, err)
		}
	}
}

package batch

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/internal/spec/sweep"
)

var withLine = regexp.MustCompile(`^job\.sh:[1-9]\d*: `)

// Any directives give a sound job, or an error with its line. Comments and blank lines between them change nothing.
func FuzzDirectives(f *testing.F) {
	for _, lines := range []string{
		"-a 1-9:2,12%3 -o '%x %4a.out'\n--time=1-2:03 # long", "-N 2-3 -n 5 -c2 --mem-per-cpu=1G\n--gres=gpu:a100:2", "-QW --export=ALL,A=b --begin=now+1hour -C a&b",
		"--gpus=4 --ntasks-per-gpu=2 --cpus-per-gpu 3 --mem-per-gpu=9", "-l {a='b'}/nodes=2/core=3,walltime=1:2\n-n a b", "--array 3\n-p \"a='b' AND c\" -t besteffort",
	} {
		f.Add(lines, true)
		f.Add(lines, false)
	}
	f.Fuzz(func(t *testing.T, lines string, forSlurm bool) {
		// The fuzzer must name no file to read.
		if !utf8.ValidString(lines) || !forSlurm && strings.Contains(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(lines), "array-") {
			return
		}
		script := scriptOf(map[bool]string{true: slurmPrefix, false: oarPrefix}[forSlurm], lines)
		job, err := Parse("job.sh", script, submitter)
		spaced, spacedErr := Parse("job.sh", strings.ReplaceAll(script, "\n", "\n\n# a comment\n"), submitter)
		if (err == nil) != (spacedErr == nil) || job.Resources != spaced.Resources || job.Spread != spaced.Spread || job.Walltime != spaced.Walltime {
			t.Fatalf("comments change it from %+v, %v to %+v, %v", job, err, spaced, spacedErr)
		}
		if err != nil {
			if !withLine.MatchString(err.Error()) {
				t.Fatalf("%v has no line", err)
			}
			return
		}
		if min(job.Resources.Cores, job.Resources.GPUs, job.Spread.Nodes, job.Spread.Ranks, job.MaxRunning) < 0 || job.Resources.Memory < 0 || job.Walltime < 0 {
			t.Fatalf("an amount is below zero: %+v", job.Stage)
		}
		if err := sweep.Check(job.Sweep); err != nil {
			t.Fatal(err)
		}
		if task := (Task{BatchScript: job.Batch, Number: 1}); job.Batch.Stdout == "" || !utf8.ValidString(task.FileName(job.Batch.Stdout)) {
			t.Fatalf("stdout is %q", job.Batch.Stdout)
		}
	})
}

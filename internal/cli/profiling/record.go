package profiling

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/tail"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/sweep"
	"github.com/gridbroker/gridbroker/predict/hybrid"
)

// timings is how often the ordinary build runs. The least time counts, since other work only ever adds to it.
const timings = 3

// A Recording runs tasks of a stage on this machine, with its own program and with a profiled build of it.
type Recording struct {
	Stage api.Stage
	// Sources gives the local path of each input, by checksum.
	Sources map[string]string
	// Profiled is the path of the build with --coverage and -pg.
	Profiled string
	Tasks    api.Sweep
	// Starting is called before each task is profiled, with its index from 1. Timing is called once all are profiled.
	Starting func(index int)
	Timing   func()
}

type task struct {
	words, values []string
	folder        string
}

// Into writes a folder for each task in a folder, as Read takes them.
func (r Recording) Into(ctx context.Context, folder string) error {
	if err := r.check(); err != nil {
		return err
	}
	template, err := command.Compile(r.Stage.Command, sweep.Columns(r.Tasks))
	if err != nil {
		return err
	}
	if r.Profiled, err = filepath.Abs(r.Profiled); err != nil {
		return err
	}
	var tasks []task
	for index := 1; index <= sweep.Len(r.Tasks); index++ {
		values := sweep.Values(r.Tasks, index)
		tasks = append(tasks, task{template.Expand(index, values), values, filepath.Join(folder, fmt.Sprintf("%03d", index))})
	}
	for i, t := range tasks {
		r.Starting(i + 1)
		if err := r.profile(ctx, t); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	r.Timing()
	err = r.timeOrdinary(ctx, tasks)
	return cmp.Or(context.Cause(ctx), err)
}

func (r Recording) check() error {
	if len(r.Stage.Command) == 0 {
		return errors.New("a script has no one program that a profiled build could replace; use `command`, or make the runs yourself and pass --runs")
	}
	if tasks := sweep.Len(r.Tasks); tasks < hybrid.MinRuns || tasks > hybrid.MaxRuns {
		return fmt.Errorf("learning takes from %d to %d runs, not %d; list them in a file for --sweep", hybrid.MinRuns, hybrid.MaxRuns, tasks)
	}
	for _, tool := range [][2]string{{"gcov", "gcc"}, {"gprof", "binutils"}} {
		if _, err := exec.LookPath(tool[0]); err != nil {
			return fmt.Errorf("%s is not on PATH; install %s", tool[0], tool[1])
		}
	}
	if _, err := os.Stat(r.Profiled); err != nil {
		return textfile.PathError(r.Profiled, err)
	}
	return nil
}

func (r Recording) profile(ctx context.Context, t task) error {
	raw, err := os.MkdirTemp("", "gridbroker-profile-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(raw)
	t.words = slices.Clone(t.words)
	t.words[r.programWord(t.words)] = r.Profiled
	_, err = r.run(ctx, t, "GCOV_PREFIX="+filepath.Join(raw, countsFolder), "GCOV_PREFIX_STRIP=0", "GMON_OUT_PREFIX="+filepath.Join(raw, samplesPrefix))
	if err != nil {
		return err
	}
	counts, err := runGcov(ctx, raw, r.Profiled)
	if err != nil {
		return err
	}
	samples, err := runGprof(ctx, raw, r.Profiled)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(t.folder, 0o777); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(t.folder, "all"+gcovSuffix), counts, 0o666),
		os.WriteFile(filepath.Join(t.folder, gprofFile), samples, 0o666))
}

// timeOrdinary times the ordinary build. It runs the tasks in rounds, so that a busy moment spoils at most one
// timing of each.
func (r Recording) timeOrdinary(ctx context.Context, tasks []task) error {
	times := make([][]time.Duration, len(tasks))
	for range timings {
		for i, t := range tasks {
			spent, err := r.run(ctx, t)
			if err != nil {
				return err
			}
			times[i] = append(times[i], max(spent, time.Microsecond))
		}
	}
	for i, t := range tasks {
		parameters := map[string]string{}
		for j, column := range sweep.Columns(r.Tasks) {
			parameters[column] = t.values[j]
		}
		inJSON, _ := json.Marshal(parameters) // Text always marshals, and JSON is YAML.
		description := fmt.Appendf(nil, "parameters: %s\ntime: %.6fs\n", inJSON, slices.Min(times[i]).Seconds())
		if err := os.WriteFile(filepath.Join(t.folder, runFile), description, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// programWord finds the program, which may follow a launcher such as nice: the first executable input, or else the first word.
func (r Recording) programWord(words []string) int {
	return max(0, slices.IndexFunc(words, func(word string) bool {
		return slices.ContainsFunc(r.Stage.Inputs, func(in api.Input) bool {
			return in.Path == path.Clean(word) && in.Mode.IsRegular() && in.Mode&0o100 != 0
		})
	}))
}

// run gives the CPU time of a command, which other work on the machine changes far less than its elapsed time.
func (r Recording) run(ctx context.Context, t task, variables ...string) (time.Duration, error) {
	folder, err := os.MkdirTemp("", "gridbroker-task-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	for _, in := range r.Stage.Inputs {
		if err := r.place(in, filepath.Join(folder, filepath.FromSlash(in.Path))); err != nil {
			return 0, err
		}
	}
	diagnostics := tail.Buffer{Size: 1000}
	cmd := exec.CommandContext(ctx, t.words[0], t.words[1:]...)
	cmd.Env = slices.Concat(os.Environ(), command.Environment(sweep.Columns(r.Tasks), t.values), variables, []string{"OMP_NUM_THREADS=1"})
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = folder, &diagnostics, time.Second
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", strings.Join(t.words, " "), err, strings.TrimSpace(diagnostics.String()))
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// place copies an input, so that a program that writes to it cannot harm the user's file.
func (r Recording) place(in api.Input, at string) error {
	if in.Mode.IsDir() {
		return os.MkdirAll(at, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(at), 0o777); err != nil {
		return err
	}
	source, err := os.Open(r.Sources[in.Checksum])
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, in.Mode&fs.ModePerm&^0o222)
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(source)
	return errors.Join(err, target.Close())
}

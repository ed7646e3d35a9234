package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/batch"
	"github.com/gridbroker/gridbroker/internal/spec/command"
	"github.com/gridbroker/gridbroker/internal/spec/workdir"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// Job ids start above any that Slurm gives, so that no file of a real job is
	// overwritten, and a script's scancel can hit none. They still fit 32 bits.
	firstJobID, jobIDs = 100_000_000, 900_000_000
	// maxBatchSize bounds the arguments and the variables of a batch script, which travel with each lease.
	maxBatchSize = 512 * units.KiB
)

// IsBatchScript reports whether a file is one, rather than an application file. It leaves a pipe unread.
func IsBatchScript(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := textfile.Start(path, maxProgramSize)
	return err == nil && batch.IsScript(path, text)
}

// FromBatchScript makes an application of a script and its arguments, which were typed in the current folder.
// It runs in that folder, unless it has inputs to take elsewhere.
func FromBatchScript(line api.Source, now time.Time, options Options) (_ Loaded, err error) {
	if line.Folder, err = os.Getwd(); err != nil {
		return Loaded{}, err
	}
	return fromBatchScript(line, line.Batch[0], now, options)
}

// fromBatchScript reads the script by a path that suits messages.
func fromBatchScript(line api.Source, path string, now time.Time, options Options) (Loaded, error) {
	job, err := readBatchScript(path, batch.Submitter{Folder: line.Folder, Environment: os.Environ(), Now: now})
	if err != nil {
		return Loaded{}, err
	}
	line.File = locate(line.Folder, line.Batch[0])
	loaded := Loaded{Application: job.Application, Source: line, Notes: job.Notes}
	app := &loaded.Application
	app.Batch.JobID, app.Batch.Arguments = firstJobID+rand.Int64N(jobIDs), line.Batch[1:]
	if app.Outputs, err = parseOutputFlags(line.Outputs); err != nil {
		return Loaded{}, err
	}
	switch {
	case len(line.Inputs) == 0:
		app.Batch.Path, app.Batch.SubmitFolder = line.File, line.Folder
		if err = workdir.At(&app.Stage, locate(line.Folder, job.Folder)); err != nil && job.Folder != "" {
			err = textfile.Errorf(path, job.FolderLine, "%w", err)
		}
	case filepath.Clean(job.Folder) != ".":
		err = textfile.Errorf(path, job.FolderLine, "with --inputs each task runs in a fresh folder, and not in %.80q; remove this line, or --inputs", job.Folder)
	default:
		err = loaded.addBatchInputs(options)
	}
	if err != nil {
		return Loaded{}, err
	}
	if err := Check(*app); err != nil {
		return Loaded{}, textfile.PathError(path, err)
	}
	return loaded, nil
}

// readBatchScript names the job after its file, unless it has a name.
func readBatchScript(path string, by batch.Submitter) (batch.Job, error) {
	text, err := textfile.Read(path, maxProgramSize)
	if err != nil {
		return batch.Job{}, err
	}
	job, err := batch.Parse(path, text, by)
	if job.Name == "" || job.Name == filepath.Base(path) {
		job.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	job.Name = nameAfter(job.Name)
	return job, err
}

func (l *Loaded) addBatchInputs(options Options) error {
	stage := &l.Application.Stage
	inputs := scope{folder: l.Source.Folder, results: options.Results}.newCollector()
	own, err := findInputs(inputFlags(l.Source.Inputs), stage.Sweep, inputs)
	if err != nil {
		return err
	}
	contents := newChecksumCache(options.Memo)
	l.Notes, l.Sources = append(l.Notes, unseenFiles(l.Source.Batch, inputs)...), contents.sources
	return freezeInputs(stage, inputs, own, contents)
}

// checkBatch checks what a batch script's tasks are told of their job.
func checkBatch(stage api.Stage) error {
	script := stage.Batch
	switch {
	case script == nil:
		return nil
	case script.Manager != api.BatchSlurm && script.Manager != api.BatchOAR:
		return fmt.Errorf("the manager %.40q is neither %s nor %s", script.Manager, api.BatchSlurm, api.BatchOAR)
	case len(command.Interpreter(stage.Script)) == 0 || script.Stdout == "":
		return errors.New("it needs a script that starts with #!, and a name for its stdout")
	case stage.CoAllocate || stage.Checkpoint != nil || stage.Spread.MaxRanks > 0 || stage.Container != (api.Container{}) || len(stage.PerTask) > 0:
		return errors.New("it is a job of a fixed size, so it takes no co_allocate, checkpoint, range of ranks, container or resources for each task")
	}
	texts := slices.Concat(script.Arguments, []string{script.JobName, script.Path, script.SubmitFolder, script.Stdin, script.Stdout, script.Stderr})
	for _, variables := range []map[string]string{script.Variables, script.Environment} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			if name == "" || strings.Contains(name, "=") || strings.HasPrefix(name, "GRIDBROKER_") || name == "CUDA_VISIBLE_DEVICES" {
				return fmt.Errorf("the variable %.64q cannot be set; remove it", name)
			}
			texts = append(texts, name, variables[name])
		}
	}
	switch all := strings.Join(texts, " "); {
	case units.Bytes(len(all)) > maxBatchSize:
		return fmt.Errorf("its arguments and variables are larger than the limit of %s; with --export=NONE, no variable is passed on", maxBatchSize)
	case strings.ContainsRune(all, 0) || !utf8.ValidString(all):
		return errors.New("an argument or a variable is not UTF-8 text, or has a NUL character")
	}
	return cmp.Or(checkAmount(script.JobID, 1<<53), checkAmount(script.Processes, maxAllCores))
}

func checkMaxRunning(app api.Application) error {
	for _, stage := range app.AllStages() {
		if stage.MaxRunning != 0 && (len(app.Stages) > 0 || stage.CoAllocate || stage.Open || len(stage.PerTask) > 0) {
			return errors.New("it is for one sweep of like tasks, so it goes with no stages, co_allocate, open or resources for each task")
		}
	}
	return checkAmount(app.MaxRunning, maxAllCores)
}

func checkRankSize(spread api.Spread) error {
	group := max(spread.Each.Group, 1)
	switch {
	case spread.Each == api.RankSize{}:
		return nil
	case spread.Ranks == 0 || spread.Ranks%group != 0 || spread.MaxRanks > 0 || spread.Each.Group < 0:
		return errors.New("each goes with a fixed number of ranks, which its group must divide")
	case spread.Each.Memory < 0 || spread.Each.Memory > units.MaxBytes/units.Bytes(spread.Ranks):
		return fmt.Errorf("together they need more memory than the limit of %s", units.MaxBytes)
	}
	return nil
}

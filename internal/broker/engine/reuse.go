package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/parallel"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/files"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/transport/tree"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// The results of reused tasks arrive as uploaded files, a batch each. They are kept beside the definitions, which no
// cleaning removes. Their large files are among the account's inputs, if the broker has them at all.

// largestBatch bounds the memory that reading one takes. It has room for a task with the most small files.
const largestBatch = 256 * units.MiB

// resultsPerStep is how many results are looked up at once. They stay in memory with their small files.
const resultsPerStep = 1000

// batchCache holds the batch that was read last, as pages and gatherings go through them in order.
type batchCache struct {
	sync.Mutex
	checksum string
	results  []api.Task
}

func readBatch(bucket files.Bucket, sum string) (results []api.Task, _ error) {
	file, err := bucket.Open(sum)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size() > largestBatch {
		return nil, fmt.Errorf("it is larger than %s", largestBatch)
	}
	text := make([]byte, file.Size())
	if _, err := io.ReadFull(file, text); err != nil {
		return nil, err
	}
	return results, json.Unmarshal(text, &results)
}

// batch gives the results of a stored batch. Callers must not change them.
func (e *Engine) batch(sum string) ([]api.Task, error) {
	cache := &e.batches
	cache.Lock()
	defer cache.Unlock()
	if cache.checksum != sum {
		results, err := readBatch(e.Files.Definitions(), sum)
		if err != nil {
			return nil, explainLoss(err, "the list of reused results, files/definitions/"+sum+",", "running the application again into its folder mends it")
		}
		cache.checksum, cache.results = sum, results
	}
	return cache.results, nil
}

// storeReused checks the uploaded results of a submission's reused tasks, keeps them, and notes their keys.
func (e *Engine) storeReused(s *core.Submission) error {
	uploads := e.Files.Inputs(string(s.Account))
	keys, problems := make([]map[string]bool, len(s.Reused)), make([]error, len(s.Reused))
	parallel.Each(len(s.Reused), func(i int) {
		results, err := readBatch(uploads, s.Reused[i].Checksum)
		if err == nil {
			keys[i], err = checkBatch(s.Reused[i], results)
		}
		problems[i] = err
	})
	s.ReusedKeys = map[string][]string{}
	var sums []string
	for i, batch := range s.Reused {
		if files.Lost(problems[i]) {
			problems[i] = errors.New("its results have not been uploaded")
		}
		if problems[i] != nil {
			return invalid(fmt.Errorf("reused: batch %d: %w", i+1, problems[i]))
		}
		all := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(s.ReusedKeys[batch.Stage], maps.Keys(keys[i])))))
		s.ReusedKeys[batch.Stage], sums = all[:min(len(all), core.MostResultKeys)], append(sums, batch.Checksum)
	}
	return e.Files.Definitions().Take(uploads, sums)
}

// checkBatch gives the keys of a batch's results, unless they are not what tasks could have left.
func checkBatch(batch api.ReusedBatch, results []api.Task) (map[string]bool, error) {
	indexes := slices.Collect(application.BatchTasks(batch))
	if !slices.EqualFunc(indexes, results, func(index int, task api.Task) bool { return task.Index == index }) {
		return nil, errors.New("its results are not those of its tasks, in order")
	}
	keys := map[string]bool{}
	for _, task := range results {
		if task.ReusedFrom == nil {
			return nil, fmt.Errorf("task %d has no reused_from", task.Index)
		}
		if err := tree.Check(task.Files); err != nil {
			return nil, fmt.Errorf("task %d: %w", task.Index, err)
		}
		for _, file := range task.Files {
			if file.Checksum == "" && len(file.Content) != int(file.Size) || file.Checksum != "" && (!checksum.Valid(file.Checksum) || file.Size < 0) {
				return nil, fmt.Errorf("task %d: %q has neither its whole content nor a checksum", task.Index, file.Path)
			}
		}
		for key := range task.Result {
			keys[key] = true
		}
	}
	return keys, nil
}

// reusedResults gives, by index, the reused results that still count among a stage's tasks from first to last.
func (e *Engine) reusedResults(definition *api.Application, stage core.Stage, first, last int) (map[int]*api.Task, error) {
	found := map[int]*api.Task{}
	for _, batch := range definition.Reused {
		if batch.Stage != stage.Name || batch.Tasks[0][0] > last || batch.Tasks[len(batch.Tasks)-1][1] < first {
			continue
		}
		results, err := e.batch(batch.Checksum)
		if err != nil {
			return nil, err
		}
		at, _ := slices.BinarySearchFunc(results, first, func(task api.Task, index int) int { return task.Index - index })
		for ; at < len(results) && results[at].Index <= last; at++ {
			if !stage.Outdated(results[at].Index, 0) {
				found[results[at].Index] = &results[at]
			}
		}
	}
	return found, nil
}

// eachReused visits the reused results that still count among a stage's tasks from first to last, in order.
func (e *Engine) eachReused(definition *api.Application, stage core.Stage, first, last int, visit func(*api.Task) error) error {
	for ; first <= last && stage.Reused > 0; first += resultsPerStep {
		results, err := e.reusedResults(definition, stage, first, min(first+resultsPerStep-1, last))
		if err != nil {
			return err
		}
		for _, index := range slices.Sorted(maps.Keys(results)) {
			if err := visit(results[index]); err != nil {
				return err
			}
		}
	}
	return nil
}

// reusedUploads adds to found the uploads that an application's reused results name. A damaged batch names only itself.
func (e *Engine) reusedUploads(definition *api.Application, found map[string]bool) error {
	for _, batch := range definition.Reused {
		found[batch.Checksum] = true
		results, err := e.batch(batch.Checksum)
		if err != nil && api.Damage(err) == nil {
			return err
		}
		for _, task := range results {
			for _, file := range task.Files {
				if file.Checksum != "" {
					found[file.Checksum] = true
				}
			}
		}
	}
	return nil
}

// lostReused finds the reused results that a task which runs has to read, and of which a file is lost.
func (e *Engine) lostReused(app core.Application, isLost func(api.File) bool) (found []core.LostResult, _ error) {
	if app.Outcome == api.Done || !app.ReusesAny() {
		return nil, nil
	}
	definition, err := e.definition(app.Definition)
	if err != nil {
		return nil, err
	}
	reused := application.Reused{}
	for _, stage := range app.Stages {
		reused[stage.Name] = make([]bool, stage.Total)
		for index := range stage.ReusedTasks(definition).All() {
			reused[stage.Name][index-1] = true
		}
	}
	for _, stage := range app.Stages {
		isRead := reused.Read(definition, stage.Name)
		if err := e.eachReused(definition, stage, 1, stage.Total, func(task *api.Task) error {
			if isRead(task.Index) && slices.ContainsFunc(task.Files, func(file api.File) bool { return file.Checksum != "" && isLost(file) }) {
				found = append(found, core.LostResult{Task: stage.Offset + task.Index})
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// ReuseOutputs makes large files that an application's tasks have left count as its account's uploads, and gives
// the checksums of those that still do not.
func (e *Engine) ReuseOutputs(app core.Application, request api.OutputsToReuse) (missing []string) {
	uploads, outputs := e.Files.Inputs(string(app.Account)), e.Files.Outputs(app.ID.String())
	var kept []string
	for _, sum := range request.Checksums {
		if _, there := outputs.Size(sum); there {
			kept = append(kept, sum)
		} else if _, there := uploads.Size(sum); !there {
			missing = append(missing, sum)
		}
	}
	if !request.DryRun && uploads.Take(outputs, kept) != nil {
		return request.Checksums
	}
	return missing
}

// openOutput opens a large file that an application's task has left, or that came with a reused result.
func (e *Engine) openOutput(id core.ApplicationID, account market.Account, sum string) (*files.File, error) {
	file, err := e.Files.Outputs(id.String()).Open(sum)
	if errors.Is(err, fs.ErrNotExist) {
		return e.Files.Inputs(string(account)).Open(sum)
	}
	return file, err
}

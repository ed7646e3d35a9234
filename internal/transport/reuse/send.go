package reuse

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/parallel"
	"github.com/gridbroker/gridbroker/internal/transport/results"
	"github.com/gridbroker/gridbroker/units"
)

// A batch is held in memory at both ends, so it is cut at either of these.
const (
	tasksPerBatch = 4000
	bytesPerBatch = 4 * units.MiB
)

// batches cuts the indexes of a stage's reused tasks into batches.
func (s *stage) batches() (batches [][]int) {
	var size units.Bytes
	for i, t := range s.tasks {
		if !t.reused() {
			continue
		}
		if len(batches) == 0 || len(batches[len(batches)-1]) == tasksPerBatch || size > bytesPerBatch {
			batches, size = append(batches, nil), 0
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], i+1)
		size += weight(t.result)
	}
	return batches
}

// weight is roughly what a result adds to a batch.
func weight(r *results.Record) (size units.Bytes) {
	for _, file := range r.Files {
		size += units.Bytes(len(file.Path) + len(file.Checksum))
		if file.Small {
			size += file.Size
		}
	}
	for _, value := range r.Task.Result {
		size += units.Bytes(len(value))
	}
	return size
}

func ranges(indexes []int) (spans [][2]int) {
	for _, index := range indexes {
		if last := len(spans) - 1; last >= 0 && spans[last][1] == index-1 {
			spans[last][1] = index
		} else {
			spans = append(spans, [2]int{index, index})
		}
	}
	return spans
}

// Send gives the broker the reused results, and lists them for a submission. Of their large files it sends only
// those that a task will read, and that the broker does not have from the run that made them.
func (p *Plan) Send(ctx context.Context, broker Broker) ([]api.ReusedBatch, error) {
	isLarge := func(file results.RecordedFile) bool { return file.IsRegular() && !file.Small }
	if _, err := p.askBroker(ctx, broker, isLarge, false); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "gridbroker-reused-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	var batches []api.ReusedBatch
	sources, reused := map[string]string{}, p.reusedTasks()
	for _, s := range p.stages {
		isRead := reused.Read(p.Application, s.Name)
		for i, t := range s.tasks {
			for k := 0; t.reused() && isRead(i+1) && k < len(t.result.Files); k++ {
				if file := t.result.Files[k]; isLarge(file) && !file.Discarded {
					sources[file.Checksum] = p.earlier.Path(t.result, file)
				}
			}
		}
		cut, first := s.batches(), len(batches)
		batches = append(batches, make([]api.ReusedBatch, len(cut))...)
		pathOf := func(i int) string { return filepath.Join(scratch, strconv.Itoa(first+i)) }
		problems := make([]error, len(cut))
		parallel.Each(len(cut), func(i int) { batches[first+i], problems[i] = p.writeBatch(pathOf(i), s, cut[i]) })
		if err := errors.Join(problems...); err != nil {
			return nil, err
		}
		for i := range cut {
			sources[batches[first+i].Checksum] = pathOf(i)
		}
	}
	return batches, broker.Upload(ctx, sources)
}

func (p *Plan) writeBatch(path string, s *stage, indexes []int) (batch api.ReusedBatch, err error) {
	tasks := make([]api.Task, len(indexes))
	for i, index := range indexes {
		if tasks[i], err = p.earlier.Task(s.tasks[index-1].result); err != nil {
			return batch, err
		}
		tasks[i].Stage, tasks[i].Index, tasks[i].Identity = s.Name, index, ""
	}
	text, err := json.Marshal(tasks)
	if err != nil {
		return batch, err
	}
	return api.ReusedBatch{Stage: s.Name, Tasks: ranges(indexes), Checksum: checksum.Of(text)}, os.WriteFile(path, text, 0o600)
}

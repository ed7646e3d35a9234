package reuse

import (
	"context"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/internal/transport/results"
)

// A stage with keep: false leaves its large outputs at the broker alone. Where they are needed and gone, its task runs again.

func onlyAtBroker(file results.RecordedFile) bool {
	return file.Discarded && file.IsRegular() && !file.Small
}

// askBroker has the broker keep the chosen files of the reused results, or only asks. It gives those that it does not have.
func (p *Plan) askBroker(ctx context.Context, broker Broker, chosen func(results.RecordedFile) bool, dryRun bool) (map[string]bool, error) {
	byApplication := map[string][]string{}
	for _, s := range p.stages {
		for _, t := range s.tasks {
			for i := 0; t.reused() && i < len(t.result.Files); i++ {
				if file, maker := t.result.Files[i], t.result.Maker.Application; chosen(file) {
					byApplication[maker] = append(byApplication[maker], file.Checksum)
				}
			}
		}
	}
	missing := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(byApplication)) {
		lacked, err := broker.ReuseOutputs(ctx, api.OutputsToReuse{Application: id, Checksums: byApplication[id], DryRun: dryRun})
		if err != nil {
			return nil, err
		}
		for _, checksum := range lacked {
			missing[checksum] = true
		}
	}
	return missing, nil
}

// dropUnavailable makes the tasks run whose outputs are needed and gone. So do those that read them, which may need more.
func (p *Plan) dropUnavailable(ctx context.Context, broker Broker) error {
	missing, err := p.askBroker(ctx, broker, onlyAtBroker, true)
	isGone := func(file results.RecordedFile) bool { return onlyAtBroker(file) && missing[file.Checksum] }
	for again := len(missing) > 0; again; {
		again = false
		reused := p.reusedTasks()
		for _, s := range p.stages {
			isRead, mayReuse := reused.Read(p.Application, s.Name), p.sourcesReused(s)
			for i := range s.tasks {
				switch t := &s.tasks[i]; {
				case !t.reused():
				case !mayReuse(i):
					t.cause, again = sourceRuns, true
				case (!s.Discard || isRead(i+1)) && slices.ContainsFunc(t.result.Files, isGone):
					t.cause, again = notKept, true
				}
			}
		}
	}
	return err
}

func (p *Plan) reusedTasks() application.Reused {
	reused := application.Reused{}
	for _, s := range p.stages {
		reused[s.Name] = make([]bool, len(s.tasks))
		for i, t := range s.tasks {
			reused[s.Name][i] = t.reused()
		}
	}
	return reused
}

package agentcore

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	// maxTransferFailures is how often a transfer is tried. Tries are made only
	// while the broker answers reports, so its absence uses up at most one.
	maxTransferFailures = 6
	// maxUploads is how many uploads of one lease are under way at once.
	maxUploads = 4
	// uploadWindow is how many events ahead outputs are looked for.
	uploadWindow = 64
	// rememberedUploads bounds the memory that keeps identical outputs from being sent twice.
	rememberedUploads = 1024
)

// upload follows one output to the broker.
type upload struct {
	busy, done bool
	retry      retry
	err        error
}

func (a *Agent) scheduleTransfers() {
	for _, l := range a.unsteady {
		l.releaseEvents()
		// Until the broker has sent an order for a lease, it may have its files already.
		if l.ordered && !l.settled && a.link.retry.failures == 0 {
			a.fetchInputs(l)
			a.uploadOutputs(l)
		}
	}
}

// releaseEvents marks the events that can be reported. An attempt whose output
// cannot be sent fails, rather than hold up those behind it for ever.
func (l *lease) releaseEvents() {
	for b := &l.backlog; b.ready < len(b.events); b.ready++ {
		event := b.events[b.ready]
		if sum := event.Checkpoint.Checksum; sum != "" {
			switch upload := l.uploads[sum]; {
			case upload != nil && upload.done:
			case upload != nil && (upload.retry.failures >= maxTransferFailures || errors.Is(upload.err, fs.ErrNotExist)):
				// The broker keeps the one before. A worker removes a checkpoint once it has made the next.
				event.Checkpoint = wire.Checkpoint{}
				b.replace(b.ready, event)
			default:
				return
			}
		}
		for _, file := range event.Files {
			upload := l.uploads[file.Checksum]
			if file.Checksum == "" || upload != nil && upload.done {
				continue
			}
			if upload == nil || upload.retry.failures < maxTransferFailures {
				return
			}
			event.Reason = fmt.Sprintf("its file %s could not be sent to the broker: %v", file.Path, upload.err)
			event.Files = nil
			if event.Kind == wire.EventSucceeded {
				event.Kind = wire.EventFailed
			}
			b.replace(b.ready, event)
			break
		}
	}
}

func (a *Agent) uploadOutputs(l *lease) {
	waiting := l.backlog.events[l.backlog.ready:]
	room := maxUploads - l.uploading
	for _, event := range waiting[:min(len(waiting), uploadWindow)] {
		if sum := event.Checkpoint.Checksum; room > 0 && sum != "" && a.startUpload(l, sum, event.Kind != wire.EventSaved) {
			room--
		}
		for _, file := range event.Files {
			if room > 0 && file.Checksum != "" && a.startUpload(l, file.Checksum, l.contract.Terms.Program.Carried) {
				room--
			}
		}
	}
}

func (a *Agent) startUpload(l *lease, checksum string, cache bool) bool {
	state := l.uploads[checksum]
	if state == nil {
		l.forgetOldUploads()
		state = &upload{}
		l.uploads[checksum] = state
	}
	if state.busy || state.done || state.retry.failures >= maxTransferFailures || !a.due(state.retry.at) {
		return false
	}
	state.busy = true
	l.uploading++
	a.do(Upload{Tag: l.tag, Checksum: checksum, Cache: cache})
	return true
}

// forgetOldUploads now and then drops what no waiting event needs.
func (l *lease) forgetOldUploads() {
	if l.uploads == nil {
		l.uploads = map[string]*upload{}
	}
	if len(l.uploads)%rememberedUploads != rememberedUploads-1 {
		return
	}
	needed := map[string]bool{}
	for _, event := range l.backlog.events[l.backlog.ready:] {
		needed[event.Checkpoint.Checksum] = true
		for _, file := range event.Files {
			needed[file.Checksum] = true
		}
	}
	maps.DeleteFunc(l.uploads, func(checksum string, state *upload) bool { return !state.busy && !needed[checksum] })
}

func (a *Agent) uploaded(action Upload, err error) {
	l := a.changing(action.Tag)
	if l == nil || l.uploads[action.Checksum] == nil {
		return
	}
	state := l.uploads[action.Checksum]
	state.busy, state.done, state.err = false, err == nil, err
	l.uploading--
	if err != nil {
		state.retry.fail(a.now)
	}
}

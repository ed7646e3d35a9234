package agentcore

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gridbroker/gridbroker/internal/wire"
)

const (
	// maxTransferFailures is how often a transfer is tried. Tries are made only
	// while the broker answers reports, so its absence uses up at most one.
	maxTransferFailures = 6
	// maxUploads is how many uploads of one lease are under way at once.
	maxUploads = 4
	// uploadWindow is how many events ahead outputs are looked for.
	uploadWindow = 64
	// rememberedUploads bounds the memory that keeps a like output from going twice.
	rememberedUploads = 1024
)

// inputState follows a lease's inputs into the site's cache.
type inputState struct {
	// missing holds the checksums that are not known to be there.
	missing   []string
	fetching  bool
	retry     retry
	lastError string
}

// upload follows one output to the broker.
type upload struct {
	busy, done bool
	retry      retry
	err        error
}

func inputChecksums(program wire.Program) []string {
	checksums := slices.Clone(program.Archives)
	for _, input := range program.Inputs {
		if !input.Mode.IsDir() {
			checksums = append(checksums, input.Checksum)
		}
	}
	slices.Sort(checksums)
	return slices.Compact(checksums)
}

func (a *Agent) tendTransfers() {
	for _, l := range a.leases {
		l.releaseEvents()
		// Until the broker has spoken of a lease, it may have its files already.
		if l.ordered && !l.settled && a.link.retry.failures == 0 {
			a.fetchInputs(l)
			a.uploadOutputs(l)
		}
	}
}

func (a *Agent) fetchInputs(l *lease) {
	inputs := &l.inputs
	if len(inputs.missing) == 0 || inputs.fetching || !l.wanted() || !l.folder.created || !a.due(inputs.retry.at) {
		return
	}
	if slices.ContainsFunc(inputs.missing, func(checksum string) bool { return a.fetching[checksum] }) {
		return
	}
	for _, checksum := range inputs.missing {
		a.fetching[checksum] = true
	}
	inputs.fetching = true
	a.do(Fetch{Tag: l.tag, Checksums: slices.Clone(inputs.missing)})
}

func (a *Agent) fetched(fetch Fetch, err error) {
	for _, checksum := range fetch.Checksums {
		delete(a.fetching, checksum)
	}
	if err == nil {
		a.cached(fetch.Checksums)
	}
	l := a.byTag[fetch.Tag]
	if l == nil || !l.inputs.fetching {
		return
	}
	switch l.inputs.fetching = false; {
	case err == nil:
		l.inputs = inputState{}
	case !l.wanted():
	case errors.Is(err, ErrSpool):
		a.giveUp(l, err)
	default:
		l.inputs.lastError = err.Error()
		if l.inputs.retry.fail(a.now); l.inputs.retry.failures >= maxTransferFailures {
			l.withdraw(wire.EndRefused, "its inputs could not be fetched: "+err.Error())
		}
	}
}

// cached takes these inputs, which are sorted, off every lease's list.
func (a *Agent) cached(checksums []string) {
	for _, l := range a.leases {
		l.inputs.missing = slices.DeleteFunc(l.inputs.missing, func(checksum string) bool {
			_, found := slices.BinarySearch(checksums, checksum)
			return found
		})
	}
}

// releaseEvents marks the events that can be reported. An attempt whose output
// cannot be sent fails, rather than hold up those behind it for ever.
func (l *lease) releaseEvents() {
	for b := &l.backlog; b.ready < len(b.events); b.ready++ {
		event := b.events[b.ready]
		for _, file := range event.Files {
			upload := l.uploads[file.Checksum]
			if file.Checksum == "" || upload != nil && upload.done {
				continue
			}
			if upload == nil || upload.retry.failures < maxTransferFailures {
				return
			}
			event.Reason = fmt.Sprintf("its file %s could not be sent to the broker: %v", file.Path, upload.err)
			if event.Files = nil; event.Kind == wire.EventSucceeded {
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
		for _, file := range event.Files {
			if room > 0 && file.Checksum != "" && a.startUpload(l, file.Checksum) {
				room--
			}
		}
	}
}

func (a *Agent) startUpload(l *lease, checksum string) bool {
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
	a.do(Upload{Tag: l.tag, Checksum: checksum})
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
		for _, file := range event.Files {
			needed[file.Checksum] = true
		}
	}
	maps.DeleteFunc(l.uploads, func(checksum string, state *upload) bool { return !state.busy && !needed[checksum] })
}

func (a *Agent) uploaded(action Upload, err error) {
	l := a.byTag[action.Tag]
	if l == nil || l.uploads[action.Checksum] == nil {
		return
	}
	state := l.uploads[action.Checksum]
	state.busy, state.done, state.err = false, err == nil, err
	if l.uploading--; err != nil {
		state.retry.fail(a.now)
	}
}

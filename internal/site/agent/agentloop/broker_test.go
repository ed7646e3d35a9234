package agentloop_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/units"
)

// maxAssigned is how many tasks the broker hands out beyond those that have ended.
const maxAssigned = 2000

// broker is a scripted [wire.Link].
type broker struct {
	mutex     sync.Mutex
	leases    []*lease
	files     map[string][]byte
	downloads int
	// stalled is an input whose download never ends, and stalls counts those under way.
	stalled string
	stalls  int
	// damaged is how many downloads are yet to arrive with the wrong content.
	damaged int
	problem string
}

// lease is stopped once all its tasks have an outcome.
type lease struct {
	tag     wire.Tag
	terms   wire.Terms
	tasks   int
	stop    bool
	state   wire.LeaseReport
	events  int
	results []wire.Event
}

func checksumOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (b *broker) with(use func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	use()
}

func (b *broker) Exchange(_ context.Context, report wire.Report) (wire.Orders, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.problem = report.Problem
	orders := wire.Orders{Answers: report.Stamp}
	for _, l := range b.leases {
		at := slices.IndexFunc(report.Leases, func(state wire.LeaseReport) bool { return state.Tag == l.tag })
		if at >= 0 && l.state.End == nil {
			l.absorb(report.Leases[at])
		}
		if l.state.End == nil {
			orders.Leases = append(orders.Leases, l.order(at >= 0))
		}
	}
	return orders, nil
}

func (l *lease) absorb(state wire.LeaseReport) {
	for _, event := range state.Events[min(l.events-state.After, len(state.Events)):] {
		l.events++
		if event.Kind != wire.EventStarted {
			l.results = append(l.results, event)
		}
	}
	l.state = state
}

func (l *lease) order(reported bool) wire.Order {
	order := wire.Order{Tag: l.tag, Stop: l.stop || len(l.results) == l.tasks, Stored: l.events}
	if !reported && !l.state.Started {
		order.Terms = &l.terms
	}
	for next := int(l.state.Fed) + 1; l.state.Started && next <= min(l.tasks, len(l.results)+maxAssigned); next++ {
		order.Tasks = append(order.Tasks, wire.Task{Ticket: wire.Ticket(next), Index: next, Attempt: 1, Needs: time.Millisecond})
	}
	return order
}

func (b *broker) Session(wire.SessionID) channel.Line { return channel.Nowhere{} }

func (b *broker) Download(ctx context.Context, _ wire.Tag, checksum string, from units.Bytes) (io.ReadCloser, error) {
	if checksum == b.stalled {
		b.with(func() { b.stalls++ })
		<-ctx.Done()
		b.with(func() { b.stalls-- })
		return nil, ctx.Err()
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	content := b.files[checksum][from:]
	b.downloads++
	if b.downloads <= b.damaged {
		content = content[1:]
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func (b *broker) Upload(_ context.Context, _ wire.Tag, checksum string, reader *os.File) error {
	content, err := io.ReadAll(reader)
	b.with(func() { b.files[checksum] = content })
	return err
}

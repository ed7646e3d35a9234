package daemon

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
)

// startAndStop gives what Serve does when it is stopped as soon as it listens.
func startAndStop(state, db string) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	return Serve(ctx, Options{State: state, Listen: "127.0.0.1:0", DB: db, Notify: func(string) {}, Listening: func(string) { stop() }})
}

func TestFolderKeepsToItsDatabase(t *testing.T) {
	first, second, state := mysqltest.Database(t), mysqltest.Database(t), t.TempDir()
	b := start(t, "")
	_, archive, err := b.send(b.admin, "GET /v1/backup", nil)
	b.must(errors.Join(err, Restore(t.Context(), state, first, bytes.NewReader(archive)), startAndStop(state, first)))
	for _, other := range []string{second, ""} {
		if err := startAndStop(state, other); !errors.Is(err, statedir.ErrOtherStore) {
			t.Errorf("another database gives %v", err)
		}
	}
	unmarked := t.TempDir()
	if Restore(t.Context(), unmarked, first, bytes.NewReader(archive)) == nil {
		t.Error("a backup was restored over a broker")
	}
	b.must(startAndStop(unmarked, ""))
}

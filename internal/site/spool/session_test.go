package spool

import (
	"os"
	"reflect"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/channel"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestASessionsFileGivesOnlyWholeMessages(t *testing.T) {
	_, lease := newLease(t)
	agent, err := lease.OpenSession(wire.Session{ID: "s1"})
	must(t, err)
	worker, err := take(t, lease).OpenSession(wire.Session{ID: "s1"})
	must(t, err)
	contents := func(version int64, text string) (api.SessionMessage, []byte) {
		message := api.SessionMessage{Version: version, Frames: []api.Frame{{Data: []byte(text)}}}
		must(t, agent.Put(t.Context(), message))
		content, err := os.ReadFile(worker.read)
		must(t, err)
		return message, content
	}
	_, old := contents(1, "a message that is longer than the next")
	want, latest := contents(10, "short")
	// Another host may see any part of a write.
	for seen := range len(latest) + 1 {
		must(t, os.WriteFile(worker.read, append(latest[:seen:seen], old[seen:]...), fileMode))
		got, err := worker.readAfter(1)
		must(t, err)
		if whole := seen == len(latest); whole && !reflect.DeepEqual(got, want) || !whole && got.Version != 0 {
			t.Errorf("with %d bytes written it reads %+v", seen, got)
		}
	}
	agent.Remove()
	if _, err := worker.Await(t.Context(), 10); !channel.IsClosed(err) || !channel.IsClosed(worker.Put(t.Context(), want)) {
		t.Errorf("a removed session gives %v", err)
	}
	if _, err := lease.OpenSession(wire.Session{ID: "x/../../y"}); err == nil {
		t.Error("a session's name may be a path")
	}
}

package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

// clientOfStatuses gives a client whose broker answers its nth request, from 0, with status(n).
func clientOfStatuses(t *testing.T, status func(n int) api.Status) *client.Client {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(status(int(requests.Add(1)) - 1))
	}))
	t.Cleanup(server.Close)
	return client.New(client.Options{URL: server.URL})
}

func TestWaitOutlastsTheLastLease(t *testing.T) {
	statuses := []api.Status{{State: api.Running}, {State: api.Done, OpenLeases: 1}, {State: api.Done, Spent: 7}}
	status, err := clientOfStatuses(t, func(n int) api.Status { return statuses[n] }).Wait(t.Context(), "1")
	if err != nil || status.Spent != 7 {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	status, err := clientOfStatuses(t, func(n int) api.Status {
		if n > 0 {
			cancel()
		}
		return api.Status{State: api.Running}
	}).Wait(ctx, "1")
	if !errors.Is(err, context.Canceled) || status.State != api.Running {
		t.Errorf("got %+v, %v", status, err)
	}
}

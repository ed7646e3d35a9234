package broker_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker"
	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/sites"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func submitScript(t *testing.T, to *client.Client, script string) (id string) {
	grid := must(to.AddGrid(t.Context(), sites.Local()))
	return must(to.Submit(t.Context(), api.Submission{Grid: grid, Application: api.Application{Name: "test", Stage: api.Stage{Script: script}}})).ID
}

func TestAProgramGoesOnWhenTheOneWithTheBrokerCloses(t *testing.T) {
	state, gate := t.TempDir(), filepath.Join(t.TempDir(), "go")
	first := must(broker.Open(t.Context(), broker.Options{State: state, Buy: true}))
	second := must(broker.Open(t.Context(), broker.Options{State: state, Buy: true}))
	defer second.Close()
	id := submitScript(t, second.Client(), "until [ -e "+gate+" ]; do sleep 0.05; done")
	check(first.Pause(t.Context()))
	check(first.Close())
	check(os.WriteFile(gate, nil, 0o600))
	poll.Until(t, "the application's end", 20*time.Millisecond, func() bool {
		status, err := second.Client().Status(t.Context(), id)
		return err == nil && status.State == api.Done
	})
}

func TestAScriptCanSubmitOnTheSocketAlone(t *testing.T) {
	// A socket's path must be short.
	state := must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(state)
	owner := must(broker.Open(t.Context(), broker.Options{State: state, Buy: true}))
	defer owner.Close()
	script := client.New(client.Options{URL: "http://broker", HTTP: &http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", filepath.Join(state, "owner", "socket"))
		},
	}}})
	if status := must(script.Wait(t.Context(), submitScript(t, script, "true"))); status.State != api.Done {
		t.Errorf("%+v", status)
	}
}

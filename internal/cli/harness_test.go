package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/run/localbroker"
	"github.com/gridbroker/gridbroker/units"
)

// fakeBroker answers the API from fixed documents, about one application, "7".
type fakeBroker struct {
	quote  api.Quote
	status api.Status
	tasks  []api.Task

	// before runs ahead of each answer, and can break the connection.
	before func(request string) error
	// requests lists them as "METHOD /path"; bodies has the latest body of each.
	requests []string
	bodies   map[string][]byte

	state          string
	bought, paused bool
	isOpen, shared bool
}

func (b *fakeBroker) open(_ context.Context, options localbroker.Options) (openedBroker, error) {
	b.state, b.bought, b.isOpen = options.State, b.bought || options.Buy, true
	return b, nil
}

func (b *fakeBroker) Client() *client.Client {
	return client.New(client.Options{URL: "http://broker", HTTP: &http.Client{Transport: b}})
}

func (b *fakeBroker) Shared() bool { return b.shared }

func (b *fakeBroker) Pause(context.Context) error {
	b.paused, b.status.Paused, b.status.OpenLeases = true, true, 0
	return nil
}

func (b *fakeBroker) Close() error {
	b.isOpen = false
	return nil
}

func (b *fakeBroker) RoundTrip(r *http.Request) (*http.Response, error) {
	request := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/v1")
	b.requests = append(b.requests, request)
	if r.Body != nil {
		b.bodies[request], _ = io.ReadAll(r.Body)
	}
	if b.before != nil {
		if err := b.before(request); err != nil {
			return nil, err
		}
	}
	response := httptest.NewRecorder()
	document := b.documentFor(request, r)
	if _, refused := document.(api.Error); refused {
		response.WriteHeader(http.StatusNotFound)
	}
	err := json.NewEncoder(response).Encode(document)
	return response.Result(), err
}

func (b *fakeBroker) documentFor(request string, r *http.Request) any {
	switch strings.Replace(request, "/applications/7", "7", 1) {
	case "POST /grids":
		return api.GridID{ID: "g"}
	case "GET /sites":
		return []api.Site{{Name: "lyon", Health: "up", Clusters: []api.Cluster{{Name: "c", Nodes: 1, CoresPerNode: 2}}}}
	case "GET /caller":
		return api.Caller{Role: api.RoleAdmin}
	case "POST /quotes":
		return b.quote
	case "POST /files/missing":
		return api.Checksums{}
	case "GET /applications":
		if b.status.ID == "" {
			return api.StatusPage{}
		}
		return api.StatusPage{Applications: []api.Status{b.status}}
	case "POST /applications":
		var submission api.Submission
		_ = json.Unmarshal(b.bodies[request], &submission)
		b.status.Out = submission.Out
		return api.Status{ID: "7", Origin: b.status.Origin, State: api.Waiting, Out: submission.Out}
	case "GET 7", "POST 7/resume", "POST 7/retry", "POST 7/amend", "POST 7/cancel", "GET 7/receipt", "GET 7/explanation":
		return b.status
	case "POST 7/changes":
		return api.Changes{}
	case "GET 7/tasks":
		return b.page(r)
	}
	return api.Error{Code: api.CodeNotFound, Message: "there is no such application"}
}

// page holds one task at most, so that every reader must turn pages.
func (b *fakeBroker) page(r *http.Request) api.TaskPage {
	after, _ := strconv.Atoi(r.URL.Query().Get("after"))
	page := api.TaskPage{Columns: []string{"n"}, Next: (after + 1) % len(b.tasks)}
	if state := r.URL.Query().Get("state"); state == "" || state == string(b.tasks[after].State) {
		page.Tasks = b.tasks[after : after+1]
	}
	return page
}

func (b *fakeBroker) asked(request string) bool { return slices.Contains(b.requests, request) }

func sent[Body any](t *testing.T, b *fakeBroker, request string) Body {
	t.Helper()
	return oneDocument[Body](t, string(b.bodies[request]))
}

func task(index int, state api.TaskState, stream, content string) api.Task {
	file := api.File{Path: stream, Size: units.Bytes(len(content)), Content: []byte(content)}
	task := api.Task{Index: index, Values: []string{"v"}, State: state, Files: []api.File{file}}
	if state == api.TaskFailed {
		task.Reason = "exit code 4"
	}
	return task
}

// newBroker moves the test to an empty folder and home, and gives a broker whose application is done.
func newBroker(t *testing.T) *fakeBroker {
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GRIDBROKER_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GRIDBROKER_LOCAL", "true")
	write(t, "app.yaml", "name: demo\nbudget: 5\ncommand: echo hello\n")
	write(t, "grid.yaml", "sites:\n  - {name: lyon, manager: builtin, clusters: [{name: c, nodes: 1, cores_per_node: 1, price: 2}]}\n")
	return &fakeBroker{
		quote:  api.Quote{Feasible: true, Tasks: 2},
		status: api.Status{ID: "7", Name: "demo", Account: "admin", Origin: "fake", State: api.Done, Tasks: api.TaskCounts{Total: 2, Done: 2}},
		tasks:  []api.Task{task(1, api.TaskDone, "stdout", "one"), task(2, api.TaskDone, "stdout", "two\n")},
		bodies: map[string][]byte{},
	}
}

func (b *fakeBroker) failBoth() {
	b.status.State, b.status.Tasks = api.Failed, api.TaskCounts{Total: 2, Failed: 2}
	b.tasks = []api.Task{task(1, api.TaskFailed, "stderr", "no luck\n"), task(2, api.TaskFailed, "stderr", "no luck\n")}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func testNow() time.Time { return time.Date(2027, 1, 15, 9, 0, 0, 0, time.UTC) }

type outcome struct{ stdout, stderr string }

// run carries out a command line, whose words are parted by single spaces, and checks its exit code.
func (b *fakeBroker) run(t *testing.T, wantCode int, line string) outcome {
	t.Helper()
	return b.runUntil(t.Context(), t, wantCode, line)
}

func (b *fakeBroker) runUntil(ctx context.Context, t *testing.T, wantCode int, line string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	c := &cli{Streams: Streams{Stdout: &stdout, Stderr: &stderr}, open: b.open, now: testNow}
	if code := ExitCode(c.execute(ctx, strings.Split(line, " "))); code != wantCode {
		t.Errorf("%q exits %d, want %d\n%s%s", line, code, wantCode, &stdout, &stderr)
	}
	if b.isOpen {
		t.Errorf("%q leaves the broker open", line)
	}
	return outcome{stdout.String(), stderr.String()}
}

func oneDocument[Document any](t *testing.T, text string) (document Document) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("not one JSON document: %v\n%s", err, text)
	}
	return document
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/sites"
)

func serve(t *testing.T, handler http.HandlerFunc) *client.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return client.New(client.Options{URL: server.URL + "/", HTTP: server.Client()})
}

func errorOf[T any](_ T, err error) error { return err }

func TestEachMethodTakesItsRoute(t *testing.T) {
	requests := make(chan string, 1)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.RequestURI()
		fmt.Fprint(w, "null")
	})
	ctx := t.Context()
	check := func(want string, err error) {
		t.Helper()
		if got := <-requests; got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	check("POST /v1/grids", errorOf(c.AddGrid(ctx, sites.Grid{})))
	check("GET /v1/sites", errorOf(c.Sites(ctx, "")))
	check("GET /v1/sites?grid=g1", errorOf(c.Sites(ctx, "g1")))
	check("POST /v1/quotes", errorOf(c.Quote(ctx, api.Submission{})))
	check("POST /v1/applications", errorOf(c.Submit(ctx, api.Submission{})))
	check("GET /v1/applications/7", errorOf(c.Status(ctx, "7")))
	check("GET /v1/applications/%2E%2E%2Fsites%3F", errorOf(c.Status(ctx, "../sites?")))
	check("GET /v1/applications/7/explanation", errorOf(c.Explain(ctx, "7")))
	check("GET /v1/applications/search?q=a+b&sort=-name", errorOf(c.SearchApplications(ctx, api.ApplicationSearch{Text: "a b", Sort: "-name"})))
	check("GET /v1/applications/7/tasks/search?other_causes=true&where=a%3D1", errorOf(c.SearchTasks(ctx, "7", api.TaskSearch{OtherCauses: true, Where: []string{"a=1"}})))
	check("GET /v1/applications/7/quote", errorOf(c.Requote(ctx, "7")))
	check("GET /v1/applications/7/receipt", errorOf(c.Receipt(ctx, "7")))
	check("GET /v1/applications/7/tasks", errorOf(c.Tasks(ctx, "7", client.TaskQuery{})))
	check("GET /v1/applications/7/tasks?after=3&limit=9&state=failed",
		errorOf(c.Tasks(ctx, "7", client.TaskQuery{After: 3, Limit: 9, State: api.TaskFailed})))
	check("GET /v1/applications/7/tasks?brief=true&tasks=3%2C5&where=a%3D1&where=b%3D2",
		errorOf(c.Tasks(ctx, "7", client.TaskQuery{Names: []string{"3,5"}, Where: []string{"a=1", "b=2"}, Brief: true})))
	check("GET /v1/applications/7/tasks/3/attempts", errorOf(c.Attempts(ctx, "7", 3)))
	check("GET /v1/applications/7/values?after=2&column=index&column=result.a", errorOf(c.Values(ctx, "7", 2, api.IndexColumn, api.ResultColumn("a"))))
	check("POST /v1/applications/7/tasks/cancel", errorOf(c.CancelTasks(ctx, "7", "3")))
	check("POST /v1/applications/7/tasks/retry", errorOf(c.RetryTasks(ctx, "7", api.TaskRetry{})))
	check("POST /v1/applications/7/tasks", errorOf(c.AddTasks(ctx, "7", api.TaskBatch{})))
	check("POST /v1/applications/7/tasks/watch", errorOf(c.WatchTasks(ctx, "7", api.TaskWatch{})))
	check("POST /v1/applications/7/close", errorOf(c.Close(ctx, "7")))
	check("POST /v1/applications/7/resume", errorOf(c.Resume(ctx, "7", api.Resumption{})))
	check("POST /v1/applications/7/retry", errorOf(c.Retry(ctx, "7", api.Resumption{})))
	check("POST /v1/applications/7/changes", errorOf(c.Changes(ctx, "7", api.Application{})))
	check("POST /v1/applications/7/amend", errorOf(c.Amend(ctx, "7", api.Amendment{})))
	check("POST /v1/applications/7/cancel", errorOf(c.Cancel(ctx, "7")))
	check("GET /v1/health", errorOf(c.Health(ctx)))
	check("GET /v1/caller", errorOf(c.Caller(ctx)))
	check("POST /v1/accounts", errorOf(c.AddAccount(ctx, api.NewAccount{})))
	check("GET /v1/accounts", errorOf(c.Accounts(ctx)))
	check("POST /v1/accounts/lab/grants", errorOf(c.Grant(ctx, "lab", api.Grant{})))
	check("GET /v1/accounts/lab/statement?after=3&limit=9", errorOf(c.Statement(ctx, "lab", client.StatementQuery{After: 3, Limit: 9})))
	check("GET /v1/spending?by_site=true&from=2027-01-01&per=week", errorOf(c.Spending(ctx, api.SpendingQuery{Days: api.Days{From: "2027-01-01"}, Per: api.Weekly, BySite: true})))
	check("GET /v1/quotas?account=lab", errorOf(c.Quotas(ctx, "lab")))
	check("POST /v1/tokens", errorOf(c.CreateToken(ctx, api.Caller{})))
	check("GET /v1/tokens", errorOf(c.Tokens(ctx)))
	check("DELETE /v1/tokens/t1", errorOf(c.RevokeToken(ctx, "t1")))
	content, err := c.Download(ctx, "7", "ab")
	check("GET /v1/applications/7/files/ab", errors.Join(err, content.Close()))
}

func TestRefusalKeepsItsQuote(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, `{"code": "infeasible", "message": "too dear", "quote": {"tasks": 3}}`)
	})
	_, err := c.Submit(t.Context(), api.Submission{})
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Code != api.CodeInfeasible || refusal.Quote.Tasks != 3 {
		t.Fatalf("got %#v", err)
	}
}

func TestAnswerOfAProxyIsNoRefusal(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) })
	_, err := c.Status(t.Context(), "7")
	if _, refused := errors.AsType[*api.Error](err); refused || !strings.Contains(fmt.Sprint(err), "502") {
		t.Fatalf("got %#v", err)
	}
}

func TestApplicationsCrossPages(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"":  `{"applications": [{"id": "1"}, {"id": "2"}], "next": "2"}`,
			"2": `{"applications": [{"id": "3"}]}`,
		}[r.URL.Query().Get("after")])
	})
	var ids []string
	for status, err := range c.Applications(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		ids = append(ids, status.ID)
	}
	if !slices.Equal(ids, []string{"1", "2", "3"}) {
		t.Fatalf("got %v", ids)
	}
}

func TestUploadSendsOnlyWhatIsMissing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte("content"), 0o644); err != nil {
		t.Fatal(err)
	}
	sources := map[string]string{}
	for i := range 2001 {
		sources[fmt.Sprintf("%04d", i)] = path
	}
	events := make(chan string, len(sources))
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPut {
			events <- r.URL.Path + " " + string(body)
			w.WriteHeader(http.StatusNoContent)
			return
		}
		var asked api.Checksums
		if err := json.Unmarshal(body, &asked); err != nil {
			t.Error(err)
		}
		events <- fmt.Sprint("asked ", len(asked.Checksums))
		fmt.Fprintf(w, `{"checksums": [%q]}`, asked.Checksums[0])
	})
	if err := c.Upload(t.Context(), sources); err != nil {
		t.Fatal(err)
	}
	var got []string
	for len(events) > 0 {
		got = append(got, <-events)
	}
	want := []string{"asked 1000", "/v1/files/0000 content", "asked 1000", "/v1/files/1000 content", "asked 1", "/v1/files/2000 content"}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

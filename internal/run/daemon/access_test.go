package daemon

import (
	"bufio"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
	"github.com/gridbroker/gridbroker/internal/base/poll"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// federation has an application of the account "ours", with an input, and a lease at the site "lyon" with an output.
type federation struct {
	*running
	ours, theirs, lyon, nancy, revoked string
	content                            []byte
	checksum                           string
	submission                         api.Submission
	lease                              wire.Tag
}

func newFederation(t *testing.T) *federation {
	f := &federation{running: start(t, ""), content: []byte("private")}
	f.ours, f.theirs = f.member("ours"), f.member("theirs")
	f.lyon, f.nancy = f.token(api.RoleSite, "lyon").Secret, f.token(api.RoleSite, "nancy").Secret
	revoked := f.token(api.RoleAdmin, "")
	f.revoked = revoked.Secret
	ask[api.Token](f.running, f.admin, "DELETE /v1/tokens/"+revoked.ID, nil)

	f.checksum, f.submission = checksum.Of(f.content), sweepOf(1)
	f.submission.Application.Inputs = []api.Input{{Path: "data", Mode: 0o644, Size: units.Bytes(len(f.content)), Checksum: f.checksum}}
	report := wire.Report{Stamp: wire.Stamp{Incarnation: "1", Sequence: 1}, Catalogue: catalogue(1)}
	ask[wire.Orders](f.running, f.lyon, "POST /v1/agent/reports", report)
	ask[struct{}](f.running, f.ours, "PUT /v1/files/"+f.checksum, f.content)
	ask[api.Status](f.running, f.ours, "POST /v1/applications", f.submission)
	poll.Until(t, "a lease", 10*time.Millisecond, func() bool {
		for _, order := range ask[wire.Orders](f.running, f.lyon, "POST /v1/agent/reports", report).Leases {
			f.lease = order.Tag
		}
		return f.lease != ""
	})
	ask[struct{}](f.running, f.lyon, fmt.Sprintf("PUT /v1/agent/leases/%s/files/%s", f.lease, f.checksum), f.content)
	return f
}

func TestEveryRouteWithEveryKindOfToken(t *testing.T) {
	f := newFederation(t)
	const ok, empty, invalid, stranger, forbidden, unknown, conflict = 200, 204, 400, 401, 403, 404, 409
	// The answers to the account, another account, the site, another site, and an admin.
	type answers [5]int
	admins, users := answers{forbidden, forbidden, forbidden, forbidden, ok}, answers{ok, ok, forbidden, forbidden, ok}
	owner := answers{ok, unknown, forbidden, forbidden, ok}
	notOpen := answers{conflict, unknown, forbidden, forbidden, conflict}
	routes := map[string]struct {
		body any
		want answers
	}{
		"GET /v1/health":                                       {nil, answers{ok, ok, ok, ok, ok}},
		"GET /v1/caller":                                       {nil, answers{ok, ok, ok, ok, ok}},
		"GET /metrics":                                         {nil, admins},
		"GET /v1/backup":                                       {nil, admins},
		"POST /v1/grids":                                       {sites.Local(), admins},
		"POST /v1/accounts":                                    {api.NewAccount{Name: "new"}, admins},
		"POST /v1/accounts/{name}/grants":                      {api.Grant{Amount: 1}, admins},
		"POST /v1/tokens":                                      {api.Caller{Role: api.RoleAdmin}, admins},
		"GET /v1/tokens":                                       {nil, admins},
		"DELETE /v1/tokens/{id}":                               {nil, answers{forbidden, forbidden, forbidden, forbidden, unknown}},
		"GET /v1/accounts":                                     {nil, users},
		"GET /v1/accounts/{name}/statement":                    {nil, owner},
		"POST /v1/accounts/{name}/allowance":                   {api.Allowance{}, admins},
		"POST /v1/accounts/{name}/quota":                       {api.QuotaChange{Applications: new(100)}, admins},
		"GET /v1/accounts/{name}/quota":                        {nil, owner},
		"GET /v1/sites/history":                                {nil, users},
		"GET /v1/spending":                                     {nil, users},
		"GET /v1/quotas":                                       {nil, users},
		"GET /v1/sites":                                        {nil, users},
		"POST /v1/files/missing":                               {api.Checksums{}, users},
		"POST /v1/files/reuse":                                 {api.OutputsToReuse{Application: "1"}, users},
		"PUT /v1/files/{checksum}":                             {[]byte("not that"), answers{invalid, invalid, forbidden, forbidden, invalid}},
		"POST /v1/quotes":                                      {f.submission, users},
		"POST /v1/applications":                                {f.submission, answers{ok, invalid, forbidden, forbidden, invalid}},
		"GET /v1/applications":                                 {nil, users},
		"GET /v1/applications/{id}":                            {nil, owner},
		"GET /v1/applications/{id}/explanation":                {nil, owner},
		"GET /v1/applications/{id}/quote":                      {nil, answers{conflict, unknown, forbidden, forbidden, conflict}},
		"GET /v1/applications/{id}/receipt":                    {nil, owner},
		"GET /v1/applications/search":                          {nil, users},
		"GET /v1/applications/{id}/tasks/search":               {nil, owner},
		"GET /v1/applications/{id}/tasks":                      {nil, owner},
		"GET /v1/applications/{id}/tasks/{task}/attempts":      {nil, owner},
		"GET /v1/applications/{id}/values":                     {nil, owner},
		"GET /v1/applications/{id}/files/{checksum}":           {nil, owner},
		"POST /v1/applications/{id}/amend":                     {api.Amendment{Budget: new(1000 * units.Credit)}, owner},
		"POST /v1/applications/{id}/cancel":                    {nil, owner},
		"POST /v1/applications/{id}/tasks/cancel":              {api.TaskList{Tasks: []string{"1"}}, owner},
		"POST /v1/applications/{id}/tasks/retry":               {api.TaskList{Tasks: []string{"1"}}, owner},
		"POST /v1/applications/{id}/tasks":                     {api.TaskBatch{Key: "k", Watcher: "w"}, notOpen},
		"POST /v1/applications/{id}/tasks/watch":               {api.TaskWatch{Watcher: "w"}, notOpen},
		"POST /v1/applications/{id}/close":                     {nil, notOpen},
		"POST /v1/applications/{id}/retry":                     {api.Resumption{}, owner},
		"POST /v1/applications/{id}/changes":                   {f.submission.Application, owner},
		"POST /v1/applications/{id}/resume":                    {api.Resumption{}, owner},
		"POST /v1/predictions":                                 {api.PredictionRequest{Application: f.submission.Application}, users},
		"POST /v1/profiles":                                    {api.Profile{Application: f.submission.Application}, answers{invalid, invalid, forbidden, forbidden, invalid}},
		"POST /v1/past-jobs":                                   {api.PastJobs{Site: "lyon"}, users},
		"POST /v1/clean":                                       {api.Cleaning{}, users},
		"GET /v1/files/{checksum}/received":                    {nil, users},
		"GET /v1/accounts/{name}/revenue":                      {nil, owner},
		"GET /v1/sites/{site}/clusters/{cluster}":              {nil, users},
		"GET /v1/agent/leases/{tag}/files/{checksum}/received": {nil, answers{forbidden, forbidden, ok, unknown, forbidden}},
		"POST /v1/applications/{id}/tasks/{task}/sessions":     {api.SessionRequest{Output: &api.OutputRequest{}}, answers{conflict, unknown, forbidden, forbidden, conflict}},
		"PUT /v1/sessions/{session}/message":                   {api.SessionMessage{}, answers{unknown, unknown, forbidden, forbidden, unknown}},
		"GET /v1/sessions/{session}/message":                   {nil, answers{unknown, unknown, forbidden, forbidden, unknown}},
		"DELETE /v1/sessions/{session}":                        {nil, users},
		"PUT /v1/agent/sessions/{session}/message":             {api.SessionMessage{}, answers{forbidden, forbidden, unknown, unknown, forbidden}},
		"GET /v1/agent/sessions/{session}/message":             {nil, answers{forbidden, forbidden, unknown, unknown, forbidden}},
		"GET /v1/agent/news":                                   {nil, answers{forbidden, forbidden, ok, ok, forbidden}},
		"POST /v1/agent/reports":                               {wire.Report{}, answers{forbidden, forbidden, ok, ok, forbidden}},
		"GET /v1/agent/leases/{tag}/files/{checksum}":          {nil, answers{forbidden, forbidden, ok, unknown, forbidden}},
		"PUT /v1/agent/leases/{tag}/files/{checksum}":          {f.content, answers{forbidden, forbidden, empty, unknown, forbidden}},
	}
	var documented []string
	for path, methods := range ask[struct {
		Paths map[string]map[string]struct{}
	}](f.running, "", "GET /openapi.json", nil).Paths {
		for method := range methods {
			documented = append(documented, strings.ToUpper(method)+" "+path)
		}
	}
	// Backwards, a resume comes before the cancel that would forbid it.
	slices.SortFunc(documented, func(a, b string) int { return strings.Compare(b, a) })
	if !slices.Equal(slices.Sorted(slices.Values(documented)), slices.Sorted(maps.Keys(routes))) {
		t.Fatalf("the table does not have exactly the routes of the OpenAPI document:\n%s", strings.Join(documented, "\n"))
	}
	fill := strings.NewReplacer("{id}", "1", "{task}", "1", "{session}", "none", "{name}", "ours", "{checksum}", f.checksum, "{tag}", string(f.lease),
		"{site}", "lyon", "{cluster}", "main?from=2027-01-01T00:00:00Z&to=2027-01-02T00:00:00Z")
	for _, route := range documented {
		try := func(who, token string, want int) {
			status, answer, err := f.send(token, fill.Replace(route), routes[route].body)
			f.must(err)
			if status != want {
				t.Errorf("%s by %s: %d %.200s, want %d", route, who, status, answer, want)
			}
		}
		if route != "GET /v1/health" {
			try("nobody", "", stranger)
			try("a revoked token", f.revoked, stranger)
			try("a made-up token", "gb_guess", stranger)
		}
		for i, token := range []string{f.ours, f.theirs, f.lyon, f.nancy, f.admin} {
			try([]string{"the account", "another account", "the site", "another site", "an admin"}[i], token, routes[route].want[i])
		}
	}
}

func TestASessionServesOnlyItsAccountAndItsSite(t *testing.T) {
	f := newFederation(t)
	report := wire.Report{Stamp: wire.Stamp{Incarnation: "1", Sequence: 2}, Leases: []wire.LeaseReport{{Tag: f.lease, Started: true}}}
	ask[wire.Orders](f.running, f.lyon, "POST /v1/agent/reports", report)
	report.Stamp.Sequence, report.Leases[0].Fed, report.Leases[0].Events = 3, 1, []wire.Event{{Kind: wire.EventStarted, Ticket: 1}}
	ask[wire.Orders](f.running, f.lyon, "POST /v1/agent/reports", report)
	id := ask[api.Session](f.running, f.ours, "POST /v1/applications/1/tasks/1/sessions", api.SessionRequest{Shell: &api.ShellRequest{}}).ID
	user, site := " /v1/sessions/"+id+"/message", " /v1/agent/sessions/"+id+"/message"

	ask[struct{}](f.running, f.ours, "PUT"+user, api.SessionMessage{Version: 1})
	ask[struct{}](f.running, f.lyon, "PUT"+site, api.SessionMessage{Version: 2})
	ask[struct{}](f.running, f.theirs, "DELETE /v1/sessions/"+id, nil)
	for token, path := range map[string]string{f.theirs: user, f.nancy: site} {
		for method, body := range map[string]any{"GET": nil, "PUT": api.SessionMessage{Version: 9}} {
			if status, answer, err := f.send(token, method+path, body); status != 404 {
				t.Errorf("%s%s by another: %d %s, %v", method, path, status, answer, err)
			}
		}
	}
	atSite, atUser := ask[api.SessionMessage](f.running, f.lyon, "GET"+site, nil), ask[api.SessionMessage](f.running, f.ours, "GET"+user, nil)
	if atSite.Version != 1 || atUser.Version != 2 {
		t.Errorf("the site gets %+v, and the user %+v", atSite, atUser)
	}
}

func TestListsShowNothingOfOthers(t *testing.T) {
	f := newFederation(t)
	if page := ask[api.StatusPage](f.running, f.theirs, "GET /v1/applications", nil); len(page.Applications) > 0 {
		t.Errorf("another account sees %+v", page)
	}
	if accounts := ask[[]api.Account](f.running, f.theirs, "GET /v1/accounts", nil); len(accounts) != 1 || accounts[0].Name != "theirs" {
		t.Errorf("another account sees %+v", accounts)
	}
	outputs := api.OutputsToReuse{Application: "1", Checksums: []string{f.checksum}}
	if missing := ask[api.Checksums](f.running, f.theirs, "POST /v1/files/reuse", outputs); len(missing.Checksums) != 1 {
		t.Error("another account can take the output")
	}
	if missing := ask[api.Checksums](f.running, f.theirs, "POST /v1/files/missing", api.Checksums{Checksums: []string{f.checksum}}); len(missing.Checksums) != 1 {
		t.Error("another account can tell that the broker has the file")
	}
	grid := ask[api.GridID](f.running, f.admin, "POST /v1/grids", sites.Local())
	f.submission.Grid = grid.ID
	for route, body := range map[string]any{"POST /v1/applications": f.submission, "POST /v1/applications/1/resume": api.Resumption{Grid: grid.ID}} {
		if status, _, _ := f.send(f.ours, route, body); status != http.StatusForbidden {
			t.Errorf("%s on the broker's own host gives an account %d", route, status)
		}
	}
}

func TestOnlyItsSiteCanChargeForALeaseAndNeverAboveTheHold(t *testing.T) {
	f := newFederation(t)
	hold := ask[api.Status](f.running, f.ours, "GET /v1/applications/1", nil).Held
	ask[api.Status](f.running, f.ours, "POST /v1/applications/1/cancel", nil)
	bill := wire.Report{Leases: []wire.LeaseReport{{Tag: f.lease, Started: true, Elapsed: 1000 * time.Hour, End: &wire.End{Cause: wire.EndIdle}}}}
	for _, step := range []struct {
		site  string
		spent units.Credits
	}{{f.nancy, 0}, {f.lyon, hold}, {f.lyon, hold}} {
		orders := ask[wire.Orders](f.running, step.site, "POST /v1/agent/reports", bill)
		if status := ask[api.Status](f.running, f.ours, "GET /v1/applications/1", nil); status.Spent != step.spent || len(orders.Leases) > 0 {
			t.Errorf("%s is spent, want %s; the orders are %+v", status.Spent, step.spent, orders)
		}
	}
}

func TestKeyNamesOneApplication(t *testing.T) {
	f := newFederation(t)
	f.submission.Key = "monday"
	for range 2 {
		if id := ask[api.Status](f.running, f.ours, "POST /v1/applications", f.submission).ID; id != "2" {
			t.Errorf("the id is %s", id)
		}
	}
	f.submission.Application.Retries = 1
	if status, answer, _ := f.send(f.ours, "POST /v1/applications", f.submission); status != http.StatusConflict {
		t.Errorf("another application under the same key gives %d %s", status, answer)
	}
}

func TestMetricsShowTheState(t *testing.T) {
	f := newFederation(t)
	_, text, err := f.send(f.admin, "GET /metrics", nil)
	f.must(err)
	for _, line := range []string{`gridbroker_leases{state="queued"} 1`, `gridbroker_sites{health="up"} 1`, `gridbroker_store_up 1`} {
		if !strings.Contains(string(text), line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestBadRequestsAreRefusedWithoutWaitingForThem(t *testing.T) {
	b := start(t, "")
	head := func(route string, length int64) string {
		return fmt.Sprintf("%s HTTP/1.1\r\nHost: broker\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", route, b.admin, length)
	}
	upload := "PUT /v1/files/" + checksum.Of(nil)
	tests := map[string]struct {
		sent, drip string
		// want is zero for a connection that is closed with no answer.
		want int
	}{
		"large document":   {head("POST /v1/accounts", 2<<20), "", http.StatusRequestEntityTooLarge},
		"large submission": {head("POST /v1/applications", 1<<30), "", http.StatusRequestEntityTooLarge},
		"large file":       {head(upload, 1<<40), "", http.StatusRequestEntityTooLarge},
		"large headers":    {"GET /v1/health HTTP/1.1\r\nX: " + strings.Repeat("x", 30_000), "", http.StatusRequestHeaderFieldsTooLarge},
		"misspelt key":     {head("POST /v1/applications/1/amend", 11) + `{"budgt":5}`, "", http.StatusUnprocessableEntity},
		"silent":           {"", "", 0},
		"stalled document": {head("POST /v1/accounts", 1000) + "{", "", http.StatusRequestTimeout},
		"dripping file":    {head(upload, 100_000), "x", http.StatusBadRequest},
	}
	answers := make(chan string)
	for name, test := range tests {
		conn, err := net.Dial("tcp", strings.TrimPrefix(b.url, "http://"))
		b.must(err)
		defer conn.Close()
		go func() {
			for _, err := fmt.Fprint(conn, test.sent); err == nil && test.drip != ""; _, err = fmt.Fprint(conn, test.drip) {
				time.Sleep(700 * time.Millisecond)
			}
		}()
		go func() {
			status := 0
			if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
				status = response.StatusCode
			}
			// A client that still sends may see its connection reset before the answer.
			if status == test.want || status == 0 && test.drip != "" {
				answers <- ""
			} else {
				answers <- fmt.Sprintf("%s: %d, want %d", name, status, test.want)
			}
		}()
	}
	for range tests {
		select {
		case wrong := <-answers:
			if wrong != "" {
				t.Error(wrong)
			}
		case <-time.After(2 * time.Minute):
			t.Fatal("the broker still waits for a slow client")
		}
	}
}

func TestSiteHasOneAgentAtATime(t *testing.T) {
	b := start(t, "")
	token := b.token(api.RoleSite, "lyon").Secret
	for life, step := range []struct {
		home string
		want int
	}{{"a:/spool", http.StatusOK}, {"b:/spool", http.StatusConflict}, {"a:/spool", http.StatusOK}} {
		status, answer, err := b.send(token, "POST /v1/agent/reports", wire.Report{Stamp: wire.Stamp{Incarnation: fmt.Sprint(life)}, Home: step.home})
		b.must(err)
		if status != step.want {
			t.Errorf("an agent at %s gets %d %s", step.home, status, answer)
		}
	}
}

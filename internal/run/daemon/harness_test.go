package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/units"
)

// running is a broker in the test's process.
type running struct {
	testing.TB
	url, admin, state string
	http              *http.Client
}

func start(t testing.TB, db string) *running {
	state, urls, ended := t.TempDir(), make(chan string, 1), make(chan error, 1)
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		ended <- Serve(ctx, Options{State: state, Listen: "127.0.0.1:0", DB: db, Notify: func(string) {}, Listening: func(url string) { urls <- url }})
	}()
	b := &running{TB: t, state: state, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200}}}
	select {
	case b.url = <-urls:
	case err := <-ended:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		b.http.CloseIdleConnections()
		stop()
		b.must(<-ended)
	})
	secret, err := os.ReadFile(filepath.Join(state, "admin.token"))
	b.must(err)
	b.admin = strings.TrimSpace(string(secret))
	return b
}

func (b *running) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// send makes a request such as "GET /v1/health". Bytes are sent as they are, and any other body as JSON.
func (b *running) send(token, route string, body any) (status int, answer []byte, err error) {
	content, raw := body.([]byte)
	if !raw && body != nil {
		if content, err = json.Marshal(body); err != nil {
			return 0, nil, err
		}
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, b.url+path, bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := b.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// ask makes a request that must succeed.
func ask[Answer any](b *running, token, route string, body any) (answer Answer) {
	b.Helper()
	status, text, err := b.send(token, route, body)
	b.must(err)
	if status/100 != 2 {
		b.Fatalf("%s: %d %s", route, status, text)
	}
	if len(text) > 0 {
		b.must(json.Unmarshal(text, &answer))
	}
	return answer
}

func (b *running) token(role api.Role, name string) api.IssuedToken {
	return ask[api.IssuedToken](b, b.admin, "POST /v1/tokens", api.Caller{Role: role, Name: name})
}

// member opens an account with credits, and gives its token.
func (b *running) member(name string) string {
	ask[api.Account](b, b.admin, "POST /v1/accounts", api.NewAccount{Name: name})
	ask[api.Account](b, b.admin, "POST /v1/accounts/"+name+"/grants", api.Grant{Amount: 1_000_000 * units.Credit})
	return b.token(api.RoleAccount, name).Secret
}

func catalogue(cores int) *wire.Catalogue {
	return &wire.Catalogue{Manager: "builtin", Allow: []string{sites.Everyone}, Offers: []market.Offer{{
		Cluster: "main", Price: units.Credit, Speed: 1, NodeSize: units.Resources{Cores: cores},
		Nodes: []market.Node{{Name: "node"}}, StartDelay: time.Second, Lifetime: time.Hour,
	}}}
}

func sweepOf(tasks int) api.Submission {
	return api.Submission{Application: api.Application{Name: "sweep", Stage: api.Stage{
		Command: []string{"true"}, Estimate: units.Seconds(time.Second),
		Sweep: api.Sweep{Product: []api.Axis{{Name: "n", Range: &api.Range{From: 1, Step: 1, Count: tasks}}}},
	}}}
}

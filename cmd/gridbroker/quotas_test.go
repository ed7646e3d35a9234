package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/units"
)

func TestAnAccountIsToldOfItsQuotasAndAnAdminRaisesThem(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local")
	ada := broker.member("lab")
	broker.run(0, "account", "quota", "lab", "--storage", "50K", "--applications", "0").says("50 KiB")
	ada.write("data", strings.Repeat("x", 100_000))
	const app = "command: wc -c data\ninputs: [data]\nestimate: 1s\n"
	ada.runShared(app).exits(2).says("storage quota", "gridbroker clean", "account quota lab --storage")
	ada.run(2, "account", "quota", "lab", "--storage", "1G").says("role admin")
	broker.run(0, "account", "quota", "lab", "--storage", "1G")
	ada.runShared(app).exits(2).says("account quota lab --applications")
	broker.run(0, "account", "quota", "lab", "--applications", "1")

	broker.terminate(0)
	broker = broker.again("--local")
	ada.runShared(app).exits(0)
	use := decode[api.QuotaUse](ada.run(0, "account", "quota", "--json"))
	if *use.Quota != (api.Quota{Storage: units.GiB, Applications: 1}) || use.Storage.Uploads != 100_000 {
		t.Errorf("it has %+v of %+v", use, use.Quota)
	}
	broker.run(0, "account", "quota").says("none")
}

func TestARunSendsAgainTheInputsThatACleaningTook(t *testing.T) {
	t.Parallel()
	broker := newUser(t).serve("--local")
	ada := broker.member("lab")
	target, err := url.Parse(broker.url)
	ada.must(err)
	var once sync.Once
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/v1/applications" {
			once.Do(func() {
				same := client.New(client.Options{URL: broker.url, Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")})
				if cleaned, err := same.Clean(r.Context(), api.Cleaning{}); err != nil || cleaned.Freed == 0 {
					t.Errorf("the cleaning freed %s, %v", cleaned.Freed, err)
				}
			})
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer proxy.Close()
	ada.write("data", "some input")
	ada.write("app.yaml", "command: cat data\ninputs: [data]\nestimate: 1s\n")
	ada.run(0, "run", "app.yaml", "--out", "out", "--broker", proxy.URL)
}

package daemon

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

// startLargeSite adds a site of one cluster, on which the site's own users keep every third node.
func (b *running) startLargeSite(nodes int, taskTime time.Duration) {
	large := catalogue(coresEach)
	offer := &large.Offers[0]
	offer.NodeSize.Bandwidth, offer.Nodes = 100_000*units.MBps, make([]market.Node, nodes)
	for i := range offer.Nodes {
		offer.Nodes[i].Name = fmt.Sprint("node-", i)
		if i%3 == 0 {
			offer.Nodes[i].Busy = []market.Use{{Resources: units.Resources{Cores: 1 + i%coresEach}, For: time.Duration(1+i%50) * time.Minute}}
		}
	}
	agent := &instantAgent{running: b, token: b.token(api.RoleSite, "large").Secret, report: wire.Report{Stamp: wire.Stamp{Incarnation: "1"}, Catalogue: large}}
	random := rand.New(rand.NewPCG(1, 1))
	agent.pace = func() int {
		if random.Float64() < float64(coresEach*reportGap)/float64(taskTime) {
			return 1
		}
		return 0
	}
	b.startAgent(agent, 0)
}

// logInToPages gives a function that loads a page of the dashboard, and gives its size.
func (b *running) logInToPages(token string) (load func(page string) int64) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	weigh := func(answer *http.Response, err error) int64 {
		b.must(err)
		defer answer.Body.Close()
		size, err := io.Copy(io.Discard, answer.Body)
		b.must(err)
		if answer.StatusCode != http.StatusOK || answer.Request.URL.Path == "/login" {
			b.Fatalf("%s: %s", answer.Request.URL, answer.Status)
		}
		return size
	}
	weigh(browser.PostForm(b.url+"/login", url.Values{"token": {token}}))
	return func(page string) int64 { return weigh(browser.Get(b.url + page)) }
}

// loadPages logs in, loads every page of application 1 once a second for a period, and reports times and weights.
func (b *running) loadPages(report *testing.B, token string, period time.Duration) {
	load := b.logInToPages(token)
	var times []time.Duration
	var heaviest int64
	for end := time.Now().Add(period); time.Now().Before(end) && !b.Failed(); time.Sleep(time.Second) {
		for _, page := range []string{
			"/", "/applications/1", "/applications/1/tasks", "/applications/1/tasks?after=999900", "/applications/1/tasks/500000",
			"/grid", "/grid?period=30d", "/grid/large/main", "/accounts/lab", "/quote",
		} {
			began := time.Now()
			heaviest = max(heaviest, load(page))
			times = append(times, time.Since(began))
		}
	}
	slices.Sort(times)
	report.ReportMetric(0, "ns/op")
	report.ReportMetric(float64(heaviest)/1000, "heaviest-kB")
	report.ReportMetric(milliseconds(median(times)), "median-ms")
	report.ReportMetric(milliseconds(times[len(times)*95/100]), "p95-ms")
	report.ReportMetric(milliseconds(slices.Max(times)), "slowest-ms")
}

// BenchmarkDashboard serves the pages of a million tasks and of 5,000 nodes.
func BenchmarkDashboard(b *testing.B) {
	const tasks, nodes, taskTime = 1_000_000, 5000, 5 * time.Minute
	b.Run("on-all-nodes", func(b *testing.B) {
		broker, submission := start(b, ""), tableOf(tasks)
		user := broker.member("lab")
		broker.startLargeSite(nodes, taskTime)
		submission.Application.Estimate = units.Seconds(taskTime)
		ask[api.Status](broker, user, "POST /v1/applications", submission)
		broker.loadPages(b, user, time.Minute)
		status, _ := broker.timeStatus(user, "1")
		b.ReportMetric(float64(status.Tasks.Running), "tasks-running")
	})
	b.Run("all-done", func(b *testing.B) {
		broker := start(b, "")
		user := broker.member("lab")
		broker.startAgents(agents)
		ask[api.Status](broker, user, "POST /v1/applications", tableOf(tasks))
		broker.follow(user, "1")
		broker.startLargeSite(nodes, taskTime)
		broker.loadPages(b, user, 10*time.Second)
	})
}

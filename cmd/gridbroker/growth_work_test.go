//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/units"
)

const oneSiteOfTwoCores = "sites: [{name: here, allow: ['*'], clusters: [{name: c, cores_per_node: 2}]}]"

// BenchmarkGrowthOfAChain runs stages of one empty task, each after the one before.
func BenchmarkGrowthOfAChain(b *testing.B) {
	for name, limits := range map[string]string{"unknown": "", "limited": "estimate: 1s\nbudget: 100\ndeadline: 1h\n"} {
		b.Run(name, func(b *testing.B) {
			benchmarkGrowth(b, 20, func(u *user, stages int) usage {
				app := limits + "command: ['true']\nstages:\n  - {name: s0}\n"
				for i := 1; i < stages; i++ {
					app += fmt.Sprintf("  - {name: s%d, after: [s%d]}\n", i, i-1)
				}
				return u.usageOf(func() { u.runStages(oneSiteOfTwoCores, app).exits(0) })
			})
		})
	}
}

// BenchmarkGrowthOfTasksAfterTasks has each task of a second stage read one output of the first, and find them all.
func BenchmarkGrowthOfTasksAfterTasks(b *testing.B) {
	benchmarkGrowth(b, 300, func(u *user, tasks int) usage {
		app := fmt.Sprintf(`
sweep: {n: 1..%d}
stages:
  - {name: a, command: "echo {{n}}"}
  - {name: b, after: [a], command: "cat inputs/a/{{n}}/stdout"}
`, tasks)
		return u.usageOf(func() { u.runStages(oneSiteOfTwoCores, app).exits(0) })
	})
}

// queue is a broker whose cores are all taken, with applications of one empty task that wait.
type queue struct {
	*served
	client  *client.Client
	blocker string
}

func (u *user) serveAFullSite() *queue {
	u.write("grid.yaml", oneSiteOfTwoCores)
	q := &queue{served: u.serve("--grid", "grid.yaml")}
	q.client = client.New(client.Options{URL: q.url, Token: strings.TrimSpace(q.member("lab").read("token"))})
	q.blocker = q.submit(api.Stage{Command: []string{"sleep", "3600"}, Resources: units.Resources{Cores: 2}, Estimate: units.Seconds(time.Hour)})
	u.waitFor("a full site", func() bool { return q.statusOf(q.blocker).Tasks.Running == 1 })
	return q
}

func (q *queue) submit(work api.Stage) string {
	status, err := q.client.Submit(q.Context(), api.Submission{Application: api.Application{Name: "waiting", Stage: work}})
	q.must(err)
	return status.ID
}

func (q *queue) statusOf(id string) api.Status {
	status, err := q.client.Status(q.Context(), id)
	q.must(err)
	return status
}

// fill queues some applications, and waits until the last has been planned.
func (q *queue) fill(applications int) (ids []string) {
	for range applications {
		ids = append(ids, q.submit(api.Stage{Command: []string{"true"}, Estimate: units.Seconds(time.Second)}))
	}
	q.waitFor("the last plan", func() bool { return !q.statusOf(ids[len(ids)-1]).ExpectedEnd.IsZero() })
	return ids
}

// BenchmarkGrowthOfAQueue submits applications to a full site, frees the site, and runs them all.
func BenchmarkGrowthOfAQueue(b *testing.B) {
	benchmarkGrowth(b, 200, func(u *user, applications int) usage {
		q := u.serveAFullSite()
		defer q.terminate(0)
		return u.usageOf(func() {
			ids := q.fill(applications)
			q.run(0, "cancel", q.blocker)
			for _, id := range ids {
				for status := q.statusOf(id); status.State != api.Done; status = q.statusOf(id) {
					if status.Tasks.Failed > 0 || status.Paused {
						b.Fatalf("application %s has stopped: %+v", id, status)
					}
					time.Sleep(time.Second)
				}
			}
		})
	})
}

// BenchmarkIdleQueue gives the part of a core that serve, with its agent, uses while 2,000 applications wait.
func BenchmarkIdleQueue(b *testing.B) {
	const settling, span = 10 * time.Second, 30 * time.Second
	q := newUser(b).serveAFullSite()
	q.fill(2000)
	time.Sleep(settling)
	broker := process{pid: q.Process.Pid}
	before, began := broker.cpu(), time.Now()
	for b.Loop() {
		time.Sleep(span)
	}
	percent := 100 * float64(broker.cpu()-before) / float64(time.Since(began))
	b.ReportMetric(percent, "%-of-a-core")
	if percent >= 2 {
		b.Errorf("an idle broker uses %.1f%% of a core", percent)
	}
}

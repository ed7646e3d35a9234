package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/internal/broker/store/bareloop"
	"github.com/gridbroker/gridbroker/internal/broker/store/mysqltest"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

const (
	agents, coresEach = 100, 16
	// reportGap is the least time between an agent's reports, and so between its polls of the spool.
	reportGap = 250 * time.Millisecond
	heartbeat = 10 * time.Second
)

// instantAgent speaks an agent's messages over HTTP, for a site whose tasks all end as they arrive.
type instantAgent struct {
	*running
	token  string
	report wire.Report
	leases map[wire.Tag]*instantLease
	// pace, if set, lets tasks take time. It is asked once for each lease in each report, and gives how many of them end.
	pace func() int
	// end, if set, gives the event that ends a task. Otherwise all succeed.
	end func(wire.Task) wire.Event
}

type instantLease struct {
	wire.LeaseReport
	started time.Time
	slots   int
	// stock has the tasks that have not ended. The first of them run.
	stock   []wire.Task
	running int
}

func (a *instantAgent) exchange() error {
	a.report.Stamp.Sequence++
	a.report.Leases = a.report.Leases[:0]
	for _, l := range a.leases {
		a.report.Leases = append(a.report.Leases, l.LeaseReport)
	}
	status, answer, err := a.send(a.token, "POST /v1/agent/reports", a.report)
	var orders wire.Orders
	if err != nil || status != 200 || json.Unmarshal(answer, &orders) != nil {
		return fmt.Errorf("%v: %d %s", err, status, answer)
	}
	kept := map[wire.Tag]*instantLease{}
	for _, order := range orders.Leases {
		kept[order.Tag] = a.leases[order.Tag]
		if kept[order.Tag] == nil {
			node := fmt.Sprint("node-", len(kept))
			kept[order.Tag] = &instantLease{LeaseReport: wire.LeaseReport{Tag: order.Tag, Started: true, Nodes: []string{node}}, started: time.Now(), slots: order.Terms.Slots}
		}
		ending := math.MaxInt
		if a.pace != nil {
			ending = a.pace()
		}
		kept[order.Tag].obey(order, ending, a.end)
	}
	a.leases, a.report.Catalogue = kept, nil
	return nil
}

func (l *instantLease) obey(order wire.Order, ending int, end func(wire.Task) wire.Event) {
	const runtime = time.Millisecond
	// The buffers are used again, since these agents take their time from the broker's cores.
	l.Events, l.After = slices.Delete(l.Events, 0, order.Stored-l.After), order.Stored
	// A worker's clock is known from its records: those of tasks, and a heartbeat.
	if clock := time.Since(l.started) + 2*runtime; ending > 0 || len(order.Tasks) > 0 || clock > l.Elapsed+heartbeat {
		l.Elapsed = clock
	}
	if len(order.Tasks) > 0 {
		l.Fed, l.stock = order.Tasks[len(order.Tasks)-1].Ticket, append(l.stock, order.Tasks...)
	}
	l.Events = slices.Grow(l.Events, 2*min(len(l.stock), ending))
	for ; len(l.stock) > 0; ending-- {
		for ; l.running < min(l.slots, len(l.stock)); l.running++ {
			l.Events = append(l.Events, wire.Event{Kind: wire.EventStarted, Ticket: l.stock[l.running].Ticket, At: l.Elapsed - runtime})
		}
		if ending == 0 {
			break
		}
		event := wire.Event{Kind: wire.EventSucceeded}
		if end != nil {
			event = end(l.stock[0])
		}
		event.Ticket, event.At = l.stock[0].Ticket, l.Elapsed
		l.Events = append(l.Events, event)
		l.stock, l.running = l.stock[1:], l.running-1
	}
	if order.Stop {
		l.End = &wire.End{Cause: wire.EndStopped}
	}
}

func (b *running) startAgents(count int) { b.startAgentsThatEnd(count, nil) }

func (b *running) startAgentsThatEnd(count int, end func(wire.Task) wire.Event) (stops []func()) {
	for i := range count {
		a := &instantAgent{running: b, token: b.token(api.RoleSite, fmt.Sprint("site-", i)).Secret, end: end}
		a.report = wire.Report{Stamp: wire.Stamp{Incarnation: "1"}, Catalogue: catalogue(coresEach)}
		stops = append(stops, b.startAgent(a, reportGap*time.Duration(i)/time.Duration(count)))
	}
	return stops
}

func (b *running) startAgent(a *instantAgent, after time.Duration) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	var reporting sync.WaitGroup
	b.Cleanup(func() { stop(); reporting.Wait() })
	b.must(a.exchange())
	reporting.Go(func() {
		time.Sleep(after)
		for ticks := time.Tick(reportGap); ctx.Err() == nil; {
			if err := a.exchange(); err != nil {
				b.Error(err)
				return
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return stop
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (b *running) timeStatus(token, id string) (api.Status, time.Duration) {
	began := time.Now()
	status := ask[api.Status](b, token, "GET /v1/applications/"+id, nil)
	return status, time.Since(began)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// follow asks for an application's status until it is done. It gives the usual
// time of that while it runs, and once the broker has nothing else to do.
func (b *running) follow(token, id string) (busy, quiet time.Duration) {
	var times []time.Duration
	deadline := time.Now().Add(time.Hour)
	for status := (api.Status{State: api.Waiting}); !status.AtRest(); time.Sleep(50 * time.Millisecond) {
		var took time.Duration
		status, took = b.timeStatus(token, id)
		times = append(times, took)
		if status.AtRest() && status.State != api.Done || time.Now().After(deadline) {
			b.Fatalf("%+v", status)
		}
	}
	busy = median(times)
	times = make([]time.Duration, 500)
	for i := range times {
		_, times[i] = b.timeStatus(token, id)
	}
	return busy, median(times)
}

// tableOf is a sweep that comes as a table, which is the largest form of one.
func tableOf(tasks int) api.Submission {
	submission := sweepOf(tasks)
	submission.Application.Sweep = api.Sweep{Columns: []string{"seed", "alpha"}}
	for task := range tasks {
		submission.Application.Sweep.Rows = append(submission.Application.Sweep.Rows, []string{fmt.Sprint(task), fmt.Sprint(task % 7)})
	}
	return submission
}

// submitBeside submits an application while another user asks for a status, and gives the longest that that one waited.
func (b *running) submitBeside(token string, submission api.Submission) (took, longestWait time.Duration) {
	body, err := json.Marshal(submission)
	b.must(err)
	began, submitted := time.Now(), make(chan error)
	go func() {
		_, _, err := b.send(token, "POST /v1/applications", body)
		submitted <- err
	}()
	for {
		select {
		case err := <-submitted:
			b.must(err)
			return time.Since(began), longestWait
		case <-time.After(10 * time.Millisecond):
			_, wait := b.timeStatus(token, "1")
			longestWait = max(longestWait, wait)
		}
	}
}

// BenchmarkMillionTasks has the broker, its 100 agents and their user in one process, so its memory is that of all.
func BenchmarkMillionTasks(b *testing.B) {
	const tasks = 1_000_000
	result := func(task int) core.Attempt {
		return core.Attempt{Application: 1, Task: task, Number: 1, Lease: 1, Outcome: core.Succeeded, Final: true, Runtime: time.Millisecond}
	}
	measure := func(b *testing.B, db string, bareRate float64) {
		broker := start(b, db)
		user := broker.member("lab")
		broker.startAgents(agents)
		ask[api.Status](broker, user, "POST /v1/applications", sweepOf(10_000))
		_, quietFew := broker.follow(user, "1")
		submitting, longestWait := broker.submitBeside(user, tableOf(tasks))
		busy, quietMany := broker.follow(user, "2")
		status, _ := broker.timeStatus(user, "2")
		rate := tasks / status.Ended.Sub(status.Submitted).Seconds()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)

		b.ReportMetric(0, "ns/op")
		b.ReportMetric(rate, "results/s")
		b.ReportMetric(rate/bareRate, "x-bare-loop")
		b.ReportMetric(submitting.Seconds(), "submit-s")
		b.ReportMetric(milliseconds(longestWait), "stall-ms")
		b.ReportMetric(milliseconds(busy), "busy-status-ms")
		b.ReportMetric(float64(quietMany)/float64(quietFew), "x-status-at-10000")
		b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
	}
	b.Run("sqlite", func(b *testing.B) { measure(b, "", bareloop.SQLite(b, tasks, result)) })
	b.Run("mysql", func(b *testing.B) { measure(b, mysqltest.Database(b), bareloop.MySQL(b, tasks, result)) })
}

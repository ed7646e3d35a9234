package daemon

import (
	"flag"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

var plottedTasks = flag.Int("plotted-tasks", 1_000_000, "the size of BenchmarkPlot")

// BenchmarkPlot times the first plot of an application whose tasks are all done, and then a refresh of it.
func BenchmarkPlot(b *testing.B) {
	broker := start(b, "")
	user := broker.member("lab")
	broker.startAgentsThatEnd(agents, scored)
	ask[api.Status](broker, user, "POST /v1/applications", sweepOf(*plottedTasks))
	for !ask[api.Status](broker, user, "GET /v1/applications/1", nil).AtRest() {
		time.Sleep(100 * time.Millisecond)
	}
	load := broker.logInToPages(user)
	began := time.Now()
	var size, before int64
	var refresh, reading time.Duration
	// The page changes for as long as tasks are being read.
	for size == 0 || size != before {
		reading = time.Since(began)
		before, size = size, load("/applications/1/plot")
		refresh = time.Since(began) - reading
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(reading.Seconds(), "first-plot-s")
	b.ReportMetric(milliseconds(refresh), "refresh-ms")
	b.ReportMetric(float64(size>>10), "page-KiB")
}

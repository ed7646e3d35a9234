package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/broker/core"
)

const scrapeTimeout = 5 * time.Second

// Metrics counts what one broker does.
type Metrics struct {
	registry                *prometheus.Registry
	attempts, failedCommits prometheus.Counter
	commits                 prometheus.Histogram
	requests                *prometheus.CounterVec
}

// New makes metrics that are all zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	return &Metrics{
		registry:      registry,
		attempts:      add.NewCounter(prometheus.CounterOpts{Name: "gridbroker_attempts_total", Help: "Attempts stored."}),
		failedCommits: add.NewCounter(prometheus.CounterOpts{Name: "gridbroker_commit_failures_total", Help: "Transactions that failed."}),
		commits:       add.NewHistogram(prometheus.HistogramOpts{Name: "gridbroker_commit_seconds", Help: "Time of a transaction."}),
		requests:      add.NewCounterVec(prometheus.CounterOpts{Name: "gridbroker_requests_total", Help: "Requests answered."}, []string{"code", "method"}),
	}
}

// Committed counts a transaction.
func (m *Metrics) Committed(took time.Duration, attempts int, err error) {
	if err != nil {
		m.failedCommits.Inc()
		return
	}
	m.commits.Observe(took.Seconds())
	m.attempts.Add(float64(attempts))
}

// Count counts the requests of a handler.
func (m *Metrics) Count(handler http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests, handler)
}

// Handler serves the metrics, with the totals at the time of each scrape. Call it once.
func (m *Metrics) Handler(read func(context.Context) (core.Totals, error)) http.Handler {
	m.registry.MustRegister(totals(read))
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// totals is a collector of the core's present state.
type totals func(context.Context) (core.Totals, error)

// Describe declares no metrics, because which ones exist depends on whether the store works.
func (totals) Describe(chan<- *prometheus.Desc) {}

func (read totals) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("gridbroker_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	const upHelp = "Whether the store works."
	now, err := read(ctx)
	if err != nil {
		gauge("store_up", upHelp, nil, 0)
		return
	}
	gauge("store_up", upHelp, nil, 1)
	for _, state := range []api.State{api.Waiting, api.Running, api.Done, api.Failed, api.Cancelled, api.OutOfBudget} {
		gauge("applications", "Applications by state.", prometheus.Labels{"state": string(state)}, float64(now.Applications[state]))
	}
	for _, health := range []string{"up", "failing", "away"} {
		gauge("sites", "Sites by health.", prometheus.Labels{"health": health}, float64(now.Sites[health]))
	}
	for state, count := range map[string]int{"queued": now.QueuedLeases, "running": now.RunningLeases} {
		gauge("leases", "Open leases by state.", prometheus.Labels{"state": state}, float64(count))
	}
	gauge("unfinished_tasks", "Tasks that wait or run.", nil, float64(now.UnfinishedTasks))
	gauge("held_credits", "Credits held for open leases.", nil, now.Held.Float())
	gauge("spent_credits", "Credits spent by all applications.", nil, now.Spent.Float())
}

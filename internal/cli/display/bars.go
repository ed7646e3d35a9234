package display

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/gridbroker/gridbroker/broker/api"
)

const barWidth = 24

// bars draws how much is used up of the tasks, the budget and the time.
type bars struct {
	container          *mpb.Progress
	tasks, spend, time *gauge
}

func newBars(terminal io.Writer) *bars {
	container := mpb.New(mpb.WithOutput(terminal))
	return &bars{container, newGauge(container, "tasks"), newGauge(container, "spend"), newGauge(container, "time ")}
}

func (b *bars) show(status api.Status, now time.Time) {
	b.tasks.set(int64(status.Tasks.Done+status.Tasks.Failed), int64(status.Tasks.Total), tasksSoFar(status))

	// Without a limit, a bar fills towards what is expected.
	var limit int64
	if status.Budget != nil {
		limit = int64(*status.Budget)
	} else if status.ExpectedCost != nil {
		limit = int64(*status.ExpectedCost)
	}
	b.spend.set(int64(status.Spent+status.Accrued), limit, spendSoFar(status))

	end := status.Deadline
	if end.IsZero() {
		end = status.ExpectedEnd
	}
	b.time.set(now.Sub(status.Submitted).Milliseconds(), end.Sub(status.Submitted).Milliseconds(), expectedEndText(status, now))
}

func (b *bars) close() {
	for _, g := range []*gauge{b.tasks, b.spend, b.time} {
		if g.bar != nil {
			g.bar.Abort(true)
		}
	}
	b.container.Wait()
}

// gauge is a bar with a caption. It never completes, because its total may change.
type gauge struct {
	bar     *mpb.Bar
	caption atomic.Pointer[string]
}

func newGauge(container *mpb.Progress, label string) *gauge {
	g := &gauge{}
	g.caption.Store(new(""))
	// Add fails only once the terminal has gone, and then there is nothing to draw.
	g.bar, _ = container.Add(0, mpb.BarStyle().Tip("=").Padding(" ").Build(),
		mpb.BarWidth(barWidth),
		mpb.PrependDecorators(decor.Name("  "+label)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *g.caption.Load() })))
	return g
}

func (g *gauge) set(part, whole int64, caption string) {
	g.caption.Store(&caption)
	if g.bar != nil && whole > 0 {
		g.bar.SetTotal(whole, false)
		g.bar.SetCurrent(min(part, whole))
	}
}

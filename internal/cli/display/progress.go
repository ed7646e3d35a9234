package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/present/wording"
	"github.com/gridbroker/gridbroker/units"
)

const (
	firstLineAfter = 500 * time.Millisecond
	// Plain lines come further apart as a run goes on, between these gaps.
	shortestGap = 2 * time.Second
	longestGap  = 10 * time.Minute
)

// Progress shows an application as it runs: with bars, or in sparse plain lines.
type Progress struct {
	out  io.Writer
	bars *bars

	started, nextLine, nextReason time.Time
	reason                        string
}

// NewProgress starts to show progress on out, which must be a terminal for bars.
func NewProgress(out io.Writer, withBars bool, now time.Time) *Progress {
	p := &Progress{out: out, started: now, nextLine: now.Add(firstLineAfter)}
	if withBars {
		p.bars = newBars(out)
		p.out = p.bars.container
	}
	return p
}

// Show takes the latest status. It may be called at any rate.
func (p *Progress) Show(status api.Status, now time.Time) {
	// The reason for an end belongs to the report that follows.
	if status.State.Ended() || status.AtRest() {
		return
	}
	if status.Reason != "" && status.Reason != p.reason && !now.Before(p.nextReason) {
		p.reason, p.nextReason = status.Reason, now.Add(shortestGap)
		p.line(now, status.Reason)
	}
	if p.bars != nil {
		p.bars.show(status, now)
	} else if !now.Before(p.nextLine) {
		p.nextLine = now.Add(min(max(now.Sub(p.started)/4, shortestGap), longestGap))
		p.line(now, Summary(status, now))
	}
}

// Warn shows a warning at once.
func (p *Progress) Warn(message string, now time.Time) { p.line(now, "warning: "+message) }

// Requote shows the forecast that was made once the first tasks had been measured.
func (p *Progress) Requote(firm api.Forecast, now time.Time) {
	left := func(end time.Time) units.Seconds { return units.Seconds(max(end.Sub(now), 0)) }
	p.line(now, fmt.Sprintf("firm quote, on the tasks measured: %s credits in all (%s); ends in %s (%s)",
		wording.Rough(firm.Cost), wording.CostRange(firm.CostLower, firm.CostUpper),
		seconds(left(firm.End)), wording.TimeRange(left(firm.EndLower), left(firm.EndUpper))))
}

func (p *Progress) line(now time.Time, text string) {
	fmt.Fprintf(p.out, "  %s  %s\n", now.Format(time.TimeOnly), Line(text))
}

// Close takes the bars off the screen.
func (p *Progress) Close() {
	if p.bars != nil {
		p.bars.close()
	}
}

// Summary gives the tasks, the spend and the expected end of an application in one line.
func Summary(status api.Status, now time.Time) string {
	return fmt.Sprintf("%s; %s; %s", tasksSoFar(status), spendSoFar(status), expectedEndText(status, now))
}

// tasksSoFar counts the tasks, and names the stages that run.
func tasksSoFar(status api.Status) string {
	const mostStages = 3
	var running []string
	for _, stage := range status.Stages {
		if stage.Tasks.Running > 0 {
			running = append(running, Line(stage.Name))
		}
	}
	switch {
	case len(running) == 0:
		return wording.TaskCounts(status.Tasks)
	case len(running) > mostStages:
		running = []string{wording.Count(len(running), "stage")}
	}
	return wording.TaskCounts(status.Tasks) + " in " + strings.Join(running, ", ")
}

func spendSoFar(status api.Status) string {
	used := wording.Rough(status.Spent + status.Accrued)
	if status.Budget == nil {
		return used + " credits"
	}
	return used + " of " + Credits(*status.Budget)
}

func expectedEndText(status api.Status, now time.Time) string {
	text := "end not known yet"
	switch {
	case status.State.Ended() || status.Paused:
		return wording.State(status)
	case status.Tasks.Unfinished() == 0, wording.ExpectsEnd(status) && status.ExpectedEnd.Sub(now) < time.Second:
		text = "ends any moment"
	case wording.ExpectsEnd(status):
		text = "ends in " + units.FormatDuration(status.ExpectedEnd.Sub(now).Round(time.Second))
	}
	switch {
	case status.Deadline.IsZero():
		return text
	case wording.ExpectedLateness(status) > 0:
		return text + ", " + units.FormatDuration(wording.ExpectedLateness(status)) + " after the deadline"
	case status.Deadline.Before(now):
		return text + ", past the deadline"
	}
	return text + ", deadline in " + units.FormatDuration(status.Deadline.Sub(now).Round(time.Second))
}

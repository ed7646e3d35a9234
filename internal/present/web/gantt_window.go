package web

import (
	"cmp"
	"math"
	"net/url"
	"strconv"
	"time"
)

const (
	nodesPerGantt                        = 32
	shortestSpan, usualSpan, longestSpan = time.Minute, 32 * time.Minute, 32 * 24 * time.Hour
)

// window is the part of a Gantt chart that is shown. The page's address holds it.
type window struct {
	Now  time.Time
	Span time.Duration
	// At is the moment a third of the way from the left. If it is zero, the window follows the clock.
	At        time.Time
	FirstNode int
	// nodes is how many the cluster has.
	nodes int
	// Pick names the booking whose details are shown.
	Pick string
	// of is the id of the application whose grid is shown, if the user came from that application's page.
	of string
}

func windowOf(v *pageRequest, now time.Time) window {
	query := v.URL.Query()
	w := window{Now: now, Span: usualSpan, FirstNode: v.number("from", 0, math.MaxInt32), Pick: query.Get("pick"), of: query.Get("of")}
	if query.Has("span") {
		w.Span = time.Duration(v.number("span", int(shortestSpan.Seconds()), int(longestSpan.Seconds()))) * time.Second
	}
	if at, err := strconv.ParseInt(query.Get("at"), 10, 64); err == nil {
		w.At = time.UnixMilli(min(max(at, 0), now.AddDate(100, 0, 0).UnixMilli()))
	}
	return w
}

// Anchor is the moment a third of the way from the left.
func (w window) Anchor() time.Time { return cmp.Or(w.At, w.Now) }

func (w window) start() time.Time { return w.Anchor().Add(-w.Span / 3) }
func (w window) end() time.Time   { return w.start().Add(w.Span) }

// place gives where a moment is, or else the edge that it is beyond.
func (w window) place(at time.Time) percent { return share(at.Sub(w.start()), w.Span) }

// Period says in words what time is shown.
func (w window) Period() string {
	const day, clock = "Mon 2 Jan ", "15:04"
	start, end := w.start().Local(), w.end().Local()
	if start.Format(day) == end.Format(day) {
		return start.Format(day+clock) + " to " + end.Format(clock+" MST")
	}
	return start.Format(day+clock) + " to " + end.Format(day+clock+" MST")
}

// Link gives the address of the window.
func (w window) Link() string {
	query := url.Values{"span": {strconv.Itoa(int(w.Span.Seconds()))}}
	if !w.At.IsZero() {
		query.Set("at", strconv.FormatInt(w.At.UnixMilli(), 10))
	}
	if w.FirstNode > 0 {
		query.Set("from", strconv.Itoa(w.FirstNode))
	}
	if w.Pick != "" {
		query.Set("pick", w.Pick)
	}
	if w.of != "" {
		query.Set("of", w.of)
	}
	return "?" + query.Encode() + "#bookings"
}

// Picking gives the window with the details of one booking, or of none.
func (w window) Picking(key string) window {
	w.Pick = key
	return w
}

func (w window) movedTo(at time.Time) window {
	w.At = at
	return w
}

func (w window) spanning(span time.Duration) window {
	w.Span = min(max(span, shortestSpan), longestSpan)
	return w
}

func (w window) fromNode(first int) window {
	w.FirstNode = min(max(first, 0), w.lastPage())
	return w
}

// lastPage is the first node of the last page of nodes.
func (w window) lastPage() int { return max(w.nodes-1, 0) / nodesPerGantt * nodesPerGantt }

// Limits tells the page's script how far the window can go.
func (w window) Limits() map[string]int {
	return map[string]int{"shortest": int(shortestSpan.Seconds()), "longest": int(longestSpan.Seconds()), "page": nodesPerGantt, "lastPage": w.lastPage()}
}

// control is a link that moves the window, with its keyboard shortcut. Move names the same step for the page's script.
type control struct {
	Label, Key, Move string
	To               window
}

func (w window) Controls() []control {
	controls := []control{
		{"Earlier", "ArrowLeft", "earlier", w.movedTo(w.Anchor().Add(-w.Span / 3))},
		{"Now", "n", "now", w.movedTo(time.Time{})},
		{"Later", "ArrowRight", "later", w.movedTo(w.Anchor().Add(w.Span / 3))},
		{"Zoom in", "+", "in", w.spanning(w.Span / 2)},
		{"Zoom out", "-", "out", w.spanning(w.Span * 2)},
	}
	if w.nodes > nodesPerGantt {
		controls = append(controls,
			control{"Previous nodes", "k", "previous", w.fromNode(w.FirstNode - nodesPerGantt)},
			control{"Next nodes", "j", "next", w.fromNode(w.FirstNode + nodesPerGantt)})
	}
	return controls
}

// timeLabel is a round moment on the chart's axis.
type timeLabel struct {
	X    percent
	Text string
	// Align keeps a label near an edge inside the chart.
	Align string
	// Minor labels are left out on a narrow screen.
	Minor bool
}

// timeLabels gives a few round moments, by the local clock.
func (w window) timeLabels() (labels []timeLabel) {
	const day = 24 * time.Hour
	// The longest label takes less than this much of a phone's chart.
	const width percent = 20
	from, step, layout := w.start(), roundTime(w.Span/6), "15:04"
	switch {
	case step < time.Minute:
		layout = time.TimeOnly
	case step >= day:
		layout = "2 Jan"
	case step >= 3*time.Hour || w.Now.Sub(from).Abs() > day/2:
		layout = "Mon 15:04"
	}
	_, seconds := from.Local().Zone()
	offset := time.Duration(seconds) * time.Second
	for at := from.Add(offset).Truncate(step).Add(step - offset); at.Before(w.end()); at = at.Add(step) {
		label := timeLabel{X: w.place(at), Text: at.Local().Format(layout), Align: "middle"}
		label.Minor = share(step, w.Span) < 1.5*width && at.Add(offset).Unix()/int64(step.Seconds())%2 == 1
		if label.X < width/2 {
			label.Align = "start"
		} else if label.X > 100-width/2 {
			label.Align = "end"
		}
		labels = append(labels, label)
	}
	return labels
}

package web

import (
	"slices"
	"sync"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
)

const (
	// scanSlice is how long one request reads tasks. The next request goes on from there.
	scanSlice = time.Second
	// scanRest is how many times as long as a pass took the next one waits, while the application runs.
	scanRest = 4
	maxScans = 32
)

// plotQuery says what a plot shows. Color is empty for none.
type plotQuery struct {
	origin, application, Stage string
	X, Y, Color                api.Column
	LogX, LogY                 bool
}

// plotScans keeps the latest plots, so that a refresh reads no task unless there are new results.
type plotScans struct {
	mutex sync.Mutex
	// recent has the one that was used last at its end.
	recent []*plotScan
}

// of gives the scan of a query. The caller must have checked that its user may see the application.
func (p *plotScans) of(query plotQuery) *plotScan {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	scan := &plotScan{query: query}
	if at := slices.IndexFunc(p.recent, func(other *plotScan) bool { return other.query == query }); at >= 0 {
		scan = p.recent[at]
		p.recent = slices.Delete(p.recent, at, at+1)
	} else if len(p.recent) == maxScans {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.recent = append(p.recent, scan)
	return scan
}

// plotScan reads a stage's tasks for one plot, in passes that may each take many requests.
type plotScan struct {
	query plotQuery
	mutex sync.Mutex
	// partial is the pass under way, which has read the tasks up to after. complete is the last that ended.
	partial, complete *scatter
	after             int
	// version is that of the results when the latest pass began.
	version resultsVersion
	took    time.Duration
	ended   time.Time
}

// resultsVersion changes whenever a stage's results do.
type resultsVersion struct{ done, retries int }

// plotSource is a stage as it stands now.
type plotSource struct {
	offset, total int
	version       resultsVersion
	running       bool
	values        func(after int, columns ...api.Column) (api.ValuePage, error)
}

// plotProgress says how many of the stage's tasks a scatter covers, and whether a pass is under way.
type plotProgress struct {
	Read    int
	Reading bool
}

// advance reads for about the given time, and then lets draw see the best scatter that there is.
func (p *plotScan) advance(source plotSource, slice time.Duration, draw func(*scatter, plotProgress)) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	outdated := p.version != source.version && (!source.running || time.Since(p.ended) >= scanRest*p.took)
	if p.partial == nil && (p.complete == nil || outdated) {
		p.version, p.took = source.version, 0
		p.restart(source, dimension{log: p.query.LogX, mayBeWords: isParameter(p.query.X)}, dimension{log: p.query.LogY}, dimension{})
	}
	began := time.Now()
	// A pass that starts again does not end the slice, so that a small plot is always whole at once.
	for p.partial != nil && (p.after == source.offset || time.Since(began) < slice) {
		if err := p.readPage(source); err != nil {
			return err
		}
	}
	p.took += time.Since(began)
	shown, progress := p.complete, plotProgress{Read: source.total, Reading: p.partial != nil}
	if shown == nil {
		shown, progress.Read = p.partial, p.after-source.offset
	}
	shown.reduce()
	draw(shown, progress)
	return nil
}

func (p *plotScan) restart(source plotSource, x, y, color dimension) {
	p.partial, p.after = newScatter(x, y, color), source.offset
}

func (p *plotScan) readPage(source plotSource) error {
	columns := []api.Column{p.query.X, p.query.Y}
	if p.query.Color != "" {
		columns = append(columns, p.query.Color)
	}
	page, err := source.values(p.after, columns...)
	if err != nil {
		return err
	}
	s := p.partial
	for i, task := range page.Tasks {
		color := "0"
		if p.query.Color != "" {
			color = page.Values[2][i]
		}
		if !s.add(task, page.Values[0][i], page.Values[1][i], color) {
			p.restart(source, s.x, s.y, s.color)
			return nil
		}
	}
	switch p.after = page.Next; {
	case page.Next != 0 && page.Next < source.offset+source.total:
	case s.yNumbers == 0 && s.yWords > 0 && !s.x.words:
		// A result that is never a number is one of words, such as true and false.
		s.y.words = true
		p.restart(source, s.x, s.y, s.color)
	default:
		p.partial, p.complete, p.ended = nil, s, time.Now()
	}
	return nil
}

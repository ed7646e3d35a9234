package web

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// plotChart is a scatter, ready for the template. Words are always rows, where their labels have room on a phone.
type plotChart struct {
	AcrossTitle, UpTitle string
	Across, Up           []valueTick
	// WidestUp is the longest label of Up, which sets the width of the margin.
	WidestUp string
	// Crowded says that a phone has room for only every other label of Across.
	Crowded bool
	Rows    []plotRow
	// Height is in pixels, and set only with Rows.
	Height int
	Marks  []plotMark
	Legend []colorBand
}

type plotRow struct {
	Top   percent
	Label string
}

type plotMark struct {
	Task         int
	X, Y         percent
	Radius       int
	Class, Title string
}

// colorBand is one colour, and the values that have it.
type colorBand struct {
	Class, Label string
	least, most  float64
}

// plotNames has the names of the columns as users read them. color is empty for none.
type plotNames struct{ x, y, color string }

const plotRowHeight = 48

// drawPlot needs at least one point. offset counts the tasks of the stages before.
func drawPlot(s *scatter, names plotNames, offset int) plotChart {
	across, up := &s.x, &s.y
	chart := plotChart{AcrossTitle: names.x, UpTitle: names.y}
	if s.x.words {
		across, up, chart.AcrossTitle, chart.UpTitle = up, across, names.y, names.x
	}
	acrossAxis, upAxis := valueAxis{across.least, across.most, across.log}, valueAxis{up.least, up.most, up.log}
	chart.label(acrossAxis, upAxis, up)
	bands := colorBands(s)
	if names.color != "" {
		chart.Legend = bands
	}
	for _, p := range s.points {
		band, _ := slices.BinarySearchFunc(bands, p.leastColor, func(b colorBand, value float64) int { return cmp.Compare(b.most, value) })
		x, y := p.x, p.y
		if s.x.words {
			x, y = y, x
		}
		mark := plotMark{Task: p.task, X: acrossAxis.place(x), Y: 100 - upAxis.place(y), Radius: markRadius(p.count, len(s.points)), Class: "busy"}
		if up.words {
			// The label takes the top of a row. Below it each colour has a line of its own.
			mark.Y = share(y+0.5+0.4*(float64(band)+0.5)/float64(len(bands)), float64(len(chart.Rows)))
		}
		mark.Title = fmt.Sprintf("Task %d: %s = %s, %s = %s", p.task-offset, names.x, shortened(s.x.text(p.x)), names.y, shortened(s.y.text(p.y)))
		if names.color != "" {
			mark.Class, mark.Title = bands[band].Class, fmt.Sprintf("%s, %s = %s", mark.Title, names.color, s.color.span(p.leastColor, p.mostColor))
		}
		if p.count > 1 {
			mark.Title += "; and " + wording.Number(p.count-1) + " more near it"
		}
		chart.Marks = append(chart.Marks, mark)
	}
	// The Tab key then goes from left to right.
	slices.SortStableFunc(chart.Marks, func(a, b plotMark) int { return cmp.Compare(a.X, b.X) })
	return chart
}

func (c *plotChart) label(acrossAxis, upAxis valueAxis, up *dimension) {
	const charactersOnAPhone = 32
	c.Across = acrossAxis.ticks()
	for _, tick := range c.Across {
		c.Crowded = c.Crowded || (len(tick.Label)+1)*len(c.Across) > charactersOnAPhone
	}
	if up.words {
		rows := len(up.labels)
		if up.others {
			rows++
		}
		for row := range rows {
			c.Rows = append(c.Rows, plotRow{share(row, rows), shortened(up.text(float64(row)))})
		}
		c.Height = rows * plotRowHeight
		return
	}
	for _, tick := range upAxis.ticks() {
		if c.Up = append(c.Up, valueTick{100 - tick.At, tick.Label}); len(tick.Label) > len(c.WidestUp) {
			c.WidestUp = tick.Label
		}
	}
}

// markRadius is in pixels. It is smaller in a crowd, and grows with each digit of a point's count.
func markRadius(count, points int) int {
	const crowd = 300
	radius := 4 + min(int(math.Ceil(math.Log10(float64(count)))), 3)
	if points > crowd {
		radius--
	}
	return radius
}

// colorBands gives each word a colour. Numbers get shades in their order, and share them if there are too many.
func colorBands(s *scatter) (bands []colorBand) {
	byCell := map[float64]colorBand{}
	for _, p := range s.points {
		cell, band := s.color.cellOf(p.leastColor), colorBand{least: p.leastColor, most: p.mostColor}
		if known, some := byCell[cell]; some {
			band.least, band.most = min(band.least, known.least), max(band.most, known.most)
		}
		byCell[cell] = band
	}
	cells := slices.Sorted(maps.Keys(byCell))
	count := len(cells)
	if !s.color.words {
		count = min(count, maxColors)
	}
	for i := range count {
		band := colorBand{least: byCell[cells[i*len(cells)/count]].least, most: byCell[cells[(i+1)*len(cells)/count-1]].most}
		switch band.Label = s.color.span(band.least, band.most); {
		case !s.color.words:
			band.Class = fmt.Sprint("shade", i*(maxColors-1)/max(count-1, 1))
		case band.least == maxColors:
			band.Class = "other"
		default:
			band.Class = fmt.Sprint("word", int(band.least))
		}
		bands = append(bands, band)
	}
	return bands
}

func (d *dimension) span(least, most float64) string {
	if least == most {
		return shortened(d.text(least))
	}
	return d.text(least) + " to " + d.text(most)
}

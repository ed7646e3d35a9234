package web

import (
	"math"
	"strconv"
	"strings"
)

const (
	// maxPoints bounds a plot's memory and its page. Past it, tasks that lie close together share a point.
	maxPoints = 2000
	// maxRows and maxColors are how many different words get a row or a colour. All further ones share one more.
	maxRows, maxColors = 50, 8
	// finestGrid is how many cells each axis has when points are first merged.
	finestGrid = 256
)

// scatter gathers the points of a plot in one pass and in bounded memory. Merging loses no task, however far
// out it lies: each is in the same cell as the point that counts it.
type scatter struct {
	x, y, color dimension
	points      []plotPoint
	// lowest and highest are the tasks with the least and the most y.
	lowest, highest plotPoint
	// Every task that was added is counted in one of these three.
	plotted, noNumber, notPositive int
	// yNumbers and yWords count the values of y by their kind, whether or not they were plotted.
	yNumbers, yWords int
}

// plotPoint stands for count tasks. It has the number and the place of one of them.
type plotPoint struct {
	task, count int
	x, y        float64
	// leastColor and mostColor span the values of all its tasks.
	leastColor, mostColor float64
}

// dimension turns the text of a column into numbers. A word's number is its position in labels.
type dimension struct {
	log, words bool
	// mayBeWords is set for a parameter, which a single word turns into categories.
	mayBeWords bool
	maxWords   int
	labels     []string
	positions  map[string]int
	// others says that there were more words than maxWords.
	others      bool
	least, most float64
	// cell is the width within which values are merged, or zero. It is a power of two, so that a wider cell is made
	// of whole narrower ones.
	cell float64
}

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && !math.IsInf(value, 0) && !math.IsNaN(value)
}

func (d *dimension) read(text string) (float64, bool) {
	if !d.words {
		return parseNumber(text)
	}
	position, known := d.positions[text]
	if !known {
		if position = len(d.labels); position == d.maxWords {
			d.others = true
		} else {
			d.positions[text], d.labels = position, append(d.labels, text)
		}
	}
	return float64(position), true
}

// fresh gives a dimension of the same kind that has seen no value.
func (d dimension) fresh() dimension {
	return dimension{
		log: d.log && !d.words, words: d.words, mayBeWords: d.mayBeWords, maxWords: d.maxWords,
		positions: map[string]int{}, least: math.Inf(1), most: math.Inf(-1),
	}
}

func (d *dimension) include(value float64) { d.least, d.most = min(d.least, value), max(d.most, value) }

// widen makes the cells so wide that about this many span all the values. Words are never merged.
func (d *dimension) widen(cells float64) {
	if width := scaled(d.most, d.log)/cells - scaled(d.least, d.log)/cells; width > 0 && !d.words {
		d.cell = max(d.cell, math.Exp2(math.Ceil(math.Log2(width))))
	}
}

func (d *dimension) cellOf(value float64) float64 {
	if d.cell == 0 {
		return value
	}
	return math.Floor(scaled(value, d.log) / d.cell)
}

func (d *dimension) text(value float64) string {
	switch {
	case !d.words:
		return formatValue(value)
	case int(value) == d.maxWords:
		return "(all others)"
	case d.labels[int(value)] == "":
		return "(empty)"
	}
	return d.labels[int(value)]
}

func newScatter(x, y, color dimension) *scatter {
	x.maxWords, y.maxWords, color.maxWords = maxRows, maxRows, maxColors
	return &scatter{x: x.fresh(), y: y.fresh(), color: color.fresh()}
}

// add takes the values of one task. It reports false if a parameter has turned out to hold words. All the tasks
// must then be added again, to a new scatter with these dimensions.
func (s *scatter) add(task int, xText, yText, colorText string) bool {
	y, hasY := s.y.read(yText)
	if hasY {
		s.yNumbers++
	} else if yText != "" {
		s.yWords++
	}
	x, hasX := s.x.read(xText)
	color, hasColor := s.color.read(colorText)
	switch {
	case !hasColor:
		s.color.words = true
		return false
	case !hasX && xText != "" && s.x.mayBeWords:
		s.x.words, s.y.words = true, false // Only one axis can have rows.
		return false
	case !hasX || !hasY || s.y.words && yText == "":
		s.noNumber++
	case s.x.log && x <= 0 || s.y.log && y <= 0:
		s.notPositive++
	default:
		s.plot(plotPoint{task: task, count: 1, x: x, y: y, leastColor: color, mostColor: color})
	}
	return true
}

func (s *scatter) plot(p plotPoint) {
	if p.y < s.y.least {
		s.lowest = p
	}
	if p.y > s.y.most {
		s.highest = p
	}
	s.x.include(p.x)
	s.y.include(p.y)
	s.color.include(p.leastColor)
	s.plotted++
	// The slack lets many tasks share the cost of one merge.
	if s.points = append(s.points, p); len(s.points) >= 4*maxPoints {
		s.reduce()
	}
}

// reduce merges points, in ever wider cells, until at most maxPoints are left.
func (s *scatter) reduce() {
	if s.plotted <= maxPoints {
		return
	}
	colors := map[float64]bool{}
	for _, p := range s.points {
		colors[s.color.cellOf(p.leastColor)] = true
	}
	if len(colors) > 2*maxColors {
		s.color.widen(maxColors)
	}
	s.merge()
	for cells := float64(finestGrid); len(s.points) > maxPoints; cells /= 2 {
		s.x.widen(cells)
		s.y.widen(cells)
		s.merge()
	}
}

func (s *scatter) merge() {
	merged, byCell := s.points[:0], make(map[[3]float64]int, maxPoints)
	for _, p := range s.points {
		cell := [3]float64{s.x.cellOf(p.x), s.y.cellOf(p.y), s.color.cellOf(p.leastColor)}
		at, taken := byCell[cell]
		if !taken {
			byCell[cell], merged = len(merged), append(merged, p)
			continue
		}
		shared := &merged[at]
		shared.count, shared.leastColor, shared.mostColor = shared.count+p.count, min(shared.leastColor, p.leastColor), max(shared.mostColor, p.mostColor)
		if p.task == s.lowest.task || p.task == s.highest.task {
			shared.task, shared.x, shared.y = p.task, p.x, p.y
		}
	}
	s.points = merged
}

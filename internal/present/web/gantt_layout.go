package web

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// hundredths is a place or a length in hundredths of a percent of the chart's width. Being whole, it is drawn as it was laid out.
type hundredths int

func (h hundredths) String() string { return percent(float64(h) / 100).String() }

// No bar is smaller than this: 4 pixels wide on a phone, and 6 high.
const (
	leastWidth, chartWidth hundredths = 120, 100_00
	leastHeight                       = 6
)

// box is the place of a bar in its row. Y and Height are in pixels.
type box struct {
	X, Width  hundredths
	Y, Height int
}

// boxOf gives the box of a period, at the top of its row. Its end is exact unless the period is too short to be seen.
func (w window) boxOf(start, end time.Time, height float64) box {
	place := func(at time.Time) hundredths { return hundredths(math.Round(100 * float64(w.place(at)))) }
	x := min(place(start), chartWidth-leastWidth)
	return box{X: x, Width: max(place(end)-x, leastWidth), Height: max(int(height), leastHeight)}
}

// stack moves each bar down to the first place where it covers no other, and gives the height that they take.
// It leaves them in order from left to right. Local managers do not say which cores a job has, so a bar's place
// in its row means nothing.
func stack(bars []bar) (height int) {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(a.X, b.X) })
	// open has, from top to bottom, the boxes that reach the place where the next bar starts.
	var open []box
	for i := range bars {
		b := &bars[i].box
		open = slices.DeleteFunc(open, func(other box) bool { return other.X+other.Width <= b.X })
		at := 0
		for ; at < len(open) && open[at].Y < b.Y+b.Height; at++ {
			b.Y = open[at].Y + open[at].Height
		}
		open, height = slices.Insert(open, at, *b), max(height, b.Y+b.Height)
	}
	return height
}

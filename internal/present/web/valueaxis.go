package web

import (
	"math"
	"strconv"
)

// valueAxis places numbers of any size and sign along one side of a plot.
type valueAxis struct {
	least, most float64
	log         bool
}

// place leaves a margin at both ends, so that no point is cut by the frame.
func (a valueAxis) place(value float64) percent {
	const margin = 4
	// The halves keep the differences from overflowing.
	at, least, most := scaled(value, a.log)/2, scaled(a.least, a.log)/2, scaled(a.most, a.log)/2
	if least == most {
		return 50
	}
	return percent(margin + (100-2*margin)*((at-least)/(most-least)))
}

func scaled(value float64, log bool) float64 {
	if log {
		return math.Log10(value)
	}
	return value
}

// valueTick is a round number on a valueAxis.
type valueTick struct {
	At    percent
	Label string
}

const maxValueTicks = 7

func (a valueAxis) ticks() (ticks []valueTick) {
	values := a.linearTicks()
	if a.log && a.most/a.least >= 10 {
		values = a.logTicks()
	}
	if len(values) < 2 {
		values = []float64{a.least, a.most}
	}
	for i, value := range values {
		if i == 0 || value != values[i-1] {
			ticks = append(ticks, valueTick{a.place(value), formatValue(value)})
		}
	}
	return ticks
}

// linearTicks gives the multiples of 1, 2 or 5 times a power of ten.
func (a valueAxis) linearTicks() (values []float64) {
	least := a.most/(maxValueTicks-1) - a.least/(maxValueTicks-1)
	if least == 0 {
		return nil
	}
	exponent, digit := int(math.Floor(math.Log10(least))), 10.0
	for _, smaller := range []float64{5, 2, 1} {
		if decimal(smaller, exponent) >= least {
			digit = smaller
		}
	}
	first := math.Floor(a.least / decimal(digit, exponent))
	for i := range maxValueTicks + 1 {
		if value := decimal((first+float64(i))*digit, exponent); value >= a.least && value <= a.most {
			values = append(values, value)
		}
	}
	return values
}

// logTicks gives powers of ten, with 2 and 5 between them if there is room.
func (a valueAxis) logTicks() (values []float64) {
	decades := math.Log10(a.most) - math.Log10(a.least)
	digits, stride := []float64{1}, int(decades/maxValueTicks)+1
	if decades <= 2 {
		digits = []float64{1, 2, 5}
	}
	for exponent := int(math.Floor(math.Log10(a.least))); decimal(1, exponent) <= a.most; exponent++ {
		for _, digit := range digits {
			if value := decimal(digit, exponent); exponent%stride == 0 && value >= a.least && value <= a.most {
				values = append(values, value)
			}
		}
	}
	return values
}

// decimal gives a whole number times a power of ten. It goes through text, as 3 * 0.1 is not 0.3.
func decimal(whole float64, exponent int) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(whole, 'f', 0, 64)+"e"+strconv.Itoa(exponent), 64)
	return value
}

// formatValue keeps every digit, and uses an exponent only where that saves many zeros.
func formatValue(value float64) string {
	if value == 0 {
		return "0" // And not "-0".
	}
	plain, short := strconv.FormatFloat(value, 'f', -1, 64), strconv.FormatFloat(value, 'e', -1, 64)
	if len(plain) > len(short)+2 {
		return short
	}
	return plain
}

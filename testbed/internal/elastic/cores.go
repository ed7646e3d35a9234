package elastic

import (
	"cmp"
	"slices"
)

// Span is the cores numbered from From up to, but not including, To.
type Span struct{ From, To int }

// freeCores numbers the cores that the manager only counts. Its spans are
// sorted, and do not touch.
type freeCores []Span

// take appends to taken the n lowest free cores from first on. They must exist.
func (f *freeCores) take(taken []Span, first, n int) []Span {
	for n > 0 {
		i, _ := slices.BinarySearchFunc(*f, first+1, func(s Span, core int) int { return cmp.Compare(s.To, core) })
		free := (*f)[i]
		from := max(free.From, first)
		cut := Span{from, min(free.To, from+n)}
		n -= cut.To - cut.From
		(*f)[i].From = cut.To
		if cut.To == free.To {
			*f = slices.Delete(*f, i, i+1)
		}
		if free.From < cut.From {
			*f = slices.Insert(*f, i, Span{free.From, cut.From})
		}
		if last := len(taken) - 1; last >= 0 && taken[last].To == cut.From {
			taken[last].To = cut.To
		} else {
			taken = append(taken, cut)
		}
	}
	return taken
}

func (f *freeCores) give(spans []Span) {
	for _, span := range spans {
		from, _ := slices.BinarySearchFunc(*f, span.From, func(s Span, core int) int { return cmp.Compare(s.From, core) })
		to := from
		if to < len(*f) && (*f)[to].From == span.To {
			span.To = (*f)[to].To
			to++
		}
		if from > 0 && (*f)[from-1].To == span.From {
			from--
			span.From = (*f)[from].From
		}
		*f = slices.Replace(*f, from, to, span)
	}
}

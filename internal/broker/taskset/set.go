package taskset

import (
	"iter"
	"math"
	"slices"
	"sort"
)

// span is the indexes from first up to, but not including, end.
type span struct{ first, end int }

// Set is a set of task indexes. The zero value is empty.
// Copies share their content: use Clone before changing one.
type Set struct {
	spans []span // in order, and never touching
	size  int
}

// Upto gives the tasks from 1 to last.
func Upto(last int) Set { return Range(1, last) }

// Range gives the tasks from first to last.
func Range(first, last int) Set {
	var s Set
	s.append(span{first, last + 1})
	return s
}

// Shift gives the set with an amount added to each index.
func (s Set) Shift(by int) Set {
	shifted := s.Clone()
	for i, run := range s.spans {
		shifted.spans[i] = span{run.first + by, run.end + by}
	}
	return shifted
}

// Ranges yields the first and the last task of each run of neighbours, in order.
func (s Set) Ranges() iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		for _, run := range s.spans {
			if !yield(run.first, run.end-1) {
				return
			}
		}
	}
}

// Len counts the tasks.
func (s Set) Len() int { return s.size }

// Clone gives a set that shares nothing with s.
func (s Set) Clone() Set { return Set{slices.Clone(s.spans), s.size} }

// find gives the position of the first span that ends after index, and whether it holds index.
func (s Set) find(index int) (int, bool) {
	at := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].end > index })
	return at, at < len(s.spans) && s.spans[at].first <= index
}

// Has reports whether index is in the set.
func (s Set) Has(index int) bool {
	_, found := s.find(index)
	return found
}

// Add puts index in the set.
func (s *Set) Add(index int) {
	at, found := s.find(index)
	if found {
		return
	}
	s.size++
	joinsLeft := at > 0 && s.spans[at-1].end == index
	joinsRight := at < len(s.spans) && s.spans[at].first == index+1
	switch {
	case joinsLeft && joinsRight:
		s.spans[at-1].end = s.spans[at].end
		s.spans = slices.Delete(s.spans, at, at+1)
	case joinsLeft:
		s.spans[at-1].end++
	case joinsRight:
		s.spans[at].first--
	default:
		s.spans = slices.Insert(s.spans, at, span{index, index + 1})
	}
}

// Remove takes index out of the set.
func (s *Set) Remove(index int) {
	at, found := s.find(index)
	if !found {
		return
	}
	s.size--
	switch whole := s.spans[at]; {
	case whole.end-whole.first == 1:
		s.spans = slices.Delete(s.spans, at, at+1)
	case index == whole.first:
		s.spans[at].first++
	case index == whole.end-1:
		s.spans[at].end--
	default:
		s.spans[at].end = index
		s.spans = slices.Insert(s.spans, at+1, span{index + 1, whole.end})
	}
}

// append adds a span that starts at or after the end of the last one.
func (s *Set) append(next span) {
	if next.first >= next.end {
		return
	}
	s.size += next.end - next.first
	if last := len(s.spans) - 1; last >= 0 && s.spans[last].end == next.first {
		s.spans[last].end = next.end
		return
	}
	s.spans = append(s.spans, next)
}

// Append adds the tasks of later, which must all be above those of s.
func (s *Set) Append(later Set) {
	for _, next := range later.spans {
		s.append(next)
	}
}

// Include adds the tasks of other. It is quickest if they are all above those of s.
func (s *Set) Include(other Set) {
	if len(s.spans) == 0 || len(other.spans) == 0 || other.spans[0].first >= s.spans[len(s.spans)-1].end {
		s.Append(other)
	} else {
		*s = s.Union(other)
	}
}

// CountShared counts the tasks that are in both sets. Unlike Intersect, it allocates nothing.
func (s Set) CountShared(other Set) (count int) {
	for a, b := s.spans, other.spans; len(a) > 0 && len(b) > 0; {
		count += max(min(a[0].end, b[0].end)-max(a[0].first, b[0].first), 0)
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return count
}

// Intersect gives the tasks that are in both sets.
func (s Set) Intersect(other Set) Set {
	var both Set
	for a, b := s.spans, other.spans; len(a) > 0 && len(b) > 0; {
		both.append(span{max(a[0].first, b[0].first), min(a[0].end, b[0].end)})
		if a[0].end < b[0].end {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// All yields the tasks in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, run := range s.spans {
			for index := run.first; index < run.end; index++ {
				if !yield(index) {
					return
				}
			}
		}
	}
}

// Filter gives the tasks that pass a test, which it puts to them in order.
func (s Set) Filter(passes func(index int) bool) (kept Set) {
	for index := range s.All() {
		if passes(index) {
			kept.append(span{index, index + 1})
		}
	}
	return kept
}

// Nth gives the task that has n smaller ones in the set. n must be below Len.
func (s Set) Nth(n int) int {
	at := 0
	for ; n >= s.spans[at].end-s.spans[at].first; at++ {
		n -= s.spans[at].end - s.spans[at].first
	}
	return s.spans[at].first + n
}

// Chunks cuts the set, in order, into sets of size tasks; the last may have fewer.
func (s Set) Chunks(size int) []Set {
	var chunks []Set
	for _, run := range s.spans {
		for run.first < run.end {
			if len(chunks) == 0 || chunks[len(chunks)-1].size == size {
				chunks = append(chunks, Set{})
			}
			chunk := &chunks[len(chunks)-1]
			end := min(run.end, run.first+size-chunk.size)
			chunk.append(span{run.first, end})
			run.first = end
		}
	}
	return chunks
}

// Without gives the tasks that are not in other.
func (s Set) Without(other Set) Set { return s.Intersect(other.complement()) }

// Union gives the tasks that are in either set.
func (s Set) Union(other Set) Set { return s.complement().Without(other).complement() }

func (s Set) complement() Set {
	var rest Set
	first := 1
	for _, run := range s.spans {
		rest.append(span{first, run.first})
		first = run.end
	}
	rest.append(span{first, math.MaxInt32})
	return rest
}

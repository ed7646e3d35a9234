package taskset

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomSet(random *rand.Rand) (Set, map[int]bool) {
	set, plain := Upto(30), map[int]bool{}
	for index := range 30 {
		plain[index+1] = true
	}
	for range random.IntN(120) {
		if index := 1 + random.IntN(40); random.IntN(2) == 0 {
			set.Add(index)
			plain[index] = true
		} else {
			set.Remove(index)
			delete(plain, index)
		}
	}
	return set, plain
}

func TestASetBehavesLikeAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		set, plain := randomSet(random)
		other, otherPlain := randomSet(random)
		want := slices.Sorted(maps.Keys(plain))
		if got := slices.Collect(set.All()); !slices.Equal(got, want) || set.Len() != len(want) {
			t.Fatalf("got %v (Len %d), want %v", got, set.Len(), want)
		}
		for n, index := range want {
			if set.Nth(n) != index || !set.Has(index) || set.Has(index+1) != plain[index+1] {
				t.Fatalf("Nth or Has is wrong at %d in %v", index, want)
			}
		}
		var joined Set
		for _, chunk := range set.Chunks(7) {
			if chunk.Len() != min(7, set.Len()-joined.Len()) {
				t.Fatalf("a chunk of %v has %d tasks", want, chunk.Len())
			}
			joined.Append(chunk)
		}
		if !slices.Equal(joined.spans, set.spans) {
			t.Fatalf("chunks join to %v, want %v", joined.spans, set.spans)
		}
		want = slices.DeleteFunc(want, func(index int) bool { return !otherPlain[index] })
		if got := slices.Collect(set.Intersect(other).All()); !slices.Equal(got, want) {
			t.Fatalf("the intersection is %v, want %v", got, want)
		}
	}
}

package search

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func TestTextSplitsIntoWordsAndConditions(t *testing.T) {
	for text, want := range map[string]string{
		"  Liver  7 ":                  "liver,7|",
		"x=1":                          "x=1|",
		"liver CITY=New  York  n=3":    "liver|CITY=New  York,n=3",
		"sample id = a=b":              "|sample id =a=b",
		"city=":                        "|city=",
		"#7 #x":                        "#7,#x|",
		"city=Rome city=La Paz (east)": "|city=Rome,city=La Paz (east)",
	} {
		words, conditions, err := ParseText(text, []string{"city", "n", "Sample ID"})
		var folded []string
		for _, word := range words {
			folded = append(folded, word.folded)
		}
		if got := strings.Join(folded, ",") + "|" + strings.Join(conditions, ","); got != want || err != nil {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
	if _, _, err := ParseText(strings.Repeat("a ", mostWords+1), nil); err == nil {
		t.Error("it took too many words")
	}
}

func TestAWordHitsValuesInAnyCaseAndItsOwnIndex(t *testing.T) {
	grid := api.Sweep{Product: []api.Axis{{Name: "place", Values: []string{"Évry", "LYON", "Nîmes-Lyon"}}, {Name: "x", Range: &api.Range{From: -5, Step: 35, Count: 2, Decimals: 2}}}}
	var rows api.TableBuilder
	for _, place := range grid.Product[0].Values {
		for _, x := range []string{"-0.05", "0.30"} {
			rows.Add(place, x)
			rows.EndRow()
		}
	}
	for _, parameters := range []api.Sweep{grid, {Columns: []string{"place", "x"}, Table: rows.Table()}} {
		for word, want := range map[string][]int{
			"éVR": {1, 2}, "lyon": {3, 4, 5, 6}, "-0.05": {1, 3, 5}, "3": {2, 3, 4, 6}, "#3": {3}, "#7": nil, "lyons": nil, "lyon0": nil,
			"lyon .30": {4, 6}, "#5 LYON": {5}, "#1 lyon": nil,
		} {
			var got []int
			words, _, _ := ParseText(word, nil)
			for position, hit := range Hits(words, parameters, 6) {
				if hit {
					got = append(got, position+1)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q hits %v, want %v", word, got, want)
			}
		}
	}
}

func TestNumbersGoBeforeTextAndNoValueComesLast(t *testing.T) {
	values := []string{"", "b", "10", "9", "-1e3", "a", "9.0", "1-2"}
	for column, want := range map[string][]int{"x": {4, 3, 6, 2, 7, 5, 1, 0}, "-x": {2, 3, 6, 4, 1, 5, 7, 0}} {
		got := ParseOrder(column).Page([]int{0, 1, 2, 3, 4, 5, 6, 7}, func(row int) Key { return Text(values[row]) }, 0, len(values))
		if !slices.Equal(got, want) {
			t.Errorf("by %s: %v, want %v", column, got, want)
		}
	}
}

func TestAPageIsThatPartOfTheWholeOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		keys, rows := make([]int, random.IntN(60)), []int{}
		for row := range keys {
			keys[row], rows = random.IntN(20), append(rows, row)
		}
		end := random.IntN(len(rows) + 1)
		first := random.IntN(end + 1)
		got := Order{}.Page(rows, func(row int) Key { return Number(keys[row]) }, first, end)
		slices.SortStableFunc(rows, func(a, b int) int { return keys[a] - keys[b] })
		if !slices.Equal(got, rows[first:end]) {
			t.Fatalf("from %d to %d of %v: %v, want %v", first, end, keys, got, rows[first:end])
		}
	}
}

package sweep

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func over(r api.Range) api.Sweep { return api.Sweep{Product: []api.Axis{{Name: "n", Range: &r}}} }

func TestARangeIncludesBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"1..3":           "1 2 3",
		" 7 .. 7 ":       "7",
		"1..-2":          "1 0 -1 -2",
		"008..010":       "008 009 010",
		"0..10..5":       "0 5 10",
		"0..9 step 4":    "0 4 8",
		"10..0 step 5":   "10 5 0",
		"10..0 step -10": "10 0",
		"-9223372036854775808..9223372036854775807..9223372036854775807": "-9223372036854775808 -1 9223372036854775806",
	} {
		r, err := ParseRange(text)
		if got := allTasks(over(r)); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestABadRangeIsStillARangeAndIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"1..1000000000000":              "limit of 10,000,000 tasks",
		"0..10000000":                   "limit of 10,000,000 tasks",
		"1..99999999999999999999":       "limit of 64 bits",
		"0.1..0.5":                      "list the values like [0.1, 0.2]",
		"1..1e6":                        "not a range of whole numbers",
		"1...5":                         "not a range of whole numbers",
		"1..":                           "not a range of whole numbers",
		"1..5..0":                       "never reaches its end",
		"1..5..-1":                      "never reaches its end",
		strings.Repeat("0", 65) + "..1": "the limit is 64",
	} {
		_, err := ParseRange(text)
		wantError(t, text, err, want)
		if !IsRange(text) {
			t.Errorf("%q would be taken for one value", text)
		}
	}
}

func TestOtherTextIsNoRange(t *testing.T) {
	for _, text := range []string{"", "1.5", "../data", "main..topic", "1.2.3"} {
		if IsRange(text) {
			t.Errorf("%q is taken for a range", text)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	for _, seed := range []string{"1..10000000", "5..-5", "001..100 step 7", "+0..-9223372036854775808..9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ParseRange(text)
		if err != nil {
			return
		}
		s := over(r)
		if err := Check(s); err != nil || !IsRange(text) {
			t.Fatalf("%q gives %+v, %v", text, r, err)
		}
		end, _ := strconv.ParseInt(wholeRange.FindStringSubmatch(text)[2], 10, 64)
		last, err := strconv.ParseInt(Values(s, Len(s))[0], 10, 64)
		if last < min(r.From, end) || last > max(r.From, end) || err != nil {
			t.Errorf("%q ends at %d, %v", text, last, err)
		}
	})
}

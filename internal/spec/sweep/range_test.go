package sweep

import (
	"math/big"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/broker/api"
)

func over(r api.Range) api.Sweep { return api.Sweep{Product: []api.Axis{{Name: "n", Range: &r}}} }

func TestARangeIncludesBothEnds(t *testing.T) {
	for text, want := range map[string]string{
		"1..3":                  "1 2 3",
		" 7 .. 7 ":              "7",
		"1..-2":                 "1 0 -1 -2",
		"008..010":              "008 009 010",
		"0..10..5":              "0 5 10",
		"0..9 step 4":           "0 4 8",
		"10..0 step 5":          "10 5 0",
		"10..0 step -10":        "10 0",
		"0.1..0.5 step 0.1":     "0.1 0.2 0.3 0.4 0.5",
		"0..1 step 0.25":        "0.00 0.25 0.50 0.75 1.00",
		"0.10..0.3..0.1":        "0.10 0.20 0.30",
		"0.2..-0.25 step .2":    "0.2 0.0 -0.2",
		"-0.02..0.01 step 0.01": "-0.02 -0.01 0.00 0.01",
		"0.1..0.399 step 0.1":   "0.1 0.2 0.3",
		"09.5..10 step 0.5":     "09.5 10.0",
		"1e-3..3e-3 step 1e-3":  "0.001 0.002 0.003",
		"0..2e3 step 1e3":       "0 1000 2000",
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
		"0.1..0.5":                      "needs a step",
		"0..1 step 0.00000001":          "limit of 10,000,000 tasks",
		"0..1 step 1e-99":               "limit of 18 decimals",
		"0..1e99 step 1":                "limit of 64 bits",
		"0..1 step 0.0":                 "never reaches its end",
		"0,1..0,5 step 0,1":             "with decimal points",
		"1..1e6":                        "not a range of whole numbers",
		"1...5":                         "is not a range;",
		"1..":                           "is not a range;",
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

func TestADecimalIsFoundHoweverItsZerosAreTyped(t *testing.T) {
	r, _ := ParseRange("0..1 step 0.25")
	for value, want := range map[string]bool{"0.5": true, "0.50": true, ".500": true, "50": false, "0.501": false, "1/2": false} {
		if got := HasValue(over(r), 0, []string{value})(3); got != want {
			t.Errorf("%q: got %v", value, got)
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
	for _, seed := range []string{"1..10000000", "5..-5", "001..100 step 7", "-0.5..1.25 step 1e-2", "+0..-9223372036854775808..9223372036854775807"} {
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
		ends := wholeRange().FindStringSubmatch(text)
		from, _ := new(big.Rat).SetString(ends[1])
		to, _ := new(big.Rat).SetString(ends[2])
		first, _ := new(big.Rat).SetString(Values(s, 1)[0])
		last, _ := new(big.Rat).SetString(Values(s, Len(s))[0])
		if first.Cmp(from) != 0 || last.Cmp(from)*last.Cmp(to) > 0 {
			t.Errorf("%q goes from %v to %v", text, first, last)
		}
	})
}

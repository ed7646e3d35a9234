package units

import (
	"encoding/json"
	"math"
	"testing"
)

func TestParseCreditsIsExact(t *testing.T) {
	for text, want := range map[string]Credits{
		"5": 5 * Credit, " 0.1 ": 100_000, ".5": 500_000, "5.": 5 * Credit, "010": 10 * Credit,
		"0.000001": MicroCredit, "1e3": 1000 * Credit, "0": 0, "1000000000": MaxCredits,
	} {
		if got, err := ParseCredits(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestParseCreditsSaysWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		"": "not a number", "1,5": "decimal point", "1/2": "not a number", "NaN": "not a number", "0x10": "not a number",
		"-1": "negative", "0.0000001": "six decimals", "1000000001": "limit", "1e99": "limit",
	} {
		_, err := ParseCredits(text)
		wantError(t, text, err, want)
	}
}

func TestCreditsInJSONHaveAtMostSixDecimals(t *testing.T) {
	for amount, want := range map[Credits]string{
		0: "0", 420_000: "0.42", 100 * Credit: "100", -MicroCredit: "-0.000001", math.MaxInt64: "9223372036854.775807",
	} {
		text, err := json.Marshal(amount)
		if string(text) != want || err != nil {
			t.Errorf("%d: got %s, %v; want %s", amount, text, err, want)
		}
		var again Credits
		if err := json.Unmarshal(text, &again); again != amount || err != nil {
			t.Errorf("%s reads back as %d, %v", text, again, err)
		}
	}
}

func TestShareRoundsDownAndNeverOverflows(t *testing.T) {
	for _, c := range []struct {
		amount      Credits
		part, whole int64
		want        Credits
	}{
		{10, 1, 3, 3},
		{10, 0, 3, 0},
		{MaxCredits, math.MaxInt64 / 2, math.MaxInt64 - 1, MaxCredits / 2},
		{math.MaxInt64, 3, 2, math.MaxInt64},
		{math.MaxInt64, math.MaxInt64, 1, math.MaxInt64},
	} {
		if got := c.amount.Share(c.part, c.whole); got != c.want {
			t.Errorf("%d/%d of %d: got %d, want %d", c.part, c.whole, c.amount, got, c.want)
		}
	}
}

func FuzzParseCredits(f *testing.F) {
	for _, seed := range []string{"12.5", ".000001", "1e9", "+0", "5."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := ParseCredits(text)
		if err != nil {
			return
		}
		if again, err := ParseCredits(amount.String()); again != amount || err != nil {
			t.Errorf("%q is %s, which reads back as %s, %v", text, amount, again, err)
		}
	})
}

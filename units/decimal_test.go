package units

import "testing"

func TestADecimalHasNoExponent(t *testing.T) {
	for number, want := range map[float64]string{0: "0", 1: "1", 1.26: "1.3", 9.99: "10", 100: "100", 125: "125", 1e6: "1000000", 0.000001: "0.000001", 1.0 / 3: "0.33", -250.4: "-250"} {
		if got := FormatDecimal(number, 2); got != want {
			t.Errorf("%v reads %q, want %q", number, got, want)
		}
	}
}

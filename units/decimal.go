package units

import "strconv"

// FormatDecimal rounds a number to some significant digits, and never uses an exponent: "0.33", "1.5" or "100".
// Digits before the point are all kept.
func FormatDecimal(number float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', digits-1, 64), 64)
	if rounded == float64(int64(rounded)) && rounded != 0 {
		return strconv.FormatFloat(number, 'f', 0, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

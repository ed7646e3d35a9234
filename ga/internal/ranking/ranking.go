package ranking

import "math"

// Rounding is the relative error that sums of floats are forgiven, so that
// three tasks of 0.1 keep a deadline of 0.3.
const Rounding = 1e-12

// BalancedOverhead is the share of a heuristic plan's running cost that the balanced objective adds to every plan's.
const BalancedOverhead = 0.05

// Within reports whether x keeps a limit.
func Within(x, limit float64) bool { return x <= limit*(1+Rounding) }

// Fitness folds a tier, a value and a tie-breaker into the one finite number that
// eaopt takes. Logarithms make it independent of the caller's units.
func Fitness(tier int, value, tieBreaker float64) float64 {
	const (
		tierGap   = 1000 // more than the logarithms can span
		tieWeight = 1e-8 // far above rounding, far below any real difference
		nothing   = 1e-60
	)
	return float64(tier)*tierGap + math.Log(value+nothing) + tieWeight*math.Log(tieBreaker+nothing)
}

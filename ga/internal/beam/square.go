package beam

import "math"

// A square is a symmetric, positive definite matrix.
type square [][]float64

func newSquare(size int) square {
	s, cells := make(square, size), make([]float64, size*size)
	for i := range s {
		s[i] = cells[i*size:][:size]
	}
	return s
}

// solve replaces x with the vector that the matrix maps to x, by Gaussian elimination. It spoils the matrix.
func (s square) solve(x []float64) {
	for i, pivot := range s {
		for j := i + 1; j < len(s); j++ {
			factor := s[j][i] / pivot[i]
			addScaled(s[j][i:], -factor, pivot[i:])
			x[j] -= factor * x[i]
		}
	}
	for i := len(s) - 1; i >= 0; i-- {
		x[i] = (x[i] - dot(s[i][i+1:], x[i+1:])) / s[i][i]
	}
}

// widen updates the inverse of a covariance for one more source of variance: the swing, times a
// random number of that standard deviation. By the Sherman-Morrison formula, the inverse loses the
// square of a direction. widen writes that, and returns the factor by which the spread has grown.
func (s square) widen(swing []float64, deviation float64, direction []float64) (gain float64) {
	for i, x := range swing {
		if x != 0 {
			addScaled(direction, x*deviation, s[i])
		}
	}
	gain = math.Sqrt(1 + deviation*dot(swing, direction))
	for i := range direction {
		direction[i] /= gain
	}
	for i, row := range s {
		addScaled(row, -direction[i], direction)
	}
	return gain
}

func addScaled(sum []float64, factor float64, x []float64) {
	for i := range sum {
		sum[i] += factor * x[i]
	}
}

// dot keeps four sums, so that the processor need not wait for one addition before the next.
func dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	b = b[:len(a)]
	i := 0
	for ; i+4 <= len(a); i += 4 {
		x, y := (*[4]float64)(a[i:i+4]), (*[4]float64)(b[i:i+4])
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

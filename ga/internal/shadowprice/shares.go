package shadowprice

import "math"

// A Share is the part of a kind that goes to a pool.
type Share struct {
	Pool int
	Part float64
}

// Splitter gives a function that shares out a kind as the weights were made to
// have it. Each call reuses the slice of the one before.
func Splitter(weights []float64) func(times []float64) []Share {
	shares := make([]Share, len(weights))
	farthest := cutoff(lastSharpness)
	return func(times []float64) []Share {
		shares, _ = near(shares, times, weights, farthest)
		sum := 0.0
		for i, s := range shares {
			shares[i].Part = sharpen(s.Part, lastSharpness)
			sum += shares[i].Part
		}
		for i := range shares {
			shares[i].Part /= sum
		}
		return shares
	}
}

// near lists the pools where a task weighs at most farthest times its least, each with the least
// over its own weight. It reads the times once, and writes in the room, which must hold every pool.
func near(room []Share, times, weights []float64, farthest float64) (shares []Share, least float64) {
	room, weights = room[:len(times)], weights[:len(times)]
	least = math.Inf(1)
	found, limit := 0, least
	for pool, time := range times {
		if weighed := time * weights[pool]; weighed <= limit {
			room[found] = Share{pool, weighed}
			found++
			least = min(least, weighed)
			limit = least * farthest
		}
	}
	shares = room[:0]
	for _, s := range room[:found] {
		if s.Part == least {
			shares = append(shares, Share{s.Pool, 1})
		} else if s.Part <= limit {
			shares = append(shares, Share{s.Pool, least / s.Part})
		}
	}
	return shares, least
}

// cutoff is how many times the least a pool may weigh before its share is negligible.
func cutoff(sharpness int) float64 { return math.Pow(negligible, -math.Ldexp(1, -sharpness)) }

func sharpen(ratio float64, sharpness int) float64 {
	for range sharpness {
		ratio *= ratio
	}
	return ratio
}

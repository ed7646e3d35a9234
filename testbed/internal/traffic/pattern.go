package traffic

import (
	"fmt"
	"math/rand/v2"
)

// Pattern says which processes of a job send to which. They are ranked through its nodes in order.
type Pattern string

const (
	// Random gives each process two peers, which it keeps.
	Random Pattern = "random"
	// Pairs joins ranks 0 and 1, 2 and 3, and so on, both ways.
	Pairs Pattern = "pairs"
	// Ring sends from each rank to the next.
	Ring Pattern = "ring"
	// OneToAll sends from rank 0 to every other.
	OneToAll Pattern = "one-to-all"
	// AllToAll sends from every rank to every other.
	AllToAll Pattern = "all-to-all"
)

// ParsePattern reads the name of a pattern.
func ParsePattern(name string) (Pattern, error) {
	switch p := Pattern(name); p {
	case Random, Pairs, Ring, OneToAll, AllToAll:
		return p, nil
	}
	return "", fmt.Errorf("unknown pattern %q: use %s, %s, %s, %s or %s", name, Random, Pairs, Ring, OneToAll, AllToAll)
}

// Messages is the number of messages in a round among this many ranks.
func (p Pattern) Messages(ranks int) int {
	switch p {
	case Random:
		return ranks * min(2, ranks-1)
	case Pairs:
		return ranks - ranks%2
	case Ring:
		return ranks * min(1, ranks-1)
	case OneToAll:
		return ranks - 1
	}
	return ranks * (ranks - 1)
}

// messages calls send for each message of a round among two ranks or more.
func (p Pattern) messages(ranks int, random *rand.Rand, send func(from, to int)) {
	for from := range ranks {
		after := func(steps int) int { return (from + steps) % ranks }
		switch {
		case p == Random && ranks > 3:
			first, second := 1+random.IntN(ranks-1), 1+random.IntN(ranks-2)
			if second >= first {
				second++
			}
			send(from, after(first))
			send(from, after(second))
		case p == Pairs && from^1 < ranks:
			send(from, from^1)
		case p == Ring:
			send(from, after(1))
		case p == AllToAll, p == Random, p == OneToAll && from == 0:
			for to := range ranks {
				if to != from {
					send(from, to)
				}
			}
		}
	}
}

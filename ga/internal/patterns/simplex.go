package patterns

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// none is the group of the columns that are no pattern: a task that is left out, or one too many.
const none = -1

// A column is a variable of the linear program.
type column struct {
	group  int
	counts []int // by kind; nil for an idle slot
	cost   float64
	amount float64
}

// A basis is the state of the primal simplex method, with generalised upper bounds. The program has
// a row for each kind and a row for each group. One key column of each group takes the slots that
// the group's other columns leave, so only the rows of the kinds need a matrix.
type basis struct {
	keys    []column    // by group
	others  []column    // as many as there are kinds
	inverse [][]float64 // of the matrix of the others, each less its group's key
	values  []float64   // by kind, the dual solution

	// How fast each amount falls as a column enters.
	otherRates []float64
	keyRates   []float64 // by group; all zero between pivots
}

// newBasis starts with every slot idle and every task left out, at a penalty.
func newBasis(p Problem, penalty float64) *basis {
	kinds := len(p.Tasks)
	b := &basis{values: make([]float64, kinds), otherRates: make([]float64, kinds), keyRates: make([]float64, len(p.Groups))}
	b.keys = make([]column, len(p.Groups))
	for i, g := range p.Groups {
		b.keys[i] = column{group: i, amount: float64(g.Slots)}
	}
	for kind, tasks := range p.Tasks {
		b.others = append(b.others, column{none, only(kind, 1, kinds), penalty, float64(tasks)})
		b.inverse = append(b.inverse, make([]float64, kinds))
		b.inverse[kind][kind], b.values[kind] = 1, penalty
	}
	return b
}

// only gives counts of a single kind.
func only(kind, count, kinds int) []int {
	counts := make([]int, kinds)
	counts[kind] = count
	return counts
}

// profit is what a column's tasks are worth, less its cost.
func (b *basis) profit(c *column) float64 {
	profit := -c.cost
	for kind, count := range c.counts {
		profit += float64(count) * b.values[kind]
	}
	return profit
}

func (b *basis) cost() (sum float64) {
	for _, columns := range [...][]column{b.keys, b.others} {
		for i := range columns {
			sum += columns[i].amount * columns[i].cost
		}
	}
	return sum
}

// enter brings in as much of a column as it can, in place of the first that falls to zero.
func (b *basis) enter(c column) {
	b.setRates(&c)
	leaving, amount := b.ratioTest(&c)
	if leaving == nil {
		b.advance(&c, 0) // only rounding can make the program look unbounded
		return
	}
	row := b.rowOf(leaving)
	b.advance(&c, amount)
	switch {
	case row == none:
		b.keys[c.group] = c
		return
	case leaving != &b.others[row]:
		b.swapWithKey(row, c.group)
	}
	b.others[row] = c
	b.pivot(row)
}

func (b *basis) setRates(c *column) {
	clear(b.otherRates)
	var key []int
	if c.group != none {
		key = b.keys[c.group].counts
		b.keyRates[c.group] = 1
	}
	for kind := range b.values {
		if more := countOf(c.counts, kind) - countOf(key, kind); more != 0 {
			for row, inverse := range b.inverse {
				b.otherRates[row] += float64(more) * inverse[kind]
			}
		}
	}
	for row := range b.others {
		if group := b.others[row].group; group != none {
			b.keyRates[group] -= b.otherRates[row]
		}
	}
}

func countOf(counts []int, kind int) int {
	if counts == nil {
		return 0
	}
	return counts[kind]
}

// ratioTest finds the column that falls to zero first, and how much of c has entered by then.
func (b *basis) ratioTest(c *column) (leaving *column, amount float64) {
	const leastRate = 1e-8 // a smaller one may be rounding, and would ruin the inverse
	amount = math.Inf(1)
	try := func(other *column, rate float64) {
		if rate > leastRate && other.amount < amount*rate {
			leaving, amount = other, other.amount/rate
		}
	}
	if c.group != none {
		try(&b.keys[c.group], b.keyRates[c.group])
	}
	for row := range b.others {
		try(&b.others[row], b.otherRates[row])
		if group := b.others[row].group; group != none {
			try(&b.keys[group], b.keyRates[group])
		}
	}
	return leaving, amount
}

// rowOf gives the row of a column. For a key it gives the row of another column of its group, or none.
func (b *basis) rowOf(c *column) int {
	isKey := c.group != none && c == &b.keys[c.group]
	for row := range b.others {
		if c == &b.others[row] || isKey && b.others[row].group == c.group {
			return row
		}
	}
	return none
}

// advance gives c its amount, and takes what that needs from the basis.
func (b *basis) advance(c *column, amount float64) {
	c.amount = amount
	lowerKey := func(group int) {
		if group != none {
			b.keys[group].amount = max(0, b.keys[group].amount-amount*b.keyRates[group])
			b.keyRates[group] = 0
		}
	}
	lowerKey(c.group)
	for row := range b.others {
		b.others[row].amount = max(0, b.others[row].amount-amount*b.otherRates[row])
		lowerKey(b.others[row].group)
	}
}

// swapWithKey makes the column in a row the key of its group, so that the old key can leave from that row.
func (b *basis) swapWithKey(row, enteringGroup int) {
	group, inverse := b.others[row].group, b.inverse[row]
	for i := range b.others {
		if i != row && b.others[i].group == group {
			floats.AddScaled(inverse, 1, b.inverse[i])
			b.otherRates[row] += b.otherRates[i]
		}
	}
	floats.Scale(-1, inverse)
	b.otherRates[row] = -b.otherRates[row]
	if group == enteringGroup {
		b.otherRates[row]++
	}
	b.keys[group], b.others[row] = b.others[row], b.keys[group]
}

// pivot renews the inverse and the values, once the entering column stands in its row.
func (b *basis) pivot(row int) {
	floats.Scale(1/b.otherRates[row], b.inverse[row])
	clear(b.values)
	for i, inverse := range b.inverse {
		if i != row && b.otherRates[i] != 0 {
			floats.AddScaled(inverse, -b.otherRates[i], b.inverse[row])
		}
		cost := b.others[i].cost
		if group := b.others[i].group; group != none {
			cost -= b.keys[group].cost
		}
		floats.AddScaled(b.values, cost, inverse)
	}
}

package world

import "github.com/gridbroker/gridbroker/internal/broker/core"

// table has an entry for each number from zero. For numbers that lie close, it is much smaller than a map.
type table[T any] []T

// at gives an entry, which is zero at first. The pointer is good until a higher number is asked for.
func (t *table[T]) at(number int) *T {
	if missing := number + 1 - len(*t); missing > 0 {
		*t = append(*t, make([]T, missing)...)
	}
	return &(*t)[number]
}

type taskKey struct {
	application core.ApplicationID
	task        int
}

// taskTable has an entry for each task of each application.
type taskTable[T any] struct{ applications table[table[T]] }

func (t *taskTable[T]) at(key taskKey) *T {
	return t.applications.at(int(key.application)).at(key.task)
}

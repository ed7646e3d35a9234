package world

import (
	"encoding/binary"
	"reflect"
	"time"

	"github.com/gridbroker/gridbroker/internal/broker/core"
	"github.com/gridbroker/gridbroker/market"
)

// attemptLog has the attempts of one application. A week of a grid has a million, so the usual one is kept in about 25 bytes.
type attemptLog struct {
	count int
	// numbers has the fields that every attempt uses, as varints.
	numbers []byte
	// details has the other fields of the attempts that use any, by their place in the log.
	details map[int]core.Attempt
	// rest is where add looks for those, so that no attempt goes to the heap.
	rest core.Attempt
}

func (log *attemptLog) add(a core.Attempt) {
	final := int64(0)
	if a.Final {
		final = 1
	}
	for _, number := range [...]int64{int64(a.Task), int64(a.Number), int64(a.Round), int64(a.Lease), int64(a.Runtime), int64(a.Before), final} {
		log.numbers = binary.AppendVarint(log.numbers, number)
	}
	a.Application, a.Task, a.Number, a.Round, a.Lease, a.Runtime, a.Before, a.Final = 0, 0, 0, 0, 0, 0, 0, false
	log.rest = a
	log.rest.Outcome = ""
	if a.Outcome != core.Succeeded || !reflect.ValueOf(&log.rest).Elem().IsZero() {
		if log.details == nil {
			log.details = map[int]core.Attempt{}
		}
		log.details[log.count] = a
	}
	log.count++
}

// all gives the attempts in the order that they were added. A nil log has none.
func (log *attemptLog) all(id core.ApplicationID) []core.Attempt {
	if log == nil {
		return nil
	}
	attempts, unread := make([]core.Attempt, log.count), log.numbers
	next := func() int64 {
		number, length := binary.Varint(unread)
		unread = unread[length:]
		return number
	}
	for i := range attempts {
		a := &attempts[i]
		a.Outcome = core.Succeeded
		if details, some := log.details[i]; some {
			*a = details
		}
		a.Application, a.Task, a.Number, a.Round, a.Lease = id, int(next()), int(next()), int(next()), market.LeaseID(next())
		a.Runtime, a.Before, a.Final = time.Duration(next()), time.Duration(next()), next() == 1
	}
	return attempts
}

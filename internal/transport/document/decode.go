package document

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strconv"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spec/application"
	"github.com/gridbroker/gridbroker/units"
)

// maxRest bounds the text outside the tables, which encoding/json holds whole.
const maxRest = 100 * units.MiB

// longestKey is above the length of any key that matters here.
const longestKey = 100

var errRestTooLarge = fmt.Errorf("apart from its tables, the request is larger than the limit of %s; list fewer inputs, or pack them in an archive", maxRest)

// ReadRequest reads what a user sends into a pointer. It refuses an unknown key, and stops as soon as an application passes a limit.
func ReadRequest(text io.Reader, into any) error {
	s := &splitter{text: bufio.NewReaderSize(text, 64<<10), limited: true}
	decoder := json.NewDecoder(s)
	decoder.DisallowUnknownFields()
	return s.decode(decoder, into)
}

// ReadStored reads a document that was accepted once. No limit applies, since it may have been higher then.
func ReadStored(text io.Reader, into any) error {
	s := &splitter{text: bufio.NewReaderSize(text, 64<<10)}
	return s.decode(json.NewDecoder(s), into)
}

// splitter takes the tables out of a document. Read gives the rest, in which the only cell of each table is its number.
type splitter struct {
	text    *bufio.Reader
	limited bool

	// open has the objects and lists around the current place.
	open []container
	// rest is what Read has yet to give, and given counts what it has given.
	rest  bytes.Buffer
	given units.Bytes
	err   error

	tables []*api.Table
	// rows and size are those of the tables so far. A table that repeats another adds no size.
	rows int
	size units.Bytes
	// quoted is the latest string with its quotes, or the last piece of a long one. inString says that it has not ended.
	quoted            []byte
	inString, escaped bool
}

// A container is an object or a list.
type container struct {
	// name is the key that it is the value of, and key the latest of its own. Both are in lower case.
	name, key string
	commas    int
}

func (s *splitter) decode(decoder *json.Decoder, into any) error {
	if err := decoder.Decode(into); err != nil {
		return err
	}
	document := reflect.ValueOf(into).Elem()
	document.Set(withSweeps(document, func(sweep *api.Sweep) {
		if len(sweep.Rows) == 1 && len(sweep.Rows[0]) == 1 {
			if number, err := strconv.Atoi(sweep.Rows[0][0]); err == nil && uint(number) < uint(len(s.tables)) {
				sweep.Rows, sweep.Table = nil, s.tables[number]
			}
		}
	}))
	return nil
}

func (s *splitter) Read(buffer []byte) (int, error) {
	for s.err == nil && s.rest.Len() < min(len(buffer), 64<<10) {
		s.err = s.step()
	}
	count, _ := s.rest.Read(buffer)
	s.given += units.Bytes(count)
	switch {
	case s.limited && s.given > maxRest:
		return 0, errRestTooLarge
	case count == 0:
		return 0, s.err
	}
	return count, nil
}

// step passes on a piece of a string, one table or one other byte. Whether they make valid JSON is for encoding/json to say.
func (s *splitter) step() error {
	if s.inString {
		piece, err := s.readPiece()
		if len(s.quoted) > longestKey {
			s.quoted = s.quoted[:0]
		}
		s.quoted = append(s.quoted, piece...)
		s.rest.Write(piece)
		return err
	}
	c, err := s.text.ReadByte()
	if err != nil {
		return err
	}
	inside := &container{}
	if len(s.open) > 0 {
		inside = &s.open[len(s.open)-1]
	}
	switch c {
	case '"':
		s.inString, s.quoted = true, append(s.quoted[:0], c)
	case ':':
		inside.key = s.asKey()
	case '[', '{':
		if c == '[' && inside.name == "sweep" && inside.key == "rows" {
			return s.takeTable()
		}
		s.open = append(s.open, container{name: inside.key})
	case ']', '}':
		s.open = s.open[:max(len(s.open)-1, 0)]
	case ',':
		inside.commas++
		if s.limited && inside.key == "" {
			err = application.CheckListLength(inside.name, inside.commas+1)
		}
	}
	return cmp.Or(err, s.rest.WriteByte(c))
}

// asKey gives the latest string in lower case, because encoding/json ignores the case of keys.
func (s *splitter) asKey() string {
	key, _ := unquote(s.quoted) // encoding/json reports a bad one.
	return string(bytes.ToLower(key))
}

// readPiece reads a string up to its next quote, or as far as the buffer goes.
func (s *splitter) readPiece() ([]byte, error) {
	piece, err := s.text.ReadSlice('"')
	for _, c := range piece {
		s.inString, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
	}
	if err == bufio.ErrBufferFull {
		return piece, nil
	}
	return piece, cutShort(err)
}

func cutShort(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

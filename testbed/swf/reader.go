package swf

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	maxLine = 1 << 20
	// maxNumber is the largest that a float holds with every digit.
	maxNumber = 1e15
)

// Reader gives the records of a log one by one, in the order of its lines.
type Reader struct {
	lines *bufio.Scanner
	line  int
	// width is the number of fields of the first job. Some logs add fields after the standard ones.
	width              int
	maxProcs, maxNodes int
}

// NewReader reads the text of a log.
func NewReader(text io.Reader) *Reader {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	return &Reader{lines: lines}
}

// Line is the number, from 1, of the line that gave the last record or error.
func (r *Reader) Line() int { return r.line }

// Cores is the size of the machine by the comments read so far: MaxProcs, else MaxNodes, else 0.
func (r *Reader) Cores() int { return cmp.Or(r.maxProcs, r.maxNodes) }

// Read gives the next record, or io.EOF after the last. Any error ends the reading.
func (r *Reader) Read() (Record, error) {
	for r.line++; r.lines.Scan(); r.line++ {
		switch line := bytes.TrimSpace(r.lines.Bytes()); {
		case len(line) == 0:
		case bytes.IndexByte(line, '\r') >= 0:
			return Record{}, errors.New("a carriage return stands inside the line; save the file with LF or CRLF line ends")
		case line[0] == ';':
			if err := r.readComment(string(line)); err != nil {
				return Record{}, err
			}
		default:
			record, err := r.readJob(line)
			if err != nil && !r.lines.Scan() {
				// A read error cuts the last line short, so report the read error and not the bad line.
				err = cmp.Or(r.lines.Err(), err)
			}
			return record, err
		}
	}
	if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
		return Record{}, fmt.Errorf("the line is longer than the limit of %d MiB", maxLine>>20)
	}
	return Record{}, cmp.Or(r.lines.Err(), io.EOF)
}

func (r *Reader) readComment(line string) error {
	key, value, _ := strings.Cut(strings.TrimLeft(line, "; \t"), ":")
	key = strings.TrimSpace(key)
	var size *int
	switch strings.ToLower(key) {
	case "maxprocs":
		size = &r.maxProcs
	case "maxnodes":
		size = &r.maxNodes
	default:
		return nil
	}
	// A remark may follow, as in "338 (batch partition; 512 total)".
	words := strings.Fields(strings.Replace(value, "(", " (", 1))
	if len(words) == 0 {
		return nil
	}
	count, err := strconv.Atoi(words[0])
	if err != nil {
		return fmt.Errorf("%s is %.40q; write a whole number, or -1 for unknown", key, words[0])
	}
	*size = max(*size, count)
	return nil
}

func (r *Reader) readJob(line []byte) (Record, error) {
	var f fields
	width := f.split(line)
	if width < fieldCount {
		return Record{}, fmt.Errorf("an SWF job has %d numbers parted by spaces, and this line has %d: %.40q; a comment starts with a semicolon",
			fieldCount, width, line)
	}
	r.width = cmp.Or(r.width, width)
	if width != r.width {
		return Record{}, fmt.Errorf("this line has %d fields, and the jobs above it have %d", width, r.width)
	}
	record := Record{
		f.whole(0), f.time(1), f.time(2), f.time(3), f.whole(4), f.time(5), f.number(6), f.whole(7), f.time(8),
		f.number(9), Status(f.whole(10)), f.whole(11), f.whole(12), f.whole(13), f.whole(14), f.whole(15), f.whole(16), f.time(17),
	}
	return record, f.err
}

// fields are the words of a line, and the first error in reading them.
type fields struct {
	words [fieldCount][]byte
	err   error
}

// split keeps the standard's fields, and counts all.
func (f *fields) split(line []byte) (count int) {
	for i := 0; i < len(line); i++ {
		if line[i] == ' ' || line[i] == '\t' {
			continue
		}
		start := i
		for i < len(line) && line[i] != ' ' && line[i] != '\t' {
			i++
		}
		if count < fieldCount {
			f.words[count] = line[start:i]
		}
		count++
	}
	return count
}

func (f *fields) refuse(field int, want string) {
	if f.err == nil {
		f.err = fmt.Errorf("field %d (%s) is %.40q; it must be %s, or -1 for unknown", field+1, fieldName(field), f.words[field], want)
	}
}

func (f *fields) number(field int) float64 {
	if value, ok := smallInteger(f.words[field]); ok {
		return float64(value)
	}
	value, err := strconv.ParseFloat(string(f.words[field]), 64)
	if err != nil || !(math.Abs(value) <= maxNumber) {
		f.refuse(field, "a number like 12 or 12.5, up to 1e15")
		return 0
	}
	return value
}

func (f *fields) whole(field int) int {
	value := f.number(field)
	if value != math.Trunc(value) {
		f.refuse(field, "a whole number")
	}
	return int(value)
}

func (f *fields) time(field int) time.Duration {
	duration, ok := Seconds(f.number(field))
	if !ok {
		f.refuse(field, "seconds up to the limit of 100 years")
	}
	return duration
}

// Seconds gives a log's time to the microsecond, and whether it is within MaxTime.
func Seconds(seconds float64) (time.Duration, bool) {
	if !(math.Abs(seconds) <= float64(MaxTime/time.Second)) {
		return 0, false
	}
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond, true
}

// smallInteger reads nearly every field of a real log, several times as fast as ParseFloat.
func smallInteger(word []byte) (value int, ok bool) {
	sign := 1
	if word[0] == '-' {
		sign, word = -1, word[1:]
	}
	for _, digit := range word {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		value = 10*value + int(digit-'0')
	}
	return sign * value, len(word) > 0 && len(word) < 10
}

package spool

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func line(number int64, text string) string {
	line, _ := appendLine(nil, number, text)
	return string(line)
}

// scanAll gives the records that follow a cursor.
func scanAll[T any](place *cursor[T], file []byte) (values []T, err error) {
	err = place.scan(bytes.NewReader(file[place.offset:]), func(value T) bool {
		values = append(values, value)
		return true
	})
	return values, err
}

func TestOnlyWholeRecordsInOrderAreRead(t *testing.T) {
	a, b, c := line(1, "a"), line(2, "b"), line(3, "c")
	for name, test := range map[string]struct{ file, want string }{
		"whole":                {a + b + c, "abc"},
		"half a line":          {a + b[:9], "a"},
		"all but the newline":  {a + b[:len(b)-1], "a"},
		"sealed, and replaced": {a + b[:len(b)-1] + tornLineEnd + line(2, "B"), "aB"},
		"a flipped bit":        {a + strings.Replace(b, `"b"`, `"c"`, 1) + c, "a"},
		"a hole":               {a + strings.Repeat("\x00", len(b)) + c, "a"},
		"a repeat":             {a + a + b, "ab"},
		"rubbish":              {"\n \n00000000 \n" + a, "a"},
	} {
		got, err := scanAll(&cursor[string]{}, []byte(test.file))
		if err != nil || strings.Join(got, "") != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, test.want)
		}
	}
}

// FuzzScan checks that any bytes give the same records, read at once or in two goes.
func FuzzScan(f *testing.F) {
	f.Add([]byte(line(1, "a")+line(2, "b")), uint(20))
	f.Add([]byte(line(1, "a")[:5]+tornLineEnd+line(1, "a")+line(3, "c")), uint(5))
	f.Add([]byte("00000000 \n\n"), uint(0))
	f.Fuzz(func(t *testing.T, file []byte, cut uint) {
		var atOnce, inTwo cursor[string]
		want, _ := scanAll(&atOnce, file)
		first, _ := scanAll(&inTwo, file[:cut%uint(len(file)+1)])
		second, _ := scanAll(&inTwo, file)
		if got := append(first, second...); !slices.Equal(got, want) || inTwo != atOnce || atOnce.records != int64(len(want)) {
			t.Errorf("got %q at %+v, want %q at %+v", got, inTwo, want, atOnce)
		}
	})
}

// fillingFile takes so many bytes at each write, and then is full.
type fillingFile struct {
	content []byte
	rooms   []byte
}

func (f *fillingFile) Write(text []byte) (int, error) {
	room := len(text)
	if len(f.rooms) > 0 {
		room, f.rooms = min(room, int(f.rooms[0])), f.rooms[1:]
	}
	f.content = append(f.content, text[:room]...)
	if room < len(text) {
		return room, syscall.ENOSPC
	}
	return room, nil
}

func (f *fillingFile) Sync() error  { return nil }
func (f *fillingFile) Close() error { return nil }

// FuzzJournal checks that wherever writes are torn, each entry is read once, whole and in order.
func FuzzJournal(f *testing.F) {
	f.Add("a \"reason\"\nof two lines", []byte{0, 255}, []byte{0, 10, 3, 200})
	f.Add("\n"+line(2, "forged"), []byte("x"), []byte{255, 1, 1, 1})
	for room := range byte(255) {
		f.Add("", []byte{0}, []byte{room, room})
	}
	f.Fuzz(func(t *testing.T, reason string, content, rooms []byte) {
		if !utf8.ValidString(reason) || len(content) == 0 || len(rooms) > 100 {
			return
		}
		file := &fillingFile{rooms: rooms}
		claim := &Claim{journal: file}
		var want, got []record.Entry
		var place cursor[record.Entry]
		for i := range len(rooms) + 1 {
			event := &wire.Event{Ticket: wire.Ticket(i), Reason: reason, Files: []api.File{{Content: content}}}
			batch := []record.Entry{{At: time.Duration(i)}, {Event: event}}
			if err := claim.Append(batch...); err != nil && !errors.Is(err, syscall.ENOSPC) {
				t.Fatal(err)
			}
			read, err := scanAll(&place, file.content)
			if err != nil {
				t.Fatal(err)
			}
			want, got = append(want, batch...), append(got, read...)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("read %d entries of %d from %q", len(got), len(want), file.content)
		}
	})
}

package attempt

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/spool"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// maxStreamSize is how much of a task's stdout is kept, and of its stderr.
	maxStreamSize = 16 * units.MiB
	// maxInlineSize is the largest file that travels inside its event.
	maxInlineSize = 8 * units.KiB
	// maxLineLength is how many characters of stderr a reason quotes.
	maxLineLength = 300
)

// transcript keeps the start of a stream, and its very end.
type transcript struct {
	name    string
	scratch string
	// size counts what was dropped too.
	size units.Bytes
	// tail is the last maxInlineSize bytes, and so all of a short stream.
	tail []byte
	// file holds the start of a stream that is longer than that.
	file *os.File
}

func (t *transcript) add(text []byte) (err error) {
	if t.file == nil && t.size+units.Bytes(len(text)) > maxInlineSize {
		if t.file, err = os.CreateTemp(t.scratch, t.name+"-"); err == nil {
			_, err = t.file.Write(t.tail)
		}
	}
	if room := maxStreamSize - t.size; err == nil && t.file != nil && room > 0 {
		_, err = t.file.Write(text[:min(len(text), int(room))])
	}
	if err != nil {
		return fmt.Errorf("keep %s: %w", t.name, err)
	}
	t.size += units.Bytes(len(text))
	text = lastBytes(text, int(maxInlineSize))
	t.tail = append(append(t.tail[:0], lastBytes(t.tail, int(maxInlineSize)-len(text))...), text...)
	return nil
}

func lastBytes(text []byte, count int) []byte { return text[max(len(text)-count, 0):] }

func (t *transcript) store(claim *spool.Claim) (_ api.File, err error) {
	if t.file == nil {
		return api.File{Path: t.name, Size: t.size, Content: t.tail}, nil
	}
	kept, mark := min(t.size, maxStreamSize), ""
	if kept < t.size {
		mark = fmt.Sprintf("\n[gridbroker: %s is cut here, at %s; the task printed %s]\n", t.name, maxStreamSize, t.size)
	}
	file := api.File{Path: t.name, Size: kept + units.Bytes(len(mark))}
	file.Checksum, err = claim.PutFile(io.MultiReader(io.NewSectionReader(t.file, 0, int64(kept)), strings.NewReader(mark)))
	// NFS may refuse a write as late as the close.
	if err := cmp.Or(err, t.file.Close()); err != nil {
		return api.File{}, fmt.Errorf("keep %s: %w", t.name, err)
	}
	return file, nil
}

// lastLine gives the last line that is not blank, as valid text.
func (t *transcript) lastLine() string {
	text := strings.TrimSpace(string(t.tail))
	line := strings.TrimSpace(text[strings.LastIndexAny(text, "\r\n")+1:])
	return fmt.Sprintf("%.*s", maxLineLength, strings.ToValidUTF8(line, "\uFFFD"))
}

func (t *transcript) discard() {
	if t.file != nil {
		// What cannot go now goes with the lease.
		_ = cmp.Or(t.file.Close(), os.Remove(t.file.Name()))
	}
}

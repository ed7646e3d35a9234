package attempt

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/site/spool"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// maxStdoutSize is the most that a task may print. One byte more fails it.
	maxStdoutSize = 2 * units.GiB
	// Of a longer stderr, this much of the start and of the end are kept.
	keptStartOfStderr, keptEndOfStderr = 15 * units.MiB, units.MiB
	// maxInlineSize is the largest file that travels inside its event.
	maxInlineSize = 8 * units.KiB
	// maxLineLength is how many characters of stderr a reason quotes.
	maxLineLength = 300
	// maxNotes is how many lines about its files a task's stderr gets.
	maxNotes = 100
)

// transcript keeps the start and the end of a stream.
type transcript struct {
	name    string
	scratch string
	// keptStart and keptEnd are how much it keeps of each.
	keptStart, keptEnd units.Bytes
	// size counts what was dropped too.
	size units.Bytes
	// earlier is the part of size that earlier attempts printed, before a checkpoint.
	earlier units.Bytes
	// tail has at least the last keptEnd bytes, and all of a short stream.
	tail []byte
	// draft holds the start of a stream that is too long to travel inline.
	draft *spool.Draft
	// checksum names the file that the draft has become.
	checksum string
}

func stdoutTranscript(scratch string) transcript {
	return transcript{name: "stdout", scratch: scratch, keptStart: maxStdoutSize}
}

func stderrTranscript(scratch string) transcript {
	return transcript{name: "stderr", scratch: scratch, keptStart: keptStartOfStderr, keptEnd: keptEndOfStderr}
}

func (t *transcript) add(text []byte) (err error) {
	if t.draft == nil && t.size+units.Bytes(len(text)) > maxInlineSize {
		if t.draft, err = spool.NewDraft(t.scratch); err == nil {
			_, err = t.draft.Write(t.tail)
		}
	}
	if room := t.keptStart - t.size; err == nil && t.draft != nil && room > 0 {
		_, err = t.draft.Write(text[:min(units.Bytes(len(text)), room)])
	}
	if err != nil {
		return fmt.Errorf("keep %s: %w", t.name, err)
	}
	t.size += units.Bytes(len(text))
	// The tail is shortened only once it has doubled, so that each byte is moved once.
	if kept := max(t.keptEnd, maxInlineSize); units.Bytes(len(t.tail)) > 2*kept {
		t.tail = append(t.tail[:0], lastBytes(t.tail, kept)...)
	}
	t.tail = append(t.tail, text...)
	return nil
}

func lastBytes(text []byte, count units.Bytes) []byte {
	return text[max(len(text)-int(count), 0):]
}

// isCut reports whether some of the stream was dropped.
func (t *transcript) isCut() bool { return t.size > t.keptStart+t.keptEnd }

// tooLong is the reason of a task whose stdout is cut.
func (t *transcript) tooLong() string {
	return fmt.Sprintf("it printed more than the limit of %s to %s; write to a file instead", t.keptStart, t.name)
}

// end gives what follows the draft in a stream that is stored.
func (t *transcript) end() (end []byte) {
	rest := t.size - min(t.size, t.keptStart)
	if t.isCut() {
		end = fmt.Appendf(nil, "\n[gridbroker: %s is cut here; %d bytes are left out]\n", t.name, int64(rest-t.keptEnd))
	}
	return append(end, lastBytes(t.tail, min(rest, t.keptEnd))...)
}

func (t *transcript) store(claim *spool.Claim) (_ api.File, err error) {
	if t.draft == nil {
		return api.File{Path: t.name, Size: t.size, Content: t.tail}, nil
	}
	start, end := min(t.size, t.keptStart), t.end()
	file := api.File{Path: t.name, Size: start + units.Bytes(len(end))}
	if _, err = t.draft.Write(end); err == nil {
		file.Checksum, err = claim.Keep(t.draft)
	}
	if err != nil {
		return api.File{}, fmt.Errorf("keep %s: %w", t.name, err)
	}
	t.draft, t.checksum = nil, file.Checksum
	return file, nil
}

// lastLine gives the attempt's last line that is not blank, as valid text.
func (t *transcript) lastLine() string {
	text := strings.TrimSpace(string(lastBytes(t.tail, min(maxInlineSize, t.size-t.earlier))))
	line := strings.TrimSpace(text[strings.LastIndexAny(text, "\r\n")+1:])
	return fmt.Sprintf("%.*s", maxLineLength, strings.ToValidUTF8(line, "\uFFFD"))
}

func (t *transcript) discard() {
	if t.draft != nil {
		t.draft.Discard()
	}
}

// addToStderr ends a task's stored stderr with a line for each note.
func (r *Runner) addToStderr(outcome *Outcome, notes []string) error {
	if len(notes) == 0 {
		return nil
	}
	notes = slices.Compact(slices.Sorted(slices.Values(notes)))
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes], fmt.Sprintf("and %d more like these", more))
	}
	at := slices.IndexFunc(outcome.Files, func(file api.File) bool { return file.Path == "stderr" })
	if at < 0 {
		at, outcome.Files = len(outcome.Files), append(outcome.Files, api.File{Path: "stderr"})
	}
	stderr := &outcome.Files[at]
	var lines []byte
	if stderr.Size > 0 && !bytes.HasSuffix(stderr.Content, []byte("\n")) {
		lines = []byte("\n")
	}
	for _, note := range notes {
		lines = fmt.Appendf(lines, "[gridbroker: %.*s]\n", maxLineLength, note)
	}
	stderr.Size += units.Bytes(len(lines))
	if stderr.Checksum == "" {
		stderr.Content = append(stderr.Content, lines...)
		return nil
	}
	printed, err := r.claim.OpenFile(stderr.Checksum)
	if err != nil {
		return err
	}
	defer printed.Close()
	stderr.Checksum, err = r.claim.PutFile(io.MultiReader(printed, bytes.NewReader(lines)))
	return err
}

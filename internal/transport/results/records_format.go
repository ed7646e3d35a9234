package results

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/gob"
	"io"
	"os"
	"slices"

	"github.com/gridbroker/gridbroker/internal/base/parallel"
	"github.com/gridbroker/gridbroker/internal/transport/tree"
)

// Each line of the file of records is a list of them, as a gob in base64. With JSON, reading them was the largest part
// of a rerun's time. Lines can be read side by side, and one that a crash has cut short harms no other.

const recordsPerLine = 1000

func writeRecords(w io.Writer, all []*Record) error {
	for some := range slices.Chunk(all, recordsPerLine) {
		line := base64.NewEncoder(base64.StdEncoding, w)
		if err := cmp.Or(gob.NewEncoder(line).Encode(some), line.Close()); err != nil {
			return err
		}
		if _, err := io.WriteString(w, "\n"); err != nil {
			return err
		}
	}
	return nil
}

// readRecords gives all the records in a folder's file, in order.
func readRecords(root *os.Root) ([]*Record, error) {
	text, err := root.ReadFile(recordsFile)
	lines := bytes.Split(text, []byte("\n"))
	read := make([][]*Record, len(lines))
	parallel.Each(len(lines), func(i int) { read[i] = parseRecords(lines[i]) })
	return slices.Concat(read...), unlessAbsent(err)
}

// parseRecords gives nothing for a damaged line. It leaves out a record that names a path outside its task's folder.
func parseRecords(line []byte) (some []*Record) {
	encoded, err := base64.StdEncoding.AppendDecode(nil, line)
	if err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&some) != nil {
		return nil
	}
	return slices.DeleteFunc(some, func(r *Record) bool {
		return r.Task.Index < 1 || r.Aside < 0 || r.Task.Stage != "" && !isInside(r.Task.Stage) || tree.Check(r.entries()) != nil
	})
}

package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/gridbroker/gridbroker/units"
)

func TestALogStreamSplitsNoCharacter(t *testing.T) {
	for _, repeats := range []int{0, 5000, logBytesPerBatch/10 + 1} {
		want := strings.Repeat("aé€😀", repeats)
		var stream logStream
		err := stream.fill(units.Bytes(len(want)), func(w io.Writer) error {
			_, err := io.WriteString(w, want)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		err = stream.writeEscaped(&got, func(piece string) string { return strings.ToValidUTF8(piece, "?") })
		stream.close()
		if got.String() != want || err != nil {
			t.Errorf("%d bytes came out as %d other ones: %v", len(want), got.Len(), err)
		}
	}
}

package files

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

func TestADamagedFileIsNeverReadToItsEndAndIsMendedByStoringIt(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for round := range 30 {
		content := make([]byte, 1+random.IntN(1<<random.IntN(21)))
		_, _ = source.Read(content)
		bucket, sum := Store(t.TempDir()).Outputs("1"), checksum.Of(content)
		flipped := bytes.Clone(content)
		flipped[random.IntN(len(content))] ^= 1
		damaged := [][]byte{flipped, content[:random.IntN(len(content))], append(bytes.Clone(content), 0)}[round%3]
		// With no time to check ahead, a file is read as one too large for that is.
		until := []time.Time{{}, time.Now().Add(time.Hour)}[round%2]
		read := func() ([]byte, error) {
			file, err := bucket.open(sum, until)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			return io.ReadAll(file)
		}

		if err := errors.Join(bucket.Put(sum, bytes.NewReader(content)), os.WriteFile(filepath.Join(bucket.path, sum), damaged, 0o600)); err != nil {
			t.Fatal(err)
		}
		if got, err := read(); !errors.Is(err, ErrDamaged) || len(got) > 0 && (!until.IsZero() || len(got) >= len(damaged)) {
			t.Fatalf("round %d: read %d of %d damaged bytes: %v", round, len(got), len(damaged), err)
		}
		if _, err := bucket.Check(sum, time.Time{}); !errors.Is(err, ErrDamaged) || bucket.Received(sum).Whole {
			t.Fatalf("round %d: the damage was forgotten: %v", round, err)
		}
		if err := bucket.Put(sum, bytes.NewReader(content)); err != nil {
			t.Fatal(err)
		}
		if got, err := read(); err != nil || !bytes.Equal(got, content) || exists(filepath.Join(bucket.path, sum+damagedSuffix)) {
			t.Fatalf("round %d: storing it again did not mend it: %v", round, err)
		}
	}
}

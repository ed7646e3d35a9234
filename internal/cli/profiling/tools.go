package profiling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Where a profiled run leaves its raw data, within a folder of its own.
const (
	countsFolder  = "counts"
	samplesPrefix = "gmon"
)

// runGcov gives the JSON of all the counts that a run left.
func runGcov(ctx context.Context, raw, program string) ([]byte, error) {
	root := filepath.Join(raw, countsFolder)
	var counts []string
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".gcda" {
			return err
		}
		counts = append(counts, path)
		notes := strings.TrimSuffix(path, ".gcda") + ".gcno"
		return linkNotes(notes, strings.TrimPrefix(notes, root), program)
	})
	if len(counts) == 0 {
		return nil, fmt.Errorf("%s left no counts; compile and link it with --coverage -pg", program)
	}
	if err != nil {
		return nil, err
	}
	report, diagnostics, err := runTool(ctx, raw, "gcov", append([]string{"--branch-probabilities", "--json-format", "--stdout"}, counts...))
	if strings.Contains(diagnostics, "stamp mismatch") {
		return nil, fmt.Errorf("the .gcno files are of another build than %s (gcov: stamp mismatch); build it again", program)
	}
	return report, err
}

// linkNotes puts the compiler's notes beside the counts: from where it wrote them, or else from beside the program.
func linkNotes(link, original, program string) error {
	for _, notes := range []string{original, filepath.Join(filepath.Dir(program), filepath.Base(original))} {
		if _, err := os.Stat(notes); err == nil {
			return os.Symlink(notes, link)
		}
	}
	return fmt.Errorf("%s is missing; the compiler wrote it, and gcov needs it there or beside the program", original)
}

// runGprof gives the flat profile of all the processes of a run.
func runGprof(ctx context.Context, raw, program string) ([]byte, error) {
	samples, err := filesOf(raw, func(name string) bool { return strings.HasPrefix(name, samplesPrefix) })
	if err != nil {
		return nil, err
	}
	if len(samples) == 0 {
		return nil, errors.New(program + " left no samples of time; compile and link it with --coverage -pg")
	}
	report, _, err := runTool(ctx, raw, "gprof", append([]string{"--brief", "--flat-profile", program}, samples...))
	return report, err
}

func runTool(ctx context.Context, folder, tool string, args []string) (report []byte, diagnostics string, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = folder, append(os.Environ(), "LC_ALL=C"), &stderr
	if report, err = cmd.Output(); err != nil {
		err = fmt.Errorf("%s: %w: %s", tool, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return report, stderr.String(), err
}

package profiling

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/spelling"
	"github.com/gridbroker/gridbroker/internal/base/textfile"
	"github.com/gridbroker/gridbroker/internal/spec/yamlfile"
	"github.com/gridbroker/gridbroker/predict/hybrid"
	"github.com/gridbroker/gridbroker/units"
)

// The files of a run's folder. gcov's may be several, with anything before the suffix and .gz after it.
const (
	runFile    = "run.yaml"
	gprofFile  = "gprof.txt"
	gcovSuffix = ".gcov.json"
)

// Profiles are the runs of a folder.
type Profiles struct {
	Runs []hybrid.Run
	// Counted says what stands for basic blocks: "lines", or "lines and branches".
	Counted string
}

// Read takes each folder in a folder as a run, with a value for each of the parameters.
func Read(folder string, parameters []string) (Profiles, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return Profiles{}, textfile.PathError(folder, err)
	}
	profiles := Profiles{Counted: "lines"}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); err == nil && !info.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if len(profiles.Runs) == hybrid.MaxRuns {
			return Profiles{}, fmt.Errorf("%s: has more than %d runs", folder, hybrid.MaxRuns)
		}
		if err := profiles.add(path, parameters); err != nil {
			return Profiles{}, err
		}
	}
	if len(profiles.Runs) == 0 {
		return Profiles{}, fmt.Errorf("%s: has no runs; each is a folder with %s, %s and *%s.gz", folder, runFile, gprofFile, gcovSuffix)
	}
	return profiles, nil
}

func (p *Profiles) add(folder string, parameters []string) error {
	run, err := readRunFile(filepath.Join(folder, runFile), parameters)
	if err != nil {
		return err
	}
	reports, err := filesOf(folder, func(name string) bool { return strings.HasSuffix(strings.TrimSuffix(name, ".gz"), gcovSuffix) })
	if err != nil {
		return err
	}
	if len(reports) == 0 {
		return fmt.Errorf("%s: has no *%s or *%[2]s.gz, which gcov -b --json-format writes", folder, gcovSuffix)
	}
	counted, err := readCoverage(reports)
	if err != nil {
		return err
	}
	if len(counted.counts) == 0 {
		return fmt.Errorf("%s: the profile is empty: gcov lists no line", folder)
	}
	times, err := readFlatProfile(filepath.Join(folder, gprofFile))
	if err != nil {
		return err
	}
	if run.Times, err = alignNames(times, counted); err != nil {
		return fmt.Errorf("%s: %w", folder, err)
	}
	if counted.branches {
		p.Counted = "lines and branches"
	}
	run.Name, run.Counts = "run "+filepath.Base(folder), counted.counts
	p.Runs = append(p.Runs, run)
	return nil
}

// filesOf lists files by their names, leaving out hidden ones. Unlike a glob, it takes any folder's name as it is.
func filesOf(folder string, wanted func(name string) bool) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if wanted(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

func readRunFile(path string, parameters []string) (run hybrid.Run, err error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return run, err
	}
	run.Values = map[string]string{}
	readValues := func(values *yamlfile.Node) error {
		entries, err := values.Entries()
		if err != nil {
			return err
		}
		for _, name := range parameters {
			for _, entry := range entries {
				if spelling.Fold(entry.Key()) == spelling.Fold(name) {
					if run.Values[name], err = entry.Text(); err != nil {
						return err
					}
				}
			}
			if _, found := run.Values[name]; !found {
				return values.Errorf("has no %q, which the application uses", name)
			}
		}
		return nil
	}
	err = root.Decode(yamlfile.Keys{
		Readers:  map[string]yamlfile.Reader{"parameters": readValues, "time": yamlfile.Into(&run.Ordinary, units.ParseDuration)},
		Required: []string{"parameters"},
	})
	return run, err
}
